"""Which video each name in an output folder belongs to, and whether its outputs are finished."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path, PurePath

from stream.files import named_errors
from textdet.errors import TextdetError

FILE = ".textdet-archive.jsonl"
STARTED = "started"  # in place of a stamp: whatever is under this name is ours, but may be stale
VIDEO_SUFFIXES = {
    *(".3gp", ".asf", ".avi", ".dv", ".flv", ".gif", ".h264", ".hevc", ".ivf", ".m2ts", ".m4v", ".mkv", ".mov"),
    *(".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"),
}


def list_videos(inputs: Sequence[Path]) -> dict[Path, PurePath]:
    """Each video once, with the name that its outputs would best have. Folders are searched to any depth."""
    videos: dict[Path, tuple[Path, PurePath]] = {}
    for given in inputs:
        found = [(given, PurePath(given.stem))]
        if given.is_dir():
            inside = sorted(path.relative_to(given) for path in given.rglob("*") if not path.is_dir())
            found = [(given / path, path.with_suffix("")) for path in inside if _is_video(path)]
            if not found:
                raise TextdetError(f"{given}: no videos in this folder")
        for path, name in found:
            videos.setdefault(Path(os.path.realpath(path)), (path, name))
    return dict(videos.values())


def _is_video(path: Path) -> bool:
    is_ours = ".annotated" in path.suffixes
    return path.suffix.lower() in VIDEO_SUFFIXES and not is_ours and not any(part[0] == "." for part in path.parts)


@dataclass
class _Row:
    name: str
    source: str  # relative to the folder, so that both can be moved together
    stamps: dict[str, str]  # for each output's ending: the video and the settings that it was made from


class Ledger:
    """A hidden file in the folder. Rows are only ever added, and the last for a name counts."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._rows = folder, dict[str, _Row]()
        with named_errors(folder):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / FILE).touch()
            lines = (folder / FILE).read_text().splitlines()
        for line in lines:
            if line.endswith("}}"):  # or else it was cut short
                row = _Row(**json.loads(line))
                self._rows[row.name.casefold()] = row
        self._names = {row.source: row.name for row in self._rows.values()}

    def name_for(self, video: Path, wanted: PurePath) -> str:
        """The name that the video had before, or else the wanted one, with a tag if another video has that."""
        source = os.path.relpath(os.path.realpath(video), self._folder.resolve())
        if source not in self._names:
            name = wanted.as_posix()
            if name.casefold() in self._rows:
                name += "-" + hashlib.sha256(os.fsencode(source)).hexdigest()[:8]
            self._names[source], self._rows[name.casefold()] = name, _Row(name, source, {})
        return self._names[source]

    def stamp(self, name: str, ending: str) -> str | None:
        return self._rows[name.casefold()].stamps.get(ending)

    def note(self, name: str, endings: Sequence[str], stamp: str) -> None:
        row = self._rows[name.casefold()]
        row.stamps |= dict.fromkeys(endings, stamp)
        with named_errors(self._folder), (self._folder / FILE).open("a") as file:
            file.write("\n" + json.dumps(asdict(row)))

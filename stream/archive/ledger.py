"""Which video each name in an output folder belongs to."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePath

from filelock import FileLock

from stream.files import named_errors
from textdet.errors import TextdetError
from textdet.runtime.atomic import HIDDEN

FILE = f"{HIDDEN}-archive.jsonl"


@dataclass(frozen=True)
class Row:
    name: str
    source: str  # relative to the folder, so that both can be moved together
    stamps: dict[str, str] = field(default_factory=dict)  # by ending, of the outputs of 0.1.0, which have no receipts


def _read(path: Path) -> dict[str, Row]:
    """Rows are only ever added, and the last for a name counts."""
    lines = [line for line in path.read_bytes().splitlines() if line.endswith(b"}}")]  # or else it was cut short
    try:
        rows = [Row(saved["name"], saved["source"], saved["stamps"]) for saved in map(json.loads, lines)]
    except (ValueError, LookupError, TypeError) as error:
        raise TextdetError(f"{path}: is damaged; delete it to have the videos named afresh") from error
    return {row.name.casefold(): row for row in rows}


def assign_names(folder: Path, wanted: Mapping[Path, PurePath]) -> dict[Path, Row]:
    """For each video the name that it had before, or else the wanted one, with a tag if another video has that.

    They are noted in a hidden file in the folder, by one run at a time.
    """
    with named_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / f"{FILE}.lock"), (folder / FILE).open("a") as file:
            by_name = _read(folder / FILE)
            by_source, rows = {row.source: row for row in by_name.values()}, {}
            for video, wanted_name in wanted.items():
                source = os.path.relpath(os.path.realpath(video), folder.resolve())
                if source not in by_source:
                    name = wanted_name.as_posix()
                    if name.casefold() in by_name:
                        name += "-" + hashlib.sha256(os.fsencode(source)).hexdigest()[:8]
                    by_source[source] = by_name[name.casefold()] = Row(name, source)
                    file.write("\n" + json.dumps(asdict(by_source[source])))
                rows[video] = by_source[source]
    return rows

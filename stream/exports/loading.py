"""Saved tracks, read back."""

import gzip
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from stream.exports.entries import FORMAT, VERSION, Entry
from stream.files import check_suffix
from stream.options import PathName
from textdet.errors import TextdetError

_FRAME_FIELDS = "frame", "time", "keyframe", "searched", "words"


@dataclass(frozen=True)
class TrackFile:
    """The fields of a track file, as plain lists and dicts."""

    video: Entry
    settings: Entry
    frames: list[Entry] = field(repr=False)
    tracks: list[Entry] = field(repr=False)
    complete: bool
    skipped: list[list[float]]

    @property
    def head(self) -> Entry:
        return {"format": FORMAT, "version": VERSION, "video": self.video, "settings": self.settings}

    def entries(self) -> Iterator[Entry]:
        """Each frame with the tracks that end on it, and with its words' final text."""
        ending = defaultdict(list)
        for track in self.tracks:
            ending[track["last_frame"]].append(track)
        texts = {track["track"]: {"text": track["text"]} for track in self.tracks if track["text"] is not None}
        for frame in self.frames:
            words = [word | texts.get(word["track"], {}) for word in frame["words"]] if texts else frame["words"]
            yield frame | {"words": words, "ended": ending[frame["frame"]]}


def read_json(path: Path) -> Entry:
    """A `.json` or `.jsonl` file, gzipped or not, as one document."""
    kind = check_suffix(path, [".json", ".jsonl", ".json.gz", ".jsonl.gz"])
    try:
        with (gzip.open if kind.endswith(".gz") else open)(path, "rt", encoding="utf-8-sig") as file:
            if not kind.startswith(".jsonl"):
                return dict(orjson.loads(file.read()))
            lines = [orjson.loads(line) for line in file if line.strip()]
        frames = [{name: line[name] for name in _FRAME_FIELDS} for line in lines]
        tracks = [track for line in lines for track in line["ended"]]
        return {"complete": False, "skipped": []} | lines[0] | lines[-1] | {"frames": frames, "tracks": tracks}
    except UnicodeError as error:
        raise TextdetError(f"{path}: is not UTF-8 text; save it as UTF-8") from error
    except (OSError, EOFError, zlib.error) as error:
        raise TextdetError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    except orjson.JSONDecodeError as error:
        raise TextdetError(f"{path}: is not whole JSON ({error.msg})") from error
    except (ValueError, LookupError, TypeError) as error:
        raise TextdetError(f"{path}: is not a track file") from error


def load_tracks(path: PathName) -> TrackFile:
    """Read a track file that textdet wrote: `.json` or `.jsonl`, gzipped or not."""
    saved = read_json(Path(path))
    if saved.get("format") != FORMAT:
        raise TextdetError(f"{path}: is not a track file")
    if saved.get("version") != VERSION:
        raise TextdetError(f"{path}: has format version {saved.get('version')}; this textdet reads {VERSION}")
    try:
        return TrackFile(*(saved[name] for name in ("video", "settings", "frames", "tracks", "complete", "skipped")))
    except KeyError as error:
        raise TextdetError(f"{path}: has no {error}") from error

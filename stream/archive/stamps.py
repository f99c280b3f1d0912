"""Whether a video's outputs are finished: made from the video as it is now, with these settings and models."""

import hashlib
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path

from stream.claims import Output
from stream.exports.parsing import read_parts
from stream.files import named_errors
from stream.options import Options
from stream.receipts import Receipt, origin_digest
from stream.video.local_files import local_input
from textdet.methods import method_module
from textdet.runtime.models import READER_FILES, SHIPPED, digest, reader_folder


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class Stamps:
    def __init__(self, options: Options, settings: object = None, *, crops: bool = False) -> None:
        self._options, self._crops = options, crops
        self._own = type(options.detector).__name__, type(options.recogniser).__name__
        folder = Path(options.models or SHIPPED)
        with named_errors(Path(options.models or "the shipped models")):
            self._models = None if options.detector else digest(folder, method_module(options.method).FILES)
            self._reader = digest(reader_folder(options.models), READER_FILES)
        plain = replace(options, threads=None, models=None, detector=None, recogniser=None)
        # Only what was set counts, so that an option which is added to textdet makes no archive stale.
        self._given = [(f.name, value) for f in fields(plain) if (value := getattr(plain, f.name)) != f.default]
        self._given += [] if settings is None else [("settings", settings)]

    def of(self, video: Path) -> str:
        files = [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, local_input(video).files)]
        return _hash(repr((files, self._models, self._reader, self._own, sorted(self._given))))

    def is_finished(self, video: Path, outputs: Sequence[Output]) -> bool:
        """It still is if the user has corrected an output since."""
        stamp = self.of(video)
        for output in outputs:
            receipt = Receipt.of(output.path)
            if (receipt.origin, receipt.stamp) != (origin_digest(output.path, [video]), stamp):
                return False
            if len(output.existing()) < len(receipt.contents):
                return False
        return True

    def was_finished_by_0_1(self, video: Path, files: Sequence[Path], stamps: Sequence[str | None]) -> bool:
        """Version 0.1.0 kept its stamps in the ledger. They hold only the name of a model folder."""
        status, options = video.stat(), self._options
        names = "method", "read", "recogniser", "models", "region", "start", "end", "min_score", "min_height", "max_gap"
        values = vars(options) | {"recogniser": None, "models": options.models and Path(options.models).name}
        settings = f"Options(detector=None, {', '.join(f'{name}={values[name]!r}' for name in names)}, threads=None)"
        text = f"({status.st_size}, {int(status.st_mtime)}, {self._own}, {settings}, {self._crops})"
        if set(stamps) != {_hash(text)}:
            return False
        if not all(path.exists() and Receipt.of(path).origin is None for path in files):
            return False
        return not options.models or self._models == _models_named_in(files[-1])


def _models_named_in(tracks: Path) -> str | None:
    if not tracks.name.endswith((".json", ".jsonl", ".gz")):
        return None
    return next((value.get("models") for name, value in read_parts(tracks) if name == "settings"), None)

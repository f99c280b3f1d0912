"""What textdet wrote under a name, and from what. That decides whether a later run may replace it."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from stream.files import named_errors
from textdet.errors import TextdetError
from textdet.runtime.atomic import HIDDEN, atomic_path


def content_digest(path: Path) -> str:
    with named_errors(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def origin_digest(output: Path, origin: Sequence[Path]) -> str | None:
    """Stands for the places of the inputs, seen from the output, so that both can be moved together.

    A pipe, a stream or a camera has none: what came from there cannot be made again.
    """
    places = [os.path.relpath(os.path.realpath(path), os.path.realpath(output.parent)) for path in origin]
    return hashlib.sha256(os.fsencode("\0".join(places))).hexdigest()[:32] if places else None


def _receipt_path(output: Path) -> Path:
    return output.parent / HIDDEN / hashlib.sha256(os.fsencode(output.name)).hexdigest()[:32]


@dataclass(frozen=True)
class Receipt:
    origin: str | None = None
    contents: list[str] = field(default_factory=list)  # a digest of each file that was written
    stamp: str | None = None  # from an archive: the state of the video, and the settings

    @classmethod
    def of(cls, output: Path) -> "Receipt":
        """One that is missing or cannot be read vouches for nothing."""
        try:
            saved = json.loads(_receipt_path(output).read_bytes())
            return cls(saved["origin"], saved["contents"], saved["stamp"])
        except (OSError, ValueError, LookupError, TypeError):
            return cls()

    def save(self, output: Path) -> None:
        """It is not worth a finished result: without its receipt, an output only needs `force` to be replaced."""
        path = _receipt_path(output)
        with suppress(OSError):
            if self.origin is None:
                path.unlink()
                return
            path.parent.mkdir(exist_ok=True)
            with atomic_path(path) as scratch:
                scratch.write_text(json.dumps(asdict(self)))

    def vouch_for(self, files: Sequence[Path], origin: str | None) -> None:
        """Refuse unless textdet wrote each of the files from this origin, and none has changed since."""
        contents = set(self.contents)
        for path in files:
            if self.origin is None or not path.is_file():
                cause = "already exists"
            elif self.origin != origin:
                cause = "already exists, made from another input"
            elif content_digest(path) not in contents:
                cause = "already exists, and was changed since textdet wrote it"
            else:
                continue
            raise TextdetError(f"{path}: {cause}; use --force to replace it")

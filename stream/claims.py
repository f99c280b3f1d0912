"""The one rule for outputs.

Without `force`, a run replaces only what textdet wrote from the same input and nobody has changed since. Nothing is
replaced or deleted until all that the run writes is whole, and one run at a time has a name.
"""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from stream.files import named_errors, spare_name
from stream.receipts import Receipt, content_digest, origin_digest
from textdet.errors import TextdetError
from textdet.runtime.atomic import hidden_beside, publish, remove_scratches, scratch_beside


@dataclass(frozen=True)
class Output:
    """A file or, with a `pattern`, the files beside `path` that fit it. Then `path` only names the set."""

    path: Path
    pattern: str | None = None

    @property
    def place(self) -> Path:
        """As the user named it."""
        return self.path.parent if self.pattern else self.path

    def existing(self) -> list[Path]:
        if self.pattern:
            return sorted(self.path.parent.glob(self.pattern))
        return [self.path] if os.path.lexists(self.path) else []

    def check_replaceable(self, origin: Sequence[Path]) -> None:
        Receipt.of(self.path).vouch_for(self.existing(), origin_digest(self.path, origin))

    def replace_with(self, scratch: Path, origin: Sequence[Path], stamp: str | None) -> None:
        parts = sorted(scratch.iterdir()) if self.pattern else [scratch]
        moves = {self.path.with_name(part.name) if self.pattern else self.path: part for part in parts}
        old = Receipt.of(self.path)
        new = Receipt(origin_digest(self.path, origin), [content_digest(part) for part in parts], stamp)
        # Wherever a crash stops the moves, the next run knows both the old files and the new ones as its own.
        Receipt(new.origin, new.contents + (old.contents if old.origin == new.origin else [])).save(self.path)
        for path, part in moves.items():
            publish(part, path)
        for path in self.existing():
            if path not in moves:  # it would pass for one of this run's
                path.unlink()
        new.save(self.path)


@contextmanager
def _locked(output: Output) -> Iterator[None]:
    path = hidden_beside(output.path, ".lock")
    path.parent.stat()  # or the lock would make a folder that is missing
    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise TextdetError(f"{output.place}: another run is writing it") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows deletes no open file, and there the lock does it
            path.unlink()
        lock.release()


class Outputs(ExitStack):
    """Those of one run. They are written under hidden names, which are cleared away unless `publish` is called.

    `origin` names the files that they are made from, if they can be made again. An archive gives a `stamp`, by which
    it will know them as finished.
    """

    def __init__(self, origin: Sequence[Path], *, force: bool, stamp: str | None = None) -> None:
        super().__init__()
        self._origin, self._force, self._stamp = origin, force, stamp
        self._scratches: dict[Output, Path] = {}

    def claim(self, output: Output) -> Path:
        """Where to write it: a file, or a folder for a set of files."""
        with named_errors(output.place):
            self.enter_context(_locked(output))
            if not self._force:
                output.check_replaceable(self._origin)
            if self._stamp:  # an archive clears up after its lost workers
                remove_scratches(output.path)
            self._scratches[output] = self.enter_context(scratch_beside(output.path, folder=bool(output.pattern)))
        return self._scratches[output]

    def publish(self) -> None:
        try:
            for output in () if self._force else self._scratches:
                output.check_replaceable(self._origin)
        except TextdetError as error:  # it was saved or edited while we worked
            kept = ", ".join(map(str, self.set_aside("new").values()))
            raise TextdetError(f"{error}, or take this run's results from {kept}") from None
        for output, scratch in self._scratches.items():
            with named_errors(output.place):
                output.replace_with(scratch, self._origin, self._stamp)

    def set_aside(self, tag: str) -> dict[Path, Path]:
        """Keep what was written under names that replace nothing. Gives each output's path with its new name."""
        names = {}
        for output, scratch in self._scratches.items():
            names[output.path] = name = spare_name(output.path, tag)
            with named_errors(name):
                if output.pattern:
                    scratch.rename(name)
                else:
                    publish(scratch, name)
        return names


@contextmanager
def output_file(path: Path, origin: Sequence[Path], *, force: bool) -> Iterator[Path]:
    """A scratch file that becomes `path` if the block ends well."""
    with Outputs(origin, force=force) as outputs:
        with named_errors(path):
            yield outputs.claim(Output(path))
        outputs.publish()


@contextmanager
def line_output(path: Path | None, origin: Sequence[Path], *, force: bool) -> Iterator[BinaryIO]:
    """A file that appears once it is whole, or else standard output."""
    if path is None:
        yield sys.stdout.buffer
        return
    with output_file(path, origin, force=force) as scratch, scratch.open("wb") as file:
        yield file

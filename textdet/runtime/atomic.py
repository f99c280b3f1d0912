"""Files that appear whole or not at all."""

import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def _prefix(path: Path) -> str:
    return f".textdet-{zlib.crc32(os.fsencode(path.name)):08x}-"


def remove_scratches(path: Path) -> None:
    """Delete what a killed process left of its work on `path`."""
    for scratch in path.parent.glob(f"{_prefix(path)}*"):
        scratch.unlink(missing_ok=True)


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A new, hidden file in the folder of `path`. It is deleted afterwards unless it was published."""
    scratch = path.with_name(f"{_prefix(path)}{secrets.token_hex(6)}{path.suffix}")
    scratch.touch(exist_ok=False)
    try:
        yield scratch
    finally:
        scratch.unlink(missing_ok=True)


def publish(scratch: Path, path: Path) -> None:
    with scratch.open("rb+") as file:
        os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
    scratch.replace(path)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A scratch file that becomes `path` if the block ends well."""
    with scratch_beside(path) as scratch:
        yield scratch
        publish(scratch, path)

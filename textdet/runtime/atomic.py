"""Files that appear whole or not at all."""

import os
import secrets
import shutil
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

HIDDEN = ".textdet"  # how the names of all our working files begin


def hidden_beside(path: Path, ending: str) -> Path:
    """A name for a working file of `path`, which is short however long that name is."""
    return path.with_name(f"{HIDDEN}-{zlib.crc32(os.fsencode(path.name)):08x}{ending}")


def _remove(scratch: Path) -> None:
    if scratch.is_dir():
        shutil.rmtree(scratch)
    else:
        scratch.unlink(missing_ok=True)


def remove_scratches(path: Path) -> None:
    """Delete what a killed process left of its work on `path`."""
    for scratch in path.parent.glob(hidden_beside(path, "-*").name):
        _remove(scratch)


@contextmanager
def scratch_beside(path: Path, *, folder: bool = False) -> Iterator[Path]:
    """A new, hidden file or folder next to `path`. It is deleted afterwards unless it was published."""
    scratch = hidden_beside(path, f"-{secrets.token_hex(6)}{path.suffix}")
    if folder:
        scratch.mkdir()
    else:  # what replaces a private file is private while it is written, too
        scratch.touch(stat.S_IMODE(path.stat().st_mode) | 0o600 if path.exists() else 0o666, exist_ok=False)
    try:
        yield scratch
    finally:
        _remove(scratch)


def publish(scratch: Path, path: Path) -> None:
    """Give a finished file its name, and the permissions of the file that it replaces."""
    with scratch.open("rb+") as file:
        os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
    with suppress(FileNotFoundError, PermissionError):  # nothing is replaced, or the file system has no modes
        shutil.copymode(path, scratch)
    scratch.replace(path)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A scratch file that becomes `path` if the block ends well."""
    with scratch_beside(path) as scratch:
        yield scratch
        publish(scratch, path)

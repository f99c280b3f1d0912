"""Checks on where we are about to write, made before any work is done."""

import os
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from textdet.errors import TextdetError
from textdet.runtime.atomic import atomic_path

if TYPE_CHECKING:
    import numpy as np

STANDARD_OUTPUT = Path("-")


def check_suffix(path: Path, known: Collection[str]) -> str:
    """The one of the `known` endings that the name has."""
    for suffix in known:
        if path.name.lower().endswith(suffix):
            return suffix
    raise TextdetError(f"{path}: the name must end in {' or '.join(known)}")


def check_outputs(outputs: Sequence[Path], inputs: Iterable[Path | int], *, force: bool) -> None:
    """Inputs, given as paths or descriptors, are never replaced; other files only with `force`."""
    protected = {(status.st_dev, status.st_ino) for status in map(os.stat, inputs)}
    seen = set()
    for path in outputs:
        with named_errors(path):
            if path.resolve() in seen:
                raise TextdetError(f"{path}: two outputs would have this name")
            seen.add(path.resolve())
            if path == STANDARD_OUTPUT or not path.exists():
                continue
            if (path.stat().st_dev, path.stat().st_ino) in protected:
                raise TextdetError(f"{path}: is an input, and will not be written over")
            if not path.is_file():
                raise TextdetError(f"{path}: is not a regular file")
            if not force:
                raise TextdetError(f"{path}: already exists; use --force to replace it")


def partial_name(path: Path) -> Path:
    """`NAME.partial.SUFFIX`, with a number if that is taken: an unfinished result replaces nothing."""
    suffix = "".join(path.suffixes[-2:]) if path.suffix.lower() == ".gz" else path.suffix
    stem = path.name.removesuffix(suffix)
    names = (path.with_name(f"{stem}.partial{f'-{n}' if n > 1 else ''}{suffix}") for n in count(1))
    return next(name for name in names if not os.path.lexists(name))


@contextmanager
def named_errors(path: Path) -> Iterator[None]:
    """Report a failure to write under the name that the user gave, not that of our scratch file."""
    try:
        yield
    except BrokenPipeError:
        raise
    except Exception as error:
        if not hasattr(error, "strerror"):  # as the system's errors and FFmpeg's have
            raise
        raise TextdetError(f"{path}: {error.strerror or error}") from error


def save_image(image: "np.ndarray", path: Path) -> None:
    from PIL import Image

    with named_errors(path), atomic_path(path) as scratch:
        Image.fromarray(image).save(scratch, compress_level=2)


@contextmanager
def line_output(path: Path | None) -> Iterator[BinaryIO]:
    """A file that appears once it is whole, or else standard output."""
    if path is None:
        yield sys.stdout.buffer
        return
    with named_errors(path), atomic_path(path) as scratch, scratch.open("wb") as file:
        yield file

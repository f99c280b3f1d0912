"""The names of outputs: checked before any work is done, and given in errors."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from textdet.errors import TextdetError

if TYPE_CHECKING:
    import numpy as np

STANDARD_OUTPUT = Path("-")


def check_suffix(path: Path, known: Collection[str]) -> str:
    """The one of the `known` endings that the name has."""
    for suffix in known:
        if path.name.lower().endswith(suffix):
            return suffix
    raise TextdetError(f"{path}: the name must end in {' or '.join(known)}")


def check_outputs(outputs: Sequence[Path], inputs: Iterable[Path | int]) -> None:
    """What `force` does not allow either: above all, to replace an input, given as a path or a descriptor."""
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


def spare_name(path: Path, tag: str) -> Path:
    """`NAME.TAG.SUFFIX`, with a number if that is taken."""
    suffix = "".join(path.suffixes[-2:]) if path.suffix.lower() == ".gz" else path.suffix
    stem = path.name.removesuffix(suffix)
    names = (path.with_name(f"{stem}.{tag}{f'-{n}' if n > 1 else ''}{suffix}") for n in count(1))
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

    Image.fromarray(image).save(path, compress_level=2)

"""A folder of trained models. Each method has a manifest there, with its fitted numbers, and files of its own."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

from textdet.errors import TextdetError

SHIPPED = Path(__file__).parents[1] / "weights"
FORMAT, VERSION = "textdet-models", 1
READER_FILES = "reader.json", "reader.int8.onnx", "lexicon.npz", "reader.onnx"  # the last is for fine-tuning
SALIENCY_FILES = "saliency.int8.onnx", "saliency.onnx"  # the same. A folder need not have these


def reader_folder(models: str | PathLike[str] | None) -> Path:
    """A model folder need not hold a reader of its own."""
    return Path(models) if models is not None and (Path(models) / READER_FILES[0]).exists() else SHIPPED


def save_manifest(path: Path, recipe: Any, **fitted: object) -> None:
    training = asdict(recipe) | {"start": bool(recipe.start)}  # a path would mean nothing elsewhere
    path.write_text(json.dumps({"format": FORMAT, "version": VERSION, **fitted, "training": training}, indent=2) + "\n")


def read_manifest(path: Path) -> dict[str, Any]:
    described = json.loads(path.read_bytes())
    if (described["format"], described["version"]) != (FORMAT, VERSION):
        raise ValueError(f"it holds {described['format']} {described['version']}, not {FORMAT} {VERSION}")
    return described


@contextmanager
def usable_folder(folder: Path) -> Iterator[None]:
    """Turn a failure to load from a folder into an error that names it."""
    try:
        yield
    except TextdetError:
        raise
    except OSError as error:
        raise TextdetError(f"{error.filename}: {error.strerror}") from error
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise TextdetError(f"{folder}: not a usable model folder ({str(error).splitlines()[0]})") from error


def held_in(folder: Path, names: Sequence[str]) -> list[str]:
    """Less the optional files that this folder lacks."""
    return [name for name in names if name not in SALIENCY_FILES or (folder / name).exists()]


def digest(folder: Path, names: Sequence[str]) -> str:
    """Names these very files, in track files."""
    return hashlib.sha256(b"".join((folder / name).read_bytes() for name in held_in(folder, names))).hexdigest()[:12]

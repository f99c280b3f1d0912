"""A folder of trained models. Each method has a manifest there, with its fitted numbers, and files of its own."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

SHIPPED = Path(__file__).parents[1] / "weights"
FORMAT, VERSION = "textdet-models", 1


def save_manifest(path: Path, recipe: Any, **fitted: object) -> None:
    training = asdict(recipe) | {"start": bool(recipe.start)}  # a path would mean nothing elsewhere
    path.write_text(json.dumps({"format": FORMAT, "version": VERSION, **fitted, "training": training}, indent=2) + "\n")


def read_manifest(path: Path) -> dict[str, Any]:
    described = json.loads(path.read_bytes())
    if (described["format"], described["version"]) != (FORMAT, VERSION):
        raise ValueError(f"it holds {described['format']} {described['version']}, not {FORMAT} {VERSION}")
    return described


def digest(folder: Path, names: Sequence[str]) -> str:
    """Names these very files, in track files."""
    return hashlib.sha256(b"".join((folder / name).read_bytes() for name in names)).hexdigest()[:12]

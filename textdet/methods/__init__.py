"""The ways to find words. Each module has `FILES`, `MIN_SCORE` and `load(folder)`, which gives a `Finder`."""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Protocol

from textdet.errors import TextdetError
from textdet.runtime.models import usable_folder

if TYPE_CHECKING:
    import numpy as np

    from textdet.methods.stages import Stages
    from textdet.planes import Pyramid

METHODS = {"default": "default.method", "crf": "papers.crf", "cluster": "papers.cluster"}  # each one's module


class Finder(Protocol):
    def find(self, pyramid: "Pyramid", wanted: "np.ndarray | None" = None) -> "Stages":
        """Every word that may be one, scored, and what led to them. Lines that touch no `wanted` box may be skipped."""


def method_module(name: str) -> ModuleType:
    if name not in METHODS:
        raise TextdetError(f"{name}: no such method; there are {', '.join(METHODS)}")
    return import_module(f"textdet.methods.{METHODS[name]}")


def load_method(name: str, folder: Path) -> Finder:
    module = method_module(name)
    with usable_folder(folder):
        return module.load(folder)

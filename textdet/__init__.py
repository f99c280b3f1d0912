"""Images in, words out."""

from typing import TYPE_CHECKING

from textdet.errors import TextdetError
from textdet.runtime.lazy import lazy_attributes

if TYPE_CHECKING:
    from textdet.detector import Detector
    from textdet.images import read_image
    from textdet.planes import Planes
    from textdet.words import Word, Words

__all__ = ["Detector", "Planes", "TextdetError", "Word", "Words", "read_image"]
__getattr__ = lazy_attributes(
    __name__,
    {"Detector": "detector", "Planes": "planes", "Word": "words", "Words": "words", "read_image": "images"},
)

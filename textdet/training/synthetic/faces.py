"""The fonts of this machine, with the characters that each can set."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from random import Random

import numpy as np
from PIL import ImageFont

from textdet.training.synthetic.phrases import NOT_LETTERS, cut_weight, family_group, list_fonts

# The faces of subtitles and screens, which come up more often.
PLAIN_FAMILIES = re.compile("Noto|DejaVu|Liberation|Arimo|Roboto|Open|Free|Nimbus|Carlito|Inter|WenQuan|Tiresias|Lato")
# Nobody reads these as running text, or their letters are not what they claim to be.
UNUSABLE = re.compile("DSEG|Initials|Nastaliq|Rashi|Stam|Outline|Dummy|Barcode", re.I)


@dataclass(frozen=True, eq=False)
class Face:
    file: Path
    family: str
    monospaced: bool
    covered: np.ndarray  # a bool for each code point of the basic plane

    def has(self, text: str) -> bool:
        return all(ord(c) < len(self.covered) and self.covered[ord(c)] for c in text)


@lru_cache(maxsize=256)
def font_of(file: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size)


@cache
def faces() -> list[Face]:
    found = {}
    for family, file, spacing, charset in list_fonts(":index=0", "%{spacing}", "%{charset}"):
        covered = np.zeros(0x10000, bool)
        for span in charset.split():
            first, _, last = span.partition("-")
            covered[int(first, 16) : int(last or first, 16) + 1] = True
        found[file] = Face(Path(file), family, spacing == "100", covered)
    return [found[file] for file in sorted(found)]


@cache
def has_only_capitals(face: Face) -> bool:
    """Or small capitals: in either case its "n" rises as high as its "d"."""
    font = font_of(face.file, 40)
    return face.has("nd") and font.getbbox("n")[1] - font.getbbox("d")[1] < 3


@cache
def _draws(face: Face, pair: str) -> bool:
    """Some fonts list Greek or Cyrillic, and draw one box or blank for every letter of it."""
    return len({bytes(font_of(face.file, 12).getmask(letter)) for letter in pair}) > 1


@cache
def families_for(letters: str, monospaced: bool = False) -> list[list[Face]]:
    """The faces that have all these letters, by family."""
    is_arabic = any("\u0621" <= letter <= "\u064a" for letter in letters)
    groups, pairs = defaultdict(list), [pair for pair in ("ад", "αδ") if pair[0] in letters]
    for face in faces():
        usable = not (NOT_LETTERS.search(face.family) or UNUSABLE.search(face.family))
        if usable and face.monospaced >= monospaced and face.has(letters) and all(_draws(face, pair) for pair in pairs):
            groups[family_group(face.family, face.file, is_arabic)].append(face)
    return [groups[name] for name in sorted(groups)]


def pick_face(rng: Random, families: list[list[Face]]) -> Face:
    weights = [min(len(family), 8) ** 0.7 * (3 if PLAIN_FAMILIES.match(family[0].family) else 1) for family in families]
    family = rng.choices(families, weights)[0]
    return rng.choices(family, [cut_weight(face.file) for face in family])[0]

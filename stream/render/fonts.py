"""Text in any script as a mask, in a font of this machine that has its letters."""

import shutil
import subprocess
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

SIZE = 40
MAX_LETTERS = 300  # more than a label that fits a picture

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


@lru_cache(maxsize=16)
def _load(file: str) -> Font:
    return ImageFont.truetype(file, SIZE) if file else ImageFont.load_default(SIZE)


@lru_cache(maxsize=8192)
def _font_file(letters: frozenset[str]) -> str:
    """Fontconfig's choice for these letters. Pillow's own font does for ASCII, and where there is no fontconfig."""
    if not letters or not shutil.which("fc-match"):
        return ""
    pattern = "sans-serif:scalable=true:charset=" + " ".join(f"{ord(letter):x}" for letter in sorted(letters))
    return subprocess.run(["fc-match", "--format", "%{file}", pattern], capture_output=True, text=True).stdout


@lru_cache(maxsize=128)
def lettering(text: str) -> np.ndarray:
    """uint8, 255 on the letters."""
    text = text[:MAX_LETTERS]
    font = _load(_font_file(frozenset(letter for letter in text if not letter.isascii())))
    rise, drop = (0.95, 0.15) if text.removeprefix("#").isdigit() else (1.0, 0.3)
    canvas = Image.new("L", (round(font.getlength(text)) + 8, round(SIZE * (rise + drop))))
    ImageDraw.Draw(canvas).text((4, SIZE * rise - 2), text, 255, font, anchor="ls", stroke_width=0.7)
    return np.asarray(canvas)

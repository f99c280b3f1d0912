"""Ground truth for still images, in the ICDAR layouts."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from textdet.errors import TextdetError
from textdet.geometry import quads_of_boxes
from textdet.images import list_images

IGNORED = "###"
WHOLE_LINE = "LINE"

_NUMBER = r"(-?\d+(?:\.\d+)?)"
_QUAD_ROW = re.compile(r"\s*,\s*".join([_NUMBER] * 8) + r"\s*(?:,(.*))?")  # ICDAR 2015
_BOX_ROW = re.compile(r"[,\s]+".join([_NUMBER] * 4) + r'[,\s]+"(.*)"')  # ICDAR 2013


@dataclass(frozen=True)
class Labels:
    quads: np.ndarray  # (n, 4, 2), clockwise from the top left of the text
    ignored: np.ndarray  # (n,) bool: neither right nor wrong
    whole_lines: bool = False  # the quads are lines, so they say nothing of word gaps
    texts: tuple[str, ...] = ()  # one for each quad, if they came from a file


def read_labels(path: Path) -> Labels:
    """Read rows of `x1,y1,...,x4,y4,text` or of `left, top, right, bottom, "text"`."""
    try:
        rows = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    except OSError as error:
        raise TextdetError(f"{path}: {error.strerror}") from error
    quads, texts = [], []
    for number, row in enumerate(map(str.strip, rows), start=1):
        if not row.strip(","):
            continue
        match = _QUAD_ROW.fullmatch(row) or _BOX_ROW.fullmatch(row)
        if not match:
            raise TextdetError(f"{path}, line {number}: expected x1,y1,x2,y2,x3,y3,x4,y4,text in UTF-8")
        *fields, text = match.groups("")
        values = np.array(fields, np.float32)
        quads.append(values.reshape(4, 2) if len(values) == 8 else quads_of_boxes(values))
        texts.append(text.strip(' ",'))
    return Labels(
        np.array(quads, np.float32).reshape(-1, 4, 2),
        np.array([text == IGNORED for text in texts], bool),
        whole_lines=set(texts) - {IGNORED} == {WHOLE_LINE},
        texts=tuple(texts),
    )


def labelled_images(folder: Path) -> list[tuple[Path, Labels]]:
    """Each image of a folder, with the labels in the `gt_NAME.txt` beside it."""
    return [(path, read_labels(path.with_name(f"gt_{path.stem}.txt"))) for path in list_images([folder])]

"""Ground truth for still images, in the ICDAR layouts."""

import re
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from textdet.errors import TextdetError
from textdet.geometry import quads_of_boxes
from textdet.images import list_images

IGNORED = "###"
WHOLE_LINE = "LINE"
SEPARATORS = ",;\t"  # spreadsheets save with any of them

_NUMBER = re.compile(r'("?)(-?\d+(?:[.,]\d+)?(?:[eE][-+]?0?\d)?)\1')
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_ANY_QUOTE = re.compile(r'\\"|""?')  # escaped in ICDAR's way or a spreadsheet's, or bare
_ICDAR_2013_ROW = re.compile(r"[,\s]+".join([r"(-?\d+(?:\.\d+)?)"] * 4) + r'[,\s]+"(.*)",*')


@dataclass(frozen=True)
class Labels:
    quads: np.ndarray  # (n, 4, 2), clockwise from the top left of the text
    ignored: np.ndarray  # (n,) bool: neither right nor wrong
    whole_lines: bool = False  # the quads are lines, so they say nothing of word gaps
    texts: tuple[str, ...] = ()  # one for each quad, if they came from a file


class _Row(NamedTuple):
    numbers: list[str]  # 8 or 4
    rest: str  # the text as it is written, maybe with a spreadsheet's quotes and empty cells
    separator: str


def _split(line: str) -> _Row | None:
    """The text is all that follows the numbers: ICDAR's files do not quote a comma in it."""
    if match := _ICDAR_2013_ROW.fullmatch(line):
        *numbers, text = match.groups()
        return _Row(numbers, '"' + _ANY_QUOTE.sub('""', text) + '"', ",")
    for count, separator in product((8, 4), SEPARATORS):
        cells = line.split(separator, count)
        numbers = [match[2] for cell in cells[:count] if (match := _NUMBER.fullmatch(cell.strip()))]
        rest = "".join(cells[count:]).strip(" ")
        is_cut_short = count == 4 and not re.match(r"[^-\d]", rest)  # a row of eight numbers that lacks some
        if len(numbers) == count and not is_cut_short:
            return _Row(numbers, rest, separator)
    return None


def _texts(rows: list[_Row]) -> list[str]:
    """Commas and quotes are part of a text, unless the whole file shows that a spreadsheet put them there."""
    widths = {_QUOTED.sub("", row.rest).count(row.separator) for row in rows}
    is_padded = len(rows) > 1 and len(widths) == 1  # to the width of its widest row
    cells = [row.rest.rstrip(row.separator) if is_padded else row.rest for row in rows]
    all_quoted = all(_QUOTED.fullmatch(cell) for cell in cells)
    texts = []
    for row, cell in zip(rows, cells, strict=True):
        quoted = _QUOTED.fullmatch(cell)
        if quoted and (all_quoted or len(row.numbers) == 4 or '"' in quoted[1] or row.separator in quoted[1]):
            cell = quoted[1].replace('""', '"')
        texts.append(IGNORED if cell.strip('"' + row.separator) == IGNORED else cell)
    return texts


def read_labels(path: Path) -> Labels:
    """Read rows of `x1,y1,...,x4,y4,text` or of `left, top, right, bottom, "text"`."""
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    except OSError as error:
        raise TextdetError(f"{path}: {error.strerror}") from error
    rows = []
    for number, line in enumerate(lines, start=1):
        if not line.strip(SEPARATORS + ' "'):
            continue
        if not (row := _split(line.strip(" "))):
            raise TextdetError(f"{path}, line {number}: expected x1,y1,x2,y2,x3,y3,x4,y4,text in UTF-8")
        rows.append(row)
    corners = [np.array([number.replace(",", ".") for number in row.numbers], np.float32) for row in rows]
    quads = [values.reshape(4, 2) if len(values) == 8 else quads_of_boxes(values) for values in corners]
    texts = _texts(rows)
    return Labels(
        np.array(quads, np.float32).reshape(-1, 4, 2),
        np.array([text == IGNORED for text in texts], bool),
        whole_lines=set(texts) - {IGNORED} == {WHOLE_LINE},
        texts=tuple(texts),
    )


def labelled_images(folder: Path) -> list[tuple[Path, Labels]]:
    """Each image of a folder, with the labels in the `gt_NAME.txt` beside it."""
    return [(path, read_labels(path.with_name(f"gt_{path.stem}.txt"))) for path in list_images([folder])]

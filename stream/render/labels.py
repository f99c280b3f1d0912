"""What labels say, and where they go: on no word, on no other label, inside the picture, and without jumping.

The live page places its own by the same rules, at the size of its screen: see live/page/labels.js.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from textdet.reading.alphabet import is_unspaced
from textdet.reading.words import line_text
from textdet.runtime.kernels import kernel, part
from textdet.runtime.table import Table

CELL = 2  # px. Labels lie on the grid of video's colour planes
REST_SECONDS = 0.5  # for which a label that lost its place stays away, so that it neither jumps nor flickers
SIDES = 6  # of its words that a label may take, the best first: see `_corner`
NO_SIDE = -1
_PLACE = np.dtype([("id", int), ("side", int), ("corner", int, 2), ("extent", int), ("rests_until", float)])


@dataclass(frozen=True, eq=False)
class Labels(Table):
    ids: np.ndarray  # of the track or the line
    texts: np.ndarray
    rows: np.ndarray  # (n, 2) the start and stop of the words that each is for


def word_labels(ids: np.ndarray, texts: list[str]) -> Labels:
    return Labels(ids, np.array(texts, object), np.arange(len(ids))[:, None] + np.array([0, 1]))


def id_labels(tracks: np.ndarray) -> Labels:
    """The sign keeps an id apart from numbers in the picture."""
    return word_labels(tracks, [f"#{track}" for track in tracks.tolist()])


def line_labels(lines: np.ndarray, texts: np.ndarray) -> Labels:
    """One for each line that has any text. The words come line by line, as they lie on the page."""
    found = []
    for start, stop in pairwise([0, *(np.flatnonzero(np.diff(lines)) + 1).tolist(), len(lines)]):
        if words := tuple(text for text in texts[start:stop].tolist() if text):
            found.append((lines[start], _joined(words), start, stop))
    table = np.array(found, object).reshape(-1, 4)
    return Labels(table[:, 0].astype(int), table[:, 1], table[:, 2:].astype(int))


@lru_cache(maxsize=1024)
def _joined(words: tuple[str, ...]) -> str:
    return line_text(words, [False, *(not (is_unspaced(a[-1]) and is_unspaced(b[0])) for a, b in pairwise(words))])


@part
def _corner(side: int, words: np.ndarray, width: int, height: int, columns: int) -> tuple[int, int]:
    """A label's top left: above or below its words at their left end, the same at their right, after or before."""
    left, top, right, bottom = words[0, 0], words[0, 1], words[0, 2], words[0, 3]
    for n in range(1, len(words)):
        left, top = min(left, words[n, 0]), min(top, words[n, 1])
        right, bottom = max(right, words[n, 2]), max(bottom, words[n, 3])
    if side >= 4:
        return right if side == 4 else left - width, (top + bottom - height) // 2
    return max(min(left if side < 2 else right - width, columns - width), 0), bottom if side % 2 else top - height


@part
def _has_room(taken: np.ndarray, x: int, y: int, width: int, height: int) -> bool:
    if x < 0 or y < 0 or x + width > taken.shape[1] or y + height > taken.shape[0]:
        return False
    for row in range(y, y + height):
        for column in range(x, x + width):
            if taken[row, column]:
                return False
    return True


@part
def _is_beside(words: np.ndarray, x: int, y: int, width: int, height: int) -> bool:
    """Two corners of the box round a tilted line are far from all its words."""
    for n in range(len(words)):
        if max(words[n, 0] - x - width, x - words[n, 2], words[n, 1] - y - height, y - words[n, 3]) <= height:
            return True
    return False


@part
def _take(taken: np.ndarray, left: int, top: int, right: int, bottom: int) -> None:
    for row in range(max(top, 0), min(bottom, taken.shape[0])):
        line = taken[row, max(left, 0) : max(right, 0)]
        for column in range(len(line)):
            line[column] = True


@kernel
def _place(
    taken: np.ndarray, boxes: np.ndarray, rows: np.ndarray, sizes: np.ndarray, places: np.ndarray, time: float
) -> None:
    """Bring `places` up to date. Labels that were shown keep their side or rest; the others get what room is left."""
    for n in range(len(boxes)):
        _take(taken, boxes[n, 0], boxes[n, 1], boxes[n, 2], boxes[n, 3])
    for keeping in True, False:
        for n in range(len(places)):
            place, words, width, height = places[n], boxes[rows[n, 0] : rows[n, 1]], sizes[n, 0], sizes[n, 1]
            if keeping != (place.side != NO_SIDE) or time < place.rests_until:
                continue
            extent = max(words[0, 2], words[-1, 2]) - min(words[0, 0], words[-1, 0])
            first, last = (place.side, place.side + 1) if keeping else (0, SIDES)
            place.side = NO_SIDE
            for side in range(first, last):
                x, y = _corner(side, words, width, height, taken.shape[1])
                # It follows its words however they move, but not a line's end when that gains or loses a word.
                step = max(abs(x - place.corner[0]), abs(y - place.corner[1]))
                jumps = keeping and min(step, abs(extent - place.extent)) > height
                if not jumps and _has_room(taken, x, y, width, height) and _is_beside(words, x, y, width, height):
                    _take(taken, x - 1, y - 1, x + width + 1, y + height + 1)
                    place.side, place.corner[0], place.corner[1], place.extent = side, x, y, extent
                    break
            if keeping and place.side == NO_SIDE:
                place.rests_until = time + REST_SECONDS


class Placer:
    """Places the labels of one picture after another."""

    def __init__(self) -> None:
        self._places = np.zeros(0, _PLACE)  # of the labels that are wanted or resting

    def place(
        self, labels: Labels, sizes: np.ndarray, boxes: np.ndarray, size: tuple[int, int], time: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Which labels are shown, and the top left of each. All is in px, and `sizes` are whole cells."""
        known, places = self._places, np.zeros(len(labels), _PLACE)
        places["id"], places["side"] = labels.ids, NO_SIDE
        _, old, new = np.intersect1d(known["id"], labels.ids, return_indices=True)
        places[new] = known[old]
        cells = np.hstack([np.floor(boxes[:, :2] / CELL), np.ceil(boxes[:, 2:] / CELL)]).astype(int)
        _place(np.zeros((size[1] // CELL, size[0] // CELL), bool), cells, labels.rows, sizes // CELL, places, time)
        absent = np.delete(known, old)
        absent["rests_until"][absent["side"] != NO_SIDE], absent["side"] = time + REST_SECONDS, NO_SIDE
        self._places = np.concatenate([places, absent[absent["rests_until"] > time]])
        return places["side"] != NO_SIDE, places["corner"] * CELL

"""Our reader: whole lines of a picture to letters."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from os import PathLike

import numpy as np
from scipy.special import softmax

from textdet.geometry import axes
from textdet.methods.lines import Lines
from textdet.methods.strips import STRIP_HEIGHT, cut_strip
from textdet.planes import Pyramid
from textdet.reading.alphabet import SCRIPTS, SYMBOLS
from textdet.reading.letters import Calibration, Letters, decode
from textdet.reading.lexicon import Lexicon
from textdet.reading.strips import STEP, STRETCH, TEXT_HEIGHT, padded, strip_matrices, strip_widths
from textdet.runtime.models import READER_FILES, digest, read_manifest, reader_folder, usable_folder
from textdet.runtime.network import Network

MANIFEST, QUICK_NET, LEXICON, NET = READER_FILES
WIDTH_STEP = 32  # strips are lengthened to a multiple of this, as in training
MAX_WIDTH = 16384
BATCH_WIDTH = 768  # px of short strips that are run at once, since a run costs as much as a short word
# A careful reader averages a doubtful strip's chances with those of other framings, which may suit its marks better.
FRAMINGS, DOUBTFUL = [(0.88, 0), (1.08, -1.5)], 0.9  # each one's height against the first's, and its px further down
DOUBTFUL_LETTER, NEAR, CONTEXT = 0.99, 8, 20  # only such letters are looked at again; the last two are in steps
# A box that leaves out marks reads wrongly, but surely. Thai and Devanagari stack theirs well above the letters, and
# underscores lie below a box that has no descender. Such lines are also tried in these framings.
_ROOMIER = [
    (re.compile(f".*[{SCRIPTS['Thai']}{SCRIPTS['Devanagari']}].*"), (1.5, -3)),
    (re.compile(r"(?=.*[A-Za-z0-9] [A-Za-z0-9])[^gjpqy]*"), (1.2, 2.5)),
]
MORE_SYMBOLS = 0.8  # that such a framing must show


def lengthened(lines: Lines, margins: np.ndarray | float) -> Lines:
    """With (n, 2) `margins` before and after each, in its heights."""
    before, after = np.broadcast_to(margins, (len(lines), 2)).T * lines.heights
    centres = lines.centres + axes(lines.angles)[0] * (after - before)[:, None] / 2
    return replace(lines, centres=centres, lengths=lines.lengths + before + after)


def run_reader(net: Network, strips: Sequence[np.ndarray]) -> np.ndarray:
    """The (strips, steps, classes) logits. The strips are filled out to the width of the longest."""
    width = _padded_width(max(strip.shape[2] for strip in strips))
    return net(np.array([padded(strip, width) for strip in strips]), batch=len(strips))


def _padded_width(width: int) -> int:
    return -(-width // WIDTH_STEP) * WIDTH_STEP


def _batches(widths: list[int]) -> Iterator[list[int]]:
    """The indices of strips that can be run at once, each as it would be alone."""
    alike = defaultdict[int, list[int]](list)
    for index, width in enumerate(widths):
        alike[_padded_width(width)].append(index)
    for width, indices in alike.items():
        count = max(BATCH_WIDTH // width, 1)
        yield from (indices[start : start + count] for start in range(0, len(indices), count))


def _reframed(matrix: np.ndarray, height: float, drop: float) -> np.ndarray:
    """A strip's map to the picture, with the same columns."""
    along, down, corner = matrix.T
    return np.column_stack([along, down * height, corner + down * (STRIP_HEIGHT / 2 * (1 - height) + drop)])


def _sure_symbols(letters: Letters) -> float:
    """About how many symbols are right, with each mark counted."""
    return float(np.char.str_len(np.char.strip(letters.symbols)) @ letters.chances)


def _doubtful_stretches(letters: Letters, count: int) -> Iterator[tuple[slice, slice]]:
    """Of a strip of so many steps: the steps round each run of doubtful letters, and the same with their context."""
    places = letters.places[letters.chances < DOUBTFUL_LETTER].astype(int)
    if letters.chances.prod() < DOUBTFUL and len(places):
        for run in np.split(places, np.flatnonzero(np.diff(places) > 2 * CONTEXT) + 1):
            steps, context = (
                slice(max(run[0] - reach, 0), min(run[-1] + 1 + reach, count)) for reach in (NEAR, CONTEXT)
            )
            yield steps, context


class LineReader:
    """One reader may serve several threads at once.

    Where a `careful` one is in doubt it looks again, and prefers known words: above all the `language`'s, if given.
    """

    def __init__(
        self, models: str | PathLike[str] | None = None, *, careful: bool = False, language: str | None = None
    ) -> None:
        folder = reader_folder(models)
        with usable_folder(folder):
            manifest = read_manifest(folder / MANIFEST)
            if manifest["symbols"] != SYMBOLS:
                raise ValueError("its reader has another alphabet")
            self._net = Network((folder / QUICK_NET).read_bytes())
            self.judge = Calibration(*manifest["calibration"]).judge
            self._lexicon = Lexicon(folder / LEXICON, language) if careful else None
        self.digest = digest(folder, READER_FILES)

    def hasty(self) -> "LineReader":
        """The same reader, taking one look."""
        twin = copy(self)
        twin._lexicon = None
        return twin

    def _letters(self, pyramid: Pyramid, matrix: np.ndarray, width: int, logits: np.ndarray) -> Letters:
        """From the `logits` of a first look at a strip."""
        letters = decode(logits)
        if not self._lexicon:
            return letters
        if how := next((how for pattern, how in _ROOMIER if pattern.fullmatch(letters.text)), None):
            (more,) = run_reader(self._net, [cut_strip(pyramid, roomier := _reframed(matrix, *how), width)])
            if _sure_symbols(seen := decode(more)) > _sure_symbols(letters) + MORE_SYMBOLS:
                matrix, logits, letters = roomier, more, seen
        for steps, context in _doubtful_stretches(letters, width // STEP):
            others = self._in_other_framings(pyramid, matrix, context)
            views = logits[steps], *others[:, steps.start - context.start : steps.stop - context.start]
            logits[steps] = np.log(softmax(views, axis=2).mean(axis=0) + 1e-12)
        return decode(logits, self._lexicon)

    def _in_other_framings(self, pyramid: Pyramid, matrix: np.ndarray, steps: slice) -> np.ndarray:
        """(framings, steps, classes) the logits of part of a strip."""
        part, width = matrix + np.outer(matrix[:, 0] * steps.start * STEP, [0, 0, 1]), (steps.stop - steps.start) * STEP
        return run_reader(self._net, [cut_strip(pyramid, _reframed(part, *how), width) for how in FRAMINGS])

    def read_strips(self, pyramid: Pyramid, lines: Lines, margins: np.ndarray | float) -> list[Letters]:
        """What lies on each line and within its `margins`. Places are in pixels from the line's middle."""
        if not len(lines):
            return []
        strips, found = lengthened(lines, margins), [Letters.empty()] * len(lines)
        matrices, widths = strip_matrices(strips), np.minimum(strip_widths(strips), MAX_WIDTH).tolist()
        starts = -lines.lengths / 2 - np.broadcast_to(margins, (len(lines), 2))[:, 0] * lines.heights
        pixels_a_step = STEP * lines.heights / (TEXT_HEIGHT * STRETCH)
        for batch in _batches(widths):
            outputs = run_reader(self._net, [cut_strip(pyramid, matrices[n], widths[n]) for n in batch])
            for n, logits in zip(batch, outputs, strict=True):
                letters = self._letters(pyramid, matrices[n], widths[n], logits)
                found[n] = replace(letters, places=starts[n] + letters.places * pixels_a_step[n])
        return found

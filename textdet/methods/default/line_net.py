"""Lines to words. The line network checks each line, finds the letters that had no region, and splits it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from textdet.geometry import axes
from textdet.methods.lines import Lines, join, merge_overlapping
from textdet.methods.strips import STRIP_HEIGHT, TEXT_HEIGHT, cut_strip, strip_matrices
from textdet.planes import Pyramid
from textdet.runtime.network import Network
from textdet.words import Words

# The network's outputs for every COLUMN pixels of a strip: logits for "on a line of text" and for "between two
# words", the word's top and bottom in text heights below the strip's middle, and a logit for "upside down".
TEXT, GAP, TOP, BOTTOM, INVERTED = range(5)
OUTPUTS = 5
COLUMN = 2

MARGIN = 1.5  # line heights of strip beyond each end of a line
WIDTH_STEP = 32  # strips are lengthened to a multiple of this, so that they can share a batch
MAX_WIDTH = 8192
EXTENSION = 4.0  # line heights added where text runs off the end of its strip
LOOKS = 4  # at most
MIN_LENGTH = 0.2  # in line heights: about a bare "I"
# Added to height and length, so that a box holds the soft edge of its letters too.
PAD, PAD_SHARE = 1.8, 0.06  # px, and heights
FIRST_TEXT, FINAL_TEXT, GAP_LEVEL = 0.25, 0.5, 0.4
# A level line is seldom upside down, and "NO" looks much like "ON". An upright one runs either way.
TURN_UPRIGHT, TURN_LEVEL = -1.0, 2.0  # the logit from which a line is turned round


@dataclass(frozen=True, eq=False)
class WordProposals(Words):
    """Words scored by the line network alone, with what else it saw that bears on whether they are right."""

    features: np.ndarray  # (n, 9): see `_look`


@dataclass(frozen=True)
class _Look:
    words: Lines
    features: np.ndarray
    line: np.ndarray  # (n,) for each word: runs of text are numbered from 0
    inverted: np.ndarray  # (n,) logits
    cut_short: np.ndarray  # (n, 2) whether the word touches the start and the end of its strip


def _columns(net: Network, pyramid: Pyramid, matrices: np.ndarray, widths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The outputs of all strips end to end, with a blank column round each, and where each strip starts."""
    starts = np.cumsum([1, *(widths // COLUMN + 1)])
    columns = np.full((OUTPUTS, starts[-1]), -20, np.float32)
    for width in set(widths.tolist()):
        rows = np.flatnonzero(widths == width)
        strips = np.array([cut_strip(pyramid, matrices[row], width) for row in rows])
        for row, outputs in zip(rows, net(strips, batch=max(512 // width, 1)), strict=True):
            columns[:, starts[row] : starts[row + 1] - 1] = outputs
    return columns, starts


def _look(net: Network, pyramid: Pyramid, lines: Lines, text_level: float) -> _Look:
    steps = lines.heights / TEXT_HEIGHT
    widths = np.ceil((lines.lengths / steps + 2 * MARGIN * TEXT_HEIGHT) / WIDTH_STEP).astype(int) * WIDTH_STEP
    widths = np.minimum(widths, MAX_WIDTH)
    columns, starts = _columns(net, pyramid, strip_matrices(lines.centres, lines.angles, lines.heights, widths), widths)
    text = expit(columns[TEXT])

    # A word is a run of columns where this is positive. Its ends are where it crosses zero.
    in_word = np.minimum(text - text_level, GAP_LEVEL - expit(columns[GAP]))
    edges = np.flatnonzero(np.diff(in_word > 0))
    first, last = (edges + 1).reshape(-1, 2).T
    strip = np.searchsorted(starts, first, side="right") - 1
    ends = (edges + in_word[edges] / (in_word[edges] - in_word[edges + 1])).reshape(-1, 2)

    def mean(values: np.ndarray) -> np.ndarray:
        sums = np.concatenate([[0], np.cumsum(values, dtype=float)])
        return (sums[last] - sums[first]) / (last - first)

    middles = (columns[TOP] + columns[BOTTOM]).astype(float) * TEXT_HEIGHT / 2
    middle, count = mean(middles), last - first
    covariance = mean(middles * np.arange(len(middles))) - middle * (first + last - 1) / 2
    slope = covariance / (count**2 / 12 + 4) / COLUMN  # the 4 keeps one-letter words level
    place = (ends.mean(axis=1) + 0.5 - starts[strip]) * COLUMN - widths[strip] / 2
    along, down = axes(lines.angles[strip])
    words = Lines(
        lines.centres[strip] + (along * place[:, None] + down * middle[:, None]) * steps[strip, None],
        lines.angles[strip] + np.arctan(slope),
        mean(columns[BOTTOM] - columns[TOP]).clip(0.3, STRIP_HEIGHT / TEXT_HEIGHT) * lines.heights[strip],
        (ends[:, 1] - ends[:, 0]) * COLUMN * np.hypot(1, slope) * steps[strip],
        mean(text),
    )
    features = [
        mean(columns[TEXT].clip(max=8)) / 4,
        np.sqrt(1 - mean(text).clip(max=1)),
        mean(columns[GAP].clip(min=-8)) / 4,
        np.sqrt(mean(expit(columns[GAP]) ** 2).clip(0) * count),  # near-gaps: it may be two words
        (columns[GAP, first - 1] + columns[GAP, last]).clip(-8, 8) / 4,
        mean(columns[INVERTED].clip(-8, 8)) / 4,  # only true letters have a clear way up
        np.abs(middle) / 2,  # the rest: how far the word was from filling its strip, level and even
        4 * np.log(words.heights / lines.heights[strip]),
        np.sqrt((mean(middles**2) - middle**2).clip(0)),
    ]
    kept = words.lengths > MIN_LENGTH * lines.heights[strip]
    line = np.unique(np.cumsum(text <= text_level)[first[kept]], return_inverse=True)[1]
    cut_short = np.stack([first - starts[strip] < 3, starts[strip + 1] - last < 4], axis=1)
    return _Look(words[kept], np.stack(features, axis=1)[kept], line, mean(columns[INVERTED])[kept], cut_short[kept])


def _next_lines(seen: _Look) -> Lines:
    """The lines as the network saw them, lengthened where they ran off their strips."""
    words = seen.words
    before, after = seen.cut_short.T * EXTENSION * words.heights
    shift = axes(words.angles)[0] * (after - before)[:, None] / 2
    return join(replace(words, centres=words.centres + shift, lengths=words.lengths + before + after), seen.line)


def _right_way_up(lines: Lines, seen: _Look) -> Lines:
    lengths = seen.words.lengths
    inverted = np.bincount(seen.line, seen.inverted * lengths) / np.bincount(seen.line, lengths)
    needed = TURN_UPRIGHT + (TURN_LEVEL - TURN_UPRIGHT) * np.cos(lines.angles)
    return replace(lines, angles=lines.angles + np.pi * (inverted > needed))


def split_into_words(net: Network, pyramid: Pyramid, lines: Lines) -> WordProposals:
    """The first look corrects each line and the second gives its words. Text that runs on gets further ones."""
    found, numbered = [WordProposals(**vars(Words.empty()), features=np.empty((0, 9)))], 0
    for look in range(LOOKS):
        if not len(lines):
            break
        seen = _look(net, pyramid, merge_overlapping(lines), FINAL_TEXT if look else FIRST_TEXT)
        if not len(seen.words):
            break
        lines = _next_lines(seen) if look else _right_way_up(_next_lines(seen), seen)
        again = (np.bincount(seen.line, seen.cut_short.any(axis=1)) > 0) | (look == 0)
        again &= look < LOOKS - 1
        words, pad = seen.words, PAD + PAD_SHARE * seen.words.heights
        words = Lines(words.centres, lines.angles[seen.line], words.heights + pad, words.lengths + pad, words.scores)
        found.append(WordProposals(words.quads, words.scores, seen.line + numbered, seen.features)[~again[seen.line]])
        numbered += len(lines)
        lines = lines[again]
    return WordProposals.concatenate(found)

"""Which words make one line for reading, where that line lies, and where they lie on it."""

from dataclasses import dataclass, replace

import numpy as np

from textdet.geometry import angles, axes, cross, overlaps, quads_of_boxes
from textdet.methods.lines import Lines, join, lines_of, linked_groups

ROW_GAP = 1.6  # heights between two stretches of text that are read as one line, at most
ROW_OFFSET, ROW_RATIO, ROW_TURN = 0.35, 2.1, 0.2  # and how they may differ: in heights, in height and in radians
SINGLE = 1.5  # heights
ODD_HEIGHT = 1.3  # a word reaches no further from the middle of its line than this many times the usual


@dataclass(frozen=True)
class Layout:
    lines: Lines
    members: list[np.ndarray]  # for each line, the indices of its words from its start to its end
    spans: np.ndarray  # (words, 2) where each begins and ends, in pixels from the middle of its line
    depths: np.ndarray  # (words, 2) the same for its top and its bottom

    def turned(self, lines: np.ndarray) -> "Layout":
        """With the lines of a mask running the other way."""
        spans, depths, members = self.spans.copy(), self.depths.copy(), list(self.members)
        for n in np.flatnonzero(lines):
            words = members[n] = members[n][::-1]
            spans[words], depths[words] = -spans[words, ::-1], -depths[words, ::-1]
        return Layout(replace(self.lines, angles=self.lines.angles + np.pi * lines), members, spans, depths)

    def quad(self, line: int, span: tuple[float, float], words: np.ndarray, quads: np.ndarray) -> np.ndarray:
        """The quad of a stretch of a line, as high as the `words` that it lies on. A whole word keeps its own."""
        angle, half = self.lines.angles[line], self.lines.heights[line] / 2
        if len(words) == 1 and span == tuple(self.spans[words[0]]):
            own = quads[words[0]]
            return np.roll(own, 2, axis=0) if np.cos(angles(own) - angle) < 0 else own
        top, bottom = (self.depths[words].min(), self.depths[words].max()) if len(words) else (-half, half)
        return self.lines.centres[line] + quads_of_boxes(np.array([span[0], top, span[1], bottom])) @ np.array(
            axes(angle)
        )


def layout_of(quads: np.ndarray, line_ids: np.ndarray) -> Layout:
    """The lines that hold these words, in the order of their ids."""
    line = np.unique(line_ids, return_inverse=True)[1]
    pieces = lines_of(quads, np.ones(len(quads)))
    lines = join(replace(pieces, heights=pieces.heights.clip(1), lengths=pieces.lengths.clip(1)), line)
    along, down = axes(lines.angles)
    offsets = pieces.centres - lines.centres[line]
    place, depth = (offsets * along[line]).sum(axis=1), cross(along[line], offsets)
    # From the top of the highest word to the foot of the lowest.
    reach, (tops, bottoms) = ODD_HEIGHT * lines.heights / 2, np.zeros((2, len(lines)))
    np.minimum.at(tops, line, depth - pieces.heights / 2)
    np.maximum.at(bottoms, line, depth + pieces.heights / 2)
    tops, bottoms = np.maximum(tops, -reach), np.minimum(bottoms, reach)
    shifts = (tops + bottoms) / 2
    lines = replace(lines, centres=lines.centres + down * shifts[:, None], heights=(bottoms - tops).clip(1))
    order = np.lexsort((place, line))
    members = np.split(order, np.flatnonzero(np.diff(line[order])) + 1)
    spans = place[:, None] + np.outer(pieces.lengths, [-0.5, 0.5])
    return Layout(lines, members, spans, (depth - shifts[line])[:, None] + np.outer(pieces.heights, [-0.5, 0.5]))


def is_single(lines: Lines) -> np.ndarray:
    """Whether each is so short that it may be one character, which has no direction."""
    return lines.lengths < SINGLE * lines.heights


def rows_of(quads: np.ndarray, line_ids: np.ndarray) -> np.ndarray:
    """Line numbers from 0, with those lines made one that follow each other closely."""
    return rows_among(layout_of(quads, line_ids).lines)[np.unique(line_ids, return_inverse=True)[1]]


def rows_among(lines: Lines) -> np.ndarray:
    """Number, from 0, the groups of lines that follow each other closely."""
    reaching = replace(lines, lengths=lines.lengths + ROW_GAP * lines.heights).quads
    a, b, _ = overlaps(reaching, reaching)
    a, b = a[lines.lengths[a] >= lines.lengths[b]], b[lines.lengths[a] >= lines.lengths[b]]
    higher, lower = np.maximum(lines.heights[a], lines.heights[b]), np.minimum(lines.heights[a], lines.heights[b])
    offset = np.abs(cross(axes(lines.angles[a])[0], lines.centres[b] - lines.centres[a]))
    turn = np.abs(np.sin(lines.angles[a] - lines.angles[b]))
    has_no_direction = is_single(lines)[b]
    same = (offset < ROW_OFFSET * higher) & (higher < ROW_RATIO * lower) & (turn < ROW_TURN * (1 + has_no_direction))
    return linked_groups(len(lines), a[same], b[same])

"""Straight stretches of text, and how short ones join into lines."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from textdet import geometry
from textdet.geometry import axes, cross, overlaps
from textdet.methods.graph import Graph
from textdet.methods.guesses import Guesses
from textdet.mser.regions import Regions
from textdet.mser.zones import find_root
from textdet.runtime.kernels import kernel
from textdet.runtime.table import Table
from textdet.words import Words

# Two pieces are on one line if they differ by less than this: see `Graph` for the units.
LINK_GAP, LINK_OFFSET, LINK_HEIGHT, LINK_TURN = 1.5, 0.25, 0.25, 0.35
ANGLE_PRIOR = 1.2  # a piece's own angle counts as much as pieces spread this many heights along the line
STRAY_OFFSET, STRAY_HEIGHT = 0.4, 0.45  # a region this far from its fitted line starts another


@dataclass(frozen=True, eq=False)
class Lines(Table):
    """Turned rectangles. A row may be a whole line or a piece of one: a word, or a region's share."""

    centres: np.ndarray  # (n, 2)
    angles: np.ndarray  # the direction of reading
    heights: np.ndarray
    lengths: np.ndarray
    scores: np.ndarray  # the chance that it is text

    @classmethod
    def empty(cls) -> "Lines":
        return cls(np.empty((0, 2)), *np.empty((4, 0)))

    @property
    def quads(self) -> np.ndarray:
        along, down = axes(self.angles)
        along, down = along * self.lengths[:, None] / 2, down * self.heights[:, None] / 2
        return self.centres[:, None] + np.stack([-along - down, along - down, along + down, down - along], axis=1)


def on_one_line(graph: Graph) -> np.ndarray:
    return (
        (graph.gap < LINK_GAP) & (graph.offset < LINK_OFFSET) & (graph.height < LINK_HEIGHT) & (graph.turn < LINK_TURN)
    )


def lines_of(quads: np.ndarray, scores: np.ndarray) -> Lines:
    return Lines(quads.mean(axis=1), geometry.angles(quads), geometry.heights(quads), geometry.lengths(quads), scores)


@kernel
def _unite(a: np.ndarray, b: np.ndarray, links: np.ndarray) -> None:
    """Union-find. It leaves each piece linked to the first of its group."""
    for n in range(len(a)):
        first, second = find_root(links, a[n]), find_root(links, b[n])
        links[max(first, second)] = min(first, second)
    for n in range(len(links)):
        links[n] = links[links[n]]


def linked_groups(count: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Number, from 0, the groups that links from `a` to `b` make of `count` pieces."""
    links = np.arange(count, dtype=np.uint32)
    _unite(a.astype(np.uint32), b.astype(np.uint32), links)
    return np.cumsum(links == np.arange(count))[links] - 1


def join(pieces: Lines, group: np.ndarray) -> Lines:
    """The line that best fits each group of pieces, numbered from 0, and spans them all."""
    aspect = pieces.lengths / pieces.heights
    weight = pieces.scores * np.maximum(aspect, 1)
    total = np.bincount(group, weight)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(group, weight * values) / total

    heights = np.exp(mean(np.log(pieces.heights)))
    centres = np.stack([mean(coordinate) for coordinate in pieces.centres.T], axis=1)
    x, y = (pieces.centres - centres[group]).T / heights[group]
    cos, sin = (ANGLE_PRIOR**2 + aspect**2 / 12) * axes(2 * pieces.angles)[0].T
    angles = np.arctan2(mean(2 * x * y + sin), mean(x * x - y * y + cos)) / 2
    angles += np.pi * (mean(np.cos(pieces.angles - angles[group])) < 0)  # it runs the way that most pieces do
    along = axes(angles)[0]
    place = (x * along[group, 0] + y * along[group, 1]) * heights[group]
    first, last, scores = np.full(len(total), np.inf), np.full(len(total), -np.inf), np.zeros(len(total))
    np.minimum.at(first, group, place - pieces.lengths / 2)
    np.maximum.at(last, group, place + pieces.lengths / 2)
    np.maximum.at(scores, group, pieces.scores)
    return Lines(centres + along * (first + last)[:, None] / 2, angles, heights, last - first, scores)


def _misfit(pieces: Lines, lines: Lines) -> tuple[np.ndarray, np.ndarray]:
    """How far each piece is from its line, in line heights, and the log ratio of their heights."""
    offset = cross(axes(lines.angles)[0], pieces.centres - lines.centres) / lines.heights
    return np.abs(offset), np.abs(np.log(pieces.heights / lines.heights))


def group_into_lines(regions: Regions, guesses: Guesses, graph: Graph, is_text: np.ndarray) -> Lines:
    """Link text regions whose guesses agree. A curve or a chance link leaves strays, which get their own lines."""
    lengths = np.linalg.norm(regions.sizes * axes(guesses.angles)[0], axis=1)
    pieces = Lines(guesses.centres, guesses.angles, guesses.heights, lengths, expit(guesses.logits))
    links = graph.ends[on_one_line(graph)]
    parts, waiting = [Lines.empty()], is_text.copy()
    for _ in range(3):
        if not waiting.any():
            break
        groups = linked_groups(len(pieces), *links[waiting[links].all(axis=1)].T)
        group = np.unique(groups[waiting], return_inverse=True)[1]
        parts.append(join(pieces[waiting], group))
        offset, height = _misfit(pieces[waiting], parts[-1][group])
        waiting[waiting.copy()] = (offset > STRAY_OFFSET) | (height > STRAY_HEIGHT)
    return Lines.concatenate(parts)


def _same_text(lines: Lines) -> np.ndarray:
    """Number, from 0, the groups of lines that overlap and continue each other."""
    quads = lines.quads
    a, b, _ = overlaps(quads, quads)
    offset, height = _misfit(lines[a], lines[b])
    same = (lines.lengths[a] <= lines.lengths[b]) & (offset < LINK_OFFSET) & (height < LINK_HEIGHT)
    same &= np.abs(np.sin(lines.angles[a] - lines.angles[b])) < LINK_TURN
    return linked_groups(len(lines), a[same], b[same])


def merge_overlapping(lines: Lines) -> Lines:
    """Make one of lines that are stretches of the same text."""
    return join(lines, _same_text(lines))


def renumber_lines(words: Words) -> Words:
    """Give one number to the words of a line that was split twice, if some were kept from each time."""
    if len(words) < 2:
        return words
    line = np.unique(words.lines, return_inverse=True)[1]
    lines = join(lines_of(words.quads, np.ones(len(words))), line)
    return replace(words, lines=_same_text(replace(lines, lengths=lines.lengths + LINK_GAP * lines.heights))[line])

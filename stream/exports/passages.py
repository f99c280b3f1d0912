"""From a video's lines to its passages.

Lines side by side make rows, rows under each other make paragraphs, and brief captions that follow each other in one
place make a run.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from stream.exports.pieces import TOGETHER_SECONDS, Passage, Piece, joint_trail
from stream.exports.repeats import WORD_SECONDS
from stream.exports.shown_lines import Line
from textdet.reading.alphabet import is_right_to_left

SAME_SECONDS = 0.5  # between the starts, or the ends, of the rows of one paragraph
MAX_TURN = 0.25  # radians between them
MAX_HEIGHT_RATIO = 1.7  # a row with no ascenders or descenders is this much lower than one with both
MAX_SPACE = 1.5  # heights between the pieces of a row; columns are further apart
MAX_LEADER = 9  # heights from a label to its value, in a form or a table
MAX_PITCH = 2.2  # heights from the middle of a row to that of the next
MAX_PAUSE, MAX_WORDS, MAX_LETTERS = 0.6, 3, 24  # of captions that come word by word
_FIGURE = re.compile(r"(?!\d+[.)]$)\W*\d[\W\d]+")

Cost = Callable[[Line, Line], float | None]  # of one line following the other, if it can


def _misfit(a: Line, b: Line) -> float | None:
    """From 0 for lines that are shown at just the same times to 1, if they can be parts of one paragraph."""
    shared = a.seconds_shared_with(b)
    in_step = min(abs(a.start - b.start), abs(a.end - b.end)) < SAME_SECONDS or (a.moves and b.moves)
    alike = abs(math.log(a.height / b.height)) < math.log(MAX_HEIGHT_RATIO) and math.cos(a.angle - b.angle) > math.cos(
        MAX_TURN
    )
    if shared <= min(TOGETHER_SECONDS, a.seconds / 2, b.seconds / 2) or not (in_step and alike):
        return None
    return 1 - shared / (a.seconds + b.seconds - shared)


def _beside(a: Line, b: Line) -> float | None:
    if (misfit := _misfit(a, b)) is None:
        return None
    (along, down), height = a.offset_of(b), max(a.height, b.height)
    along *= -1 if is_right_to_left(a.letters + b.letters) else 1
    space = (along - (a.length + b.length) / 2) / height
    is_value = (a.text.endswith(":") and not b.text.endswith(":")) or _FIGURE.fullmatch(b.text)
    widest = MAX_LEADER if is_value else MAX_SPACE
    return space + misfit if along > 0 and abs(down) < height / 2 and -1 < space < widest else None


def _under(a: Line, b: Line) -> float | None:
    if (misfit := _misfit(a, b)) is None:
        return None
    along, down = a.offset_of(b)
    pitch = down / max(a.height, b.height)
    return pitch + misfit if 0.5 < pitch < MAX_PITCH and abs(along) < (a.length + b.length) / 2 else None


def _after(a: Line, b: Line) -> float | None:
    pause = b.start - a.end
    if not (a.seconds < WORD_SECONDS and -TOGETHER_SECONDS < pause < MAX_PAUSE and a.start < b.start):
        return None
    for line in a, b:
        if len(line.letters) > MAX_LETTERS or len(line.text.split()) > MAX_WORDS:
            return None
    along, down = a.offset_of(b)
    return pause if abs(down) < max(a.height, b.height) and abs(along) < (a.length + b.length) / 2 else None


def _close_in_time(lines: Sequence[Line]) -> Iterator[tuple[Line, Line]]:
    recent: list[Line] = []
    for line in sorted(lines, key=lambda line: line.start):
        recent = [other for other in recent if other.end + MAX_PAUSE > line.start]
        for other in recent:
            yield from [(other, line), (line, other)]
        recent.append(line)


def _chains(lines: Sequence[Line], cost: Cost) -> list[list[Line]]:
    """Each line in one chain. The cheapest links are made first."""
    links = [(value, a, b) for a, b in _close_in_time(lines) if (value := cost(a, b)) is not None]
    by_first = {line: [line] for line in lines}
    by_last = dict(by_first)
    for _, a, b in sorted(links, key=lambda link: link[0]):
        if a in by_last and b in by_first and by_last[a] is not by_first[b]:
            chain = by_last.pop(a)
            chain += by_first.pop(b)
            by_last[chain[-1]] = chain
    return list(by_first.values())


def _joined(chain: Sequence[Line]) -> Line:
    """Lines side by side, or the rows of a paragraph, as one line in the middle of them."""
    if len(chain) == 1:
        return chain[0]
    start, end = min(line.start for line in chain), max(line.end for line in chain)
    trail = joint_trail(Piece("", line.start, line.end, line.trail) for line in chain)
    alongs = [chain[0].offset_of(line)[0] + side * line.length / 2 for line in chain for side in (-1, 1)]
    return replace(
        max(chain, key=lambda line: line.length),
        pieces=[piece for line in chain for piece in line.pieces],
        start=start,
        end=end,
        trail=trail if any(line.moves for line in chain) else [(start, trail[-1][1])],
        length=max(alongs) - min(alongs),
    )


def find_passages(lines: Sequence[Line]) -> list[Passage]:
    """By their start. The lines should be without repeats."""
    rows = [_joined(chain) for chain in _chains(lines, _beside)]
    paragraphs = {_joined(chain): chain for chain in _chains(rows, _under)}
    passages = [
        Passage(
            [row.pieces for row in paragraphs[run[0]]] if len(run) == 1 else [[p for part in run for p in part.pieces]]
        )
        for run in _chains(list(paragraphs), _after)
    ]
    return sorted(passages, key=lambda passage: (passage.start, passage.box[1]))

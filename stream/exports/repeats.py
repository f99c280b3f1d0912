"""A line of text made one again, where it was lost and found, typed out, moved, or read in several ways."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from stream.exports.pieces import JUMP_SECONDS, TOGETHER_SECONDS, Piece
from stream.exports.shown_lines import Line

LOST_SECONDS = 1.0  # a line that is back this soon has not been away
GLIMPSE_SECONDS = 0.35  # a line seen for less may have been read in a fade, or while it was being drawn
WORD_SECONDS = 1.3  # the longest that a caption stays if it comes word by word
TYPING_PAUSE = 5  # seconds after which a line that gains whole words at once is another line
ALIKE = 0.7  # the share of their letters that two readings of one line have in common
TELLING_LETTERS = 8  # so many of the same letters in another place are the same line, moved
DOUBTFUL = 0.5  # a line with a lower score is more likely misread than not
# A watermark is hard to make out over some pictures. It comes in so many readings, and outlasts any caption.
FIXTURE_READINGS, FIXTURE_SECONDS, FIXTURE_GAP = 4, 15, 60
SCRAP_LETTERS = 2  # a reading that lacks so many is only a part of it


def _in_one_place(a: Line, b: Line) -> bool:
    along, down = a.offset_of(b)
    return abs(down) < max(a.height, b.height) / 2 and abs(along) < max(a.length, b.length) / 2


def _resembles(a: Line, b: Line) -> bool:
    return fuzz.partial_ratio(a.letters, b.letters) >= 100 * ALIKE


def _runs_in_one_place(lines: Sequence[Line]) -> Iterator[list[Line]]:
    """Lines that resemble each other, until other text takes their place."""
    runs: dict[Line, list[Line]] = {}  # by the longest line of each
    for line in lines:
        here = [other for other in runs if _in_one_place(other, line)]
        if longest := next((other for other in here if _resembles(other, line)), None):
            run = runs.pop(longest)
            run.append(line)
            runs[max(longest, line, key=lambda line: len(line.letters) * line.score)] = run
            continue
        for other, run in list(runs.items()):
            away = line.start - max(member.end for member in run[-FIXTURE_READINGS:])
            if away > FIXTURE_GAP or (other in here and line.score > DOUBTFUL and away > -TOGETHER_SECONDS):
                yield runs.pop(other)
        runs[line] = [line]
    yield from runs.values()


def _steadied(run: list[Line]) -> list[Line]:
    """If the run is a watermark or the like, its scraps and doubtful readings become its best reading."""
    if len(run) < FIXTURE_READINGS or sum(line.seconds for line in run) < FIXTURE_SECONDS:
        return run
    votes = defaultdict[str, float](float)
    for line in run:
        votes[line.letters] += line.seconds * line.score * len(line.letters) ** 2
    best = max(run, key=lambda line: (votes[line.letters], not line.moves, line.score))
    if best.moves or sum(line.letters == best.letters for line in run) < 2:  # it may be a heading that counts up
        return run

    def is_lesser(line: Line) -> bool:
        is_scrap = len(line.letters) <= len(best.letters) - SCRAP_LETTERS and _resembles(line, best)
        return is_scrap or line.score < DOUBTFUL or line.letters == best.letters

    return [best.shown(line.start, line.end) if is_lesser(line) else line for line in run]


def _is_typed_on(a: Line, b: Line) -> bool:
    """Whether `b` is `a` with more at its end. A caption that only begins like the one before is centred anew."""
    along, _ = a.offset_of(b)
    same_start = abs(abs(along) - (b.length - a.length) / 2) < a.height / 2
    added, goes_on = len(b.letters) - len(a.letters), b.letters.startswith(a.letters)
    if a.seconds < WORD_SECONDS:  # its last letter may have been half drawn
        return added > 0 and (goes_on or (same_start and b.letters.startswith(a.letters[:-1] or a.letters)))
    return goes_on and same_start and (added < TELLING_LETTERS or a.seconds < TYPING_PAUSE)


def _has_scrolled(a: Line, b: Line) -> bool:
    straight_up_or_down = abs(a.offset_of(b)[0]) + abs(a.length - b.length) < a.height
    return len(a.letters) >= TELLING_LETTERS and (straight_up_or_down or a.moves or b.moves)


def _is_beyond_doubt(line: Line) -> bool:
    return not line.moves and line.score > DOUBTFUL and line.seconds > 2 * GLIMPSE_SECONDS


def _better_reading(a: Line, b: Line) -> Line | None:
    """If `b`, which starts no sooner, is `a` again: the one whose text is to stand for both."""
    if len(a.pieces) + len(b.pieces) > 2:
        return None
    longer_shown = max(a, b, key=lambda line: line.seconds * line.score)
    follows = a.seconds_shared_with(b) < GLIMPSE_SECONDS
    if a.letters == b.letters:
        if b.start - a.end > GLIMPSE_SECONDS and _is_beyond_doubt(a) and _is_beyond_doubt(b):
            return None  # the tracker does not lose such a line, so it was taken away and shown again
        return longer_shown if _in_one_place(a, b) or (follows and _has_scrolled(a, b)) else None
    if not _in_one_place(a, b):
        return None
    if follows and _is_typed_on(a, b):
        return b
    brief, other = sorted([a, b], key=lambda line: line.seconds)
    glimpsed = brief.seconds < GLIMPSE_SECONDS and other.seconds > WORD_SECONDS
    moves = a.moves or b.moves
    if brief.letters in other.letters and (glimpsed or not follows or moves):
        return other
    misread = glimpsed or not follows or (moves and min(a.score, b.score) < DOUBTFUL)
    return longer_shown if misread and Levenshtein.normalized_similarity(a.letters, b.letters) >= ALIKE else None


def _as_one(a: Line, b: Line, reading: Line) -> Line:
    line = reading.shown(min(a.start, b.start), max(a.end, b.end))
    if not (a.moves or b.moves) and _in_one_place(a, b):
        return line
    held = [(b.start - JUMP_SECONDS, a.trail[-1][1])]
    trail = [*a.trail, *(step for step in [*held, *b.trail] if step[0] > a.trail[-1][0])]
    return replace(line, pieces=[Piece(line.text, line.start, line.end, trail)], trail=trail)


def without_repeats(lines: Sequence[Line]) -> list[Line]:
    """From lines by their start."""
    steady = (line for run in _runs_in_one_place(lines) for line in _steadied(run))
    done, recent = list[Line](), list[Line]()
    for line in sorted(steady, key=lambda line: line.start):
        done += [other for other in recent if other.end + LOST_SECONDS < line.start]
        recent = [other for other in recent if other.end + LOST_SECONDS >= line.start]
        for other in recent[::-1]:
            if reading := _better_reading(other, line):
                recent.remove(other)
                line = _as_one(other, line, reading)
                break
            if other.end <= line.start and other.seconds > TOGETHER_SECONDS and _in_one_place(other, line):
                recent.remove(other)  # it was replaced, so the same text after this is said anew
                done.append(other)
        recent.append(line)
    return done + recent

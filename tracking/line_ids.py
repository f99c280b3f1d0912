"""The ids of lines. A line has one text for life, so it gets a new id whenever one of its words goes."""

from collections import Counter
from itertools import count

import numpy as np

from tracking.overlays import RESTLESS_SECONDS
from tracking.tracks import GONE, Tracks

MOVING_SECONDS = 60  # a line that moves gets a new id this often, or a ticker would be one line for ever
# So many words that come at once beside a line that has stood for so long were not typed on to it. They are another
# line, such as a subtitle beside a watermark.
MANY_WORDS, STANDING_SECONDS = 3, 0.6


class LineIds:
    """It alone writes the tracks' `lines`. Its methods return any ids that turned out to be others all along."""

    def __init__(self) -> None:
        self._ids, self._named_at = count(1), 0.0
        self._successions: dict[int, tuple[int, float]] = {}  # the line that each took over from, and when
        self._bystanders: set[int] = set()  # lines that others have come or gone beside, and that stay apart from all

    def began_at(self, line: int) -> float:
        return self._successions[line][1] if line in self._successions else -np.inf

    def follow(
        self, tracks: Tracks, states_before: np.ndarray, in_sight_before: np.ndarray, time: float
    ) -> dict[int, int]:
        """Start new lines where words have gone or come back. A word that is back at once was never gone."""
        went = in_sight_before & (tracks.states == GONE)
        came = (states_before == GONE) & tracks.visible
        renamed = {}
        for line in set(tracks.lines[went | came].tolist()):
            members = tracks.lines == line
            is_recent = time - self.began_at(line) < RESTLESS_SECONDS and not went[members].any()
            if is_recent and (in_sight_before | tracks.restless)[members].any():
                tracks.lines[members] = renamed[line] = self._successions.pop(line)[0]
            else:
                tracks.lines[members] = successor = next(self._ids)
                self._successions[successor] = line, time
                is_left_over = tracks.vacated[members & went].sum() > tracks.visible[members].sum() > 0
                if is_left_over or line in self._bystanders:
                    self._bystanders.add(successor)
        if went.any():
            alive = set(tracks.lines.tolist())
            self._successions = {line: self._successions[line] for line in self._successions.keys() & alive}
            self._bystanders &= alive | {line for line, _ in self._successions.values()}
        return renamed

    def _parts(self, tracks: Tracks, rows: list[int], time: float) -> list[list[int]]:
        """The `rows` of a detected line, which run along it, with those of each bystander set apart."""
        lines = tracks.lines[rows].tolist()
        is_new = tracks.lines[rows] == 0
        are_at_one_end = np.count_nonzero(np.diff(is_new)) == 1
        if is_new.sum() >= MANY_WORDS and are_at_one_end:
            old, stood = set(lines) - {0}, tracks.still_for[rows][~is_new].min()
            if min(stood, time - max(map(self.began_at, old))) > STANDING_SECONDS:
                self._bystanders |= old
        parts: dict[int | None, list[int]] = {}
        for row, line in zip(rows, lines, strict=True):
            parts.setdefault(line if line in self._bystanders else None, []).append(row)
        return list(parts.values())

    def name(self, tracks: Tracks, detected_lines: np.ndarray, rows: np.ndarray, time: float) -> dict[int, int]:
        """A detected line takes the id that most of its tracks had, unless a longer one has taken it."""
        members: dict[int, list[int]] = {}
        for line, row in zip(detected_lines.tolist(), rows.tolist(), strict=True):
            members.setdefault(line, []).append(row)
        taken, renamed = {0}, dict[int, int]()
        if time // MOVING_SECONDS > self._named_at // MOVING_SECONDS:
            tracks.lines[rows[~tracks.still[rows]]] = 0
        self._named_at = time
        parts = [part for some in members.values() for part in self._parts(tracks, some, time)]
        for some in sorted(parts, key=len, reverse=True):
            known = Counter(line for line in tracks.lines[some].tolist() if line not in taken)
            line = known.most_common(1)[0][0] if known else next(self._ids)
            tracks.lines[some] = line
            taken.add(line)
            renamed |= dict.fromkeys(known, line)
        in_use = set(tracks.lines[tracks.visible].tolist())
        return {old: new for old, new in renamed.items() if old not in in_use}

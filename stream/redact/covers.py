"""The quads to paint over on each frame: the covered words and their trails, with margins."""

from dataclasses import dataclass

import numpy as np

from stream.redact.choice import Choice
from stream.redact.patterns import Patterns
from stream.redact.survey import Places, Survey
from stream.redact.trails import trails_of
from textdet.geometry import angles, axes, heights
from tracking.tracks import centres

LEAST_MARGIN = 1.5  # px
SMEAR = 0.5  # of a word's step from frame to frame: a shutter is open for about half the time
MAX_EXTRA = 0.4  # heights that speed and blur may each add
TRAIL_MARGIN = 0.1  # heights


@dataclass(frozen=True)
class Margins:
    """In heights of the word."""

    ends: float
    sides: float


# Where other words are to stay, the margins keep within a space and the gap between two rows.
WIDE, CLOSE = Margins(0.5, 0.25), Margins(0.15, 0.1)


def margins_for(patterns: Patterns) -> Margins:
    return WIDE if patterns.covers_all else CLOSE


def padded(
    quads: np.ndarray, margins: Margins, blurs: np.ndarray | float = 0, steps: np.ndarray | float = 0
) -> np.ndarray:
    """Quads with room for a loose fit, for `blurs` in px, and for (n, 2) `steps` from frame to frame."""
    height, frame = heights(quads)[:, None], np.stack(axes(angles(quads)), axis=1)
    smear = SMEAR * np.abs(frame @ np.broadcast_to(steps, (len(quads), 2))[..., None])[..., 0]
    extra = np.minimum(smear, MAX_EXTRA * height) + np.minimum(np.reshape(blurs, (-1, 1)) / 2, MAX_EXTRA * height)
    reach = LEAST_MARGIN + height * (margins.ends, margins.sides) + extra
    corners = frame @ (quads - centres(quads)[:, None]).transpose(0, 2, 1)
    return quads + (np.sign(corners).transpose(0, 2, 1) * reach[:, None]) @ frame


class Covers:
    """For each frame of a survey, (n, 4, 2) quads. The frames of a still picture get the same array."""

    def __init__(self, survey: Survey, choice: Choice, margins: Margins) -> None:
        self.survey, self.choice, self._margins = survey, choice, margins
        self._trails = trails_of(survey, choice)
        self._covered = np.array(sorted(choice.covered), int)
        self._blurs = np.array([survey.words[track].blur for track in self._covered.tolist()])
        self._last: tuple[list[Places | None], np.ndarray] = [], np.empty((0, 4, 2))

    def on(self, frame: int) -> np.ndarray:
        views, (last_given, last_quads) = self.survey.views, self._last
        places, trails = views[frame].places, self._trails.get(frame)
        around = [views[n].places for n in (frame - 1, frame + 1) if 0 <= n < len(views)]
        if (given := [places, trails, *around]) == last_given:
            return last_quads
        places = places[np.isin(places.tracks, self._covered)]
        steps = np.zeros((len(places), 2))
        for other in around:
            here, there = places.shared_with(other)
            step = centres(other.quads[there] - places.quads[here])
            steps[here] = np.where((np.hypot(*step.T) > np.hypot(*steps[here].T))[:, None], step, steps[here])
        quads = padded(places.quads, self._margins, self._blurs_of(places), steps)
        if trails:
            looser = Margins(self._margins.ends + TRAIL_MARGIN, self._margins.sides + TRAIL_MARGIN)
            quads = np.concatenate([quads, padded(trails.quads, looser, self._blurs_of(trails))])
        self._last = given, quads
        return quads

    def _blurs_of(self, places: Places) -> np.ndarray:
        return self._blurs[np.searchsorted(self._covered, places.tracks)]

"""When a word has been detected surely or often enough to be shown. Files and live video share this rule."""

from collections.abc import Callable

from tracking.tracks import Identity

Belief = Callable[[Identity, float, float], bool]  # a rule such as `is_believed`

# A word is shown once its evidence reaches 1. A detection gives HIT, plus up to 1 as its score goes from the
# lowest allowed to 1; a keyframe that misses it takes MISS. So one sure detection is enough, or four faint ones.
HIT, MISS = 0.25, 0.3
UNCHALLENGED = 0.6  # enough for a word that no later keyframe has looked at, as where the picture did not change
BRIEF, BRIEF_SECONDS = 0.75, 0.5  # and for one that went before any could


def is_believed(identity: Identity, min_score: float, seconds_left: float) -> bool:
    """`seconds_left` is how much longer the word is known to stay in sight: infinite if it has not gone."""
    sureness = (identity.score - min_score) / max(1 - min_score, 1e-6)
    evidence = identity.hits * (HIT + sureness) - identity.misses * MISS
    return evidence >= (1 if identity.misses else BRIEF if seconds_left < BRIEF_SECONDS else UNCHALLENGED)

"""A subtitle file beside the true one."""

from dataclasses import astuple, dataclass
from pathlib import Path

import pysubs2
from rapidfuzz.distance import Levenshtein

from textdet.errors import TextdetError
from textdet.reading.alphabet import plain

ONE_FRAME = 0.043  # seconds, at 24 frames a second, with a file's rounding


@dataclass(frozen=True)
class CueScores:
    cues: int = 0  # true ones
    exact: int = 0  # in text and in time
    exact_text: int = 0
    extra: int = 0  # found cues that answer to no true one
    characters: int = 0  # of the true cues
    errors: int = 0  # characters that are wrong, missing or extra

    def __add__(self, other: "CueScores") -> "CueScores":
        return CueScores(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


def _cues(path: Path) -> list[tuple[float, float, str]]:
    try:
        events = pysubs2.load(str(path), encoding="utf-8-sig", format_=path.suffix.lower()[1:])
    except UnicodeError as error:
        raise TextdetError(f"{path}: is not UTF-8 text; save it as UTF-8") from error
    except pysubs2.Pysubs2Error as error:
        raise TextdetError(f"{path}: the name must end in .srt, .vtt or .ass") from error
    return [(event.start / 1000, event.end / 1000, text) for event in events if (text := plain(event.plaintext))]


def score_cues(truth: Path, found: Path, tolerance: float = ONE_FRAME) -> CueScores:
    """Each true cue is paired with a found one that overlaps it: the most alike first, and then the longest overlap.

    Styles, breaks between rows, and the forms of quotes, dashes and ellipses do not count.
    """
    true_cues, found_cues = _cues(truth), _cues(found)
    if not true_cues:
        raise TextdetError(f"{truth}: has no cues")
    options = [
        (
            Levenshtein.distance(text, other),
            max(start, first) - min(end, last),
            max(abs(start - first), abs(end - last)),
            t,
            f,
        )
        for t, (start, end, text) in enumerate(true_cues)
        for f, (first, last, other) in enumerate(found_cues)
        if start < last and first < end
    ]
    missed, extra = set(range(len(true_cues))), set(range(len(found_cues)))
    total = CueScores(len(true_cues), characters=sum(len(text) for *_, text in true_cues))
    for errors, _, lateness, t, f in sorted(options):
        if t in missed and f in extra:
            missed.remove(t)
            extra.remove(f)
            total += CueScores(
                exact=int(not errors and lateness <= tolerance), exact_text=int(not errors), errors=errors
            )
    unpaired = [true_cues[t][2] for t in missed] + [found_cues[f][2] for f in extra]
    return total + CueScores(extra=len(extra), errors=sum(map(len, unpaired)))

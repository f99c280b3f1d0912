"""Which words of a line to cover and which to spare, going by what they say."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import regex

from stream.redact.kinds import KINDS
from textdet.errors import TextdetError

DOUBTFUL = 0.9  # a word whose reading scores less may have a wrong letter
UNSURE_SPACE = 0.6  # and the space beside one that scores less may be a dot or an underscore
MIN_NEAR_MATCH = 4  # characters: nearly any word is one letter from matching fewer
_PLAIN_WORD = regex.compile(r"[(\"']*\p{L}+(-\p{L}+)*[)\"',;:!?]*")
_JOINERS = tuple(".@_/=")

Span = tuple[int, int]  # the start and stop of some of a line's words


@dataclass(frozen=True)
class Reading:
    """The words of a line, in written order."""

    texts: tuple[str, ...]
    scores: tuple[float, ...]
    spaced: tuple[bool, ...]  # whether the reader saw a space before each

    def spellings(self) -> list[tuple[str, np.ndarray]]:
        """The line with a space between all words, and with only those that were read; and each character's word."""
        return [_joined(self.texts, gaps) for gaps in dict.fromkeys([(True,) * len(self.texts), self.spaced])]

    def is_set_off(self, word: int, neighbour: int) -> bool:
        """Whether a word is plainly no part of its neighbour. Readers do put spaces into codes and addresses."""
        first, second = sorted((word, neighbour))
        is_joined = self.texts[first].endswith(_JOINERS) or self.texts[second].startswith(_JOINERS)
        is_sure = self.scores[word] >= UNSURE_SPACE
        return self.spaced[second] and is_sure and not is_joined and bool(_PLAIN_WORD.fullmatch(self.texts[word]))


def _joined(texts: Sequence[str], gaps: Sequence[bool]) -> tuple[str, np.ndarray]:
    parts = [" " * gap + text for text, gap in zip(texts, [False, *gaps[1:]], strict=True)]
    return "".join(parts), np.repeat(np.arange(len(parts)), list(map(len, parts)))


def _spans(pattern: regex.Pattern, text: str, words: np.ndarray) -> Iterator[Span]:
    for match in pattern.finditer(text):
        if found := match[0].strip():
            start = text.index(found, match.start())
            yield words[start], words[start + len(found) - 1] + 1


def _as_spaced(patterns: Sequence[regex.Pattern], line: Reading) -> np.ndarray:
    touched = np.zeros(len(line.texts), bool)
    for text, words in line.spellings():
        for start, stop in (span for pattern in patterns for span in _spans(pattern, text, words)):
            touched[start:stop] = True
    return touched


def _touched(pattern: regex.Pattern, line: Reading) -> np.ndarray:
    """A mask of the words that match, with their spaces or without.

    Without spaces a greedy pattern takes in a whole sentence. So where such a match holds one that needs no spaces
    removed, it ends at the first plain word on either side.
    """
    cores = _as_spaced([pattern], line)
    touched, squeezed = cores.copy(), [text.replace(" ", "") for text in line.texts]
    for start, stop in _spans(pattern, *_joined(squeezed, [False] * len(squeezed))):
        if not cores[start:stop].any():
            touched[start:stop] = True
        for n in range(start + 1, stop):
            touched[n] |= touched[n - 1] and not line.is_set_off(n, n - 1)
        for n in range(stop - 2, start - 1, -1):
            touched[n] |= touched[n + 1] and not line.is_set_off(n, n + 1)
    return touched


def _nearly_touched(pattern: regex.Pattern, line: Reading, is_doubtful: np.ndarray) -> np.ndarray:
    """A mask of the words in matches whose one wrong, extra or missing letter lies in a doubtful word."""
    touched, neighbours = np.zeros(len(line.texts), bool), pairwise(range(len(line.texts)))
    plain_gaps = [True, *(line.is_set_off(a, b) or line.is_set_off(b, a) for a, b in neighbours)]
    for text, words in dict([*line.spellings(), _joined(line.texts, plain_gaps)]).items():
        for match in pattern.finditer(text, overlapped=True):
            if len(match[0].strip()) < MIN_NEAR_MATCH:
                continue
            # Any match is one letter from itself with the space before it.
            errors = [min(place, match.end() - 1) for places in match.fuzzy_changes for place in places]
            if any(is_doubtful[words[place]] and text[place] != " " for place in errors):
                touched[words[match.start()] : words[match.end() - 1] + 1] = True
    return touched


def _compiled(pattern: str) -> regex.Pattern:
    try:
        return regex.compile(pattern, regex.IGNORECASE)
    except regex.error as error:
        raise TextdetError(f"{pattern}: is not a regular expression ({error})") from None


def _one_letter_off(pattern: str) -> regex.Pattern:
    ends_comment = "\n" if _compiled(pattern).flags & regex.VERBOSE else ""
    return _compiled(f"(?:{pattern}{ends_comment}){{e<=1}}")


def _listed(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


class Patterns:
    """With nothing to `match` and no `kinds`, all text is to be covered. Case is ignored, since it is often misread."""

    def __init__(
        self, match: str | Sequence[str] = (), kinds: str | Sequence[str] = (), keep: str | Sequence[str] = ()
    ) -> None:
        self._given = match, kinds, keep = _listed(match), _listed(kinds), _listed(keep)
        if unknown := [kind for kind in kinds if kind not in KINDS]:
            raise TextdetError(f"{unknown[0]}: is no kind of text; the kinds are {', '.join(KINDS)}")
        if "" in (*match, *keep):
            raise TextdetError("a pattern must not be empty")
        self._exact = list(map(_compiled, [*match, *(KINDS[kind].loose for kind in kinds)]))
        self._near = list(map(_one_letter_off, [*match, *filter(None, (KINDS[kind].strict for kind in kinds))]))
        self._keep = list(map(_compiled, keep))
        self.covers_all, self.needs_text = not self._exact, bool(self._exact or keep)

    def __repr__(self) -> str:
        return f"Patterns{self._given!r}"

    def matches(self, line: Reading) -> np.ndarray:
        """A mask of the words that match, or that are doubtful and one letter from it."""
        matched = np.zeros(len(line.texts), bool)
        for pattern in self._exact:
            matched |= _touched(pattern, line)
        is_doubtful = np.less(line.scores, DOUBTFUL) & ~matched
        for pattern in self._near if is_doubtful.any() else ():
            matched |= _nearly_touched(pattern, line, is_doubtful)
        return matched

    def keeps(self, line: Reading) -> np.ndarray:
        """A mask of the words to spare. Only an exact match with its spaces does that."""
        return _as_spaced(self._keep, line)

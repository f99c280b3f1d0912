"""Where a query stands in a passage, and how well it fits."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import OSA, LCSseq

from stream.exports.folding import is_word

ONE_ERROR_LETTERS, TWO_ERRORS_LETTERS = 4, 8  # in a shorter query, a wrong letter or two make another word
EXACT, RESPACED, PARTIAL, MISSPELT = range(4)


class Match(NamedTuple):
    """They sort best first."""

    errors: int
    kind: int
    first: int  # tokens of the passage
    stop: int

    @property
    def rank(self) -> tuple[int, int]:
        return self.errors, self.kind


def allowed_errors(query: Sequence[str]) -> int:
    letters = sum(map(len, query))
    return (letters >= ONE_ERROR_LETTERS) + (letters >= TWO_ERRORS_LETTERS)


def may_be_partial(query: Sequence[str]) -> bool:
    """Whether it is also found at either end of a longer word."""
    return len(query) == 1 and is_word(query[0]) and len(query[0]) >= ONE_ERROR_LETTERS


def find_matches(query: Sequence[str], tokens: Sequence[str]) -> list[Match]:
    """The runs of whole tokens that are the query, spaces aside. Of those that overlap, the best.

    An error is a letter that is wrong, missing or extra, or two that are swapped.
    """
    wanted, letters, allowed = "".join(query), "".join(tokens), allowed_errors(query)
    if LCSseq.similarity(wanted, letters) < len(wanted) - allowed:
        return []
    places = [0, *accumulate(map(len, tokens))]
    stop_at, found = {place: n for n, place in enumerate(places)}, []
    for first, token in enumerate(tokens):
        if token != wanted and wanted in (token[: len(wanted)], token[-len(wanted) :]) and may_be_partial(query):
            found.append(Match(0, PARTIAL, first, first + 1))
        for end in range(places[first] + len(wanted) - allowed, places[first] + len(wanted) + allowed + 1):
            if stop := stop_at.get(end):
                errors = OSA.distance(wanted, letters[places[first] : end], score_cutoff=allowed)
                if errors <= allowed:
                    kind = MISSPELT if errors else EXACT if list(tokens[first:stop]) == list(query) else RESPACED
                    found.append(Match(errors, kind, first, stop))
    best, taken = [], set[int]()
    for match in sorted(found):
        if taken.isdisjoint(span := range(match.first, match.stop)):
            best.append(match)
            taken.update(span)
    return best

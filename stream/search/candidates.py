"""The passages that may hold a query, from the likeliest to the least likely.

The full-text table holds each token and each pair of neighbours. An exact hit has all of the query's pairs. For the
others, each token and each two tokens in turn are supposed to be wrong, and the rest is looked up. Where the rest says
too little, the words that are spelt like the wrong ones are tried in their place.

Tokens hold only letters and digits, so nothing of a query can be taken for FTS5's syntax.
"""

import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations, groupby, islice, product

from stream.exports.folding import is_word
from stream.search.matching import allowed_errors, may_be_partial
from stream.search.storing import pair_terms
from stream.search.vocabulary import compounds_of, spelt_like

FEW = 100  # passages, which are quicker to go through than to narrow down
MAX_GUESSED = 2000  # passages for one supposition, if nothing narrows it down
MAX_TOKENS = 8  # of a longer query, so many are looked up; all are compared
MAX_SPELLINGS = 600  # terms that are tried for a word or a pair


def _joined(terms: Iterable[str], operator: str) -> str:
    return "(" + f" {operator} ".join(f'"{term}"' for term in terms) + ")"


def _all_of(tokens: Sequence[str]) -> str:
    return _joined(pair_terms(tokens) or tokens, "AND")


def _passages(connection: sqlite3.Connection, expression: str) -> Iterator[int]:
    return (number for (number,) in connection.execute("SELECT rowid FROM terms WHERE terms MATCH ?", [expression]))


def _ways(choices: Sequence[Sequence[str]]) -> int:
    return math.prod(map(len, choices))


def _most_telling(query: Sequence[str]) -> Sequence[str]:
    runs = (query[first : first + MAX_TOKENS] for first in range(max(len(query) - MAX_TOKENS, 0) + 1))
    return max(runs, key=lambda run: sum(map(len, run)))


def candidate_rounds(connection: sqlite3.Connection, query: Sequence[str]) -> Iterator[tuple[int, Iterable[int]]]:
    """Passages' ids, a round at a time, with the fewest errors that a hit can have if no earlier round gave it."""
    allowed, tokens = allowed_errors(query), _most_telling(query)

    @cache
    def spellings(n: int, errors: int) -> list[str]:
        return spelt_like(connection, tokens[n], errors)[:MAX_SPELLINGS] or [tokens[n]]

    def respelt(wrong: tuple[int, ...]) -> list[str]:
        """For each wrong word, its other spellings: written together with a neighbour, if it has one."""
        choices = [[token] for token in tokens]
        for n in wrong:
            choices[n] = spellings(n, allowed if len(wrong) == 1 and len(tokens[n]) > 4 else 1)
        pairs = []
        for n in wrong:
            neighbours = [choices[m : m + 2] for m in (n - 1, n) if 0 <= m < len(tokens) - 1] or [[choices[n]]]
            pairs.append(min(neighbours, key=_ways))
        whole = [pair for pair in pairs if _ways(pair) <= MAX_SPELLINGS] or [min(pairs, key=_ways)]
        return [_joined(map("".join, islice(product(*pair), MAX_SPELLINGS)), "OR") for pair in whole]

    def supposing(wrong: tuple[int, ...]) -> Iterable[int]:
        runs = groupby(range(len(tokens)), wrong.__contains__)
        required = [_all_of([tokens[n] for n in run]) for is_wrong, run in runs if not is_wrong]
        if required and len(found := list(islice(_passages(connection, " AND ".join(required)), FEW + 1))) <= FEW:
            return found
        if all(is_word(tokens[n]) for n in wrong):
            required += dict.fromkeys(respelt(wrong))
        return islice(_passages(connection, " AND ".join(required)), MAX_GUESSED) if required else []

    yield 0, _passages(connection, _all_of(tokens))
    if may_be_partial(query) and (compounds := compounds_of(connection, query[0])):
        yield 0, _passages(connection, _joined(compounds[:MAX_SPELLINGS], "OR"))
    for count in range(1, allowed + 1):
        yield count, (number for wrong in combinations(range(len(tokens)), count) for number in supposing(wrong))

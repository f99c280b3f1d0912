"""The words of an index, kept so that those spelt like a given one are quick to find.

Two wrong letters leave a third of a word as it was (as in Li et al.'s Pass-Join), and one leaves two thirds. So each
word is stored three times, rotated to begin with each of its thirds, and looked up by how a rotation begins.
"""

import sqlite3
from collections.abc import Iterable, Iterator

from rapidfuzz import process
from rapidfuzz.distance import OSA

MAX_COMPOUND = 30  # letters of a word that is found by its beginning or its end


def _cuts(length: int) -> list[int]:
    return [length * third // 3 for third in range(4)]


def add_words(connection: sqlite3.Connection, words: Iterable[str]) -> None:
    rows = [(len(w), third, w[cut:] + w[:cut]) for w in words for third, cut in enumerate(_cuts(len(w))[:3])]
    connection.executemany("INSERT OR IGNORE INTO words VALUES (?, ?, ?)", sorted(rows))


def _beginning_with(connection: sqlite3.Connection, length: int, third: int, letters: str) -> list[str]:
    """The words of this length whose rotation to this third begins with these letters."""
    statement = """SELECT group_concat(substr(rotated, :back + 1) || substr(rotated, 1, :back), ' ') FROM words
        WHERE length = :length AND third = :third AND rotated BETWEEN :letters AND :letters || char(0x10ffff)"""
    values = {"length": length, "third": third, "letters": letters, "back": length - _cuts(length)[third]}
    return (connection.execute(statement, values).fetchone()[0] or "").split()


def _intact_parts(word: str, length: int, errors: int) -> Iterator[tuple[int, str]]:
    """How a rotation must begin, in one way or another, in any word of this length within so many errors."""
    _, one, two, _ = _cuts(length)
    first, last = word[:one], word[max(len(word) - (length - two), 0) :]
    if errors == 1:
        yield from [(0, word[:two]), (1, word[max(len(word) - (length - one), 0) :]), (2, last + first)]
    else:  # if only the middle is intact, one error lies before it
        yield from [(0, first), (2, last)]
        yield from ((1, word[one + shift : two + shift]) for shift in (-1, 0, 1) if one + shift >= 0)


def spelt_like(connection: sqlite3.Connection, word: str, errors: int) -> list[str]:
    """The words within one or two errors of this one, and this one with two letters swapped, the closest first."""
    found: set[str] = set()
    for length in range(max(len(word) - errors, 1), len(word) + errors + 1):
        for third, letters in set(_intact_parts(word, length, errors)):
            found.update(_beginning_with(connection, length, third, letters))
    found.update(word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(len(word) - 1))
    close = process.extract(word, list(found), scorer=OSA.distance, score_cutoff=errors, limit=None)
    return [other for _, other in sorted((distance, other) for other, distance, _ in close)]


def compounds_of(connection: sqlite3.Connection, word: str) -> list[str]:
    """The words up to three times as long that begin or end with this one, the shortest first."""
    found = []
    for length in range(len(word) + 1, min(3 * len(word), MAX_COMPOUND) + 1):
        found += _beginning_with(connection, length, 0, word)
        last_third = word[_cuts(length)[2] - length :]
        found += [other for other in _beginning_with(connection, length, 2, last_third) if other.endswith(word)]
    return list(dict.fromkeys(found))

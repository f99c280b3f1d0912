"""Searching an index."""

import sqlite3
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from pathlib import Path

from stream.exports.folding import placed_tokens, tokens_of
from stream.exports.pieces import Box, Trail, joint_trail, part_of, span_of
from stream.options import PathName
from stream.search.candidates import candidate_rounds
from stream.search.database import Database, open_index
from stream.search.matching import Match, find_matches
from stream.search.storing import unpacked
from textdet.errors import TextdetError

USUAL_LIMIT = 100
WHOLE_TEXT, CONTEXT = 160, 50  # characters: of a longer passage, a hit has the pieces within so many of the match
MAX_QUERY = 1000  # characters


@dataclass(frozen=True)
class Hit:
    video: Path
    start: float  # seconds for which the matching words are shown
    end: float
    text: str  # the passage, or the part of a long one that is round the match
    box: Box  # of the matching rows, at `start`
    errors: int  # wrong letters
    span: tuple[int, int]  # of the match in `text`
    trail: Trail = field(repr=False)  # the box from `start` on, if it moves


def _hit(video: Path, text: str, packed: str, match: Match) -> Hit:
    pieces, tokens = unpacked(text, packed), placed_tokens(text)
    places = [0, *accumulate(len(piece.text) for piece in pieces)]

    def pieces_over(first: int, stop: int) -> tuple[int, int]:
        return max(bisect_right(places, first) - 1, 0), min(bisect_right(places, stop - 1), len(pieces))

    first, stop = tokens[match.first][1], tokens[match.stop - 1][2]
    matching = pieces[slice(*pieces_over(first, stop))]
    start, end = span_of(matching)
    trail = part_of(joint_trail(matching), start, end)
    x0, y0, x1, y1 = map(round, trail[0][1])
    reach = CONTEXT if len(text) > WHOLE_TEXT else len(text)
    left, right = (places[n] for n in pieces_over(first - reach, stop + reach))
    return Hit(
        video, start, end, text[left:right].rstrip(), (x0, y0, x1, y1), match.errors, (first - left, stop - left), trail
    )


def _best_matches(connection: sqlite3.Connection, wanted: list[str], limit: int | None) -> list[tuple[int, Match]]:
    """Each with its passage's id, the best first. There are enough for the limit, if the index has so many."""
    matches: dict[int, list[Match]] = {}
    for errors, candidates in candidate_rounds(connection, wanted):
        unbeaten = sum(found[0].errors <= errors for found in matches.values() if found)
        for number in candidates:
            if limit and unbeaten >= limit:
                break
            if number not in matches:
                (tokens,) = connection.execute("SELECT tokens FROM passages WHERE id = ?", [number]).fetchone()
                found = matches[number] = find_matches(wanted, tokens.split())
                unbeaten += bool(found) and found[0].errors <= errors
        if limit and unbeaten >= limit:
            break
    pairs = [(number, match) for number, found in matches.items() for match in found]
    return sorted(pairs, key=lambda pair: (pair[1].rank, pair[0]))


def find_hits(database: Database, query: str, limit: int | None) -> list[tuple[int, Hit]]:
    """Each with its video's id. Call it within a transaction."""
    if len(query) > MAX_QUERY:
        raise TextdetError(f"a query may have at most {MAX_QUERY:,} characters")
    if limit is not None and limit < 1:
        raise TextdetError(f"the limit must be at least 1, not {limit}")
    if not (wanted := tokens_of(query)):
        return []
    statement = "SELECT video, path, text, pieces FROM passages JOIN videos ON videos.id = video WHERE passages.id = ?"
    file_at, hits = cache(database.file_at), dict[tuple[int, float], tuple[tuple[object, ...], int, Hit]]()
    for number, match in _best_matches(database.connection, wanted, limit):
        if len(hits) == limit:
            break
        video, path, text, packed = database.connection.execute(statement, [number]).fetchone()
        hit = _hit(file_at(path), text, packed, match)
        hits.setdefault((number, hit.start), ((match.rank, path, hit.start), video, hit))
    return [(video, hit) for _, video, hit in sorted(hits.values(), key=lambda row: row[0])]


def search_index(index: PathName, query: str, *, limit: int | None = USUAL_LIMIT) -> list[Hit]:
    """When the query's words are on screen: exact hits first, and equal ones by video and time.

    Case, accents and punctuation do not count. With no `limit`, all hits are given.
    """
    with open_index(Path(index)) as database, database.transaction():
        return [hit for _, hit in find_hits(database, query, limit)]

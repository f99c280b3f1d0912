"""Putting a video's passages into the index, and taking them out."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import orjson

from stream.exports.folding import is_word, tokens_of
from stream.exports.pieces import Passage, Piece, spaced
from stream.search.database import Database
from stream.search.vocabulary import add_words


class Origin(NamedTuple):
    video: Path
    source: Path  # what is read: the video itself, or a track file of it
    stamp: str  # stands for the state of that, and for the settings


@dataclass(frozen=True)
class Contents:
    """What the index holds of one video."""

    size: tuple[int, int]
    end: float  # of the last frame that was read
    passages: Sequence[Passage]
    pictures: dict[float, bytes]  # by their time


def pair_terms(tokens: Sequence[str]) -> list[str]:
    """Neighbours written together. A pair of common words is rare, and it is also found where a space was lost."""
    return [a + b for a, b in pairwise(tokens)]


def _terms(tokens: str) -> str:
    return " ".join([tokens, *pair_terms(tokens.split())])


def _packed(pieces: Sequence[Piece]) -> str:
    """Each piece as its number of characters, start, end and trail."""
    rows = [
        [len(text), piece.start, piece.end, [[round(time, 3), *map(round, box)] for time, box in piece.trail]]
        for text, piece in zip(spaced(piece.text for piece in pieces), pieces, strict=True)
    ]
    return orjson.dumps(rows).decode()


def unpacked(text: str, packed: str) -> list[Piece]:
    """A stored passage's pieces. Their texts keep the spaces between them."""
    pieces, place = [], 0
    for count, start, end, trail in orjson.loads(packed):
        pieces.append(Piece(text[place : place + count], start, end, [(step[0], tuple(step[1:])) for step in trail]))
        place += count
    return pieces


def _remove(connection: sqlite3.Connection, video: int) -> None:
    """Its words stay in the vocabulary, where they lead to nothing."""
    old = connection.execute("SELECT id, tokens FROM passages WHERE video = ? ORDER BY id", [video]).fetchall()
    statement = "INSERT INTO terms (terms, rowid, text) VALUES ('delete', ?, ?)"
    connection.executemany(statement, [(number, _terms(tokens)) for number, tokens in old])
    connection.execute("DELETE FROM passages WHERE video = ?", [video])
    connection.execute("DELETE FROM pictures WHERE video = ?", [video])
    connection.execute("DELETE FROM videos WHERE id = ?", [video])


def _remove_named(connection: sqlite3.Connection, paths: tuple[bytes, bytes], spared: int = 0) -> None:
    statement = "SELECT id FROM videos WHERE (path = ? OR source = ?) AND id != ?"
    for (video,) in connection.execute(statement, [*paths, spared]).fetchall():
        _remove(connection, video)


def _add_passages(connection: sqlite3.Connection, video: int, passages: Sequence[Passage]) -> None:
    (first,) = connection.execute("SELECT coalesce(max(id), 0) + 1 FROM passages").fetchone()
    rows, terms, vocabulary = [], [], set[str]()
    for number, passage in enumerate(passages, first):
        text, box = passage.text, orjson.dumps(list(map(round, passage.box))).decode()
        tokens = " ".join(tokens_of(text))
        rows.append((number, video, passage.start, passage.end, box, text, tokens, _packed(passage.pieces)))
        terms.append((number, _terms(tokens)))
        vocabulary.update(tokens.split())
    connection.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
    connection.executemany("INSERT INTO terms (rowid, text) VALUES (?, ?)", terms)
    add_words(connection, filter(is_word, vocabulary))


def store(database: Database, origin: Origin, contents: Contents) -> None:
    """Replace all that is held of a video, in one step."""
    paths = database.stored_path(origin.video), database.stored_path(origin.source)
    with database.transaction(writes=True) as connection:
        _remove_named(connection, paths)
        values = *paths, origin.stamp, *contents.size, contents.end
        video = connection.execute("INSERT INTO videos VALUES (NULL, ?, ?, ?, ?, ?, ?)", values).lastrowid
        assert video
        _add_passages(connection, video, contents.passages)
        pictures = [(video, *picture) for picture in contents.pictures.items()]
        connection.executemany("INSERT INTO pictures (video, time, webp) VALUES (?, ?, ?)", pictures)


def stored_origins(database: Database) -> dict[int, Origin]:
    """By the videos' ids."""
    rows = database.connection.execute("SELECT id, path, source, stamp FROM videos").fetchall()
    return {n: Origin(database.file_at(path), database.file_at(source), stamp) for n, path, source, stamp in rows}


def relocate(database: Database, video: int, origin: Origin) -> None:
    """Note that a video has another name now. What the index held under that name goes."""
    paths = database.stored_path(origin.video), database.stored_path(origin.source)
    with database.transaction(writes=True) as connection:
        _remove_named(connection, paths, video)
        connection.execute("UPDATE videos SET path = ?, source = ? WHERE id = ?", [*paths, video])


def forget(database: Database, video: int) -> None:
    with database.transaction(writes=True) as connection:
        _remove(connection, video)

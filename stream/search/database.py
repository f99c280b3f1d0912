"""The index's file: its tables, and how it is opened. docs/search.md describes the format."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from textdet.errors import TextdetError

APPLICATION_ID, VERSION = int.from_bytes(b"txdt"), 1
USUAL_NAME = "textdet.db"
WAIT_SECONDS = 60  # for another process, which holds the file only while it adds one video or runs one query

_TABLES = f"""
    CREATE TABLE videos (
        id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB UNIQUE, source BLOB UNIQUE, stamp TEXT,
        width INTEGER, height INTEGER, "end" REAL
    );
    CREATE TABLE passages (
        id INTEGER PRIMARY KEY, video INTEGER REFERENCES videos, start REAL, "end" REAL, box TEXT, text TEXT,
        tokens TEXT, pieces TEXT
    );
    CREATE INDEX passages_by_video ON passages (video);
    CREATE TABLE pictures (id INTEGER PRIMARY KEY, video INTEGER REFERENCES videos, time REAL, webp BLOB);
    CREATE INDEX pictures_by_time ON pictures (video, time);
    CREATE VIRTUAL TABLE terms USING fts5 (text, content='', detail=none, columnsize=0, tokenize=ascii);
    CREATE TABLE words (
        length INTEGER, third INTEGER, rotated TEXT, PRIMARY KEY (length, third, rotated)
    ) WITHOUT ROWID;
    PRAGMA application_id = {APPLICATION_ID};
    PRAGMA user_version = {VERSION}
"""


class NotAnIndex(TextdetError):
    """The file is something else, or an index in a format that this version does not know."""


class Database:
    """An open index. It keeps SQLite's rollback journal, so that at rest it is one file, on any file system."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path, self.connection = path, connection
        self._folder = path.resolve().parent

    def stored_path(self, file: Path) -> bytes:
        """Relative to the index, so that both can be moved together."""
        return os.fsencode(Path(os.path.relpath(os.path.realpath(file), self._folder)).as_posix())

    def file_at(self, stored_path: bytes) -> Path:
        """Relative to the current folder if it lies within that."""
        file, here = Path(os.path.normpath(self._folder / os.fsdecode(stored_path))), Path.cwd()
        return file.relative_to(here) if file.is_relative_to(here) else file

    @contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator[sqlite3.Connection]:
        """Within it, the index does not change but by our own hand."""
        with self.connection:
            self.connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield self.connection

    def check_format(self, *, create: bool) -> None:
        with self.transaction(writes=create) as connection:
            if create and not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                for statement in _TABLES.split(";"):
                    connection.execute(statement)
            kind, version = connection.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
        if kind != APPLICATION_ID:
            raise NotAnIndex(f"{self.path}: is not an index of textdet's")
        if version != VERSION:
            raise NotAnIndex(f"{self.path}: has format version {version}; this textdet reads {VERSION}")


@contextmanager
def open_index(path: Path, *, create: bool = False) -> Iterator[Database]:
    """Any other file under that name is refused and left as it is."""
    if not path.exists() and not (create and path.parent.is_dir()):
        raise TextdetError(f"{path}: no such {'folder' if create else 'index; `textdet index` makes one'}")
    if path.exists() and not path.is_file():
        raise TextdetError(f"{path}: is not a regular file")
    # A reader may write too, if it is allowed to: that is how it undoes the half-made change of a killed run.
    address = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
    try:
        with closing(sqlite3.connect(address, WAIT_SECONDS, isolation_level=None, uri=True)) as connection:
            database = Database(path, connection)
            database.check_format(create=create)
            yield database
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
            raise NotAnIndex(f"{path}: is not an index of textdet's") from error
        raise TextdetError(f"{path}: {error}") from error

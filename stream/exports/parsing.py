"""A `.json` or `.jsonl` file, gzipped or not, taken apart as it is read."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO, cast

import ijson
import orjson

from stream.exports.entries import FILE_FIELDS, LISTS
from stream.files import check_suffix
from textdet.errors import TextdetError

Part = tuple[str, Any]  # a field and its value, or the name of a long list and one of its entries


def _document_parts(file: BinaryIO) -> Iterator[Part]:
    text = codecs.EncodedFile(file, "utf-8", "utf-8-sig")
    events = ijson.parse(SimpleNamespace(read=text.read), use_float=True)  # its `readinto` would not decode
    for prefix, event, name in events:
        if (prefix, event) != ("", "map_key"):
            continue
        if name in FILE_FIELDS:
            yield name, next(ijson.items(events, name))
        elif name in ("frames", *LISTS) and next(events)[1] == "start_array":
            for entry in ijson.items(iter(events.__next__, (name, "end_array", None)), f"{name}.item"):
                yield name, entry


def _line_parts(file: BinaryIO, path: Path) -> Iterator[Part]:
    for number, text in enumerate(codecs.iterdecode(file, "utf-8-sig"), start=1):
        if not text.strip():
            continue
        try:
            line = orjson.loads(text)
        except orjson.JSONDecodeError as error:
            if number > 1 and not text.endswith("\n"):  # the file was cut here, and so lacks `complete`
                return
            raise TextdetError(f"{path}, line {number}: is not whole JSON ({error.msg})") from error
        if not isinstance(line, dict):
            raise TextdetError(f"{path}, line {number}: is not a frame")
        yield from [(name, line.pop(name)) for name in FILE_FIELDS if name in line]
        yield from [(name, entry) for name, ended in LISTS.items() for entry in line.pop(ended, ())]
        yield "frames", line


def is_lines(path: Path) -> bool:
    return check_suffix(path, [".json", ".jsonl", ".json.gz", ".jsonl.gz"]).startswith(".jsonl")


def read_parts(path: Path) -> Iterator[Part]:
    """Each of the `FILE_FIELDS` whole, and `frames` and the `LISTS` an entry at a time, in the file's order."""
    lines = is_lines(path)
    try:
        with cast(BinaryIO, gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield from _line_parts(file, path) if lines else _document_parts(file)
    except UnicodeError as error:
        raise TextdetError(f"{path}: is not UTF-8 text; save it as UTF-8") from error
    except (OSError, EOFError, zlib.error) as error:
        raise TextdetError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    except ijson.JSONError as error:
        cause, *place = (" ".join(line.split()) for line in str(error).splitlines()[:2])
        raise TextdetError(f"{path}: is not whole JSON ({' near '.join(filter(None, [cause, *place]))})") from error

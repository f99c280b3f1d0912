"""How long queries take in an index of 10,000 hours, simulated by 5 million passages.

    python benchmarks/search_scale.py BIG.db [PASSAGES]

The index is made if it is missing, video by video and by the code that `textdet index` uses; it has no pictures. Words
are drawn by their frequency in seven languages, and one word in fifty is misread, which fills the vocabulary with
near misses. Each query is cut from a stored passage. Times are CPU times, with the file in the system's cache.
"""

import sys
import time
from dataclasses import astuple
from itertools import accumulate
from pathlib import Path
from random import Random

import numpy as np
from timing import COMMAND, run
from wordfreq import get_frequency_dict

from stream import search_index
from stream.cli.terminal import print_table
from stream.exports.folding import is_word
from stream.exports.pieces import Passage, Piece
from stream.search.database import open_index
from stream.search.storing import Contents, Origin, store

LANGUAGES = ["en"] * 14 + ["de", "fr", "es", "ru", "zh", "ja"]  # of twenty videos
WORDS, PER_VIDEO, MISREAD, QUERIES = 100_000, 5000, 0.02, 100


def misspelt(rng: Random, text: str) -> str:
    place = rng.choice([n for n, letter in enumerate(text) if letter != " "])
    letter = chr(ord(text[place]) + rng.choice([-2, -1, 1, 2])) if not text.isascii() else rng.choice("aceilnorstu")
    return text[:place] + letter + text[place + 1 :]


def build(path: Path, count: int) -> None:
    rng, lists = Random(0), {}
    for language in set(LANGUAGES):
        words, frequencies = zip(*list(get_frequency_dict(language).items())[:WORDS], strict=True)
        lists[language] = words, list(accumulate(frequencies))
    with open_index(path, create=True) as database:
        database.connection.execute("PRAGMA synchronous = OFF")
        for video in range(count // PER_VIDEO):
            language = LANGUAGES[video % len(LANGUAGES)]
            (words, weights), passages = lists[language], []
            for start in range(0, 7 * PER_VIDEO, 7):
                drawn = rng.choices(words, cum_weights=weights, k=rng.randint(2, 12))
                text = " ".join(misspelt(rng, word) if rng.random() < MISREAD else word for word in drawn)
                text = text.replace(" ", "") if language in ("zh", "ja") else text
                passages.append(Passage([[Piece(text, start, start + 3, [(start, (300, 620, 980, 660))])]]))
            name = path.with_name(f"{video}.mp4")
            store(database, Origin(name, name, ""), Contents((1280, 720), 7 * PER_VIDEO, passages, {}))


def queries(path: Path) -> dict[str, list[tuple[str, str]]]:
    """Of each kind, with the passage that each was cut from."""
    rng = Random(1)
    with open_index(path) as database:
        (count,) = database.connection.execute("SELECT max(id) FROM passages").fetchone()
        statement = "SELECT text FROM passages WHERE id = ?"
        texts = [database.connection.execute(statement, [rng.randint(1, count)]).fetchone()[0] for _ in range(5000)]
    spaced, unspaced = (
        [t for t in texts if t.count(" ") > 4],
        [t for t in texts if len(t) > 7 and not any(map(is_word, t))],
    )

    def cut(fewest: int, most: int, errors: int = 0, gap: str = " ") -> list[tuple[str, str]]:
        found = []
        while len(found) < QUERIES:
            text = rng.choice(spaced if gap else unspaced)
            parts, size = text.split() if gap else list(text), rng.randint(fewest, most)
            query = gap.join(parts[rng.randint(0, len(parts) - size) :][:size])
            if sum(map(str.isalnum, query)) >= 4 * errors:
                for _ in range(errors):
                    query = misspelt(rng, query)
                found.append((query, text))
        return found

    return {
        "one word": cut(1, 1),
        "phrase of 2 to 6 words": cut(2, 6),
        "word, one letter wrong": cut(1, 1, 1),
        "phrase, one letter wrong": cut(2, 6, 1),
        "phrase, two letters wrong": cut(2, 6, 2),
        "1 or 2 Chinese or Japanese characters": cut(1, 2, gap=""),
        "3 to 8 of them": cut(3, 8, gap=""),
    }


def main(path: Path, count: int = 5_000_000) -> None:
    if not path.exists():
        build(path, count)
    rows: list[tuple] = [("query", "median, ms", "p95, ms", "slowest, ms", "its passage, or 100 hits")]
    kinds, all_times = queries(path), []
    for kind, asked in kinds.items():
        times, answered = [], 0
        for query, text in asked:
            began = time.process_time()
            hits = search_index(path, query)
            times.append(1000 * (time.process_time() - began))
            answered += len(hits) == 100 or any(hit.text == text for hit in hits)
        rows.append((kind, *np.percentile(times, [50, 95, 100]).round().astype(int), f"{answered} of {len(asked)}"))
        all_times += times
    print_table([*rows, ("all", *np.percentile(all_times, [50, 95, 100]).round().astype(int), "")])
    sample = [query for asked in kinds.values() for query, _ in asked[:3] if search_index(path, query)]
    _, cpu, _ = np.transpose([astuple(run(COMMAND, "search", path, "--quiet", "--", query)) for query in sample])
    print(f"the whole command: {np.median(cpu):.2f} s of CPU, at most {cpu.max():.2f} s")
    print(f"the file: {path.stat().st_size / 1e6:,.0f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), *map(int, sys.argv[2:]))

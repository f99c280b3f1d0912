"""How many phrases `textdet search` finds at their moment, and what indexing costs in time and bytes.

    python benchmarks/search_accuracy.py FOLDER

FOLDER holds clips from `subtitles.py make`. Each query is a run of two to four words of a cue. It counts if
a hit in that clip starts within half a second of the words; typed words may be found at any time while they are typed.
"""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pysubs2
from burnt_in import RATE
from timing import runs_in_turn, textdet

from stream import search_index

QUERIES_PER_CUE, TOLERANCE = 3, 0.5  # seconds


def queries(cues: pysubs2.SSAFile, *, typed: bool) -> Iterator[tuple[str, float, float]]:
    """Each with the earliest and the latest right start."""
    rng = Random(0)
    for cue in cues:
        words = [word for word in cue.plaintext.split() if any(map(str.isalnum, word))]
        for _ in range(QUERIES_PER_CUE * (len(words) > 1)):
            count = rng.randint(2, min(4, len(words)))
            phrase = " ".join(words[rng.randint(0, len(words) - count) :][:count])
            yield phrase, cue.start / 1e3 - TOLERANCE, cue.start / 1e3 + TOLERANCE + typed * len(cue.text) / RATE


def main(folder: Path) -> None:
    found, seconds = [], 0.0
    with TemporaryDirectory() as scratch:
        index = Path(scratch, "clips.db")
        indexing, tracking = runs_in_turn(
            partial(textdet, "index", folder, "-o", index, "--force"),
            partial(textdet, "track", folder, "--read", "-o", "tracks"),
            rounds=1,
        )
        for truth in sorted(folder.glob("*.srt")):
            cues = pysubs2.load(str(truth))
            seconds += cues[-1].end / 1e3
            for phrase, earliest, latest in queries(cues, typed="typewriter" in truth.name):
                hits = search_index(index, phrase)
                found.append(any(hit.video.stem == truth.stem and earliest <= hit.start <= latest for hit in hits))
                if not found[-1]:
                    print(f"missed: {phrase!r} in {truth.stem}", file=sys.stderr)
        print(f"found: {sum(found)} of {len(found)}")
        print(f"the index: {index.stat().st_size / 1e6 / seconds * 3600:.1f} MB an hour")
    cpu, wall = indexing.cpu / tracking.cpu, indexing.wall / tracking.wall
    print(f"against `track --read`: {cpu:.2f} of the CPU, {wall:.2f} of the time")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())

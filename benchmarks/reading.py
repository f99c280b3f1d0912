"""The share of words that `--read` gets exactly right, and its CPU time beside PP-OCRv6's on every frame.

python benchmarks/reading.py DATA/tracks/captions_*.mp4
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import peer
from timing import cpu_in_turn, sampled, textdet
from tracks import true_words

from stream import load_tracks
from stream.cli.terminal import print_table
from textdet.evaluation.measures import MIN_IOU
from textdet.geometry import ious


def readings(video: Path, tracks: Path) -> list[tuple[str, str | None]]:
    """For each true track, its text and that of the track that lies on it most often."""
    seen: dict[tuple[int, str], list[str | None]] = {}
    for truth, frame in zip(true_words(video), load_tracks(tracks).entries(), strict=True):
        quads = np.reshape([word["quad"] for word in frame["words"]], (-1, 4, 2))
        for word in truth:
            if not word.get("ignore"):
                on_it = np.flatnonzero(ious(np.array([word["quad"]]), quads)[0] >= MIN_IOU)
                text = frame["words"][on_it[0]].get("text") if len(on_it) else None
                seen.setdefault((word["track"], word["text"]), []).append(text)
    return [(text, max(read, key=read.count)) for (_, text), read in seen.items()]


def main(videos: list[Path]) -> None:
    rows: list[tuple] = [("clip", "words", "read exactly", "CPU s", "peer's CPU s", "times less")]
    for video in videos:
        (frames, count), costs = sampled(video, 24), []
        with tempfile.TemporaryDirectory() as folder:
            for turn in range(3):  # since a machine's speed wanders
                command = textdet("track", video, "--read", "-o", output := Path(folder, f"{turn}.json"))
                costs.append((command.cpu, count * cpu_in_turn([peer.words_and_lines], frames[turn::3]).item()))
            pairs, (ours, theirs) = readings(video, output), np.mean(costs, axis=0).tolist()
        rows.append((video.stem, len(pairs), sum(a == b for a, b in pairs) / len(pairs), ours, theirs, theirs / ours))
        print(*(f"{true!r} as {read!r}" for true, read in pairs if true != read), sep="\n", file=sys.stderr)
    print_table(rows)


if __name__ == "__main__":
    main([Path(name).absolute() for name in sys.argv[1:]])

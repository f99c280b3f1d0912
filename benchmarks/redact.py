"""What `textdet redact` leaves showing, by comparing the pixels of its result with the source's, and what it costs.

    python benchmarks/redact.py screens FOLDER...   --kind email, on NAME.mp4 with its words' boxes in NAME.json
    python benchmarks/redact.py tracks FOLDER...    all text, on NAME.mp4 with NAME.truth.json
    python benchmarks/redact.py real VIDEO...       all text; PP-OCRv6 reads every tenth frame before and after
    python benchmarks/redact.py time VIDEO...       against `annotate`, whole processes in turn

A word's ink is its strongest detail. A letter shows if a third of the ink in a stretch half as wide as the word is high
is still there. Words are counted once on each frame.
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import groupby, islice, repeat
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
from timing import runs_in_turn, textdet

from stream import Redaction, redact_video
from stream.cli.terminal import print_table
from textdet.geometry import heights, lengths, quads_of_boxes

FAINTEST_INK = 4  # grey values; less is the codec's noise
LEAST_INK = 4  # pixels of a letter


def pictures(video: Path, form: str = "gray") -> Iterator[np.ndarray]:
    with av.open(video) as container:
        yield from (frame.to_ndarray(format=form) for frame in container.decode(video=0))


def redacted(video: Path, form: str = "gray", **options: object) -> Iterator[tuple[np.ndarray, np.ndarray, Redaction]]:
    """Each frame of the source, with that of the result and the run's summary."""
    with TemporaryDirectory() as folder:
        summary = redact_video(video, result := Path(folder) / "result.mp4", **options)
        yield from zip(pictures(video, form), pictures(result, form), repeat(summary), strict=False)


def surviving_ink(source: np.ndarray, result: np.ndarray, quad: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each letter's width of a word: its pixels of ink, and how many of them the result still has."""
    size = max(round(float(lengths(quad))), 1), max(round(float(heights(quad))), 1)
    upright = quads_of_boxes(np.array([0, 0, *size], np.float32))
    matrix = cv2.getPerspectiveTransform(quad.astype(np.float32), upright)
    details = []
    for picture in source, result:
        strip = cv2.warpPerspective(picture, matrix, size, borderMode=cv2.BORDER_REPLICATE).astype(np.float32)
        details.append(strip - cv2.blur(strip, (max(size[1] // 2, 5),) * 2))
    before, after = details
    ink = np.abs(before) > max(0.5 * np.percentile(np.abs(before), 98), FAINTEST_INK)
    survives = ink & (np.abs(after - before) < 0.5 * np.abs(before))
    starts = np.arange(0, size[0], max(size[1] // 2, 5))
    return np.add.reduceat(ink.sum(axis=0), starts), np.add.reduceat(survives.sum(axis=0), starts)


def shows_a_letter(ink: np.ndarray, left: np.ndarray) -> bool:
    return bool(((3 * left >= ink) & (ink >= max(LEAST_INK, ink.mean() / 4))).any())


def boxed_words(path: Path) -> Iterator[list[tuple[str, np.ndarray]]]:
    """A word is a pair of its text and its box, or a dict of them."""
    for words in json.loads(path.read_text()):
        pairs = (word.values() if isinstance(word, dict) else word for word in words)
        yield [(text, quads_of_boxes(np.array(box, float))) for text, box in pairs]


def screens(folders: list[Path], **options: object) -> Iterator[tuple]:
    yield "clip", "addresses", "showing", "on frames", "other words", "untouched, %"
    total = Counter[str]()
    for video in (video for given in folders for video in (sorted(given.glob("*.mp4")) or [given])):
        count, frames = Counter[str](), []
        pairs = zip(redacted(video, kinds="email", **options), boxed_words(video.with_suffix(".json")), strict=True)
        for index, ((source, result, _), words) in enumerate(pairs):
            for text, quad in words:
                ink, left = surviving_ink(source, result, quad)
                if "@" not in text:
                    count.update(others=1, untouched=int(left.sum() >= 0.95 * ink.sum()))
                    continue
                count.update(addresses=1, showing=int(shows := shows_a_letter(ink, left)))
                frames += [index] * shows
        total += count
        yield video.stem, *_screen_row(count, f"{frames[0]}-{frames[-1]}" if frames else "")
    yield "all", *_screen_row(total, "")


def _screen_row(count: Counter[str], frames: str) -> tuple:
    untouched = 100 * count["untouched"] / count["others"] if count["others"] else ""
    return count["addresses"], count["showing"], frames, count["others"], untouched


def tracks(folders: list[Path], **options: object) -> Iterator[tuple]:
    yield "clips", "words", "a letter shows, %", "half shows, %", "area covered / true"
    videos = [video for given in folders for video in (sorted(given.glob("*.mp4")) or [given])]
    for kind, some in groupby(videos, lambda path: path.stem.split("_")[0]):
        count = Counter[str]()
        for video in some:
            truth = json.loads(video.with_suffix(".truth.json").read_text())["frames"]
            for (source, result, summary), frame in zip(redacted(video, **options), truth, strict=True):
                true = np.zeros_like(source)
                for word in frame["words"]:
                    cv2.fillConvexPoly(true, (quad := np.array(word["quad"])).round().astype(np.int32), 1)
                    if not word["ignore"]:
                        ink, left = surviving_ink(source, result, quad)
                        count.update(
                            words=1, letter=int(shows_a_letter(ink, left)), half=int(2 * left.sum() > ink.sum())
                        )
                count.update(true=int(true.sum()), covered=summary.area * true.size)
        shares = (100 * count[name] / count["words"] for name in ("letter", "half"))
        yield kind, count["words"], *shares, count["covered"] / count["true"]


def real(videos: list[Path], **options: object) -> Iterator[tuple]:
    import peer

    def words(rgb: np.ndarray) -> list[str]:
        """Each Chinese or Japanese character counts as one. Lone letters, which it sees in any shape, do not."""
        return re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]{2,}", peer.text(rgb))

    yield "clip", "frames", "words on the source", "on the result", "%", "which"
    total = np.zeros(3, int)
    for video in videos:
        read = [tuple(map(words, pair[:2])) for pair in islice(redacted(video, "rgb24", **options), 0, None, 10)]
        before, after = ([word for pair in read for word in pair[side]] for side in range(2))
        total += (counts := (len(read), len(before), len(after)))
        yield video.stem, *counts, 100 * counts[2] / max(counts[1], 1), " ".join(after)[:60]
    yield "all", *total.tolist(), 100 * total[2] / max(total[1], 1), ""


def time(videos: list[Path], **options: object) -> Iterator[tuple]:
    yield "clip", "annotate, CPU s", "redact: CPU", "wall", "--kind email: CPU", "wall"
    given = [part for name, value in options.items() if value for part in (f"--{name}", value)]
    for video in videos:
        commands = ("annotate",), ("redact",), ("redact", "--kind", "email")
        runs = (partial(textdet, *command, video.absolute(), *given) for command in commands)
        plain, *others = runs_in_turn(*runs, rounds=2)
        yield video.stem, plain.cpu, *(n for cost in others for n in (cost.cpu / plain.cpu, cost.wall / plain.wall))


def main() -> None:
    measures = {measure.__name__: measure for measure in (screens, tracks, real, time)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("inputs", type=Path, nargs="+")
    parser.add_argument("--models", type=lambda path: Path(path).absolute())
    parser.add_argument("--end", type=float, help="for real and time: only so many seconds of each video")
    given = parser.parse_args()
    print_table(list(measures[given.measure](given.inputs, models=given.models, end=given.end)))


if __name__ == "__main__":
    main()

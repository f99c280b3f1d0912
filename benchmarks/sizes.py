"""Time and peak memory on small and large frames, with no text and with a thousand words, and on the worst pictures.

python benchmarks/sizes.py [commands|options|calls|length|worst]...
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from speed import PLAIN
from timing import cpu_in_turn, encode, repeated, run, textdet

from stream.cli.terminal import print_table
from textdet import Detector
from textdet.methods import METHODS

SIZES = {"360p": (640, 360), "1080p": (1920, 1080), "4K": (3840, 2160)}
FRAMES = 90


def page(size: tuple[int, int], words: int) -> np.ndarray:
    """Soft blotches, with about this many words on them."""
    rng = Random(0)
    blotches = np.random.default_rng(0).integers(150, 250, (18, 32, 3), np.uint8)
    picture = Image.fromarray(cv2.resize(blotches, size, interpolation=cv2.INTER_CUBIC))
    height = (size[0] * size[1] / max(words, 1) / 5) ** 0.5
    font, draw = ImageFont.load_default(height), ImageDraw.Draw(picture)
    for y in np.arange(0, size[1] - height, 1.5 * height) if words else ():
        row = ("".join(rng.choices("etaoinshrdlu", k=rng.randint(3, 8))) for _ in range(int(size[0] / height / 3)))
        draw.text((height, y), "  ".join(row), "black", font)
    return np.asarray(picture)


def scrolling(scratch: Path, name: str, words: int) -> Path:
    path, size = scratch / f"{name}-{words}.mp4", SIZES[name]
    image = page(size, words)
    return (
        path if path.exists() else encode(path, (np.roll(image, -n * size[1] // 360, 0) for n in range(FRAMES)), size)
    )


def _row(name: str, video: Path, *command: object) -> tuple:
    cost, decoding = textdet(command[0], video, *command[1:]), run(*PLAIN, video)
    return name, " ".join(map(str, command)), cost.wall, f"{cost.wall / decoding.wall:.1f}", round(cost.megabytes)


def commands(scratch: Path) -> Iterator[tuple]:
    yield "3 s of a scrolling page", "command", "wall s", "x decoding", "peak MB"
    for name in SIZES:
        for words in 0, 1000 if name != "360p" else 300:
            for command in "track", "annotate":
                yield _row(f"{name}, {words} words", scrolling(scratch, name, words), command)


def options(scratch: Path) -> Iterator[tuple]:
    yield "3 s of a scrolling page", "command", "wall s", "x decoding", "peak MB"
    exports = [("-o", f"x.{suffix}") for suffix in ("json.gz", "jsonl", "csv", "txt", "xml", "srt")]
    others = [("--read",), ("--crops", "crops"), ("--region", "0,0,960,540"), ("--start", 2), ("--threads", 1)]
    for option in *exports, *others, *(("--method", method) for method in METHODS):
        yield _row("1080p, 1000 words", scrolling(scratch, "1080p", 1000), "track", *option)


def calls(scratch: Path) -> Iterator[tuple]:
    yield "3 s of a scrolling page", "track_video, wall s", "save_tracks", "the command", "export to CSV"
    for name, words in ("360p", 0), ("1080p", 50), ("1080p", 1000), ("4K", 50):
        video, saved = scrolling(scratch, name, words), scratch / f"{name}-{words}.json"
        programs = "list(stream.track_video(sys.argv[1]))", "stream.save_tracks(*sys.argv[1:])"
        costs = [run(sys.executable, "-c", f"import sys, stream; {program}", video, saved) for program in programs]
        costs += textdet("track", video), textdet("export", saved, "-o", "x.csv")
        yield f"{name}, {words} words", *(cost.wall for cost in costs)


def length(scratch: Path) -> Iterator[tuple]:
    yield "1080p, 50 words", "command", "wall s", "x decoding", "peak MB"
    for times in 1, 10:
        yield _row(f"{3 * times} s", repeated(scrolling(scratch, "1080p", 50), scratch / "long.mp4", times), "annotate")


def worst(_: Path) -> Iterator[tuple]:
    yield "picture", "method", "CPU ms, 720p", "2048x1152 (2.56x the pixels)", "ratio"
    cv2.setNumThreads(1)
    makers = {
        "noise": lambda w, h: np.random.default_rng(0).integers(0, 256, (h, w, 3), np.uint8),
        "checkerboard": lambda w, h: np.dstack([(np.indices((h, w)) // 8).sum(axis=0) % 2 * 255] * 3).astype(np.uint8),
        "1,200 and 3,000 words": lambda w, h: page((w, h), w * h // 786),
    }
    for name, make in makers.items():
        for method in METHODS:
            detect = Detector(method=method).detect
            small, large = (cpu_in_turn([detect], [make(*size)]).item() for size in ((1280, 720), (2048, 1152)))
            yield name, method, round(1000 * small), round(1000 * large), f"{large / small:.1f}"


def main(parts: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for part in commands, options, calls, length, worst:
            if part.__name__ in parts or not parts:
                print_table(list(part(Path(scratch))))


if __name__ == "__main__":
    main(sys.argv[1:])

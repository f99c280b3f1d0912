"""Every headline speed, each beside its peer in the same run. The machine must be idle.

    python benchmarks/speed.py DATA [stills|video|start|archive]...

Commands are timed whole, start-up included, and so are the plain decoder and transcoder.
"""

import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import peer
from timing import COMMAND, cpu_in_turn, encode, repeated, run, sampled, textdet

from stream.terminal import print_table
from textdet import Detector, Planes, read_image
from textdet.images import list_images
from textdet.planes import Pyramid
from textdet.regions import extract_regions

PLAIN = sys.executable, Path(__file__).with_name("plain.py").absolute()
MOVING = "clips/car_plate.mp4", "tracks/incidental_0.mp4"  # both 720p30
EVERY = 5  # photos

Row = tuple[str, str, float, float]  # the work, what it stands beside, and the seconds of each


def stills(data: Path, _: Path) -> Iterator[Row]:
    cv2.setNumThreads(1)
    detect, mser = Detector().detect, cv2.MSER.create()
    frames, photos = (
        list(map(read_image, list_images([data / "photos" / name])[::EVERY]))
        for name in ("dev/incidental", "test/icdar2013")
    )
    yield "a 720p keyframe, CPU", "PP-OCRv6, word boxes", *cpu_in_turn([detect, peer.words_and_lines], frames)
    yield "an ICDAR 2013 photo, CPU", "PP-OCRv6, lines at 640 px", *cpu_in_turn([detect, peer.quickest], photos)
    finders = [lambda p: extract_regions(Pyramid(p)), lambda p: [mser.detectRegions(plane) for plane in p.channels]]
    yield "regions at 720p, CPU", "cv2.MSER, three planes", *cpu_in_turn(finders, list(map(Planes.from_rgb, frames)))


def video(data: Path, scratch: Path) -> Iterator[Row]:
    for name in MOVING:
        frames, count = sampled(data / name, 6)
        times, stem = -(-1800 // count), Path(name).stem
        minute = repeated(data / name, scratch / f"{stem}.mp4", times)
        tracking = textdet("track", minute)
        yield f"track, a minute of {stem}", "decoding", tracking.wall, run(*PLAIN, minute).wall
        theirs = times * count * cpu_in_turn([peer.words_and_lines], frames).item()
        yield "  the same, CPU", "PP-OCRv6 on every frame", tracking.cpu, theirs
        yield "  the same", "--threads 1", tracking.wall, textdet("track", minute, "--threads", 1).wall
        yield "  annotate", "transcoding", textdet("annotate", minute).wall, run(*PLAIN, minute, "copy.mp4").wall
    slides, photos = data / "clips/slides.mp4", data / "photos/dev/incidental"
    yield "track, slides", "decoding", textdet("track", slides).wall, run(*PLAIN, slides).wall
    yield (
        "detect, 100 frames",
        "--threads 1",
        *(textdet("detect", photos, photos, "--threads", n).wall / 2 for n in (2, 1)),
    )


def start(data: Path, scratch: Path) -> Iterator[Row]:
    second = encode(scratch / "second.mp4", sampled(data / MOVING[0], 140)[0][:30], (1280, 720))
    python, decoding = (
        min(run(*command) for _ in range(3)).wall for command in ([sys.executable, "-c", ""], [*PLAIN, second])
    )
    yield "--help", "Python doing nothing", min(run(COMMAND, "--help") for _ in range(3)).wall, python
    yield "track, one second", "decoding", min(textdet("track", second) for _ in range(3)).wall, decoding
    yield "  the first run", "decoding", textdet("track", second, NUMBA_CACHE_DIR=str(scratch / "cold")).wall, decoding


def archive(data: Path, scratch: Path) -> Iterator[Row]:
    from distributed import LocalCluster

    videos = [repeated(data / MOVING[0], scratch / f"{number}.mp4", 6) for number in range(6)]
    seconds = []
    for workers in 2, 1:
        with LocalCluster(n_workers=workers, threads_per_worker=1, dashboard_address=None, host="127.0.0.1") as cluster:
            command = "track", *videos, "--force", "--scheduler", cluster.scheduler_address, "-o", scratch / "out"
            textdet(*command, "--end", 0.5)  # the workers load the program
            seconds.append(textdet(*command).wall)
    yield "6 videos on two Dask workers", "one worker", *seconds
    # Cores that share one core's units, as virtual ones often do, can give no more than this.
    alone = [COMMAND, "track", videos[0], "--quiet", "--threads", 1]
    with ThreadPoolExecutor(2) as pool:
        together = max(cost.wall for cost in pool.map(lambda _: run(*alone), range(2)))
    yield "two separate commands at once", "one after the other", together, run(*alone).wall + run(*alone).wall


def main(data: Path, parts: list[str]) -> None:
    rows: list[tuple] = [("work", "beside", "ours, s", "theirs, s", "ours / theirs", "theirs / ours")]
    with tempfile.TemporaryDirectory() as scratch:
        textdet("track", data / MOVING[0])  # fills Numba's cache
        for part in stills, video, start, archive:
            for work, beside, ours, theirs in part(data, Path(scratch)) if part.__name__ in parts or not parts else ():
                rows.append((work, beside, float(ours), float(theirs), f"{ours / theirs:.2f}", f"{theirs / ours:.2f}"))
    print_table(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2:])

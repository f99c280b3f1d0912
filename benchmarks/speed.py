"""Every headline speed, each beside its peer in the same run. The machine must be idle.

    python benchmarks/speed.py DATA [stills|video|kinds|start|drawing|archive]...

Commands are timed whole, start-up included, and so are the plain decoder and transcoder. Each runs three times, or as
often as the variable ROUNDS says.
"""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import peer
from editor import record_editor
from timing import COMMAND, Cost, cpu_in_turn, encode, repeated, run, runs_in_turn, sampled, textdet

from stream.cli.terminal import print_table
from stream.render.drawing import Overlay
from textdet import Detector, Planes, read_image
from textdet.geometry import quads_of_boxes
from textdet.images import list_images
from textdet.mser.regions import extract_regions
from textdet.planes import Pyramid

PLAIN = sys.executable, Path(__file__).with_name("plain.py").absolute()
MOVING = "clips/car_plate.mp4", "tracks/incidental_0.mp4"  # both 720p30
KINDS = [  # each with how often it is played in a row
    ("slides", "clips/slides.mp4", 1),
    ("a screen recording", "cases/screens/typed_addresses.mp4", 5),
    ("a broadcast with a score bar", "clips/sport_badminton.mp4", 1),
]
EVERY = 5  # photos

Row = tuple[str, str, float, float]  # the work, what it stands beside, and the seconds of each


def stills(data: Path, _: Path) -> Iterator[Row]:
    cv2.setNumThreads(1)
    detect, mser = Detector().detect, cv2.MSER.create()
    frames, photos = (
        list(map(read_image, list_images([data / "photos" / name])[::EVERY]))
        for name in ("dev/incidental", "test/icdar2013")
    )
    ours, small, tiny = cpu_in_turn([detect, peer.words_and_lines, peer.tiny], frames)
    yield "a 720p keyframe, CPU", "PP-OCRv6, word boxes", ours, small
    yield "  the same", "PP-OCRv6 tiny", ours, tiny
    yield "an ICDAR 2013 photo, CPU", "PP-OCRv6, lines at 640 px", *cpu_in_turn([detect, peer.quickest], photos)
    finders = [lambda p: extract_regions(Pyramid(p)), lambda p: [mser.detectRegions(plane) for plane in p.channels]]
    yield "regions at 720p, CPU", "cv2.MSER, three planes", *cpu_in_turn(finders, list(map(Planes.from_rgb, frames)))


def video(data: Path, scratch: Path) -> Iterator[Row]:
    for name in MOVING:
        frames, count = sampled(data / name, 20)
        times, stem = -(-1800 // count), Path(name).stem
        minute = repeated(data / name, scratch / f"{stem}.mp4", times)
        tracking, decoding, alone = runs_in_turn(
            partial(textdet, "track", minute),
            partial(run, *PLAIN, minute),
            partial(textdet, "track", minute, "--threads", 1),
        )
        yield f"track, a minute of {stem}", "decoding", tracking.wall, decoding.wall
        theirs = times * count * cpu_in_turn([peer.words_and_lines], frames).item()
        yield "  the same, CPU", "PP-OCRv6 on every frame", tracking.cpu, theirs
        yield "  the same", "--threads 1", tracking.wall, alone.wall
        yield "  the same, --threads 1, CPU", "PP-OCRv6 on every frame", alone.cpu, theirs
        costs = runs_in_turn(partial(textdet, "annotate", minute), partial(run, *PLAIN, minute, "copy.mp4"))
        yield "  annotate", "transcoding", *(cost.wall for cost in costs)
    photos = data / "photos/dev/incidental"
    costs = runs_in_turn(*(partial(textdet, "detect", photos, photos, "--threads", n) for n in (2, 1)))
    yield "detect, 200 frames", "--threads 1", *(cost.wall for cost in costs)


def kinds(data: Path, scratch: Path) -> Iterator[Row]:
    clips = {
        work: repeated(data / name, scratch / f"{Path(name).stem}.mp4", times) if times > 1 else data / name
        for work, name, times in KINDS
    }
    for work, clip in (clips | {"a code editor": record_editor(scratch / "editor.mp4")}).items():
        costs = runs_in_turn(partial(textdet, "track", clip), partial(run, *PLAIN, clip))
        yield f"track, {work}", "decoding", *(cost.wall for cost in costs)
    film = data / "cases/subtitles/two_minutes.mp4"
    commands = ("--read",), (), ("-o", "film.srt")
    reading, plain, cues = runs_in_turn(*(partial(textdet, "track", film, *more) for more in commands))
    yield "track --read, subtitled film", "track", reading.wall, plain.wall
    frames, count = sampled(film, 40)
    theirs = count / 3 * cpu_in_turn([peer.text], [frame[len(frame) * 2 // 3 :] for frame in frames]).item()
    yield "film to .srt, CPU", "RapidOCR on a third of every third frame", cues.cpu, theirs


def start(data: Path, scratch: Path) -> Iterator[Row]:
    second = encode(scratch / "second.mp4", sampled(data / MOVING[0], 140)[0][:30], (1280, 720))
    python, decoding = (
        min(run(*command) for _ in range(3)).wall for command in ([sys.executable, "-c", ""], [*PLAIN, second])
    )
    yield "--help", "Python doing nothing", min(run(COMMAND, "--help") for _ in range(3)).wall, python
    yield "track, one second", "decoding", min(textdet("track", second) for _ in range(3)).wall, decoding
    call = partial(
        run, sys.executable, "-c", f"import stream; stream.save_tracks({str(data / MOVING[0])!r}, 'tracks.json')"
    )
    costs = runs_in_turn(call, partial(textdet, "track", data / MOVING[0]))
    yield "save_tracks, five seconds", "the command", *(cost.wall for cost in costs)
    yield (
        "track, one second, the first run",
        "decoding",
        textdet("track", second, NUMBA_CACHE_DIR=str(scratch / "cold")).wall,
        decoding,
    )


def drawing(_: Path, __: Path) -> Iterator[Row]:
    corners = np.mgrid[20:1900:75, 10:1050:26].reshape(2, -1).T[:1000]
    quads = quads_of_boxes(np.hstack([corners, corners + np.array([60.0, 14])]))
    ids, overlay = np.arange(1000), Overlay("id")
    pictures = [Planes.from_rgb(np.zeros((1080, 1920, 3), np.uint8))] * 50
    calls = [
        lambda picture: overlay.draw(picture.channels, quads, ids, ids, np.full(1000, None)),
        lambda picture: cv2.polylines(picture.y, quads.astype(np.int32), True, 255, 2, cv2.LINE_AA),
    ]
    yield "drawing 1,000 boxes, CPU", "cv2.polylines on one plane", *cpu_in_turn(calls, pictures)


def archive(data: Path, scratch: Path) -> Iterator[Row]:
    from distributed import LocalCluster

    def on_cluster(workers: int) -> Cost:
        with LocalCluster(n_workers=workers, threads_per_worker=1, dashboard_address=None, host="127.0.0.1") as cluster:
            command = "track", *videos, "--force", "--scheduler", cluster.scheduler_address, "-o", scratch / "out"
            textdet(*command, "--end", 0.5)  # the workers load the program
            return textdet(*command)

    videos = [repeated(data / MOVING[0], scratch / f"{number}.mp4", 6) for number in range(6)]
    two, one = runs_in_turn(partial(on_cluster, 2), partial(on_cluster, 1))
    yield "6 videos on two Dask workers", "one worker", two.wall, one.wall


def main(data: Path, parts: list[str]) -> None:
    rows: list[tuple] = [("work", "beside", "ours, s", "theirs, s", "ours / theirs", "theirs / ours")]
    with tempfile.TemporaryDirectory() as scratch:
        textdet("track", data / MOVING[0])  # fills Numba's cache
        for part in stills, video, kinds, start, drawing, archive:
            for work, beside, ours, theirs in part(data, Path(scratch)) if part.__name__ in parts or not parts else ():
                rows.append((work, beside, float(ours), float(theirs), f"{ours / theirs:.2f}", f"{theirs / ours:.2f}"))
    print_table(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2:])

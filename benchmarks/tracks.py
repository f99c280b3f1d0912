"""MOTA and IDF1 for files and live, on clips that have a NAME.truth.json. Those named alike up to a _ are pooled.

    python benchmarks/tracks.py DATA/tracks [DELAY]...

For the live figures each clip is played at its natural speed, so the machine must be idle. With a DELAY, every search
takes that many seconds of the clip's time instead, and the figures are the same on any machine.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import closing
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from stream import FrameResult, track_video
from stream.cli.terminal import print_table
from stream.exports.entries import frame_entry
from stream.options import Options
from stream.pipeline.realtime import Helpers, LiveTracker
from stream.video.source import Source
from tracking.evaluation import score_tracks


def played_live(video: Path) -> Iterator[FrameResult]:
    with closing(Helpers(Options())) as helpers, closing(Source(video)) as source:
        tracker, began = LiveTracker(helpers, source.display.size, source.display.colours, ""), time.monotonic()
        for frame in source.frames():
            time.sleep(max(began + frame.time - time.monotonic(), 0))
            yield tracker.step(frame)


class _Delayed(Executor):
    """Works at once, but gives each result out only when `advance` has reached its time."""

    def __init__(self, delay: float) -> None:
        self._delay, self._now, self._waiting = delay, 0.0, list[tuple[float, Future, object]]()

    def submit(self, work: Callable, /, *arguments: object) -> Future:
        self._waiting.append((self._now + self._delay, future := Future(), work(*arguments)))
        return future

    def advance(self, now: float) -> None:
        self._now = now
        while self._waiting and self._waiting[0][0] <= now:
            _, future, result = self._waiting.pop(0)
            future.set_result(result)


def simulated_live(delay: float, video: Path) -> Iterator[FrameResult]:
    with closing(Helpers(Options())) as helpers, closing(Source(video)) as source:
        helpers.detecting = detecting = _Delayed(delay)
        tracker = LiveTracker(helpers, source.display.size, source.display.colours, "")
        for frame in source.frames():
            detecting.advance(frame.time)
            yield tracker.step(frame)


def true_words(video: Path) -> list[list[dict]]:
    return [frame["words"] for frame in json.loads(video.with_suffix(".truth.json").read_text())["frames"]]


def main(folder: Path, delays: list[float]) -> None:
    live = [(f"live, {delay} s", partial(simulated_live, delay)) for delay in delays] or [("live", played_live)]
    rows: list[tuple] = [("clips", "mode", "MOTA", "IDF1", "id switches", "missed", "false", "searched")]
    for kind, (*videos,) in groupby(sorted(folder.glob("*.mp4")), lambda path: path.stem.split("_")[0]):
        for mode, follow in ("file", track_video), *live:
            runs = [list(map(frame_entry, follow(video))) for video in videos]
            found = ([frame["words"] for frame in run] for run in runs)
            scores = score_tracks(map(zip, map(true_words, videos), found))
            searched = float(np.mean([frame["searched"] for run in runs for frame in run]))
            rows.append((kind, mode, *vars(scores).values(), searched))
    print_table(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(float, sys.argv[2:])))

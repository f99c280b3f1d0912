"""Words on each frame at once. Detection and reading go on beside it, and their results join in when ready."""

import os
import sys
from collections.abc import Generator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from typing import Unpack

import numpy as np

from stream.live.feed import Feed
from stream.options import LiveKeywords, Options, PathName, core_count
from stream.pipeline.detection import Found, Searcher
from stream.pipeline.keyframes import Pace, Search, SearchPlanner
from stream.pipeline.new_text import new_text
from stream.pipeline.reading import transcriber_for
from stream.pipeline.reporting import Reporter
from stream.pipeline.roi import Region
from stream.render.fonts import lettering
from stream.results import FrameResult
from stream.video.display import Colours
from stream.video.source import Frame
from textdet.geometry import quads_of_boxes
from textdet.planes import Planes
from textdet.reading.words import ReadWords
from textdet.words import Words
from tracking.carry import carry_forward
from tracking.hindsight import Hindsight
from tracking.picture import Picture

PACE = Pace(usual_gap=0.25, glance=0.03)  # sooner than for files, which can go back for a word's first frames
MAX_CARRIED = 8  # pictures kept for bringing a late detection up to date


def _give_way(niceness: int) -> None:
    """On a busy machine, frames go first, then boxes, then text.

    Only on Linux does a thread have a priority of its own.
    """
    if sys.platform == "linux":
        os.nice(niceness)


def _thinned(pictures: list[Picture]) -> list[Picture]:
    """If they are too many, without the one whose loss leaves the shortest gap."""
    if len(pictures) > MAX_CARRIED:
        times = np.array([picture.time for picture in pictures])
        del pictures[1 + int(np.argmin(times[2:] - times[:-2]))]
    return pictures


class Helpers:
    """The detector and the threads that all live streams share."""

    def __init__(self, options: Options) -> None:
        self.options, self.searcher = options, Searcher(options)
        threads = max((options.threads or core_count()) - 1, 1) if self.searcher.takes_threads else 1
        self.detecting: Executor = ThreadPoolExecutor(threads, "textdet-detect", _give_way, (2,))
        self.reading: Executor = ThreadPoolExecutor(1, "textdet-read", _give_way, (8,))
        self._warm_up()

    def _warm_up(self) -> None:
        """Load or compile every kernel now, or the first frames would wait for that."""
        colours, grey = Colours(1, 1, 1), np.pad(lettering("Warm up"), 50)
        planes = Planes.from_rgb(np.dstack([grey] * 3))
        if self.searcher.takes_threads:
            self.searcher.search(planes, colours, Search.whole(planes.size))
        words = Words(quads_of_boxes(np.array([[50.0, 50, 150, 100]])), np.ones(1), np.ones(1))
        carry_forward(ReadWords.unread(words), [Picture(np.roll(grey, 3 * step), step / 30) for step in range(2)])
        new_text(grey, grey, grey)

    def close(self) -> None:
        for pool in self.detecting, self.reading:
            pool.shutdown(cancel_futures=True)


class LiveTracker:
    def __init__(self, helpers: Helpers, size: tuple[int, int], colours: Colours, name: str) -> None:
        self._helpers, self._colours, self._region = helpers, colours, Region(helpers.options.region, size, name)
        self.size = size
        self._transcriber, searcher = transcriber_for(helpers.options, colours), helpers.searcher
        self._tracker = Hindsight(seconds=0, max_frames=0, min_score=searcher.min_score, read=searcher.read_again)
        self._reporter = Reporter(self._region, self._transcriber)
        self._planner = SearchPlanner(helpers.options.max_gap, PACE)
        self._wanted = Search()  # but the detector is busy
        self._search: Future[Found] | None = None
        self._since: list[Picture] = []  # from the frame being searched on
        self._look: Future[bool] | None = None
        self._unfinished: list[int] = []  # ended tracks that are being read

    def step(self, frame: Frame) -> FrameResult:
        picture, planes = self._region.picture(frame), self._region.crop(frame.planes)
        found = self._finished_search(picture)
        self._plan_search(picture, planes, frame.end)
        ((words, ended),) = self._tracker.push(picture, *((found.words, found.boxes, found.changed) if found else ()))

        self._unfinished += ended
        if self._look and self._look.done():
            self._look.result()  # raises what the reader raised
            self._look = None
        ended = []
        if not self._look:  # no track ends while it may be being read
            ended, self._unfinished = self._unfinished, []
        result = self._reporter.result(frame, found.share if found else 0, words, ended, changed=True)
        if self._transcriber and not self._look:
            self._look = self._helpers.reading.submit(self._transcriber.look, planes, frame.time, words.tracks, words)
        return result

    def text_score(self, track: int) -> float | None:
        return self._transcriber.text(track)[1] if self._transcriber else None

    def _finished_search(self, picture: Picture) -> Found | None:
        """What the detector has found, if it is done, as it lies on this picture."""
        self._since = _thinned([*self._since, picture])
        if not (self._search and self._search.done()):
            return None
        found, self._search = self._search.result(), None
        return replace(found, words=carry_forward(found.words, self._since))

    def _plan_search(self, picture: Picture, planes: Planes, end: float) -> None:
        planned = self._planner.plan(picture, end)
        doubts = self._tracker.doubts(picture.time, with_lost=planned.after_scroll)
        self._wanted |= planned.with_doubts(doubts, picture.size[1])
        if not self._search:
            self._since = [picture]
            if self._wanted:
                search = self._helpers.searcher.search
                self._search = self._helpers.detecting.submit(search, planes, self._colours, self._wanted)
                self._wanted = Search()


def follow_live(source: PathName, **options: Unpack[LiveKeywords]) -> Generator[FrameResult, None, None]:
    """The words on the newest frame of a camera or a stream, with no delay. A slow loop misses frames.

    A file is played at its natural speed, again and again.
    """
    with ExitStack() as stack:
        stack.callback((helpers := Helpers(Options.from_keywords(options, LiveKeywords))).close)
        stack.callback((feed := Feed(source)).close)
        tracker = LiveTracker(helpers, feed.source.display.size, feed.source.display.colours, feed.source.name)
        feed.start()
        for frame, _ in feed.frames:
            yield tracker.step(frame)

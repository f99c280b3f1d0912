"""Decode, choose keyframes, detect, track, write: each on its own threads, joined by bounded queues.

Frames pass between the stages a few at a time, since a hand-over can cost as much as tracking a frame.
"""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise

import numpy as np

from stream.options import Options, core_count
from stream.pipeline.concurrency import buffered, in_batches, workers
from stream.pipeline.detection import Found, Searcher
from stream.pipeline.keyframes import USUAL_GAP, Pace, Search, SearchPlanner
from stream.pipeline.reading import transcriber_for
from stream.pipeline.reporting import Reporter
from stream.pipeline.roi import Region
from stream.results import FrameResult
from stream.video.source import Frame, Source
from textdet.reading.words import ReadWords
from tracking.evidence import Belief, is_believed
from tracking.hindsight import Hindsight, Settled
from tracking.picture import Picture
from tracking.results import TrackedWords

HELD_GAPS = 3  # time to follow a word back to where it came, and for another keyframe to confirm it
# Frames are large, so each buffer has a limit in pixels as well as in frames.
HELD_PIXELS, MAX_HELD_PIXELS, MIN_HELD, MAX_HELD = 66e6, 300e6, 32, 240
AHEAD_PIXELS, MAX_AHEAD = 8.5e6, 16  # for each detecting thread
BATCH_PIXELS, MAX_BATCH = 4.2e6, 6

Sink = Callable[[Frame, FrameResult], None]


@dataclass(frozen=True)
class Policy:
    """How often to search, and which of the words found to follow and to report."""

    pace: Pace = field(default_factory=Pace)
    believe: Belief = is_believed
    wanted: Callable[[Frame, ReadWords], np.ndarray] | None = None  # a mask of a keyframe's words; by default, all


@dataclass
class _Work:
    frame: Frame
    picture: Picture
    search: Search
    promise: Future[Found] | None = None
    searched: float = 0


Batches = AsyncGenerator[list[_Work], None]
Tracked = list[tuple[_Work, Settled]]


class Pipeline:
    def __init__(self, source: Source, options: Options, policy: Policy | None = None) -> None:
        self._source, self._options, self._policy = source, options, policy or Policy()
        self._region = Region(options.region, source.display.size, source.name)
        self._transcriber = transcriber_for(options, source.display.colours)
        self.searcher, self.reporter = Searcher(options), Reporter(self._region, self._transcriber)
        self._pixels = source.display.size[0] * source.display.size[1]
        self._written: TrackedWords | None = None
        threads = options.threads or core_count()
        self._threads = threads if self.searcher.takes_threads else 1
        # No more stages work at once than this. More would only fight over the cores and the interpreter.
        self._turn = threading.Semaphore(threads)

    def run(
        self,
        frames: Iterable[Frame],
        sink: Sink | None = None,
        finish: threading.Event | None = None,
        *,
        encodes: bool = False,
    ) -> AsyncGenerator[list[FrameResult], None]:
        """Every frame's result, in order, each after `sink` has had it. Once `finish` is set, no more are read.

        A sink that `encodes` needs memory, and dwarfs the cost of a hand-over, so then batches are smaller.
        """
        frames_that_fit = int(BATCH_PIXELS / self._pixels) - (1 if encodes else 0)
        batch = min(max(frames_that_fit, 1), MAX_BATCH)
        ahead = int(min(AHEAD_PIXELS / self._pixels, MAX_AHEAD) * self._threads)
        works = self._keyframed(frames)
        decoded = in_batches(self._in_turn(works) if self._source.is_file else works, "decode", batch, finish)
        tracked = buffered(self._tracking(decoded, max(ahead // batch, 1)), 1)
        return buffered(self._writing(tracked, sink), 1)

    def _in_turn(self, works: Iterator[_Work]) -> Iterator[_Work]:
        while True:
            with self._turn:
                work = next(works, None)
            if work is None:
                return
            yield work

    def _keyframed(self, frames: Iterable[Frame]) -> Iterator[_Work]:
        planner = SearchPlanner(self._options.max_gap, self._policy.pace)
        pictured = ((frame, self._region.picture(frame)) for frame in frames)
        for (frame, picture), (_, following) in pairwise(chain(pictured, [(None, None)])):
            assert frame and picture
            yield _Work(frame, picture, planner.plan(picture, frame.end, following, is_last=following is None))

    def _search(self, frame: Frame, search: Search) -> Found:
        with self._turn:
            found = self.searcher.search(self._region.crop(frame.planes), self._source.display.colours, search)
            if wanted := self._policy.wanted:
                return replace(found, words=found.words[wanted(frame, self._region.place(found.words))])
            return found

    async def _tracking(self, batches: Batches, ahead: int) -> AsyncGenerator[Tracked, None]:
        """Keyframes come with a promise of their words, so their order holds whichever thread is first."""
        fewest_frames = min(MIN_HELD, MAX_HELD_PIXELS / self._pixels)
        max_frames = int(min(max(HELD_PIXELS / self._pixels, fewest_frames), MAX_HELD))
        seconds, searcher = HELD_GAPS * max(self._options.max_gap or 0, USUAL_GAP), self.searcher
        hindsight = Hindsight(
            seconds=seconds,
            max_frames=max_frames,
            min_score=searcher.min_score,
            read=searcher.read_again,
            believe=self._policy.believe,
        )
        held: deque[_Work] = deque()

        async def promising() -> Batches:
            async with aclosing(batches):
                async for batch in batches:
                    for work in batch:
                        work.promise = detectors.submit(self._search, work.frame, work.search) if work.search else None
                    yield batch

        def track(batch: list[_Work]) -> Tracked:
            settled = []
            for work in batch:
                doubts = hindsight.doubts(work.frame.time, with_lost=work.search.after_scroll)
                search = work.search.with_doubts(doubts, work.picture.size[1])
                if search is not work.search:
                    work.promise = detectors.submit(self._search, work.frame, search)
                found = work.promise.result() if work.promise else None
                work.searched = found.share if found else 0
                held.append(work)
                with self._turn:
                    settled += hindsight.push(
                        work.picture, *((found.words, found.boxes, found.changed) if found else ())
                    )
            return [(held.popleft(), outcome) for outcome in settled]

        async with (
            workers(1, "track") as tracker,
            workers(self._threads, "detect") as detectors,
            aclosing(buffered(promising(), ahead)) as promised,
        ):
            async for batch in promised:
                yield await asyncio.wrap_future(tracker.submit(track, batch))
            for outcome in hindsight.flush():
                yield [(held.popleft(), outcome)]

    async def _writing(
        self, batches: AsyncGenerator[Tracked, None], sink: Sink | None
    ) -> AsyncGenerator[list[FrameResult], None]:
        def write(batch: Tracked) -> list[FrameResult]:
            with self._turn:
                return [self._write(work, outcome, sink) for work, outcome in batch]

        async with workers(1, "write") as pool, aclosing(batches):
            async for batch in batches:
                if batch:
                    yield await asyncio.wrap_future(pool.submit(write, batch))

    def _write(self, work: _Work, outcome: Settled, sink: Sink | None) -> FrameResult:
        (words, ended), frame = outcome, work.frame
        changed, self._written = not words.same_as(self._written), words
        if self._transcriber:
            changed |= self._transcriber.look(
                self._region.crop(frame.planes), frame.time, words.tracks, words, changed=changed
            )
        result = self.reporter.result(frame, work.searched, words, ended, changed=changed)
        if sink:
            sink(work.frame, result)
        return result

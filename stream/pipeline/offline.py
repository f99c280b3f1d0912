"""Decode, choose keyframes, detect, track, write: each on its own threads, joined by bounded queues.

Frames pass between the stages a few at a time, since a hand-over can cost as much as tracking a frame.
"""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import aclosing
from dataclasses import dataclass
from itertools import chain, pairwise

from stream.options import Options, core_count
from stream.pipeline.concurrency import buffered, in_batches, workers
from stream.pipeline.detection import Found, Searcher
from stream.pipeline.keyframes import USUAL_GAP, Bands, Cuts, KeyframeChooser, bands_round, merged
from stream.pipeline.reading import Reader
from stream.pipeline.reporting import Reporter
from stream.pipeline.roi import Region
from stream.results import FrameResult
from stream.video.source import Frame, Source
from textdet.geometry import boxes_of_quads
from tracking.hindsight import Hindsight, Settled
from tracking.picture import Picture

HELD_GAPS = 3  # time to follow a word back to where it came, and for another keyframe to confirm it
# Frames are large, so each buffer has a limit in pixels as well as in frames.
HELD_PIXELS, MAX_HELD_PIXELS, MIN_HELD, MAX_HELD = 66e6, 300e6, 32, 240
AHEAD_PIXELS, MAX_AHEAD = 8.5e6, 16  # for each detecting thread
BATCH_PIXELS, MAX_BATCH = 4.2e6, 6

Sink = Callable[[Frame, FrameResult], None]


@dataclass
class _Work:
    frame: Frame
    picture: Picture
    bands: Bands
    promise: Future[Found] | None = None
    searched: float = 0


Batches = AsyncGenerator[list[_Work], None]
Tracked = list[tuple[_Work, Settled]]


class Pipeline:
    def __init__(self, source: Source, options: Options, reader: Reader | None = None) -> None:
        self._source, self._options = source, options
        self._region = Region(options.region, source.display.size, source.name)
        self.searcher, self.reporter = Searcher(options), Reporter(self._region, reader)
        self._reader, self._pixels = reader, source.display.size[0] * source.display.size[1]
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
        batch = min(max(int(BATCH_PIXELS / self._pixels) - encodes, 1), MAX_BATCH)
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
        chooser, cuts = KeyframeChooser(self._options.max_gap), Cuts()
        shots = ((frame, picture := self._region.picture(frame), cuts.is_cut(picture)) for frame in frames)
        for now, following in pairwise(chain(shots, [None])):
            assert now
            frame, shown, first = now
            yield _Work(frame, shown, chooser.choose(shown, frame.end, first=first, last=not following or following[2]))

    def _search(self, frame: Frame, bands: Bands) -> Found:
        with self._turn:
            return self.searcher.search(self._region.crop(frame.planes), self._source.display.colours, bands)

    async def _tracking(self, batches: Batches, ahead: int) -> AsyncGenerator[Tracked, None]:
        """Keyframes come with a promise of their words, so their order holds whichever thread is first."""
        limit = min(max(HELD_PIXELS / self._pixels, min(MIN_HELD, MAX_HELD_PIXELS / self._pixels)), MAX_HELD)
        seconds = HELD_GAPS * max(self._options.max_gap or 0, USUAL_GAP)
        hindsight = Hindsight(seconds=seconds, max_frames=int(limit), min_score=self.searcher.min_score)
        held: deque[_Work] = deque()

        async def promising() -> Batches:
            async with aclosing(batches):
                async for batch in batches:
                    for work in batch:
                        work.promise = detectors.submit(self._search, work.frame, work.bands) if work.bands else None
                    yield batch

        def track(batch: list[_Work]) -> Tracked:
            settled = []
            for work in batch:
                doubts = hindsight.doubts(work.frame.time)
                if len(doubts) and (more := bands_round(boxes_of_quads(doubts)[:, 1::2], work.picture.size[1])):
                    work.promise = detectors.submit(self._search, work.frame, merged(work.bands + more))
                found = work.promise.result() if work.promise else None
                work.searched = found.share if found else 0
                held.append(work)
                with self._turn:
                    settled += hindsight.push(work.picture, *((found.words, found.boxes) if found else (None,)))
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
        words, ended = outcome
        if self._reader:
            self._reader.look(self._region.crop(work.frame.planes), work.frame.time, words.tracks, words.quads)
        result = self.reporter.result(work.frame, work.searched, words, ended)
        if sink:
            sink(work.frame, result)
        return result

"""Decode, choose keyframes, detect, track, write: each on its own threads, joined by bounded queues."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterator
from concurrent.futures import Future
from contextlib import aclosing
from itertools import chain, pairwise

from stream.keyframes import USUAL_GAP, KeyframeChooser
from stream.options import Options, core_count
from stream.pictures import full_range, rgb_of
from stream.region import Region
from stream.results import FrameResult
from stream.source import Frame, Source
from stream.stages import buffered, in_thread, workers
from textdet.detector import Detector
from textdet.geometry import heights
from textdet.words import Words
from tracking.hindsight import Hindsight, Settled

MIN_SCORE = 0.5  # lower than for stills, since a faint word must also be confirmed by other keyframes
HELD_GAPS = 3  # time to follow a word back to where it came, and for another keyframe to confirm it
# Frames are large, so each buffer has a limit in pixels as well as in frames.
HELD_PIXELS, MIN_HELD, MAX_HELD = 160e6, 8, 240
AHEAD_PIXELS, AHEAD_FRAMES_PER_THREAD = 50e6, 16
SHORT_QUEUE = 4

Sink = Callable[[Frame, FrameResult], None]


class Pipeline:
    def __init__(self, source: Source, options: Options) -> None:
        self._source, self._options = source, options
        self._region = Region(options.region, source.display.size, source.name)
        ours = options.detector is None
        self._min_score = options.min_score if options.min_score is not None else MIN_SCORE if ours else 0
        self._detector = (
            Detector(options.models, min_score=self._min_score) if options.detector is None else options.detector
        )
        self._threads = (options.threads or core_count()) if isinstance(self._detector, Detector) else 1
        self._pixels = source.display.size[0] * source.display.size[1]

    @property
    def settings(self) -> dict[str, object]:
        """What a track file says of how it was made."""
        digest = self._detector.models.digest if isinstance(self._detector, Detector) else None
        given = {name: getattr(self._options, name) for name in ("region", "start", "end", "min_height", "max_gap")}
        return {
            "method": "default" if digest else "custom",
            "models": digest,
            "min_score": self._min_score,
            **given,
        }

    def run(self, sink: Sink | None = None) -> AsyncGenerator[FrameResult, None]:
        """Every frame's result, in order, each after `sink` has had it."""
        ahead = max(min(AHEAD_FRAMES_PER_THREAD * self._threads, int(AHEAD_PIXELS / self._pixels)), SHORT_QUEUE)
        decoded = buffered(in_thread(self._keyframed(), "decode"), SHORT_QUEUE)
        detected = buffered(self._detecting(decoded), ahead)
        tracked = buffered(self._tracking(detected), SHORT_QUEUE)
        return buffered(self._writing(tracked, sink), SHORT_QUEUE)

    def _keyframed(self) -> Iterator[tuple[Frame, bool]]:
        chooser = KeyframeChooser(self._options.max_gap)
        frames = self._source.frames(self._options.start, self._options.end)
        for frame, following in pairwise(chain(frames, [None])):
            assert frame is not None
            next_grey = None if following is None else self._region.crop(following.planes).y
            yield frame, chooser.choose(self._region.crop(frame.planes).y, frame.time, frame.end, next_grey)

    def _detect(self, frame: Frame) -> Words:
        planes = self._region.crop(frame.planes)
        if isinstance(self._detector, Detector):
            words = self._detector.detect(full_range(planes))
        else:
            words = self._detector.detect(rgb_of(planes, self._source.display.colours))
        return words[(words.scores >= self._min_score) & (heights(words.quads) >= self._options.min_height)]

    async def _detecting(
        self, frames: AsyncGenerator[tuple[Frame, bool], None]
    ) -> AsyncGenerator[tuple[Frame, Future[Words] | None], None]:
        """Keyframes are passed on with a promise of their words, so their order holds whichever thread is first."""
        async with workers(self._threads, "detect") as pool, aclosing(frames):
            async for frame, is_keyframe in frames:
                yield frame, pool.submit(self._detect, frame) if is_keyframe else None

    async def _tracking(
        self, frames: AsyncGenerator[tuple[Frame, Future[Words] | None], None]
    ) -> AsyncGenerator[tuple[Frame, FrameResult], None]:
        hindsight = Hindsight(
            seconds=HELD_GAPS * max(self._options.max_gap or 0, USUAL_GAP),
            max_frames=min(max(int(HELD_PIXELS / self._pixels), MIN_HELD), MAX_HELD),
            min_score=self._min_score,
        )
        held: deque[tuple[Frame, bool]] = deque()

        def result(settled: Settled) -> tuple[Frame, FrameResult]:
            (frame, is_keyframe), (words, ended) = held.popleft(), settled
            searched = self._region.share * is_keyframe
            return frame, FrameResult(frame.index, frame.time, is_keyframe, searched, self._region.place(words), ended)

        async with workers(1, "track") as pool, aclosing(frames):
            async for frame, promise in frames:
                words = await asyncio.wrap_future(promise) if promise else None
                held.append((frame, words is not None))
                grey = self._region.crop(frame.planes).y
                for settled in await asyncio.wrap_future(
                    pool.submit(hindsight.push, frame.index, grey, frame.time, frame.end, words)
                ):
                    yield result(settled)
            for settled in hindsight.flush():
                yield result(settled)

    @staticmethod
    async def _writing(
        frames: AsyncGenerator[tuple[Frame, FrameResult], None], sink: Sink | None
    ) -> AsyncGenerator[FrameResult, None]:
        async with workers(1, "write") as pool, aclosing(frames):
            async for frame, result in frames:
                if sink:
                    await asyncio.wrap_future(pool.submit(sink, frame, result))
                yield result

"""A live source that is opened again whenever it drops."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext
from itertools import count

import av

from stream.video.source import Frame, Source
from textdet.errors import TextdetError

FIRST_WAIT, LONGEST_WAIT = 0.5, 8.0  # seconds between tries; it doubles each time


def _sound(source: Source) -> list[tuple[object, ...]]:
    return [(stream.index, stream.cctx and stream.cctx.name) for stream in source.remuxed_streams]


def _moved(packet: av.Packet, seconds: float) -> av.Packet:
    shift = round(seconds / packet.time_base)
    packet.pts, packet.dts = (packet.pts or 0) + shift, (packet.dts or 0) + shift
    return packet


def endless_frames(
    first: Source,
    reopen: Callable[[], Source],
    stopped: threading.Event,
    *,
    end: float | None = None,
    on_loss: Callable[[str], None] = lambda cause: None,
) -> Iterator[Frame]:
    """The frames of `first` and then of each source that replaces it, on one clock and at one size.

    The time that a live source is away is added to `first.skipped`. A file simply starts again.
    """
    source: Source | None = first
    numbers, offset, last, wait = count(), 0.0, None, FIRST_WAIT
    last_at, stop, sound = time.monotonic(), math.inf if end is None else end, _sound(first)
    while not stopped.is_set():
        cause = "the stream ended"
        try:
            source = source or reopen()
            if last and first.is_live:
                offset = last.end + time.monotonic() - last_at
                first.skipped.append([round(last.end, 3), round(min(offset, stop), 3)])
            elif last:
                offset = last.end
            keeps_sound = _sound(source) == sound
            with closing(source) if source is not first else nullcontext():  # the caller closes its own
                for frame in source.frames():
                    if frame.time + offset >= stop or stopped.is_set():
                        return
                    packets = [_moved(packet, offset) for packet in frame.packets if keeps_sound]
                    planes, times = frame.planes.resized(*first.display.size), (frame.time + offset, frame.end + offset)
                    yield (last := Frame(next(numbers), *times, planes, packets))
                    last_at, wait = time.monotonic(), FIRST_WAIT
        except TextdetError as error:
            cause = str(error).removeprefix(f"{first.name}: ")
        source = None
        if last and first.is_live and last.end + time.monotonic() - last_at >= stop:
            first.skipped.append([round(last.end, 3), stop])
            return
        if first.is_live or cause != "the stream ended":
            on_loss(cause)
            stopped.wait(wait)
            wait = min(2 * wait, LONGEST_WAIT)

"""Video that a client sends.

A client with a data channel gets the words back, and nobody else sees either. One without, such as OBS, could never
see them, so its video is broadcast.
"""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from fractions import Fraction

import av
from aiortc import MediaStreamTrack
from aiortc.mediastreams import MediaStreamError

from stream.live.broadcast import Broadcast
from stream.live.messages import live_entry
from stream.live.peer import Peer
from stream.live.slot import Slot
from stream.pipeline.concurrency import call_on
from stream.pipeline.realtime import Helpers, LiveTracker
from stream.video.display import Display
from stream.video.source import Frame
from stream.video.timestamps import Clock
from textdet.errors import TextdetError

MAX_PIXELS = 4096 * 2304
USUAL_RATE = Fraction(30)
GOODBYE_SECONDS = 0.5  # for a refusal to reach the client


class Camera:
    def __init__(self, peer: Peer, helpers: Helpers, publish: Callable[[Broadcast], None]) -> None:
        self._publish = publish
        self._peer, self._helpers, self._loop = peer, helpers, asyncio.get_running_loop()
        peer.connection.on("track", lambda track: peer.run(self._receive(track)))

    async def _receive(self, track: MediaStreamTrack) -> None:
        """Sound is taken and dropped too, since aiortc would queue it for ever."""
        with closing(frames := Slot[tuple[int, av.VideoFrame, float]]()), suppress(MediaStreamError):
            if track.kind == "video":
                threading.Thread(target=self._track, args=(frames,), name="textdet-camera", daemon=True).start()
            index = 0
            while frame := await track.recv():
                if isinstance(frame, av.VideoFrame):
                    frames.put((index, frame, time.monotonic()))
                    index += 1

    def _track(self, frames: Slot[tuple[int, av.VideoFrame, float]]) -> None:
        tracker = broadcast = None
        try:
            for index, picture, arrived in frames:
                if picture.width * picture.height > MAX_PIXELS:
                    raise TextdetError(
                        f"Frames of {picture.width}x{picture.height} are over the limit of {MAX_PIXELS:,} pixels."
                    )
                stamp = (picture.pts or 0) * (picture.time_base or Fraction(0))
                if tracker is None:
                    display, clock = Display(picture, Fraction(1)), Clock(stamp, USUAL_RATE)
                    tracker = LiveTracker(self._helpers, display.size, display.colours, "the camera")
                    if not self._peer.offer.has_channel:
                        labels = self._helpers.options.label_kind
                        broadcast = Broadcast(self._loop, "incoming stream", display, USUAL_RATE, labels)
                        call_on(self._loop, self._publish, broadcast)
                start = clock.time(stamp)
                frame = Frame(index, float(start), float(start + clock.step), display.show(picture), [])
                if broadcast is None:
                    call_on(self._loop, self._peer.send_frame, live_entry(tracker.step(frame), tracker), arrived)
                elif broadcast.is_watched:
                    result = tracker.step(frame)
                    broadcast.show(frame, result, live_entry(result, tracker), arrived)
        except TextdetError as error:
            call_on(self._loop, self._peer.tell, {"status": "refused", "reason": str(error)})
        finally:
            call_on(self._loop, self._loop.call_later, GOODBYE_SECONDS, self._peer.closed.set)

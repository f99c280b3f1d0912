"""The server's own source, decoded, tracked and encoded once for all who watch."""

import asyncio
import random
import threading
from collections.abc import Callable

import numpy as np

from stream.exports.entries import Entry
from stream.live.encoding import RTP_TIME_BASE, Encoder, ViewerTrack, encoded_size
from stream.live.feed import Feed
from stream.live.peer import Peer, live_entry
from stream.pipeline.concurrency import call_on
from stream.pipeline.realtime import Helpers, LiveTracker
from stream.render.drawing import Overlay
from stream.results import FrameResult
from stream.video.display import frame_of, planes_of
from stream.video.source import Frame

# aiortc adds an unknown constant to each timestamp. With a random few ticks on each frame's, a page can work that
# constant out, and then knows which message is for the frame that it shows.
JITTER_TICKS = 256


class Broadcast:
    def __init__(self, name: str, helpers: Helpers, tell: Callable[[str], None]) -> None:
        self._loop, self._tell = asyncio.get_running_loop(), tell
        self._feed = Feed(name, lambda cause: call_on(self._loop, self._announce))
        self.source = source = self._feed.source
        self._tracker = LiveTracker(helpers, source.display.size, source.display.colours, source.name)
        self._size = encoded_size(*source.display.size)
        self._plain, self._drawn = (Encoder(self._size, source.rate, source.display.colours) for _ in range(2))
        self._overlay = Overlay(helpers.options.label_kind)
        self._viewers: dict[Peer, ViewerTrack] = {}
        self._thread = threading.Thread(target=self._run, name="textdet-broadcast", daemon=True)
        self.ended = asyncio.Event()
        self._feed.start()
        self._thread.start()

    def status(self) -> Entry | None:
        return {"status": "reconnecting", "reason": self._feed.trouble} if self._feed.trouble else None

    def _announce(self) -> None:
        self._tell(f"{self.source.name}: " + (f"{self._feed.trouble}; reopening" if self._feed.trouble else "is back"))
        for peer in self._viewers:
            peer.tell(self.status() or {"status": "playing"})

    def join(self, peer: Peer) -> ViewerTrack:
        """A viewer with no data channel gets the boxes drawn into its video."""
        track = self._viewers[peer] = ViewerTrack()
        (self._plain if peer.has_channel else self._drawn).tracks.add(track)
        peer.greeting = self.status
        return track

    def leave(self, peer: Peer) -> None:
        if track := self._viewers.pop(peer, None):
            (self._plain if peer.has_channel else self._drawn).tracks.discard(track)

    def _run(self) -> None:
        pts = 0
        try:
            for frame, arrived in self._feed.frames:
                if not self._viewers:
                    continue
                result = self._tracker.step(frame)
                pts = max(round(frame.time / RTP_TIME_BASE) + random.randrange(JITTER_TICKS), pts + 1)
                entry = live_entry(result, self.source.display.size) | {"rtp": pts % 2**32}
                call_on(self._loop, self._send, entry, arrived)
                for encoder in self._plain, self._drawn:
                    if encoder.tracks:
                        self._encode(encoder, frame, result, pts)
        finally:
            call_on(self._loop, self.ended.set)

    def _encode(self, encoder: Encoder, frame: Frame, result: FrameResult, pts: int) -> None:
        picture = frame_of(frame.planes.resized(*self._size), self.source.display.colours, self._size)
        if encoder is self._drawn and len(words := result.words):
            quads = words.quads * np.divide(self._size, frame.planes.size)
            self._overlay.draw(planes_of(picture).channels, quads, words.tracks, words.lines, words.texts, frame.time)
        call_on(self._loop, encoder.hand_out, encoder.encode(picture, pts))

    def _send(self, entry: Entry, arrived: float) -> None:
        for peer in self._viewers:
            peer.send_frame(entry, arrived)

    def close(self) -> None:
        self._feed.close()
        self._thread.join(0.5)

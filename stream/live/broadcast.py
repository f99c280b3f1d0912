"""One video with its words, encoded once for all who watch."""

import asyncio
import random
import secrets
from fractions import Fraction

import numpy as np

from stream.exports.entries import Entry
from stream.live.encoding import RTP_TIME_BASE, Encoder, ViewerTrack, encoded_size
from stream.live.peer import Peer
from stream.options import LabelKind
from stream.pipeline.concurrency import call_on
from stream.render.drawing import Overlay
from stream.results import FrameResult
from stream.video.display import Display, frame_of, planes_of
from stream.video.source import Frame

# aiortc adds an unknown constant to each timestamp. With a random few ticks on each frame's, a page can work that
# constant out, and then knows which message is for the frame that it shows.
JITTER_TICKS = 256


class Broadcast:
    """`show` is for the thread that tracks, and all else for the event loop."""

    def __init__(
        self, loop: asyncio.AbstractEventLoop, name: str, display: Display, rate: Fraction, labels: LabelKind
    ) -> None:
        self.name, self.display, self.rate = name, display, rate
        self.id = secrets.token_urlsafe(8)  # ids and times go on for as long as this stays the same
        self._loop, self._size, self._overlay = loop, encoded_size(*display.size), Overlay(labels)
        self._encoders: dict[tuple[str, bool], Encoder] = {}  # by codec, and by whether the boxes are drawn in
        self._viewers: dict[Peer, ViewerTrack] = {}
        self._status: Entry | None = None
        self._pts = 0

    @property
    def is_watched(self) -> bool:
        return bool(self._viewers)

    def announce(self, trouble: str | None) -> None:
        """Tell the viewers why the video has stopped, or that it is back."""
        self._status = {"status": "reconnecting", "reason": trouble} if trouble else None
        for peer in self._viewers:
            peer.tell(self._status or {"status": "playing"})

    def join(self, peer: Peer) -> ViewerTrack:
        """A viewer with no data channel gets the boxes drawn into its video."""
        track = self._viewers[peer] = ViewerTrack()
        if (kind := (peer.offer.codec, not peer.offer.has_channel)) not in self._encoders:
            self._encoders[kind] = Encoder(peer.offer.codec, self._size, self.rate, self.display.colours)
        self._encoders[kind].tracks.add(track)
        peer.greeting = lambda: self._status
        return track

    def leave(self, peer: Peer) -> None:
        if track := self._viewers.pop(peer, None):
            for encoder in self._encoders.values():
                encoder.tracks.discard(track)

    def end(self) -> None:
        for peer in self._viewers:
            peer.closed.set()

    def show(self, frame: Frame, result: FrameResult, entry: Entry, arrived: float) -> None:
        self._pts = max(round(frame.time / RTP_TIME_BASE) + random.randrange(JITTER_TICKS), self._pts + 1)
        call_on(self._loop, self._send, entry | {"rtp": self._pts % 2**32}, arrived)
        for (_, with_boxes), encoder in list(self._encoders.items()):
            if encoder.tracks:
                self._encode(encoder, frame, result, with_boxes)

    def _encode(self, encoder: Encoder, frame: Frame, result: FrameResult, with_boxes: bool) -> None:
        picture = frame_of(frame.planes.resized(*self._size), self.display.colours, self._size)
        if with_boxes and len(words := result.words):
            quads = words.quads * np.divide(self._size, frame.planes.size)
            self._overlay.draw(planes_of(picture).channels, quads, words.tracks, words.lines, words.texts, frame.time)
        call_on(self._loop, encoder.hand_out, encoder.encode(picture, self._pts))

    def _send(self, entry: Entry, arrived: float) -> None:
        for peer in self._viewers:
            peer.send_frame(entry, arrived)

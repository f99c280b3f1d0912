"""The packets of a source: the video's for the decoder, and the others kept for remuxing."""

import math
import time
from collections.abc import Iterator, Sequence
from fractions import Fraction

import av
from av.format import Flags
from av.stream import Stream

from stream.video.damage import loss_test, stated_duration
from stream.video.discontinuities import Timeline
from stream.video.opening import NETWORK_TIMEOUT, Input
from stream.video.timestamps import exact

MISSING_END = 0.5  # seconds. A file that ends this much sooner than its header says was cut off
RETRY_SECONDS = 0.003
SOUND_LEAD = 0.2  # seconds of sound kept from before an excerpt, for its decoder to settle


class Demuxer:
    """Its times are in seconds from the start of the source."""

    def __init__(self, opened: Input, video: av.VideoStream, remuxed: Sequence[Stream]) -> None:
        self._container, self._video, self._remuxed = opened.container, video, remuxed
        self.origin = Fraction(self._container.start_time or 0, av.time_base)
        self.start = 0.0  # nothing before it is wanted
        self.read_until = 0.0
        self.damage_time = -math.inf  # the latest at which data are known to be lost or spoilt
        self.stopped = False
        self._video_time, self._is_after_loss = 0.0, False
        self._is_spoilt = False  # damage lasts until the next keyframe
        self.stated_duration = stated_duration(self._container, video)
        self._kept: list[av.Packet] = []
        self._timeline = Timeline() if self._container.format.flags & Flags.ts_discont.value else None
        self._follows_loss = loss_test(opened, video)

    def seconds(self, stamp: int, time_base: Fraction) -> float:
        return float(stamp * time_base - self.origin)

    def note_damage(self) -> None:
        """Something is wrong with the video at about the point that has been read."""
        self.damage_time, self._is_spoilt = self._video_time, True

    def _packets(self) -> Iterator[av.Packet]:
        """A camera on macOS does not wait for its next frame, but says to try again."""
        last = time.monotonic()
        while not self.stopped:
            try:
                for packet in self._container.demux():
                    yield packet
                    last = time.monotonic()
                return
            except BlockingIOError:
                if time.monotonic() - last > NETWORK_TIMEOUT:
                    raise
                time.sleep(RETRY_SECONDS)

    def video_packets(self) -> Iterator[av.Packet | None]:
        """They end with None, which drains a decoder."""
        try:
            for packet in self._packets():
                if self.stopped:
                    return
                if packet.size or packet.pts is not None:
                    self._place(packet)
                if packet.stream is self._video and packet.size:
                    yield packet
                elif packet.stream in self._remuxed:
                    self._keep(packet)
        except av.InvalidDataError:
            self.note_damage()
        if self.stated_duration and self.stated_duration > self.read_until + MISSING_END:
            self.read_until = self.stated_duration
            self.note_damage()
        yield None

    def _place(self, packet: av.Packet) -> None:
        """Put the packet on the source's one timeline, and note any loss before it."""
        is_join = self._timeline is not None and self._timeline.place(packet)
        self._is_after_loss |= self._follows_loss(packet)
        base = exact(packet.time_base)
        if packet.pts is not None:
            self.read_until = max(self.read_until, self.seconds(packet.pts + (packet.duration or 0), base))
        if packet.stream is not self._video:
            return
        if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
            self._video_time = max(self._video_time, self.seconds(stamp, base))
        if is_join:  # its counters break there, but nothing is missing
            self.damage_time, self._is_spoilt = -math.inf, False
        elif self._is_after_loss or self._is_spoilt or packet.is_corrupt:
            self.note_damage()
            self._is_spoilt = packet.is_corrupt or not packet.is_keyframe
        self._is_after_loss = False

    def _keep(self, packet: av.Packet) -> None:
        if packet.pts is None:
            return
        shift = round(self.origin / packet.time_base)
        packet.pts, packet.dts = packet.pts - shift, (packet.pts if packet.dts is None else packet.dts) - shift
        if self._is_wanted(packet):
            self._kept.append(packet)

    def _is_wanted(self, packet: av.Packet) -> bool:
        return ((packet.pts or 0) + (packet.duration or 0)) * packet.time_base > self.start - SOUND_LEAD

    def take_remuxed(self, end: float) -> list[av.Packet]:
        """The other streams' packets that were read since the last call, as far as `end`."""
        kept, self._kept = self._kept, []
        return [packet for packet in kept if self._is_wanted(packet) and (packet.pts or 0) * packet.time_base < end]

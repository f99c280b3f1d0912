"""One timeline for the packets of formats, such as MPEG-TS, whose clock may start afresh at any point."""

from fractions import Fraction

import av

from stream.video.timestamps import RESET_SECONDS, exact

MAX_STEP_AHEAD, MAX_STEP_BACK = 10, 0.1  # seconds. As in the ffmpeg program, a longer step is a new clock
BIT_RATE_SPREAD = 4  # how much longer than at the mean bit rate a lost stretch of the file may have lasted


class Timeline:
    """Moves each new clock to where the last one ended. All streams move alike, so that sound stays in step."""

    def __init__(self) -> None:
        self._offset = Fraction(0)  # of the newest clock
        self._offsets: dict[int, Fraction] = {}  # of the clock that each stream is on
        self._last: dict[int, Fraction] = {}  # each stream's latest decoding time
        self._start: Fraction | None = None
        self._end = Fraction(0)
        self._position = self._bytes = 0

    def place(self, packet: av.Packet) -> bool:
        """Correct the packet's stamps. True if it is its stream's first on a new clock."""
        if packet.dts is None or packet.stream is None:
            return False
        base, index = exact(packet.time_base), packet.stream_index
        decoded, shown = packet.dts * base, (packet.dts if packet.pts is None else packet.pts) * base
        before, offset = self._offsets.get(index, self._offset), self._offset
        if packet.stream.type in ("video", "audio"):  # the others are too sparse to show a jump
            if self._start is None:
                self._start = self._end = decoded
            if (known := self._known_offset(packet, decoded)) is None:
                known = self._offset = self._end - shown
            offset, self._last[index] = known, decoded + known
            self._end = max(self._end, shown + offset + (packet.duration or 0) * base)
            self._position, self._bytes = packet.pos or self._position, self._bytes + packet.size
        self._offsets[index], shift = offset, round(offset / base)
        packet.pts, packet.dts = None if packet.pts is None else packet.pts + shift, packet.dts + shift
        return offset != before

    def _known_offset(self, packet: av.Packet, stamp: Fraction) -> Fraction | None:
        """That of the stream's own clock or else of the newest, since streams cross a join one after another."""
        # A pause is no jump while another stream goes on, and nor is the time that a hole in the file took away.
        passed_bytes = max((packet.pos or 0) - self._position, 0)
        passed_seconds = passed_bytes * float(self._end - (self._start or 0)) / max(self._bytes, 1)
        latest = float(self._end) + MAX_STEP_AHEAD + BIT_RATE_SPREAD * passed_seconds
        own = self._offsets.get(packet.stream_index, self._offset)
        last = self._last.get(packet.stream_index, self._end - MAX_STEP_AHEAD)
        if last - MAX_STEP_BACK <= stamp + own <= latest:
            return own
        if own != self._offset and last - RESET_SECONDS <= stamp + self._offset <= latest:
            return self._offset
        return None

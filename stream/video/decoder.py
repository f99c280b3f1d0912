"""From a video's packets to frames with the right times, and the spans that were lost between them."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

import av

from stream.video.damage import MIN_GAP
from stream.video.demuxer import Demuxer
from stream.video.timestamps import MAX_RATE, Clock, exact, plausible_rate

FINE_TIME_BASE = Fraction(1, 90000)
SAME_SPAN = 0.01  # seconds. Skipped spans that are no further apart are given as one


class Decoder:
    def __init__(self, demuxer: Demuxer, video: av.VideoStream) -> None:
        self._demuxer, self._video = demuxer, video
        self.rate = plausible_rate(video.average_rate, video.guessed_rate)
        base = exact(video.time_base)
        self.time_base = base if base and base.numerator == 1 and 10_000 <= base.denominator <= 1e6 else FINE_TIME_BASE
        self.skipped: list[list[float]] = []

    def frames(self, packets: Iterable[av.Packet | None]) -> Iterator[av.VideoFrame]:
        """Every frame that can be decoded, with its `pts` and `duration` put right and counted in `time_base`."""
        demuxer, own_base = self._demuxer, exact(self._video.time_base) or self.time_base
        clock, shown_from, shown_until, last_pts = Clock(demuxer.origin, self.rate), Fraction(0), Fraction(0), -1
        for frame, stamp in self._decode(packets):
            time = clock.time(None if stamp is None else stamp * own_base)
            stated = frame.duration * own_base
            length = stated if stated * MAX_RATE > 1 else clock.step
            is_gap = time - shown_until > (MIN_GAP - 1) * min(length, clock.step)
            if is_gap and demuxer.damage_time >= float(shown_from):
                self._skip(shown_until, time)
            if frame.is_corrupt:
                self._skip(time, time + length)
            shown_from, shown_until = time, time + length
            frame.pts = last_pts = max(round(time / self.time_base), last_pts + 1)
            frame.time_base, frame.duration = self.time_base, max(round(length / self.time_base), 1)
            yield frame
        if demuxer.damage_time >= float(shown_from) and demuxer.read_until > shown_until + clock.step / 2:
            self._skip(shown_until, demuxer.read_until)

    def _decode(self, packets: Iterable[av.Packet | None]) -> Iterator[tuple[av.VideoFrame, int | None]]:
        """Each frame with its stamp.

        After one `pts` out of order, FFmpeg's best effort turns to decoding times for good. That suits a file that
        stores no others, but not one whose `pts` were right until it was damaged.
        """
        has_right_pts = True
        for packet in packets:
            try:
                frames = self._video.cctx.decode(packet)
            except av.FFmpegError:
                self._demuxer.note_damage()
                continue
            for frame in frames:
                if self._demuxer.damage_time < 0:
                    has_right_pts &= frame.pts == frame.best_effort_timestamp
                yield frame, frame.pts if has_right_pts and frame.pts is not None else frame.best_effort_timestamp

    def _skip(self, start: Fraction | float, end: Fraction | float) -> None:
        if end <= self._demuxer.start:
            return
        if self.skipped and start <= self.skipped[-1][1] + SAME_SPAN:
            start, end = self.skipped[-1][0], max(self.skipped.pop()[1], end)
        self.skipped.append([round(float(start), 3), round(float(end), 3)])

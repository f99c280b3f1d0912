"""A video file as a run of plain frames. Whatever is odd about the file ends here."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, pairwise
from pathlib import Path

import av
from av.stream import Disposition

from stream.clock import MAX_RATE, Clock, plausible_rate
from stream.options import PathName
from stream.pictures import Display, deinterlaced
from textdet.errors import TextdetError
from textdet.planes import Planes

STANDARD_INPUT = "-"
MAX_PIXELS = 8192 * 4608
FINE_TIME_BASE = Fraction(1, 90000)
MISSING_END = 0.5  # seconds. A file that ends this much sooner than its header says was cut off


@dataclass(frozen=True)
class Frame:
    index: int
    time: float
    end: float  # when the next frame replaces it
    planes: Planes  # limited range, and maybe still the decoder's memory: never write to them
    packets: list[av.Packet]  # of the other streams, read since the frame before, timed from the file's start


class Source:
    def __init__(self, name: PathName, *, threads: int = 1, with_sound: bool = False) -> None:
        self.name = os.fspath(name)
        self.skipped: list[list[float]] = []
        url = "pipe:0" if self.name == STANDARD_INPUT else f"file:{Path(name).absolute()}"  # a name may hold a colon
        try:
            self._container = av.open(url, options={"max_pixels": str(MAX_PIXELS)}, metadata_errors="replace")
        except av.FFmpegError as error:
            cause = error.strerror if isinstance(error, OSError) else "not a video that can be read"
            raise TextdetError(f"{self.name}: {cause}") from error
        try:
            self._start(threads, with_sound)
        except BaseException:
            self.close()
            raise

    def _start(self, threads: int, with_sound: bool) -> None:
        container = self._container
        videos = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
        if not videos or container.format.name == "tty":  # FFmpeg would play a text file as a terminal
            raise TextdetError(f"{self.name}: has no video stream")
        self._video = video = next((s for s in videos if s.disposition & Disposition.default), videos[0])
        if video.codec_context is None:
            raise TextdetError(f"{self.name}: no decoder for its video")
        self._check_size(video.width, video.height)
        video.thread_type, video.thread_count = "AUTO", threads

        self.companions = [*container.streams.audio, *container.streams.subtitles] if with_sound else []
        self.rate = plausible_rate(video.average_rate, video.guessed_rate)
        self.duration = container.duration / av.time_base if container.duration and container.duration > 0 else None
        base = video.time_base
        self.time_base = base if base and base.numerator == 1 and 10_000 <= base.denominator <= 1e6 else FINE_TIME_BASE
        origin = Fraction(container.start_time or 0, av.time_base)
        self._clock = Clock(origin, self.rate)
        self._packets: list[av.Packet] = []
        self._damaged, self._read_until = False, 0.0

        self._decoded = self._timed()
        first = next(self._decoded, None)
        if first is None:
            raise TextdetError(f"{self.name}: none of its video can be decoded")
        self.display = Display(first, video.sample_aspect_ratio)
        self._check_size(*self.display.size)
        self._decoded = chain([first], self._decoded)

    def _check_size(self, width: int, height: int) -> None:
        if width * height > MAX_PIXELS:
            raise TextdetError(f"{self.name}: frames of {width}x{height} are over the limit of {MAX_PIXELS:,} pixels")

    def close(self) -> None:
        self._container.close()

    def _demux(self) -> Iterator[av.Packet | None]:
        """Video packets, then None. Those of the companions are put aside."""
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.size:
                    end = (packet.pts + (packet.duration or 0)) * packet.time_base - self._clock.origin
                    self._read_until = max(self._read_until, float(end))
                if packet.stream is self._video and packet.size:
                    yield packet
                elif packet.stream in self.companions and packet.pts is not None:
                    shift = round(self._clock.origin / packet.time_base)
                    packet.pts, packet.dts = (
                        packet.pts - shift,
                        (packet.pts if packet.dts is None else packet.dts) - shift,
                    )
                    self._packets.append(packet)
        except av.InvalidDataError:
            self._damaged = True
        except av.FFmpegError as error:
            raise TextdetError(f"{self.name}: {error.strerror}") from error
        yield None

    def _timed(self) -> Iterator[av.VideoFrame]:
        """Every frame that can be decoded, with its `pts` and `duration` put right and counted in `time_base`."""
        shown_until, last_pts, own_base = Fraction(0), -1, self._video.time_base or self.time_base
        for packet in self._demux():
            try:
                frames = self._video.codec_context.decode(packet)
            except av.FFmpegError:
                self._damaged, frames = True, []
            for frame in frames:
                stamp = frame.best_effort_timestamp
                time = self._clock.time(None if stamp is None else stamp * own_base)
                if (self._damaged and time > shown_until) or frame.is_corrupt:
                    self._skip(min(shown_until, time), time + self._clock.step * frame.is_corrupt)
                    self._damaged = False
                stated = frame.duration * own_base
                shown_until = time + (stated if stated * MAX_RATE > 1 else self._clock.step)
                frame.pts = last_pts = max(round(time / self.time_base), last_pts + 1)
                frame.time_base, frame.duration = (
                    self.time_base,
                    max(round((shown_until - time) / self.time_base), 1),
                )
                yield frame
        if self.duration and self.duration > max(self._read_until, float(shown_until)) + MISSING_END:
            self._skip(shown_until, self.duration)
        elif self._damaged and self._read_until > shown_until:
            self._skip(shown_until, self._read_until)

    def _skip(self, start: Fraction | float, end: Fraction | float) -> None:
        if self.skipped and start <= self.skipped[-1][1] + 0.01:
            start = self.skipped.pop()[0]
        self.skipped.append([round(float(start), 3), round(float(end), 3)])

    def frames(self, start: float = 0, end: float | None = None) -> Iterator[Frame]:
        """The frames that begin from `start` up to `end`. Earlier ones are decoded too, so that all are counted."""
        tick, count = float(self.time_base), 0
        stop = math.inf if end is None else end - tick / 2
        for index, (frame, following) in enumerate(pairwise(chain(deinterlaced(self._decoded), [None]))):
            assert frame is not None and frame.pts is not None
            time = frame.pts * tick
            until = time + frame.duration * tick if following is None else (following.pts or 0) * tick
            if time >= stop:
                break
            if time < start - tick / 2:
                self._packets = [
                    p for p in self._packets if ((p.pts or 0) + (p.duration or 0)) * p.time_base > start - 0.2
                ]
                continue
            is_last = until >= stop
            if is_last and self.companions:
                self._read_sound_until(stop)
            packets = [packet for packet in self._packets if (packet.pts or 0) * packet.time_base < stop]
            self._packets, count = [], count + 1
            yield Frame(index, time, until, self.display.show(frame), packets)
            if is_last:
                break
        if not count:
            raise TextdetError(f"{self.name}: has no frames in the time asked for")

    def _read_sound_until(self, time: float) -> None:
        """Sound may be stored a second or two after its pictures."""
        for _ in self._demux():
            if self._read_until > time + 2:
                break

"""A video as a run of plain frames. Whatever is odd about it ends here."""

import math
import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, pairwise, repeat
from pathlib import Path
from time import monotonic

import av
from av.stream import Disposition

from stream.options import PathName
from stream.video.addresses import STANDARD_INPUT, ffmpeg_address, is_file, is_network, shown_name
from stream.video.display import Display, deinterlaced
from stream.video.local_files import local_input
from stream.video.timestamps import MAX_RATE, Clock, exact, plausible_rate
from textdet.errors import TextdetError
from textdet.planes import Planes

MAX_PIXELS = 8192 * 4608
FINE_TIME_BASE = Fraction(1, 90000)
MISSING_END = 0.5  # seconds. A file that ends this much sooner than its header says was cut off
NETWORK_TIMEOUT = 5.0  # seconds
NETWORK_OPTIONS = {"rtsp_flags": "prefer_tcp", "analyzeduration": "1000000", "tls_verify": "1"}
ONE_PACKET_A_FRAME = "mov,", "matroska,"  # how the names of such formats begin


@dataclass(frozen=True)
class Frame:
    index: int
    time: float
    end: float  # when the next frame replaces it
    planes: Planes  # limited range, and maybe still the decoder's memory: never write to them
    packets: list[av.Packet]  # of the other streams, read since the frame before, timed from the file's start


def _cause(error: Exception, waited: bool = False) -> str:
    if waited or isinstance(error, av.ExitError):
        return f"no answer within {NETWORK_TIMEOUT:.0f} s"
    is_plain = isinstance(error, OSError | av.HTTPError | av.HTTPClientError)
    return (is_plain and getattr(error, "strerror", None)) or "not a video that can be read"


class Source:
    def __init__(self, name: PathName, *, threads: int = 1, with_sound: bool = False) -> None:
        self.name = shown_name(name)
        self.skipped: list[list[float]] = []
        self._reading, self._closed = threading.Lock(), False
        self.files: list[Path] = []  # every local file that it reads
        options = {"max_pixels": str(MAX_PIXELS)} | (NETWORK_OPTIONS if is_network(name) else {})
        timeout = NETWORK_TIMEOUT if is_network(name) else None
        began = monotonic()
        try:
            if is_file(name):
                local = local_input(Path(name))
                url, kind, options, self.files = local.url, None, options | local.options, local.files
            else:
                url, kind = ffmpeg_address(os.fspath(name))
            self._container = av.open(url, format=kind, options=options, timeout=timeout)
        except (av.FFmpegError, OSError, ValueError) as error:
            waited = timeout is not None and monotonic() - began >= timeout  # RTSP calls that invalid data
            raise TextdetError(f"{self.name}: {_cause(error, waited)}") from None  # the error holds the whole address
        self.is_file = is_file(name) and all(map(Path.is_file, self.files))  # it never has to be waited for
        self.is_live = not (is_file(name) or name == STANDARD_INPUT or (self._container.duration or 0) > 0)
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
        if video.cctx is None:
            raise TextdetError(f"{self.name}: no decoder for its video")
        self._check_size(video.cctx.width, video.cctx.height)
        video.cctx.thread_type = "SLICE" if self.is_live else "AUTO"  # whole frames add delay
        video.cctx.thread_count = threads

        self.remuxed_streams = [*container.streams.audio, *container.streams.subtitles] if with_sound else []
        self.rate = plausible_rate(video.average_rate, video.guessed_rate)
        self.duration = container.duration / av.time_base if container.duration and container.duration > 0 else None
        base = self._own_base = exact(video.time_base)
        self.time_base = base if base and base.numerator == 1 and 10_000 <= base.denominator <= 1e6 else FINE_TIME_BASE
        origin = Fraction(container.start_time or 0, av.time_base)
        self._clock = Clock(origin, self.rate)
        self._packets: list[av.Packet] = []
        self._damaged, self._read_until, self._start_at = False, 0.0, 0.0
        self._stamps: list[int] | None = []  # of the video's packets, until it is known whether any can be passed over
        self._passed_over = False

        self._decoded = self._timed()
        first = next(self._decoded, None)
        if first is None:
            raise TextdetError(f"{self.name}: none of its video can be decoded")
        self.display = Display(first, exact(video.sample_aspect_ratio))
        self._check_size(*self.display.size)
        self._decoded = chain([first], self._decoded)
        self._first_time = float((first.pts or 0) * self.time_base)
        self._countable = container.format.name.startswith(ONE_PACKET_A_FRAME) and not first.interlaced_frame

    def _check_size(self, width: int, height: int) -> None:
        if width * height > MAX_PIXELS:
            raise TextdetError(f"{self.name}: frames of {width}x{height} are over the limit of {MAX_PIXELS:,} pixels")

    def close(self) -> None:
        """If another thread is waiting on a silent pipe or server, it closes the container when its wait ends."""
        self._closed = True
        if self._reading.acquire(timeout=0.3):
            self._container.close()
            self._reading.release()

    def _demux(self) -> Iterator[av.Packet | None]:
        """Video packets, then None. Those of the remuxed streams are put aside."""
        try:
            for packet in self._container.demux():
                if self._closed:
                    return
                if packet.pts is not None and packet.size:
                    end = (packet.pts + (packet.duration or 0)) * packet.time_base - self._clock.origin
                    self._read_until = max(self._read_until, float(end))
                if packet.stream is self._video and packet.size:
                    if self._stamps is not None and not packet.is_discard:
                        self._stamps.append(packet.pts or 0)
                    yield packet
                elif packet.stream in self.remuxed_streams and packet.pts is not None:
                    shift = round(self._clock.origin / packet.time_base)
                    packet.pts, packet.dts = (
                        packet.pts - shift,
                        (packet.pts if packet.dts is None else packet.dts) - shift,
                    )
                    if (packet.pts + (packet.duration or 0)) * packet.time_base > self._start_at - 0.2:
                        self._packets.append(packet)
        except av.InvalidDataError:
            self._damaged = True
        except av.FFmpegError as error:
            raise TextdetError(f"{self.name}: {_cause(error)}") from None
        yield None

    def _seconds(self, stamp: int) -> float:
        return float(stamp * self._own_base - self._clock.origin)

    def _needed(self) -> Iterator[av.Packet | None]:
        """As `_demux`, less the groups of pictures that are over well before the start."""
        groups: list[list[av.Packet]] = []
        for packet in (packets := self._demux()):
            if not self._start_at or not self._countable:
                yield packet
            elif packet is None or packet.pts is None or self._seconds(packet.pts) >= self._start_at:
                yield from chain(*groups, [packet], packets)
            elif packet.is_keyframe:  # pictures after it may still refer to the group before
                self._passed_over |= len(groups) > 1
                groups = [*groups[-1:], [packet]]
            elif groups:
                groups[-1].append(packet)
            else:
                yield packet

    def _timed(self) -> Iterator[av.VideoFrame]:
        """Every frame that can be decoded, with its `pts` and `duration` put right and counted in `time_base`."""
        shown_until, last_pts, own_base = Fraction(0), -1, self._own_base or self.time_base
        for packet in self._needed():
            try:
                frames = self._video.cctx.decode(packet)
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
        if end <= self._start_at:
            return
        if self.skipped and start <= self.skipped[-1][1] + 0.01:
            start = self.skipped.pop()[0]
        self.skipped.append([round(float(start), 3), round(float(end), 3)])

    def frames(self, start: float = 0, end: float | None = None) -> Iterator[Frame]:
        """The frames that begin from `start` up to `end`, numbered from the first of the source."""
        frames = self._frames(start, end)
        while True:
            with self._reading:
                frame = None if self._closed else next(frames, None)
                if self._closed:
                    self._container.close()
            if frame is None:
                return
            yield frame

    def _frames(self, start: float, end: float | None) -> Iterator[Frame]:
        tick, index, count = float(self.time_base), 0, 0
        self._start_at, stop = start and start - tick / 2, math.inf if end is None else end - tick / 2
        decoded = deinterlaced(self._decoded)
        # A live frame cannot wait for the next one to tell when it ends.
        for frame, following in zip(decoded, repeat(None)) if self.is_live else pairwise(chain(decoded, [None])):
            assert frame is not None and frame.pts is not None
            time = frame.pts * tick
            until = time + frame.duration * tick if following is None else (following.pts or 0) * tick
            if time >= stop:
                break
            if time < self._start_at:
                index += 1
                continue
            if self._passed_over and self._stamps:
                index = sum(self._first_time - tick <= self._seconds(stamp) < time - tick for stamp in self._stamps)
            self._stamps, is_last = None, until >= stop
            if is_last and self.remuxed_streams and not self.is_live:
                self._read_sound_until(stop)
            packets = [
                packet
                for packet in self._packets
                if start - 0.2 - (packet.duration or 0) * packet.time_base < (packet.pts or 0) * packet.time_base < stop
            ]
            self._packets, count = [], count + 1
            yield Frame(index + count - 1, time, until, self.display.show(frame), packets)
            if is_last:
                break
        if not count:
            raise TextdetError(f"{self.name}: has no frames in the time asked for")

    def _read_sound_until(self, time: float) -> None:
        """Sound may be stored a second or two after its pictures."""
        for _ in self._demux():
            if self._read_until > time + 2:
                break

"""A video as a run of plain frames. Whatever is odd about it ends here."""

import math
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise, repeat
from pathlib import Path

import av
from av.stream import Disposition

from stream.options import PathName
from stream.video.addresses import STANDARD_INPUT, is_file, shown_name
from stream.video.decoder import Decoder
from stream.video.demuxer import Demuxer
from stream.video.display import Display, deinterlaced
from stream.video.opening import MAX_PIXELS, Input, cause_of, open_input
from stream.video.timestamps import exact
from textdet.errors import TextdetError
from textdet.planes import Planes

SOUND_LAG = 2  # seconds by which sound may be stored after its pictures
ONE_PACKET_A_FRAME = "mov,", "matroska,"  # how the names of such formats begin


@dataclass(frozen=True)
class Frame:
    index: int
    time: float
    end: float  # when the next frame replaces it
    planes: Planes  # limited range, and maybe still the decoder's memory: never write to them
    packets: list[av.Packet]  # of the other streams, read since the frame before, timed from the file's start


class Source:
    def __init__(self, name: PathName, *, threads: int = 1, with_sound: bool = False) -> None:
        self.name = shown_name(name)
        self._reading = threading.Lock()
        opened = open_input(name)
        self._container = opened.container
        self.files: list[Path] = opened.files  # every local file that it reads
        self.is_file = is_file(name) and all(map(Path.is_file, self.files))  # it never has to be waited for
        self.is_live = not (is_file(name) or name == STANDARD_INPUT or (self._container.duration or 0) > 0)
        try:
            self._start(opened, threads, with_sound)
        except BaseException:
            self._container.close()
            raise

    def _start(self, opened: Input, threads: int, with_sound: bool) -> None:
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
        self._demuxer = Demuxer(opened, video, self.remuxed_streams)
        self.duration = self._demuxer.stated_duration or max(container.duration or 0, 0) / av.time_base or None
        self._stamps: list[int] | None = []  # of the video's packets, until it is known whether any can be passed over
        self._passed_over = False

        decoder = Decoder(self._demuxer, video)
        self.rate, self.time_base, self.skipped = decoder.rate, decoder.time_base, decoder.skipped
        self._decoded = decoder.frames(self._needed())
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
        self._demuxer.stopped = True
        if self._reading.acquire(timeout=0.3):
            self._container.close()
            self._reading.release()

    def _demux(self) -> Iterator[av.Packet | None]:
        """The demuxer's video packets, with their stamps noted and its errors named."""
        try:
            for packet in self._demuxer.video_packets():
                if packet is not None and self._stamps is not None and not packet.is_discard:
                    self._stamps.append(packet.pts or 0)
                yield packet
        except av.FFmpegError as error:
            raise TextdetError(f"{self.name}: {cause_of(error)}") from None

    def _seconds(self, stamp: int) -> float:
        return self._demuxer.seconds(stamp, exact(self._video.time_base))

    def _needed(self) -> Iterator[av.Packet | None]:
        """As `_demux`, less the groups of pictures that are over well before the start."""
        groups: list[list[av.Packet]] = []
        for packet in (packets := self._demux()):
            if not self._demuxer.start or not self._countable:
                yield packet
            elif packet is None or packet.pts is None or self._seconds(packet.pts) >= self._demuxer.start:
                yield from chain(*groups, [packet], packets)
            elif packet.is_keyframe:  # pictures after it may still refer to the group before
                self._passed_over |= len(groups) > 1
                groups = [*groups[-1:], [packet]]
            elif groups:
                groups[-1].append(packet)
            else:
                yield packet

    def frames(self, start: float = 0, end: float | None = None) -> Iterator[Frame]:
        """The frames that begin from `start` up to `end`, numbered from the first of the source."""
        frames = self._frames(start, end)
        while True:
            with self._reading:
                frame = None if self._demuxer.stopped else next(frames, None)
                if self._demuxer.stopped:
                    self._container.close()
            if frame is None:
                return
            yield frame

    def _frames(self, start: float, end: float | None) -> Iterator[Frame]:
        tick, index, count = float(self.time_base), 0, 0
        self._demuxer.start, stop = start and start - tick / 2, math.inf if end is None else end - tick / 2
        decoded = deinterlaced(self._decoded)
        # A live frame cannot wait for the next one to tell when it ends.
        for frame, following in zip(decoded, repeat(None)) if self.is_live else pairwise(chain(decoded, [None])):
            assert frame is not None and frame.pts is not None
            time = frame.pts * tick
            until = time + frame.duration * tick if following is None else (following.pts or 0) * tick
            if time >= stop:
                break
            if time < self._demuxer.start:
                index += 1
                continue
            if self._passed_over and self._stamps:
                index = sum(self._first_time - tick <= self._seconds(stamp) < time - tick for stamp in self._stamps)
            self._stamps, is_last = None, until >= stop
            if is_last and self.remuxed_streams and not self.is_live:
                self._read_sound_until(stop)
            count += 1
            yield Frame(index + count - 1, time, until, self.display.show(frame), self._demuxer.take_remuxed(stop))
            if is_last:
                break
        if not count:
            raise TextdetError(f"{self.name}: has no frames in the time asked for")

    def _read_sound_until(self, time: float) -> None:
        for _ in self._demux():
            if self._demuxer.read_until > time + SOUND_LAG:
                break

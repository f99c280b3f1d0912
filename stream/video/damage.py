"""Tells video that was lost from a pause in a video of variable rate. Both leave a gap between frames."""

from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from stream.video.opening import Input
from stream.video.timestamps import exact

LossTest = Callable[[av.Packet], bool]  # takes every packet in turn, and says whether data were lost just before it

MIN_GAP = Fraction(3, 2)  # in frames, from one to the next. Less is the rounding or jitter of their stamps
MAX_FRAMING = 128  # bytes of headers between two packets of Matroska or FLV
TS_SYNC, TS_PACKET, TS_STRIDES = 0x47, 188, (188, 192, 204)  # Blu-ray and DVB put a few bytes between the packets
CONSTANT_RATE_CODECS = "mpeg1video", "mpeg2video"
UNKNOWN_AVI_LENGTH = 2**30  # what FFmpeg writes into a pipe
DURATION_FROM_ZERO = "matroska,webm", "asf"  # their duration includes the time before the first packet


def stated_duration(container: InputContainer, video: av.VideoStream) -> float | None:
    """How long the header says that the file lasts, which it still says when part of the file is gone."""
    if container.format.name == "avi" and 0 < video.frames < UNKNOWN_AVI_LENGTH:
        return float(video.frames * exact(video.time_base))  # FFmpeg scales its duration to the bytes that are left
    if container.duration_estimation_method != "stream" or (duration := container.duration or 0) <= 0:
        return None
    if container.format.name in DURATION_FROM_ZERO and duration > (container.start_time or 0):
        duration -= container.start_time or 0
    return duration / av.time_base


def loss_test(opened: Input, video: av.VideoStream) -> LossTest:
    """Some demuxers step over a hole without a word. The others hand it to the decoder, which objects."""
    kind, files = opened.container.format.name, opened.files
    if kind in ("matroska,webm", "flv"):
        return _UnreadBytes()
    if kind == "mpegts" and files and files[0].is_file():
        return _AtGaps(video, lambda start, end: _is_broken_transport(files[0], video.id, start, end))
    if kind == "mpeg" and video.cctx.name in CONSTANT_RATE_CODECS:
        return _AtGaps(video, lambda start, end: True)
    if kind == "hls":
        return _AtGaps(video, lambda start, end: opened.lacks_parts())
    return lambda packet: False


class _UnreadBytes:
    """For formats that store their packets whole, in order and back to back."""

    def __init__(self) -> None:
        self._read_to: int | None = None

    def __call__(self, packet: av.Packet) -> bool:
        if packet.pos is None:
            return False
        read_to = self._read_to or packet.pos
        size = packet.size + sum(side.data_size for side in packet.iter_sidedata())  # alpha is side data
        self._read_to = max(read_to, packet.pos) + size  # laced packets share a position
        return packet.pos > read_to + MAX_FRAMING


class _AtGaps:
    """Asks `is_lost` wherever the video's packets leave a gap in time, with the byte positions on either side."""

    def __init__(self, video: av.VideoStream, is_lost: Callable[[int, int], bool]) -> None:
        self._video, self._is_lost = video, is_lost
        self._due: Fraction | None = None
        self._position = 0

    def __call__(self, packet: av.Packet) -> bool:
        if packet.stream is not self._video or packet.dts is None:
            return False
        due, start = self._due, self._position
        self._due, self._position = packet.dts + MIN_GAP * (packet.duration or 0), packet.pos or start
        return due is not None and packet.dts > due and self._is_lost(start, self._position)


def _is_broken_transport(file: Path, pid: int, start: int, end: int) -> bool:
    """Whether a sync byte, or a step of the stream's continuity counter, is missing between two MPEG-TS packets."""
    data = np.memmap(file, mode="r")
    for stride in TS_STRIDES:
        syncs = slice(start + stride - TS_PACKET, end + stride, stride)
        if (end - start) % stride == 0 and (data[syncs] == TS_SYNC).all():
            high, low, flags = (data[byte:][syncs].astype(int) for byte in (1, 2, 3))
            has_payload = flags & 0x10 > 0
            counters = flags[((high & 0x1F) << 8 | low == pid) & has_payload] & 0x0F
            return bool((np.diff(counters) % 16 > 1).any())
    return True

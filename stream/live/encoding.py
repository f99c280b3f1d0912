"""One encoding for any number of viewers."""

import asyncio
import time
from fractions import Fraction
from typing import cast

import av
from aiortc import MediaStreamTrack
from av.video.frame import PictureType
from av.video.reformatter import ColorRange

from stream.video.display import Colours

RTP_TIME_BASE = Fraction(1, 90000)
MAX_SIDE = 1920
# aiortc passes on neither a viewer's request for a keyframe nor its bandwidth, so keyframes come often anyway.
KEYFRAME_SECONDS, MIN_KEYFRAME_GAP = 1.5, 0.25
BITS_PER_PIXEL_SECOND = 3
MAX_QUEUED = 10  # frames
# By preference. Firefox has H.264 only once it has downloaded a plug-in, which Debian's does not do.
ENCODERS = {
    "video/H264": ("libx264", {"preset": "superfast", "tune": "zerolatency", "profile": "baseline", "forced-idr": "1"}),
    "video/VP8": ("libvpx", {"deadline": "realtime", "cpu-used": "-12", "lag-in-frames": "0"}),
}


class ViewerTrack(MediaStreamTrack):
    """A viewer that falls behind skips to the next keyframe."""

    kind = "video"

    def __init__(self) -> None:
        super().__init__()
        self._packets: asyncio.Queue[av.Packet] = asyncio.Queue(MAX_QUEUED)
        self.wants_keyframe = self._playing = False

    def offer(self, packet: av.Packet) -> None:
        if self._packets.full():
            while not self._packets.empty():
                self._packets.get_nowait()
            self.wants_keyframe = True
        self.wants_keyframe &= not packet.is_keyframe
        if self._playing and not self.wants_keyframe:
            self._packets.put_nowait(packet)

    async def recv(self) -> av.Packet:
        if not self._playing:
            self.wants_keyframe = self._playing = True
        return await self._packets.get()


def encoded_size(width: int, height: int) -> tuple[int, int]:
    scale = min(MAX_SIDE / max(width, height), 1)
    return max(round(width * scale / 2), 1) * 2, max(round(height * scale / 2), 1) * 2


class Encoder:
    def __init__(self, mime_type: str, size: tuple[int, int], rate: Fraction, colours: Colours) -> None:
        self.tracks: set[ViewerTrack] = set()
        name, options = ENCODERS[mime_type]
        self._codec = codec = cast(av.VideoCodecContext, av.CodecContext.create(name, "w"))
        codec.width, codec.height, codec.pix_fmt, codec.color_range = *size, "yuv420p", ColorRange.MPEG
        codec.colorspace, codec.color_trc, codec.color_primaries = vars(colours).values()
        codec.time_base, codec.framerate, codec.thread_count = RTP_TIME_BASE, rate.limit_denominator(1001), 1
        most = max(BITS_PER_PIXEL_SECOND * size[0] * size[1], 500_000)
        codec.bit_rate, codec.options = most, {"crf": "23", "maxrate": str(most), "bufsize": str(most // 3), **options}
        self._keyframe_at = 0.0

    def encode(self, picture: av.VideoFrame, pts: int) -> list[av.Packet]:
        age, asked = time.monotonic() - self._keyframe_at, any(track.wants_keyframe for track in list(self.tracks))
        if age > (MIN_KEYFRAME_GAP if asked else KEYFRAME_SECONDS):
            picture.pict_type, self._keyframe_at = PictureType.I, time.monotonic()
        picture.pts, picture.time_base = pts, RTP_TIME_BASE
        return self._codec.encode(picture)

    def hand_out(self, packets: list[av.Packet]) -> None:
        for packet in packets:
            for track in self.tracks:
                track.offer(packet)

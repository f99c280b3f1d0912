"""Whether a browser may be handed a video, and single frames for when it cannot play it."""

import io
from collections.abc import Callable
from contextlib import closing, suppress
from fractions import Fraction
from pathlib import Path

import av
from PIL import Image

from stream.video.display import Display, deinterlaced, rgb_of
from stream.video.opening import open_input
from stream.video.source import Source
from stream.video.timestamps import exact

MEDIA_TYPES = {"mov": "video/mp4", "matroska": "video/webm"}  # by FFmpeg's name for the format
LEAD_SECONDS = 15  # a jump in a transport stream lands on any packet, and a keyframe must come before the frame
SAME_LENGTH = 1.0  # seconds
MAX_SIDE = 1920


def media_type(video: Path) -> str | None:
    """None if no browser knows its format. Whether it knows the codec, it must find out itself."""
    with open_input(video).container as container:
        return MEDIA_TYPES.get(container.format.name.partition(",")[0]) if container.streams.video else None


def _jump_to(video: Path, time: float, end: float) -> Image.Image | None:
    """The frame by the file's own timestamps, if they run evenly up to the `end` that was found by decoding it all."""
    with open_input(video).container as container, suppress(av.FFmpegError):
        if len(container.streams.video) != 1 or abs((container.duration or 0) / av.time_base - end) > SAME_LENGTH:
            return None
        stream, origin = container.streams.video[0], Fraction(container.start_time or 0, av.time_base)
        container.seek(round((origin + Fraction(time - LEAD_SECONDS)) * av.time_base))
        before, since = None, 0.0
        for frame in deinterlaced(container.decode(stream)):
            if frame.time is None or frame.time - origin > time:
                break
            before, since = frame, frame.time - origin
        if before is not None and since > time - SAME_LENGTH:
            display = Display(before, exact(stream.sample_aspect_ratio))
            return Image.fromarray(rgb_of(display.show(before), display.colours))
    return None


def _decode_to(video: Path, time: float, is_wanted: Callable[[], bool]) -> Image.Image:
    with closing(Source(video)) as source:
        for frame in source.frames():
            if frame.end > time or not is_wanted():
                break
        return Image.fromarray(rgb_of(frame.planes, source.display.colours))


def frame_at(video: Path, time: float, end: float, is_wanted: Callable[[], bool]) -> bytes:
    """As a JPEG. A file with uneven timestamps is decoded from its start, for as long as the frame `is_wanted`."""
    picture = (time > LEAD_SECONDS and _jump_to(video, time, end)) or _decode_to(video, time, is_wanted)
    picture.thumbnail((MAX_SIDE, MAX_SIDE))
    picture.save(file := io.BytesIO(), "jpeg", quality=88)
    return file.getvalue()

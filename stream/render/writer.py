"""A video with something painted on it: H.264 with the source's frames, timing, colours and sound."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

import av
from av.video.reformatter import ColorRange

from stream.render.remux import Remuxer
from stream.video.display import frame_of, planes_of
from stream.video.source import Frame, Source
from textdet.planes import Planes

FORMATS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska"}
# Without B-frames, each frame's time and duration survive exactly, at a variable rate too.
# This is the quickest preset that looks ahead for what later frames will copy, which halves the size.
X264 = {"preset": "veryfast", "crf": "23.5", "bf": "0"}
# By default x264 is coarsest in the busiest blocks, and in colour: just where the words and their boxes are.
X264 |= {"aq-strength": "0", "chromaoffset": "-2"}
# Threads that share a frame take half the memory of threads with a frame each. x264's output depends on their
# number, so that does not follow `--threads`.
ENCODER_THREADS = "SLICE", 4

T = TypeVar("T")  # what is to be painted on a frame
Painter = Callable[[Planes, T], None]  # changes a copy of a frame in place; the planes are limited range


class VideoWriter(Generic[T]):
    def __init__(self, path: Path, source: Source, start: float, paint: Painter[T]) -> None:
        """The output begins at `start` seconds into the source."""
        kind = FORMATS[path.suffix.lower()]
        options = {} if kind == "matroska" else {"movflags": "+faststart"}
        self._output = av.open(f"file:{path.absolute()}", "w", format=kind, container_options=options)
        self._time_base, self._start = source.time_base, start
        self._colours, self._paint = source.display.colours, paint
        self._stream = self._output.add_stream(
            "h264", source.rate.limit_denominator(1001), X264, time_base=source.time_base
        )
        codec = self._stream.cctx
        codec.width, codec.height = (side + side % 2 for side in source.display.size)  # 4:2:0 has no odd sizes
        codec.pix_fmt, codec.time_base, codec.color_range = "yuv420p", source.time_base, ColorRange.MPEG
        codec.colorspace, codec.color_trc, codec.color_primaries = vars(self._colours).values()
        codec.thread_type, codec.thread_count = ENCODER_THREADS
        self._remuxer = Remuxer(self._output, source.remuxed_streams)
        self._durations: dict[int | None, int] = {}
        self._last_pts = -1

    def write(self, frame: Frame, content: T) -> None:
        if self._start and not self._stream.cctx.is_open:
            self._start = frame.time  # an excerpt opens on its first frame
        picture = frame_of(frame.planes, self._colours, (self._stream.cctx.width, self._stream.cctx.height))
        self._paint(planes_of(picture), content)
        picture.pts = self._last_pts = max(round((frame.time - self._start) / self._time_base), self._last_pts + 1)
        picture.time_base = self._time_base
        self._durations[picture.pts] = round((frame.end - frame.time) / self._time_base)
        self._encode(picture)
        self._remuxer.write(frame.packets, self._start)

    def _encode(self, picture: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(picture):
            packet.duration = self._durations.pop(packet.pts)
            self._output.mux(packet)

    def finish(self) -> None:
        self._encode(None)
        self._remuxer.finish()
        self._output.close()

    def close(self) -> None:
        """Let go of the file. Unless `finish` came first it is being thrown away, and errors no longer matter."""
        with suppress(av.FFmpegError):
            self._output.close()

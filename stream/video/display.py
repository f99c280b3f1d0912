"""Decoded frames of any kind, brought to one: upright, square pixels, progressive, 8-bit 4:2:0, limited range."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, groupby

import av
import av.filter
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from textdet.planes import Planes

_RGB, _BT709, _UNSPECIFIED, _YCGCO, _BT2020 = 0, 1, 2, 8, 9  # FFmpeg's codes for colour matrices
_YCGCO_TO_RGB = np.array([[1, -1, 1, -16], [1, 1, 0, -144], [1, -1, -1, 240]]) * 255 / 219  # from limited range
_VALUES = np.arange(256)
_FULL_LUMA = np.clip((_VALUES - 16) * 255 / 219, 0, 255).round().astype(np.uint8)
_FULL_CHROMA = np.clip((_VALUES - 128) * 255 / 224 + 128, 0, 255).round().astype(np.uint8)


@dataclass(frozen=True)
class Colours:
    """How a player is to turn the planes into light, in FFmpeg's codes."""

    matrix: int
    transfer: int
    primaries: int


def planes_of(frame: av.VideoFrame) -> Planes:
    """Views of the planes of a yuv420p frame."""
    return Planes(
        *(
            np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)[: plane.height, : plane.width]
            for plane in frame.planes
        )
    )


def full_range(planes: Planes) -> Planes:
    return Planes(cv2.LUT(planes.y, _FULL_LUMA), cv2.LUT(planes.u, _FULL_CHROMA), cv2.LUT(planes.v, _FULL_CHROMA))


def frame_of(planes: Planes, colours: Colours, size: tuple[int, int]) -> av.VideoFrame:
    """A copy as a yuv420p frame. If `size` is larger than the planes, their last row and column are repeated."""
    frame = av.VideoFrame(*size, "yuv420p")
    frame.colorspace, frame.color_trc, frame.color_primaries = vars(colours).values()
    frame.color_range = ColorRange.MPEG
    for target, plane in zip(planes_of(frame).channels, planes.channels, strict=True):
        rows, columns = plane.shape
        target[:rows, :columns] = plane
        target[rows:, :columns] = plane[-1]
        target[:, columns:] = target[:, columns - 1, None]
    return frame


def _scalable(matrix: int) -> int:
    """FFmpeg's scaler refuses YCgCo and all matrices after BT.2020's, even where it has only to resize the planes."""
    return _BT2020 if matrix >= _YCGCO else matrix


def rgb_of(planes: Planes, colours: Colours) -> np.ndarray:
    if colours.matrix == _YCGCO:
        chroma = [cv2.resize(plane, planes.size) for plane in (planes.u, planes.v)]
        return cv2.transform(cv2.merge([planes.y, *chroma]), _YCGCO_TO_RGB)
    frame = frame_of(planes, replace(colours, matrix=_scalable(colours.matrix)), planes.size)
    return np.ascontiguousarray(frame.to_ndarray(format="rgb24"))


class Display:
    """Shows every frame of a stream as a player shows its first."""

    def __init__(self, first: av.VideoFrame, pixel_aspect: Fraction) -> None:
        self._unturned = max(round(first.width * (pixel_aspect or 1)), 1), first.height
        matrix = first.side_data.get("DISPLAYMATRIX")
        # It takes (x, y) to (a x + c y, b x + d y). `frame.rotation` would hide a mirror.
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        self._backwards = (b < 0, c < 0) if self._transposed else (d < 0, a < 0)  # rows, columns
        self.size = self._unturned[::-1] if self._transposed else self._unturned
        self._is_rgb = first.format.is_rgb or first.format.has_palette
        matrix_code = _BT709 if self._is_rgb else _UNSPECIFIED if first.colorspace == _RGB else first.colorspace
        self.colours = Colours(matrix_code, first.color_trc, first.color_primaries)
        self._reformatter = VideoReformatter()

    def show(self, frame: av.VideoFrame) -> Planes:
        full = frame.color_range == ColorRange.JPEG
        if full or frame.format.name != "yuv420p" or (frame.width, frame.height) != self._unturned:
            frame.colorspace = _scalable(frame.colorspace)
            frame = self._reformatter.reformat(
                frame,
                *self._unturned,
                "yuv420p",
                dst_colorspace=_BT709 if self._is_rgb else None,
                interpolation="BICUBIC",
                src_color_range=frame.color_range,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
        return Planes(*map(self._turn, planes_of(frame).channels))

    def _turn(self, plane: np.ndarray) -> np.ndarray:
        if self._transposed:
            plane = cv2.transpose(plane)
        for axis, backwards in enumerate(self._backwards):
            if backwards:
                plane = cv2.flip(plane, axis)
        return plane


def deinterlaced(frames: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """One frame for each that comes in, with the same timestamp."""
    for (interlaced, *_), run in groupby(frames, lambda f: (f.interlaced_frame, f.width, f.height, f.format.name)):
        if not interlaced:
            yield from run
            continue
        first = next(run)
        graph = av.filter.Graph()
        entry = graph.add(
            "buffer",
            video_size=f"{first.width}x{first.height}",
            pix_fmt=first.format.name,
            time_base=str(first.time_base),
            colorspace=str(first.colorspace),
            range=str(first.color_range),
        )
        ticks = graph.add("settb", str(first.time_base))  # bwdif halves the time base
        graph.link_nodes(entry, graph.add("bwdif", "mode=send_frame"), ticks, graph.add("buffersink")).configure()
        for frame in chain([first], run, [None]):
            graph.vpush(frame)
            with suppress(av.BlockingIOError, av.EOFError):
                while True:
                    yield graph.vpull()

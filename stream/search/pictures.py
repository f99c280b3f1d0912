"""Small pictures of the frames on which text is shown. Passages that are shown together share one."""

import io
import math
from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator, Sequence

import cv2
from PIL import Image

from stream.exports.pieces import Passage
from stream.video.display import Colours, rgb_of
from stream.video.source import Frame
from textdet.planes import Planes

PIXELS, QUALITY = 320 * 180, 25  # about 3 KB of WebP
SETTLED_SECONDS = 0.3  # by then a line has faded in; no two pictures of lasting lines are closer than this either
BRIEF_SECONDS = 0.1  # nor any two at all closer than this
NEAR_SECONDS = 1.0  # a word of word-by-word captions makes do with the picture of a neighbour that is this close


def small_picture(planes: Planes, colours: Colours) -> bytes:
    scale = min(math.sqrt(PIXELS / math.prod(planes.size)), 1)
    width, height = (max(round(side * scale / 2), 1) for side in planes.size)
    sizes = (2 * width, 2 * height), (width, height), (width, height)
    channels = zip(planes.channels, sizes, strict=True)
    small = Planes(*(cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane, size in channels))
    Image.fromarray(rgb_of(small, colours)).save(file := io.BytesIO(), "webp", quality=QUALITY, method=2)
    return file.getvalue()


class Album:
    """Takes a picture of every word while a video is read, since its passages are known only at the end."""

    def __init__(self, colours: Colours) -> None:
        self.pictures: dict[float, bytes] = {}  # by their time
        self._colours, self._taken = colours, -math.inf
        self._since: dict[int, float] = {}  # when each track in sight came
        self._last: Frame | None = None

    def _take(self, frame: Frame) -> None:
        self._taken = round(frame.time, 6)
        self.pictures[self._taken] = small_picture(frame.planes, self._colours)

    def look(self, frame: Frame | None, tracks: Sequence[int] = ()) -> None:
        """Each frame in turn with its tracks that have text, and at the end None."""
        waiting = {track: since for track, since in self._since.items() if since > self._taken}
        if self._last and not waiting.keys() <= set(tracks) and self._last.time >= self._taken + BRIEF_SECONDS:
            self._take(self._last)
        elif frame and waiting and frame.time >= min(waiting.values()) + SETTLED_SECONDS:
            self._take(frame)
        self._last = frame
        self._since = {track: self._since.get(track, round(frame.time, 6)) for track in tracks} if frame else {}


def _spans(passages: Iterable[Passage]) -> Iterator[tuple[float, float]]:
    """Those in which there should be a picture."""
    for passage in passages:
        first, last = passage.start, passage.end
        for _, start, end, _ in passage.pieces:
            reach = NEAR_SECONDS if end - start < NEAR_SECONDS else 0
            yield max(start - reach, first), min(end + reach, last)


def moments(passages: Iterable[Passage], times: Sequence[float]) -> list[float]:
    """A few of these ascending times, such that all text is shown at one of them."""
    chosen: list[float] = []
    for start, end in sorted(_spans(passages), key=lambda span: span[1] - span[0]):
        within = times[bisect_left(times, start) : bisect_left(times, end)]
        if within and bisect_left(chosen, start) == bisect_left(chosen, end):
            insort(chosen, within[len(within) // 2])
    return chosen

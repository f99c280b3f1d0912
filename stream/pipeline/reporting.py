"""From a tracker's words to what users get: in the whole picture's pixels, with their text, and with summaries."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from itertools import count

import numpy as np

from stream.pipeline.reading import Transcriber
from stream.pipeline.roi import Region
from stream.results import FrameResult
from stream.video.source import Frame
from tracking.results import LineSummary, TrackedWords, TrackSummary
from tracking.summaries import OpenLines, OpenTracks


class Reporter:
    def __init__(self, region: Region, transcriber: Transcriber | None) -> None:
        self._region, self._transcriber = region, transcriber
        self._tracks, self._lines = OpenTracks(), OpenLines()
        self._words: TrackedWords | None = None
        # The tracker's id may outlive a line, on a word that is not shown yet. It then stands for a new line.
        self._line_numbers = defaultdict[int, int](count(1).__next__)
        self._unread: list[LineSummary] = []  # lines that are over, but whose words live on and are still being read

    def result(
        self, frame: Frame, searched: float, words: TrackedWords, ended: Collection[int], *, changed: bool
    ) -> FrameResult:
        """`searched` is a share of the region. Unless `changed`, the words and their text are the last frame's."""
        if changed or self._words is None:
            if self._transcriber:
                texts = [self._transcriber.text(track)[0] for track in words.tracks.tolist()]
                words = replace(words, texts=np.array(texts, object))
            lines = np.array([self._line_numbers[line] for line in words.lines.tolist()], int)
            self._words = self._region.place(replace(words, lines=lines))
        words = self._words
        self._tracks.add(frame.index, frame.time, frame.end, words, changed=changed)
        self._lines.add(frame.index, frame.time, frame.end, words.tracks, words.lines, words.quads)
        share = searched * self._region.share
        return FrameResult(frame.index, frame.time, searched > 0, share, words, *self.close(ended), changed)

    def close(self, ended: Collection[int] | None = None) -> tuple[list[TrackSummary], list[LineSummary]]:
        """End some tracks, or all that are open, and the lines that end with them."""
        tracks = self._tracks.close(list(self._tracks.summaries) if ended is None else ended)
        if lines := self._lines.close(ended):
            over = {line.line for line in lines}
            for key in [key for key, number in self._line_numbers.items() if number in over]:
                del self._line_numbers[key]
        if transcriber := self._transcriber:
            waiting, self._unread, lines = self._unread + lines, [], []
            for line in waiting:
                is_unread = transcriber.is_reading(line, self._tracks.summaries)
                (self._unread if is_unread else lines).append(line)
            for line in lines:
                transcriber.finish(line)
            for track in tracks:
                track.text, track.text_score = transcriber.text(track.track)
            if ended and lines:
                transcriber.keep_only(self._lines.holds().union(*(line.tracks for line in self._unread)))
        return tracks, lines

"""From a tracker's words to what users get: in the whole picture's pixels, with their text, and with summaries."""

from collections.abc import Collection
from dataclasses import replace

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

    def result(
        self, frame: Frame, searched: float, words: TrackedWords, ended: Collection[int], *, changed: bool
    ) -> FrameResult:
        """`searched` is a share of the region. Unless `changed`, the words and their text are the last frame's."""
        if changed or self._words is None:
            if self._transcriber:
                texts = [self._transcriber.text(track)[0] for track in words.tracks.tolist()]
                words = replace(words, texts=np.array(texts, object))
            self._words = self._region.place(words)
        words = self._words
        self._tracks.add(frame.index, frame.time, frame.end, words, changed=changed)
        self._lines.add(frame.index, frame.time, frame.end, words.tracks, words.lines, words.quads)
        share = searched * self._region.share
        return FrameResult(frame.index, frame.time, searched > 0, share, words, *self.close(ended), changed)

    def close(self, ended: Collection[int] | None = None) -> tuple[list[TrackSummary], list[LineSummary]]:
        """End some tracks, or all that are open, and the lines that end with them."""
        tracks, lines = (
            self._tracks.close(list(self._tracks.summaries) if ended is None else ended),
            self._lines.close(ended),
        )
        if self._transcriber:
            for line in lines:
                self._transcriber.finish(line)
            for track in tracks:
                track.text, track.text_score = self._transcriber.text(track.track)
            if ended and lines:
                self._transcriber.keep_only(self._lines.holds())
        return tracks, lines

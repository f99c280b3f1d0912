"""From a tracker's words to what users get: in the whole picture's pixels, with their text, and with summaries."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from stream.pipeline.reading import Reader
from stream.pipeline.roi import Region
from stream.results import FrameResult
from stream.video.source import Frame
from tracking.results import OpenTracks, TrackedWords, TrackSummary


class Reporter:
    def __init__(self, region: Region, reader: Reader | None) -> None:
        self._region, self._reader, self._open = region, reader, OpenTracks()
        self._last: tuple[tuple[TrackedWords, int], TrackedWords] | None = None

    def result(self, frame: Frame, searched: float, words: TrackedWords, ended: Iterable[int]) -> FrameResult:
        """`searched` is a share of the region. Words that did not change come out as the very same object."""
        given = words, self._reader.readings if self._reader else 0
        if not self._last or self._last[0] != given:
            if self._reader:
                words = replace(words, texts=np.array(list(map(self._reader.text, words.tracks.tolist())), object))
            self._last = given, self._region.place(words)
        self._open.add(frame.index, frame.time, frame.end, self._last[1])
        share = searched * self._region.share
        return FrameResult(frame.index, frame.time, searched > 0, share, self._last[1], self.close(ended))

    def close(self, tracks: Iterable[int] | None = None) -> list[TrackSummary]:
        """End some tracks, or all that are open."""
        summaries = self._open.close(list(self._open.summaries) if tracks is None else tracks)
        if self._reader:
            for summary in summaries:
                summary.text, summary.text_score = self._reader.finish(summary.track)
        return summaries

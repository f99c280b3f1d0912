"""Subtitles for MP4 and QuickTime, whose timed text shows one sample at a time."""

from collections.abc import Iterator
from typing import NamedTuple


class Cue(NamedTuple):
    start: int  # in any one time base
    end: int
    sample: bytes  # the text's length in two bytes, the text, and then its styles


class CueMerger:
    """Cuts cues that overlap into samples that do not. Each holds all the text that is on screen during it."""

    def __init__(self) -> None:
        self._showing: list[Cue] = []

    def add(self, cue: Cue) -> list[Cue]:
        """Takes cues in the order of their starts, and returns the samples that are over by this one's."""
        finished = list(self._until(cue.start))
        if cue.end > cue.start:
            self._showing.append(cue)
        return finished

    def finish(self) -> list[Cue]:
        return list(self._until(max((cue.end for cue in self._showing), default=0)))

    def _until(self, time: int) -> Iterator[Cue]:
        while self._showing and (start := self._showing[0].start) < time:
            end = min(time, *(cue.end for cue in self._showing))
            yield Cue(start, end, _merged([cue.sample for cue in self._showing]))
            self._showing = [cue._replace(start=end) for cue in self._showing if cue.end > end]


def _merged(samples: list[bytes]) -> bytes:
    """Several texts go on lines of their own, without their styles."""
    if len(samples) == 1:
        return samples[0]
    text = b"\n".join(sample[2 : 2 + int.from_bytes(sample[:2])] for sample in samples)[:0xFFFF]
    return len(text).to_bytes(2) + text

"""The rows of the review page: runs of words that were dealt with alike."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np

from stream.redact.choice import Choice
from stream.redact.readings import lines_in
from stream.redact.survey import Survey
from textdet.geometry import boxes_of_quads, lengths
from textdet.reading.words import ReadWords, is_known

Verdict = Literal["left", "kept", "check", "covered"]
SAMPLE_SECONDS, MAX_SAMPLES = 1.0, 60  # between the frames that are shown whole, at least; and their number


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    text: str
    when: str
    order: float
    frame: int  # or page, to picture it on
    box: np.ndarray


def _clock(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    return f"{minutes}:{hundredths / 100:05.2f}"


def _box(quads: np.ndarray) -> np.ndarray:
    return boxes_of_quads(quads.reshape(-1, 2))


def _finding(survey: Survey, tracks: list[int], verdict: Verdict) -> Finding:
    """Pictured on a frame that shows the most of it."""
    words = [survey.words[track] for track in tracks]
    frames = [(word.first + word.last) // 2 for word in words] + [word.last for word in words]
    shown = {n: (places := survey.views[n].places).quads[np.isin(places.tracks, tracks)] for n in frames}
    frame = max(shown, key=lambda n: lengths(shown[n]).sum())
    start, end = survey.views[min(w.first for w in words)].time, survey.views[max(w.last for w in words)].end
    text = " ".join(word.text for word in words if word.text)
    return Finding(verdict, text, f"{_clock(start)} to {_clock(end)}", start, frame, _box(shown[frame]))


def in_video(survey: Survey, choice: Choice, by_check: Collection[int]) -> Iterator[Finding]:
    def verdict_on(track: int) -> Verdict:
        if track in choice.covered:
            return "check" if track in by_check else "covered"
        return "kept" if track in choice.kept else "left"

    listed = set[int]()
    for tracks in [*(tracks for tracks, _ in survey.lines), *([track] for track in survey.words)]:
        for verdict, run in groupby([track for track in tracks if track not in listed], verdict_on):
            yield _finding(survey, list(run), verdict)
        listed.update(tracks)


def sampled_frames(survey: Survey) -> dict[int, str]:
    times = np.array([view.time for view in survey.views])
    step = max(SAMPLE_SECONDS, (survey.views[-1].end - times[0]) / MAX_SAMPLES)
    frames = np.searchsorted(times, np.arange(times[0], times[-1] + step, step) + 1e-6) - 1
    return {frame: _clock(times[frame]) for frame in frames.tolist()}


def on_page(words: ReadWords, verdicts: list[Verdict], page: int) -> Iterator[Finding]:
    for members in lines_in(words, words.texts.tolist()):
        for verdict, (*run,) in groupby(members, verdicts.__getitem__):
            text = " ".join(filter(is_known, words.texts[run]))
            yield Finding(verdict, text, f"page {page}", page, page, _box(words.quads[run]))

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
from clips import sign

from stream.pipeline.reading import Transcriber
from stream.pipeline.reporting import Reporter
from stream.pipeline.roi import Region
from textdet import Planes
from textdet.reading.words import ReadWords
from tracking.results import TrackedWords

IMAGE, QUADS = sign()


def lines_reported(script, transcriber=None):
    """`script` gives each frame's track, its line, and the tracks that end on it."""
    reporter, lines = Reporter(Region(None, IMAGE.shape[1::-1], ""), transcriber), []
    for n, (track, line, ended) in enumerate(script):
        more = np.array([track]), np.array(["tracked"]), np.zeros((1, 2)), np.array([None])
        words = TrackedWords(QUADS[:1], np.ones(1), np.array([line]), *more)
        frame = SimpleNamespace(index=n, time=n / 10, end=(n + 1) / 10)
        if transcriber:
            transcriber.look(Planes.from_rgb(IMAGE), frame.time, words.tracks, words)
        lines += reporter.result(frame, 0, words, ended, changed=True).ended_lines
    return lines + reporter.close()[1]


def test_a_line_that_is_over_never_lends_its_id_to_another():
    lines = lines_reported([(1, 7, [1]), (2, 7, []), (2, 7, [])])
    assert [(line.line, line.tracks) for line in lines] == [(1, [1]), (2, [2])]


def test_a_brief_line_does_not_freeze_a_poor_reading_of_its_word():
    readings = iter([("Marker", 0.4)])

    def read(_, words):
        text, score = next(readings, ("Market", 0.99))
        return replace(ReadWords.unread(words), texts=np.array([text], object), text_scores=np.array([score]))

    lines = lines_reported([(1, 7, [])] + [(1, 8, [])] * 9, Transcriber(read))
    assert [line.text for line in lines] == ["Market", "Market"]

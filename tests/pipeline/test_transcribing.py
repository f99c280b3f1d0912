from dataclasses import replace

import numpy as np
import pytest
from clips import sign

from stream.pipeline.reading import Transcriber
from stream.pipeline.remembered import RememberingReader
from textdet import Planes, Words
from textdet.geometry import quads_of_boxes
from textdet.reading.line_reader import LineReader
from textdet.reading.reader import Reader
from textdet.reading.words import ReadWords
from tracking.results import LineSummary


class CountingReader(Reader):
    words = 0

    def read_words(self, planes, words):
        self.words += len(words)
        return super().read_words(planes, words)


def test_only_a_line_that_looks_different_is_read_again():
    (image, quads), counting = sign(), CountingReader(LineReader(), thorough=False)
    reader, words = RememberingReader(counting), Words(quads, np.ones(4), np.array([7, 7, 3, 3]))
    first = reader.read_words(Planes.from_rgb(image), words)
    assert first.texts[first.sources.argsort()].tolist() == ["Market", "Street", "Open", "daily"]
    image[80:130] = 255 - image[80:130]
    again = reader.read_words(Planes.from_rgb(image), words[np.array([2, 0, 3, 1])])
    assert counting.words == 6
    assert again.texts[again.sources.argsort()].tolist() == ["Open", "Market", "daily", "Street"]


def test_a_word_that_is_typed_on_is_read_whole_and_each_line_has_it_as_it_was():
    def read(_, words):
        text = "default"[: round(words.boxes[0, 2] / 20) - 1]
        return replace(ReadWords.unread(words), texts=np.array([text], object), text_scores=np.ones(1))

    def look(time, letters):
        quads = quads_of_boxes(np.array([[20.0, 50, 20 + 20 * letters, 80]]))
        transcriber.look(Planes.from_rgb(sign()[0]), time, np.array([1]), Words(quads, np.ones(1), np.ones(1, int)))

    def text_of_line(end):
        transcriber.finish(line := LineSummary(1, 0, 0, 0, end, [], [], True, [1]))
        return line.text

    transcriber = Transcriber(read)
    look(0, 3)
    assert text_of_line(1) == "def"
    look(1, 5), look(2, 7)
    assert [text_of_line(2), text_of_line(3), transcriber.text(1)[0]] == ["defau", "default", "default"]


@pytest.mark.parametrize(("together", "expected"), [(False, "mail.example.org"), (True, "mail mail.example.org")])
def test_a_part_that_its_neighbour_took_in_is_not_given_twice(together, expected):
    texts, planes = np.array(["mail", "mail.example.org"], object), Planes.from_rgb(sign()[0])
    words = Words(quads_of_boxes(np.array([[20.0, 50, 80, 80], [90, 50, 280, 80]])), np.ones(2), np.ones(2, int))

    def read(_, some):
        return replace(ReadWords.unread(some), texts=texts[(some.boxes[:, 0] > 50) * 1], text_scores=some.scores)

    transcriber = Transcriber(read)
    for time, tracks in enumerate(map(np.array, [[0, 1]] if together else [[0], [1]])):
        transcriber.look(planes, time, tracks, words[tracks])
    transcriber.finish(line := LineSummary(1, 0, 0, 0, 2, [], [], True, [0, 1]))
    assert line.text == expected


def test_a_full_stop_that_is_typed_last_is_read():
    def read(_, words):
        return replace(ReadWords.unread(words), texts=np.array([shown], object), text_scores=np.ones(1))

    transcriber = Transcriber(read)
    for frame, shown in enumerate(["nig", "nigh", "night"] + ["night."] * 20):
        quads = quads_of_boxes(np.array([[20.0, 50, 20 + 20 * len(shown.strip(".")), 80]]))
        transcriber.look(
            Planes.from_rgb(sign()[0]), frame * 0.12, np.array([1]), Words(quads, np.ones(1), np.ones(1, int))
        )
    assert transcriber.text(1)[0] == "night."

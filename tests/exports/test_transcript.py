import html
from pathlib import Path
from random import Random

import pytest
from markdown_it import MarkdownIt
from scripted import Shown, rows, write_tracks

from stream import export_tracks, save_tracks
from stream.exports.reading_order import reading_order
from stream.exports.transcript import inert


@pytest.fixture
def transcript(in_tmp):
    """For each time, its paragraphs, with a slash between their rows."""

    def of(*script):
        export_tracks(write_tracks("t.json", script), "t.md")
        title, *screens = Path("t.md").read_text().replace("  \n", " / ").strip().split("\n\n## 0:")
        assert title == "# film.mp4"
        return {time: paragraphs for time, *paragraphs in (screen.split("\n\n") for screen in screens)}

    return of


def test_a_video_gives_its_transcript_without_being_told_to_read(clip, tmp_path):
    save_tracks(clip, tmp_path / "sign.md")
    assert (tmp_path / "sign.md").read_text() == "# sign.mp4\n\n## 0:00:00.0\n\nMarket Street  \nOpen daily\n"


def test_columns_are_kept_apart_and_a_slide_is_written_once(transcript):
    def slide(start, end):
        return [
            Shown("Two ways to cross the river", start, end, 40),
            *rows(["By the old bridge", "it takes an hour"], start, end, 200, 100),
            *rows(["By the ferry", "it costs a coin"], start, end, 200, 700),
        ]

    assert transcript(*slide(0, 3), Shown("Any questions?", 3, 5, 300), *slide(5, 7)) == {
        "00:00.0": [
            "Two ways to cross the river",
            "By the old bridge / it takes an hour",
            "By the ferry / it costs a coin",
        ],
        "00:03.0": ["Any questions?"],
    }


def test_points_that_are_added_join_their_slide_and_a_heading_elsewhere_starts_its_own(transcript):
    points = [Shown(text, n * 2, 8, 200 + 90 * n, 100) for n, text in enumerate(["Agenda", "History", "Conclusion"])]
    assert transcript(*points, Shown("Conclusion", 8, 10, 40)) == {
        "00:00.0": ["Agenda", "History", "Conclusion"],
        "00:08.0": ["Conclusion"],
    }


def test_values_stay_with_their_labels(transcript):
    table = [
        *rows(["Apples sold", "Pears sold", "Grower:"], 0, 2),
        *rows(["95.5%", "1,200", "Ann Lee"], 0, 2, left=400),
    ]
    assert transcript(*table) == {"00:00.0": ["Apples sold 95.5% / Pears sold 1,200 / Grower: Ann Lee"]}


def test_captions_that_are_alike_or_said_again_all_count(transcript):
    said = ["It was not my fault.", "It was all my fault.", "No.", "Yes, it was.", "No."]
    written = transcript(*(Shown(text, 2 * n, 2 * n + 2) for n, text in enumerate(said)))
    assert list(written.values()) == [[text] for text in said]


def test_headings_that_count_up_all_count(transcript):
    said = [f"Question {n}" for n in range(1, 12)]
    written = transcript(*(Shown(text, 2 * n, 2 * n + 2, 50, 100) for n, text in enumerate(said)))
    assert list(written.values()) == [[text] for text in said]


def test_each_headline_has_its_time_under_a_name_that_stays(transcript):
    headlines = [Shown(text, 3 * n, 3 * n + 3, 640, 100) for n, text in enumerate(["STORM NEARS", "BRIDGE OPENS"])]
    written = transcript(
        Shown("EVENING NEWS", 0, 7, 600, 100), *headlines, Shown("MAYOR RESIGNS TODAY", 6, 7, 640, 100)
    )
    assert [" ".join(paragraphs) for paragraphs in written.values()] == [
        "EVENING NEWS / STORM NEARS",
        "BRIDGE OPENS",
        "MAYOR RESIGNS TODAY",
    ]


def test_a_watermark_is_written_once_however_it_is_read(transcript):
    readings = [("www.example.org", 0.9), ("vww.exarnple.org", 0.1), ("ample.org", 0.9), ("www.example.org", 0.9)]
    marks = [Shown(text, 7 * n, 7 * n + 5, 20, 1000, score=score) for n, (text, score) in enumerate(readings)]
    assert transcript(*marks) == {"00:00.0": ["www.example.org"]}


def test_typed_text_appears_as_finished(transcript):
    text = "git commit now"
    steps = [Shown(text[:n].strip(), n * 0.2, n * 0.2 + 0.2, 100, 100) for n in range(1, len(text))]
    assert transcript(*steps, Shown(text, len(text) * 0.2, 5, 100, 100)) == {"00:00.2": [text]}


def test_text_that_scrolls_down_and_back_is_not_repeated(transcript):
    rng = Random(0)
    texts = [" ".join("".join(rng.choices("abcdefghijk", k=5)) for _ in range(4)) for _ in range(30)]
    down = rows(texts, 0, 8, shift=lambda time: (0, -100 * time))
    back = rows(texts, 8, 16, shift=lambda time: (0, 100 * time - 1600))
    written = [row for screen in transcript(*down, *back).values() for text in screen for row in text.split(" / ")]
    assert written == texts


def test_rows_that_jump_up_are_not_repeated(transcript):
    said = ["the first thing said", "and what came next", "then something else", "until it was over"]
    script = [line for n in range(3) for line in rows(said[n : n + 2], 2 * n, 2 * n + 2, 600)]
    assert " / ".join(text for screen in transcript(*script).values() for text in screen) == " / ".join(said)


def test_a_ticker_is_written_once_in_parts_with_their_times(transcript):
    items = [f"Item number {name} is rather a long one, and it goes on." for name in "abcdefgh"]
    written = transcript(Shown(" ".join(items), 0, 45, 680, 1280, lambda time: (-200 * time, 0)))
    assert len(written) > 1 and " ".join(text for (text,) in written.values()) == " ".join(items)


def test_captions_that_come_word_by_word_read_on(transcript):
    words = [Shown(word, 0.4 * n, 0.4 * n + 0.4) for n, word in enumerate(["THIS", "IS", "HOW", "IT", "WORKS"])]
    assert transcript(*words) == {"00:00.0": ["THIS IS HOW IT WORKS"]}


def test_text_stays_text():
    rng, markdown = Random(0), MarkdownIt().enable(["table", "strikethrough"])
    parts = [*"\\`*_[]()<>!#+-=|~:&; 1.", "a", "amp;", "<b>", "![a](b)", "1. ", "---", "<http://a.b>"]
    for _ in range(2000):
        texts = [" ".join(("".join(rng.choices(parts, k=rng.randint(1, 6)))).split()) or "a" for _ in range(2)]
        expected = "<br />\n".join(html.escape(text, quote=False) for text in texts)
        assert markdown.render("  \n".join(map(inert, texts))) == f"<p>{expected}</p>\n"


def test_any_page_of_headings_and_columns_is_read_in_order():
    rng = Random(0)
    for _ in range(200):
        boxes, top = [], 0
        for _ in range(rng.randint(1, 3)):
            boxes.append((0, top, 1000, top + 30))
            count, bottom = rng.randint(2, 4), top
            for column in range(count):
                y = top + 40
                for _ in range(rng.randint(1, 3)):
                    boxes.append(
                        (column * 1000 / count, y, (column + 0.9) * 1000 / count, y := y + rng.randint(20, 90))
                    )
                    y += 10
                bottom = max(bottom, y)
            top = bottom + 20
        shuffled = rng.sample(boxes, len(boxes))
        assert [shuffled[n] for n in reading_order(shuffled)] == boxes

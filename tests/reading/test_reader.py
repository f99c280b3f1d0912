import json
import shutil
import subprocess
from contextlib import nullcontext

import numpy as np
import pytest
from clips import texture, words_of
from conftest import COMMAND
from PIL import Image, ImageDraw, ImageFont, features

from textdet import Planes, Words
from textdet.geometry import quads_of_boxes
from textdet.methods.default.method import FILES
from textdet.reading.line_reader import LineReader
from textdet.reading.reader import Reader
from textdet.reading.words import is_known
from textdet.runtime.models import SHIPPED


def picture_of(text):
    try:
        font = ImageFont.truetype("DejaVuSans.ttf", 30)
    except OSError:
        pytest.skip("needs the font DejaVu Sans")
    picture = Image.fromarray(texture(720, 120)).convert("RGB")
    ImageDraw.Draw(picture).text((60, 40), text, "white", font, stroke_width=2, stroke_fill="black")
    return picture


def detected(*paths, options=()):
    done = subprocess.run([COMMAND, "detect", *paths, "--read", *options], capture_output=True, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_lines_come_out_whole_and_in_written_order(tmp_path):
    texts = [
        "- I think... it is 9:15.",
        "Write to ann.lee@example.org now",
        "Größe ist nicht alles",
        "Я не знаю, где он.",
    ]
    texts += ["Πού είναι το σπίτι μου", *["אני לא יודע איפה הוא"] * features.check("raqm")]
    for n, text in enumerate(texts):
        picture_of(text).save(tmp_path / f"{n}.png")
    found = detected(tmp_path)
    assert [[line["text"] for line in image["lines"]] for image in found] == [[text] for text in texts]
    assert [[word["text"] for word in image["words"]] for image in found] == [text.split() for text in texts]


def test_each_page_of_a_tiff_is_read(tmp_path):
    picture_of("First page").save(tmp_path / "a.tif", append_images=[picture_of("Second page")])
    assert [(page["page"], page["lines"][0]["text"]) for page in detected(tmp_path / "a.tif")] == [
        (1, "First page"),
        (2, "Second page"),
    ]


def test_a_model_folder_without_a_reader_uses_the_shipped_one(tmp_path):
    for name in FILES:
        shutil.copy(SHIPPED / name, tmp_path)
    picture_of("Market Street").save(tmp_path / "a.png")
    assert detected(tmp_path / "a.png", options=["--models", tmp_path])[0]["lines"][0]["text"] == "Market Street"


def test_a_word_that_only_its_line_shows_gets_a_box(detector):
    planes = Planes.from_rgb(np.asarray(picture_of("Then I went home")))
    given = words_of(detector.detect(planes).quads[-2:])
    read = Reader(LineReader(), thorough=False).find_words(planes, given)
    assert read.texts.tolist() == ["Then", "I", "went", "home"]
    assert (read.boxes[1:, 0] > read.boxes[:-1, 2]).all()


@pytest.mark.parametrize("text", ["ჩვენ არ ვიცით სად", "■ ■ ■ ■ ■ ■ ■"])
def test_an_unknown_script_and_tiles_have_no_text(text):
    planes, box = Planes.from_rgb(np.asarray(picture_of(text))), [[60, 44], [330, 44], [330, 76], [60, 76]]
    with pytest.warns(UserWarning, match="does not know") if text[0].isalpha() else nullcontext():
        read = Reader(LineReader(), thorough=True).read_words(planes, words_of(np.array(box, float)))
    assert not any(map(is_known, read.texts))


@pytest.mark.parametrize("name", ["word_boxes", "turned_text", "seven_segment"])
def test_awkward_pictures(shared, name, read_json):
    (found,) = detected(path := shared / f"cases/pictures/{name}.png")
    assert sorted(word["text"] for word in found["words"]) == sorted(read_json(path.with_suffix(".json"))["words"])


def test_words_that_a_detector_gave_no_line_keep_their_own_text(detector):
    planes = Planes.from_rgb(np.asarray(picture_of("Meet them there")))
    found = detector.detect(planes)
    given = Words(found.quads, found.scores, np.arange(len(found)))
    read = Reader(LineReader(), thorough=False).read_words(planes, given)
    assert read.texts.tolist() == ["Meet", "them", "there"]
    assert read.lines.tolist() == read.sources.tolist()


def test_one_look_reads_a_level_line_that_the_detector_took_for_upside_down(detector):
    planes = Planes.from_rgb(np.asarray(picture_of("Meet them there")))
    found = detector.detect(planes)
    turned = Words(np.roll(found.quads, 2, axis=1), found.scores, found.lines)
    assert Reader(LineReader(), thorough=False).find_words(planes, turned).texts.tolist() == ["Meet", "them", "there"]


def test_lines_whose_letters_reach_each_other_are_one(detector):
    planes = Planes.from_rgb(np.asarray(picture_of("Meet them over there at noon")))
    quads = detector.detect(planes).quads[[0, 1, 4, 5]]
    read = Reader(LineReader(), thorough=False).find_words(planes, Words(quads, np.ones(4), np.array([1, 1, 2, 2])))
    assert " ".join(read.texts) == "Meet them over there at noon"
    assert len(set(read.lines)) == 1


def test_only_lines_that_touch_a_wanted_box_are_found(detector):
    image = np.vstack([picture_of("The first line"), picture_of("And here the second")])
    everything = detector.detect(image)
    some = detector.detect(image, wanted=np.array([[70.0, 170, 80, 180]]))
    assert len(everything) == 7
    assert np.allclose(some.quads, everything.quads[3:])


def test_an_underscore_below_a_low_box_is_read():
    picture, font = Image.new("RGB", (400, 80), "#1e1e1e"), ImageFont.truetype("DejaVuSansMono.ttf", 24)
    ImageDraw.Draw(picture).text((30, 50), "allow_abbrev", "white", font, anchor="ls")
    words = words_of(quads_of_boxes(np.array([[30.0, 31, 204, 51]])))
    planes = Planes.from_rgb(np.asarray(picture))
    texts = [Reader(LineReader(careful=c), thorough=c).read_words(planes, words).texts[0] for c in (False, True)]
    assert texts == ["allow abbrev", "allow_abbrev"]

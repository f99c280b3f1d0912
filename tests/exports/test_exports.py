"""Each format is opened with a reader that is not ours."""

import csv
import gzip
import html
import json
from fractions import Fraction
from importlib.resources import files
from xml.etree import ElementTree

import jsonschema
import motmetrics
import numpy as np
import pytest
import srt
import webvtt
from clips import read_video, texture, write_text, write_video
from PIL import Image

from stream import annotate_video, export_tracks, load_tracks, save_tracks, track_video
from stream.render.fonts import lettering
from textdet import TextdetError
from textdet.methods.lines import Lines
from textdet.planes import Planes, Pyramid
from textdet.reading.line_reader import LineReader

SCHEMA = json.loads(files("stream.exports").joinpath("tracks.schema.json").read_text())
FORMATS = ".json", ".json.gz", ".jsonl", ".jsonl.gz", ".csv", ".txt", ".xml"
CAPTIONS = (4, 21, ["Where is the", "station"]), (21, 40, ["Where was my bag"]), (47, 58, ["Over there"])


class Says:
    def __init__(self, text):
        self.text, self.calls = text, 0

    def read(self, crop):
        self.calls += 1
        assert crop.dtype == np.uint8 and crop.shape[2] == 3
        return self.text, 0.99


@pytest.fixture(scope="module")
def saved(clip, tmp_path_factory):
    return save_tracks(clip, tmp_path_factory.mktemp("saved") / "t.json", read=True).outputs[0]


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """Captions at 30000/1001 frames a second, with a logo, a sign and a ticker."""
    frames = []
    for n in range(64):
        image = np.dstack([np.roll(texture(640, 360), 2 * n, axis=1)] * 3)
        image[335:] = 20
        write_text(image, "CHANNEL", 500, 12, size=24)
        write_text(image, "Bakery", 60, 200, size=26)
        write_text(image, "markets close higher again today after rally", 200 - 3 * n, 336, size=20)
        for first, stop, rows in CAPTIONS:
            for row, text in enumerate(reversed(rows) if first <= n < stop else ()):
                width = np.ptp(write_text(image.copy(), text, 0, 0, size=26)[..., 0])
                write_text(image, text, 320 - width / 2, 290 - 34 * row, size=26)
        frames.append(image)
    return write_video(tmp_path_factory.mktemp("film") / "film.mp4", frames, rate=Fraction(30000, 1001))


def exported(saved, tmp_path, suffix):
    export_tracks(saved, tmp_path / f"out{suffix}")
    return tmp_path / f"out{suffix}"


def test_words_are_read_and_the_file_fits_its_schema(saved, read_json):
    jsonschema.validate(read_json(saved), SCHEMA)
    tracks = load_tracks(saved).tracks
    assert [track["text"] for track in tracks] == ["Market", "Street", "Open", "daily"]
    assert min(track["text_score"] for track in tracks) > 0.9
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(read_json(saved) | {"frames": [{"frame": 0}]}, SCHEMA)


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_run_and_an_export_write_the_same(clip, saved, tmp_path, suffix):
    direct = save_tracks(clip, tmp_path / f"direct{suffix}", read=True).outputs[0]
    assert direct.read_bytes() == exported(saved, tmp_path, suffix).read_bytes()
    if "json" in suffix:
        assert load_tracks(direct) == load_tracks(saved)


def test_json_lines(saved, tmp_path):
    lines = list(map(json.loads, gzip.decompress(exported(saved, tmp_path, ".jsonl.gz").read_bytes()).splitlines()))
    for line in lines:
        jsonschema.validate(line, {"$defs": SCHEMA["$defs"], "$ref": "#/$defs/line"})
    assert [line["frame"] for line in lines] == list(range(25))
    assert (len(lines[-1]["ended"]), lines[-1]["complete"]) == (4, True)


def test_tables(saved, tmp_path):
    word = load_tracks(saved).frames[3]["words"][1]
    row = list(csv.DictReader(exported(saved, tmp_path, ".csv").open(newline="")))[13]
    assert (row["frame"], row["text"], float(row["right"])) == ("3", "Street", word["box"][2])
    mot = motmetrics.io.loadtxt(exported(saved, tmp_path, ".txt")).loc[4, word["track"]]
    assert [mot.X, mot.Y, mot.X + mot.Width, mot.Y + mot.Height] == pytest.approx(word["box"], abs=0.02)
    found = ElementTree.parse(exported(saved, tmp_path, ".xml")).find(f"frame[@ID='4']/object[@ID='{word['track']}']")
    assert found.get("Transcription") == "Street"
    assert [[int(point.get(axis)) for axis in "xy"] for point in found] == np.round(word["quad"]).tolist()


@pytest.mark.parametrize("how", ["direct", "from unread tracks"])
def test_subtitles_have_their_frames_and_nothing_else(film, tmp_path, how):
    if how == "direct":
        save_tracks(film, tmp_path / "out.srt")
    else:
        export_tracks(save_tracks(film, tmp_path / "t.json").outputs[0], tmp_path / "out.srt")
    cues, times = list(srt.parse((tmp_path / "out.srt").read_text())), np.arange(64) * 1001 / 30000
    assert [cue.content.split("\n") for cue in cues] == [rows for *_, rows in CAPTIONS]
    for cue, (first, stop, _) in zip(cues, CAPTIONS, strict=True):
        shown = (cue.start.total_seconds() <= times) & (times < cue.end.total_seconds())
        assert np.flatnonzero(shown).tolist() == list(range(first, stop))


def test_words_stay_text(film, tmp_path):
    text = '=cmd|"a",\x01 <b>--> &lt; {\\an8}\n\n2'
    saved = save_tracks(film, tmp_path / "t.json", recogniser=Says(text)).outputs[0]
    flat = " ".join(text.split())
    assert {row["text"] for row in csv.DictReader(exported(saved, tmp_path, ".csv").open(newline=""))} == {f"'{flat}"}
    assert ElementTree.parse(exported(saved, tmp_path, ".xml")).find("*/*").get("Transcription") == flat.replace(
        "\1", ""
    )
    for cue in (cues := list(srt.parse(exported(saved, tmp_path, ".srt").read_text()))):
        assert "cmd" in cue.content and not any(mark in cue.content for mark in ("<", ">", "{", "\\", "&lt;"))
    captions = webvtt.read(exported(saved, tmp_path, ".vtt"))
    assert len(captions) == len(cues) == 3
    assert html.unescape(captions[-1].raw_text) == f"{flat} {flat}"


def test_a_track_is_read_from_few_crops(clip):
    results = list(track_video(clip, recogniser=(recogniser := Says("word"))))
    assert [word.text for word in results[0].words] == ["word"] * 4
    assert recogniser.calls <= 8


def test_crops_are_upright(tmp_path):
    image = np.full((300, 300, 3), 230, np.uint8)
    write_text(image, "Harbour", 80, 130, fill="black")
    video = write_video(
        tmp_path / "v.mp4", [np.asarray(Image.fromarray(image).rotate(35, 2, fillcolor=(230,) * 3))] * 5
    )
    tracks = save_tracks(video, tmp_path / "t.json", crops=tmp_path / "a").outputs[0]
    export_tracks(tracks, crops=tmp_path / "b")
    for folder in "ab":
        (crop,) = (tmp_path / folder).glob("*.png")
        planes = Planes.from_rgb(np.asarray(Image.open(crop)))
        whole = Lines(np.divide([planes.size], 2), np.zeros(1), *np.array([planes.size[::-1]], float).T, np.ones(1))
        assert LineReader().read_strips(Pyramid(planes), whole, 0)[0].text == "Harbour"
    with pytest.raises(TextdetError, match="already exists"):
        export_tracks(tracks, crops=tmp_path / "a")


def test_text_is_drawn_beside_its_box_in_its_own_script(clip, tmp_path):
    plain, labelled = (
        read_video(annotate_video(clip, tmp_path / f"{name}.mp4", recogniser=reads).outputs[0])[1][0].astype(int)
        for name, reads in [("plain", None), ("labelled", Says("Привет"))]
    )
    assert np.abs(plain - labelled)[22:36, 50:75].mean() > 20
    assert not np.array_equal(lettering("Привет"), lettering("Пришёл"))  # as blank boxes would be


def test_subtitles_need_no_extra(film, tmp_path, monkeypatch):
    monkeypatch.setattr("textdet.reading.pp_ocr.installed_pp_ocr", lambda: None)
    save_tracks(film, tmp_path / "out.srt")
    cues = srt.parse((tmp_path / "out.srt").read_text())
    assert [cue.content.split("\n") for cue in cues] == [rows for *_, rows in CAPTIONS]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:-40], "not whole JSON"),
        (lambda text: "[]", "not a track file"),
        (lambda text: text.replace('"version":1', '"version":2'), "version 2"),
        (lambda text: text.replace('"box"', '"bx"'), "not as textdet wrote it"),
    ],
)
def test_a_spoiled_track_file_is_named(saved, tmp_path, change, cause):
    (tmp_path / "bad.json").write_text(change(saved.read_text()))
    with pytest.raises(TextdetError, match=f"bad.json: .*{cause}"):
        export_tracks(tmp_path / "bad.json", tmp_path / "out.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["bad.json"]

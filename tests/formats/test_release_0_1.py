"""The files in `0.1.0/` were written by that version, and must always open whole. They are never made anew.

After `make_videos()`, with `sign.y4m` beside them:

    textdet track sign.y4m --read -o read.json         textdet export read.json -o read.csv
    textdet track sign.y4m -o unread.jsonl             textdet track in -o archive --format csv

`models/` is the model folder that it shipped with.
"""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from clips import sign, sign_frames

from stream import export_tracks, load_tracks
from stream.archive.run import process_archive
from textdet import Detector, Planes
from textdet.geometry import ious

STORED = Path(__file__).with_name("0.1.0")
WORDS = ["Market", "Street", "Open", "daily"]


def write_raw(path, count):
    """An archive knows a video by its size and date, and no encoder has a say in this size."""
    frames = (b"FRAME\n" + b"".join(map(bytes, Planes.from_rgb(image).channels)) for image in sign_frames(count))
    Path(path).write_bytes(b"YUV4MPEG2 W320 H192 F25:1 Ip C420jpeg XCOLORRANGE=FULL\n" + b"".join(frames))
    os.utime(path, (1e9, 1e9))


def make_videos():
    Path("in/deep").mkdir(parents=True)
    for name in "sign.y4m", "in/a.mkv", "in/a.y4m", "in/deep/b.y4m":
        write_raw(name, 3)
    Path("in/failed.y4m").write_text("no video yet")


@pytest.fixture(autouse=True)
def stored(in_tmp):
    shutil.copytree(STORED, in_tmp, dirs_exist_ok=True)
    make_videos()


def test_a_track_file_opens_whole(read_json):
    saved, given = load_tracks("read.json"), read_json("read.json")
    assert {name: getattr(saved, name) for name in given if name not in ("format", "version")} | saved.head == given
    export_tracks("read.json", "now.csv")
    assert Path("now.csv").read_bytes().splitlines() == Path("read.csv").read_bytes().splitlines()


def test_json_lines_open_whole():
    saved, lines = load_tracks("unread.jsonl"), list(map(json.loads, Path("unread.jsonl").read_text().splitlines()))
    assert saved.tracks == [track for line in lines for track in line["ended"]] != []
    assert (saved.video, saved.settings, saved.complete) == (lines[0]["video"], lines[0]["settings"], True)
    assert saved.frames == [{n: line[n] for n in ("frame", "time", "keyframe", "searched", "words")} for line in lines]


def test_their_words_can_still_be_read_and_cut_out():
    export_tracks("unread.jsonl", "now.json", read=True, crops="crops")
    assert [track["text"] for track in load_tracks("now.json").tracks] == WORDS
    assert len(list(Path("crops").glob("*.png"))) == 4


def test_an_archive_goes_on_where_it_was():
    def run():
        outcomes = process_archive(["in"], "archive", format="csv", start=0.0, min_height=0.0)[1]  # as the command's
        return {outcome.video.name: outcome.error or outcome.summary is not None for outcome in outcomes}

    before = {path: path.read_bytes() for path in Path("archive").rglob("*.csv")}
    write_raw("in/failed.y4m", 2)
    Path("in/a.mkv").unlink()  # its name stays its own
    assert run() == {"a.y4m": False, "b.y4m": False, "failed.y4m": True}
    write_raw("in/deep/b.y4m", 2)
    assert "b.tracks.csv: already exists" in run()["b.y4m"]  # nothing says that it was not edited
    assert len(before) == 3 and before == {path: path.read_bytes() for path in before}


@pytest.mark.parametrize("method", ["default", "crf", "cluster"])
def test_a_model_folder_finds_words(method):
    image, quads = sign()
    assert np.diag(ious(Detector("models", method=method).detect(image).quads, quads)).min() > 0.6

import io
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext, suppress
from pathlib import Path
from random import Random

import numpy as np
import pytest
from clips import sign, write_text, write_video
from conftest import COMMAND, wait_until
from distributed import Client, LocalCluster
from PIL import Image
from scripted import Shown, write_tracks

from stream import index_videos, save_tracks, search_index
from stream.exports.pieces import Passage, Piece
from stream.search.build import update_index
from stream.search.pictures import moments
from textdet.errors import TextdetError


@pytest.fixture
def in_process(in_tmp, monkeypatch):
    """Without the cost of starting workers."""
    monkeypatch.setattr("stream.archive.jobs.local_executor", lambda _: nullcontext((pool, lambda: 1)))
    with ThreadPoolExecutor(1) as pool:
        yield


def states(*inputs, index="i.db", **options):
    outcomes = index_videos(inputs, index, threads=1, **options)
    return {str(o.video): o.error or ("done" if o.summary else "finished before") for o in outcomes}


def found(query, index="i.db"):
    return [str(hit.video) for hit in search_index(index, query)]


def ask(statement, index="i.db"):
    with closing(sqlite3.connect(index)) as connection, connection:
        return connection.execute(statement).fetchall()


def tracks_of(video, text, **settings):
    (video := Path(video)).parent.mkdir(exist_ok=True)
    return write_tracks(video.with_suffix(".tracks.json"), [Shown(text, 0, 1)], video.name, **settings)


def run(*arguments):
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=200)
    return done.returncode, done.stdout.splitlines(), done.stderr.splitlines()


def test_the_commands_on_a_folder_with_a_bad_file(in_tmp, clip):
    Path("in").mkdir()
    shutil.copy(clip, "in/a\x1b.mp4")
    Path("in/bad.mkv").write_text("no video")
    code, _, (summary, failure) = run("index", ".", "--threads", "1")
    assert code == 1 and "1 video done" in summary and "bad.mkv: not a video" in failure
    Path("in/bad.mkv").unlink()
    code, _, (summary,) = run("index", ".")
    assert code == 0 and "0 videos done" in summary and "1 finished before" in summary

    assert run("search", "textdet.db", "STREET open") == (0, ["in/a\\x1b.mp4  0:00:00.0  Market Street Open daily"], [])
    hit = json.loads(run("search", "textdet.db", "market", "street", "--json")[1][0])
    assert (hit["video"], hit["start"], hit["end"]) == ("in/a\x1b.mp4", 0, 1) and "Market Street" in hit["text"]
    assert hit["box"] == pytest.approx([*sign()[1][0, 0], *sign()[1][1, 2]], abs=6)
    assert run("search", "textdet.db", "harbour") == (1, [], [])
    assert run("search", "none.db", "harbour")[::2] == (
        2,
        ["textdet: none.db: no such index; `textdet index` makes one"],
    )
    assert sorted(map(str, Path().iterdir())) == ["in", "textdet.db"]


@pytest.mark.parametrize("through", [None, {"read": True}, {"read": False}])
def test_each_passage_has_a_picture_of_its_own_time(in_process, through):
    frames = []
    for text, colour in ("Market Street", (150, 20, 20)), ("Open daily", (20, 20, 150)):
        write_text(image := np.full((192, 320, 3), colour, np.uint8), text, 40, 80)
        frames += [image] * 40
    source = write_video("a.mp4", frames)
    assert set(states(save_tracks(source, **through).outputs[0] if through else source).values()) == {"done"}
    assert [(hit.video.name, hit.start, hit.end) for hit in search_index("i.db", "open daily")] == [("a.mp4", 1.6, 3.2)]
    pictures = [(time, Image.open(io.BytesIO(webp))) for time, webp in ask("SELECT time, webp FROM pictures")]
    assert [(time > 1.59, np.argmax(picture.getpixel((5, 5)))) for time, picture in pictures] == [(False, 0), (True, 2)]


def test_few_moments_show_every_passage():
    rng, times = Random(0), [n / 10 for n in range(700)]
    for _ in range(50):
        spans = [(start := rng.uniform(0, 60), start + rng.uniform(0.11, 9)) for _ in range(30)] * 2
        chosen = moments([Passage([[Piece("a", start, end, [])]]) for start, end in spans], times)
        assert len(chosen) <= 30 and all(any(start <= time < end for time in chosen) for start, end in spans)


def test_a_second_run_does_only_what_is_new_or_changed(in_process):
    tracks_of("in/a.mp4", "first words"), tracks_of("in/b.mp4", "second words")
    assert set(states("in").values()) == {"done"}
    tracks_of("in/b.mp4", "another text"), tracks_of("in/c.mp4", "third words")
    assert list(states("in").values()) == ["finished before", "done", "done"]
    assert (found("words"), found("another"), found("second")) == (["in/a.mp4", "in/c.mp4"], ["in/b.mp4"], [])
    assert set(states("in", force=True).values()) == {"done"} and ask("SELECT count(*) FROM passages") == [(3,)]


def test_it_stays_right_when_moved_with_its_videos_or_when_they_are_renamed_or_deleted(in_process, clip):
    tracks_of("old/b.mp4", "second words"), shutil.copy(clip, "old/a.mp4")
    states("old", index="old/i.db")
    Path("old").rename("new")
    assert found("market", "new/i.db") == ["new/a.mp4"]
    Path("new/a.mp4").rename("new/renamed.mp4")
    assert set(states("new", index="new/i.db").values()) == {"finished before"}
    assert found("market", "new/i.db") == ["new/renamed.mp4"]

    Path("new/renamed.mp4").unlink()
    states("new/b.tracks.json", index="new/i.db")
    assert found("market", "new/i.db")
    with pytest.warns(UserWarning, match="renamed.mp4: is gone"):
        states("new", index="new/i.db")
    assert not found("market", "new/i.db") and found("second", "new/i.db")


def test_a_track_file_stands_in_for_its_video_unless_it_is_of_a_part(in_process, clip):
    shutil.copy(clip, "a.mp4"), shutil.copy(clip, "b.mp4"), Path("notes.json").write_text('{"a": 1}')
    tracks_of("a.mp4", "corrected words"), tracks_of("b.mp4", "only a part", end=1)
    assert states(".") == {"a.tracks.json": "done", "b.mp4": "done"}
    assert (found("corrected"), found("market"), found("part")) == (["a.mp4"], ["b.mp4"], [])
    assert {reason: list(map(str, paths)) for reason, paths in update_index(["."], "i.db")[0].left_out.items()} == {
        "not a track file": ["notes.json"],
        "read from its track file": ["a.mp4"],
        "its video is read from another file": ["b.tracks.json"],
    }


def test_tracks_of_streams_go_by_their_own_names_and_bad_ones_stop_nothing(in_process):
    for name in "monday", "tuesday":
        write_tracks(f"{name}.json", [Shown("same words", 0, 1)], "rtsp://camera")
    Path("cut.tracks.json").write_text(Path("monday.json").read_text()[:900])
    outcomes = states(".", "missing.json")
    assert "is not whole JSON" in outcomes["cut.tracks.json"] and "No such file" in outcomes["missing.json"]
    assert found("same words") == ["monday.json", "tuesday.json"]
    with pytest.raises(TextdetError, match="is not a file"):
        states("-")


def test_another_file_under_its_name_is_replaced_only_by_force_and_an_input_never(in_process):
    tracks = tracks_of("a.mp4", "some words")
    Path("notes.db").write_text("my notes")
    ask("CREATE TABLE mine (a)", "other.db")
    states(tracks, index="later.db"), ask("PRAGMA user_version = 2", "later.db")
    for name, cause in ("notes.db", "is not an index"), ("other.db", "is not an index"), ("later.db", "version 2"):
        before = Path(name).read_bytes()
        for call in lambda: states(tracks, index=name), lambda: found("words", name):  # noqa: B023
            with pytest.raises(TextdetError, match=cause):
                call()
        assert Path(name).read_bytes() == before
        states(tracks, index=name, force=True)
        assert found("words", name)
    with pytest.raises(TextdetError, match="is an input"):
        states(tracks, index=tracks, force=True)
    with pytest.raises(TextdetError, match="no such folder"):
        states(tracks, index="nowhere/i.db")


def test_it_can_be_searched_while_it_grows_and_a_kill_loses_only_what_is_in_hand(in_process):
    tracks_of("a.mp4", "first words")
    os.mkfifo("b.tracks.jsonl")  # a worker waits for ever on this

    def searched():
        with suppress(TextdetError):
            return found("first words")

    with subprocess.Popen([COMMAND, "index", "a.tracks.json", "b.tracks.jsonl", "-o", "i.db", "--threads", "1"]) as job:
        try:
            assert wait_until(searched) == ["a.mp4"] and job.poll() is None
        finally:
            job.kill()
    assert states("a.tracks.json") == {"a.tracks.json": "finished before"}


def test_a_kill_in_the_middle_of_a_change_is_undone(in_process):
    states(tracks_of("a.mp4", "first words"))
    change = """import os, pathlib; from stream.search.database import open_index
with open_index(pathlib.Path("i.db")) as database, database.transaction(writes=True) as connection:
    connection.execute("DELETE FROM passages")
    connection.execute("INSERT INTO pictures (webp) VALUES (zeroblob(9000000))")
    os.kill(os.getpid(), 9)"""
    assert subprocess.run([sys.executable, "-c", change]).returncode == -9 and Path("i.db-journal").exists()
    assert found("first words") == ["a.mp4"] and ask("PRAGMA integrity_check") == [("ok",)]


def test_on_a_cluster(in_tmp):
    tracks_of("a.mp4", "first words"), tracks_of("b.mp4", "second words")
    settings = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, **settings) as cluster, Client(cluster):
        assert set(states(".", scheduler=cluster.scheduler_address).values()) == {"done"}
    assert found("words") == ["a.mp4", "b.mp4"]


def test_format_1_is_still_read():
    (hit,) = search_index(Path(__file__).with_name("format_1.db"), "street opem")
    assert (hit.video.name, hit.start, hit.end, hit.text) == ("sign.mp4", 0, 1, "Market Street Open daily")

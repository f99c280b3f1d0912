import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

import av
import psutil
import pytest
from clips import sign_frames, write_video
from conftest import COMMAND, free_port, wait_until
from distributed import Client
from PIL import Image

from stream import load_tracks, save_tracks
from stream.archive.listing import list_videos
from stream.archive.run import process_archive
from textdet.runtime.models import SHIPPED


def run(*arguments):
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=200)
    return done.returncode, done.stderr.splitlines()


def outputs(folder):
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file() and ".textdet" not in str(path))
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def test_a_folder_with_twins_and_a_bad_file(in_tmp, clip):
    for name in "in/a.mp4", "in/a.mov", "in/deep/a.mp4", "other/a.mp4":
        Path(name).parent.mkdir(exist_ok=True)
        shutil.copy(clip, name)
    Path("in/bad.mkv").write_text("no video")
    Path("in/notes.txt").write_text("not for us")
    code, (left_out, summary, failure) = run("annotate", "in", "-o", "out")
    assert left_out == "left out (not a video): in/notes.txt"
    assert code == 1 and "3 videos done" in summary and "bad.mkv: not a video" in failure
    first, times = outputs("out"), {path: path.stat().st_mtime_ns for path in Path("out").rglob("*.mp4")}
    assert len(first) == 6 and "deep/a.tracks.json" in first

    code, (_, summary, _) = run("annotate", "other/a.mp4", "in", "-o", "out")
    assert "1 video done" in summary and "3 finished before" in summary
    assert first.items() < outputs("out").items()
    assert times == {path: path.stat().st_mtime_ns for path in times}
    sources = {load_tracks(path).video["source"] for path in Path("out").rglob("*.json")}
    assert len(sources) == 4


def states(*inputs, folder="out", **options):
    """What became of each video: "done", "finished before" or its error."""
    _, outcomes = process_archive(inputs, folder, threads=1, **options)
    return [outcome.error or ("done" if outcome.summary else "finished before") for outcome in outcomes]


@pytest.fixture
def in_process(in_tmp, monkeypatch):
    """An archive without the cost of starting its workers."""
    monkeypatch.setattr("stream.archive.jobs.local_executor", lambda _: nullcontext((pool, lambda: 1)))
    with ThreadPoolExecutor(1) as pool:
        yield


def test_a_changed_video_other_settings_and_other_models_are_done_again(in_process):
    write_video("a.mp4", sign_frames(3))
    assert [states("a.mp4"), states("a.mp4")] == [["done"], ["finished before"]]
    write_video("a.mp4", sign_frames(5))
    assert states("a.mp4") == ["done"] and len(load_tracks("out/a.tracks.json").frames) == 5
    assert states("a.mp4", min_height=3) == ["done"]
    save_tracks("a.mp4", "out/a.tracks.json", end=0.05)
    assert states("a.mp4", min_height=3) == ["done"]

    for folder in "one", "two", "three":
        shutil.copytree(SHIPPED, f"{folder}/models")
    Path("two/models/models.json").write_text(Path("two/models/models.json").read_text() + "\n")
    assert states("a.mp4", models="one/models") == ["done"]
    assert states("a.mp4", models="three/models") == ["finished before"]
    assert states("a.mp4", models="two/models") == ["done"]


def test_a_playlist_is_done_again_when_a_part_changes(in_process):
    Path("list.ffconcat").write_text("ffconcat version 1.0\nfile a.mp4\n")
    for count in 2, 3:
        write_video("a.mp4", sign_frames(count))
        assert [states("list.ffconcat"), states("list.ffconcat")] == [["done"], ["finished before"]]


def test_corrections_and_the_users_own_files_are_kept(in_process):
    write_video("a.mp4", sign_frames(3))
    Path("b.mp4").write_text("no video yet")
    assert "not a video" in states("a.mp4", "b.mp4")[1]
    write_video("b.mp4", sign_frames(3))
    Path("out/b.tracks.json").write_text("mine")
    Path("out/a.tracks.json").write_text(Path("out/a.tracks.json").read_text().replace('"text":null', '"text":"x"'))
    before = outputs("out")
    assert states("a.mp4") == ["finished before"]
    changed, foreign = states("a.mp4", "b.mp4", annotate=True)
    assert "was changed since" in changed and "b.tracks.json: already exists" in foreign
    assert outputs("out") == before


def test_crops_are_made_if_missing_and_those_of_another_run_are_kept(in_process):
    for folder in "xy":
        Path(folder).mkdir()
        write_video(f"{folder}/a.mp4", sign_frames(3))
    assert [states("x"), states("x", crops="crops"), states("x", crops="crops")] == [["done"]] * 2 + [
        ["finished before"]
    ]
    before = outputs("crops")
    assert "made from another input" in states("y", folder="other", crops="crops")[0]
    assert outputs("crops") == before and len(before) == 4
    assert states("x", crops="elsewhere") == ["done"]


def test_two_runs_at_once_give_videos_of_one_name_a_name_each(in_process):
    for folder in "xy":
        Path(folder).mkdir()
        write_video(f"{folder}/a.mp4", sign_frames(3))
    runs = [process_archive([folder], "out")[1] for folder in "xy"]
    with ThreadPoolExecutor(2) as pool:
        assert all(outcome.summary for (outcome,) in pool.map(list, runs))
    assert len({load_tracks(path).video["source"] for path in Path("out").glob("*.json")}) == 2


def test_the_decoder_judges_what_is_a_video_and_the_rest_is_listed(in_tmp):
    for folder in "in", "far":
        Path(folder).mkdir()
    videos = {"a.264": ("h264", "libx264"), "b.m2v": ("mpeg2video",) * 2, "c.f4v": ("f4v", "libx264")}
    videos |= {
        "d.mjpeg": ("mjpeg",) * 2,
        "talk.annotated.final.mp4": ("mp4", "libx264"),
        "../far/e": ("mp4", "libx264"),
    }
    for name, (muxer, codec) in videos.items():
        with av.open(f"in/{name}", "w", muxer) as file:
            stream = file.add_stream(codec, 25, width=320, height=192)
            stream.cctx.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
            for image in [*(av.VideoFrame.from_ndarray(image, "rgb24") for image in sign_frames(4)), None]:
                file.mux(stream.encode(image))
    Path("in/linked").symlink_to("../far")
    Path("in/loop").symlink_to(".")
    os.mkfifo("in/pipe.mp4")
    for name in "talk.annotated.mp4", ".hidden.mp4":
        shutil.copy("far/e", f"in/{name}")
    Image.fromarray(sign_frames(1)[0]).save("in/photo.jpg")
    Path("in/notes.txt").write_text("some words\n" * 999)
    Path("in/list.ffconcat").write_text("ffconcat version 1.0\nfile c.f4v\n")
    Path("in/empty").touch()

    listing = list_videos([Path("in")])
    assert list(map(str, listing.videos.values())) == ["a", "b", "c", "d", "linked/e", "talk.annotated.final"]
    assert {reason: [path.name for path in paths] for reason, paths in listing.left_out.items()} == {
        "hidden": [".hidden.mp4"],
        "annotated already": ["talk.annotated.mp4"],
        "not a regular file": ["pipe.mp4"],
        "not a video": ["empty", "list.ffconcat", "notes.txt", "photo.jpg"],
    }


def test_workers_end_with_a_killed_run(in_tmp):
    write_video("a.mp4", sign_frames() * 12, options={"preset": "ultrafast"})
    with subprocess.Popen([COMMAND, "track", ".", "-o", "out", "--max-gap", "0"], stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: list(Path("out").glob(".textdet-*.json")))
        children = psutil.Process(process.pid).children()
        process.kill()

    def is_over(child):
        with suppress(psutil.NoSuchProcess):
            return child.status() == psutil.STATUS_ZOMBIE
        return True

    wait_until(lambda: all(map(is_over, children)))
    assert not outputs("out")
    assert run("track", ".", "-o", "out", "--end", "0.1")[0] == 0
    assert not list(Path("out").glob(".textdet-*.json"))


def test_sigterm_leaves_partial_files_and_the_next_run_finishes(in_tmp):
    for name in "ab":
        write_video(f"{name}.mp4", sign_frames() * 12, options={"preset": "ultrafast"})
    with subprocess.Popen([COMMAND, "track", ".", "-o", "out", "--max-gap", "0.05"]) as process:
        wait_until(lambda: any(path.stat().st_size for path in Path("out").glob(".textdet-*.json")))
        children = psutil.Process(process.pid).children()
        process.terminate()
    assert process.returncode and not psutil.wait_procs(children, 10)[1]
    assert outputs("out") and all(".partial." in name for name in outputs("out"))
    assert run("track", ".", "-o", "out", "--end", "1")[0] == 0


@contextmanager
def dask(*arguments):
    command = [Path(sys.executable).with_name("dask"), *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    with subprocess.Popen([*command, "--dashboard-address", "127.0.0.1:0"], stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_cluster_that_loses_a_worker_gives_what_a_local_run_gives(in_tmp):
    Path("in").mkdir()
    for n in range(4):
        write_video(f"in/{n}.mp4", sign_frames(20 + n) * 4, options={"preset": "ultrafast"})
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    with ExitStack() as stack:
        stack.enter_context(dask("scheduler", "--port", str(port)))
        workers = [stack.enter_context(dask("worker", address, "--nthreads", "1", "--no-nanny")) for _ in range(2)]
        with subprocess.Popen(
            [COMMAND, "track", "in", "-o", "far", "--max-gap", "0.1", "--scheduler", address]
        ) as process:
            wait_until(lambda: any("far/.textdet" in file.path for file in psutil.Process(workers[0].pid).open_files()))
            os.kill(workers[0].pid, signal.SIGKILL)
        assert process.returncode == 0
    assert run("track", "in", "-o", "near", "--max-gap", "0.1")[0] == 0
    assert len(outputs("far")) == 4
    assert outputs("far") == outputs("near")
    assert not list(Path("far").glob(".textdet-*.json"))


def test_a_lost_scheduler_is_named_in_one_line(in_tmp):
    write_video("a.mp4", sign_frames(3))
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    command = [COMMAND, "track", ".", "-o", "out", "--scheduler", address]
    with (
        dask("scheduler", "--port", str(port)) as scheduler,
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process,
    ):
        with Client(address, set_as_default=False) as watcher:
            wait_until(lambda: watcher.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)))
        scheduler.kill()
        errors = process.communicate(timeout=200)[1]
    assert process.returncode == 1
    assert errors == f"textdet: {address}: the Dask scheduler was lost; run this again to do the rest\n"

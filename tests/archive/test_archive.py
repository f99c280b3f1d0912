import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
from clips import sign_frames, write_video
from conftest import COMMAND, free_port, wait_until

from stream import load_tracks


def run(*arguments):
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=200)
    return done.returncode, done.stderr.splitlines()


def outputs(folder):
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file() and "archive" not in path.name)
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def test_a_folder_with_twins_and_a_bad_file(in_tmp, clip):
    for name in "in/a.mp4", "in/a.mov", "in/deep/a.mp4", "other/a.mp4":
        Path(name).parent.mkdir(exist_ok=True)
        shutil.copy(clip, name)
    Path("in/bad.mkv").write_text("no video")
    Path("in/notes.txt").write_text("not for us")
    code, (summary, failure) = run("annotate", "in", "-o", "out")
    assert code == 1 and "3 videos done" in summary and "bad.mkv: not a video" in failure
    first, times = outputs("out"), {path: path.stat().st_mtime_ns for path in Path("out").rglob("*.mp4")}
    assert len(first) == 6 and "deep/a.tracks.json" in first

    code, (summary, _) = run("annotate", "other/a.mp4", "in", "-o", "out")
    assert "1 video done" in summary and "3 finished before" in summary
    assert first.items() < outputs("out").items()
    assert times == {path: path.stat().st_mtime_ns for path in times}
    sources = {load_tracks(path).video["source"] for path in Path("out").rglob("*.json")}
    assert len(sources) == 4

    code, (_, failure) = run("annotate", "in/a.mov", "-o", "out", "--end", "0.5")
    assert code == 1 and "--force" in failure  # other settings: neither finished nor ours to replace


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

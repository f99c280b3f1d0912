"""The one rule for outputs: nothing of the user's is lost."""

import os
import shutil
import stat
import threading
from pathlib import Path

import pytest
from clips import sign_frames, write_video

from stream import annotate_video, export_tracks, load_tracks, save_tracks
from textdet import TextdetError


@pytest.fixture
def video(in_tmp):
    return Path(write_video("v.mp4", sign_frames(4)))


def contents(folder="."):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def crops():
    return sorted(path.name for path in Path("crops").glob("track-*"))


def once(action):
    """A `progress` function that acts in the middle of a run."""
    actions = [action]
    return lambda summary: actions and actions.pop()()


def test_a_run_replaces_its_own_unchanged_files_also_after_a_move(video, in_tmp):
    Path("a").mkdir()
    video.rename("a/v.mp4")
    save_tracks("a/v.mp4", "a/v.tracks.json", end=0.05)
    shutil.copytree("a", "b", copy_function=shutil.copy)
    annotate_video("b/v.mp4", "b/v.annotated.mp4")
    assert len(load_tracks("b/v.tracks.json").frames) == 4


@pytest.mark.parametrize("name", ["v.tracks.json", "v.annotated.mp4", "crops/track-000002.png"])
def test_a_changed_file_is_kept(video, name):
    annotate_video(video, crops="crops")
    status = Path(name).stat()
    Path(name).write_bytes(Path(name).read_bytes()[::-1])
    os.utime(name, ns=(status.st_atime_ns, status.st_mtime_ns))
    before = contents()
    with pytest.raises(TextdetError, match=f"{name}: already exists, and was changed"):
        annotate_video(video, crops="crops")
    assert contents() == before


def test_the_results_of_another_video_of_the_same_name_are_kept(video):
    Path("other").mkdir()
    save_tracks(video)
    with pytest.raises(TextdetError, match="made from another input"):
        save_tracks(shutil.copy(video, "other"))


def test_what_came_through_a_pipe_cannot_be_made_again_and_is_kept(in_tmp):
    data = Path(write_video("v.ts", sign_frames(4))).read_bytes()
    os.mkfifo("pipe")

    def record():
        threading.Thread(target=Path("pipe").write_bytes, args=[data], daemon=True).start()
        save_tracks("pipe")

    record()
    with pytest.raises(TextdetError, match="already exists"):
        record()


def test_old_crops_go_only_once_the_new_ones_are_whole(video):
    save_tracks(video, crops="crops")
    Path("crops/notes.txt").write_text("mine")
    before = contents()
    with pytest.raises(TextdetError, match="mistyped"):
        save_tracks(video, crops="crops", force=True, models="mistyped")
    with pytest.raises(ZeroDivisionError):
        save_tracks(video, crops="crops", force=True, progress=lambda summary: 1 / 0)
    assert contents() == before and len(crops()) == 4
    save_tracks(video, crops="crops", region=(0, 0, 320, 75))
    assert crops() == ["track-000001.png", "track-000002.png"] and Path("crops/notes.txt").exists()


def test_the_crops_of_a_stopped_run_replace_nothing(video):
    def stop(summary):
        raise KeyboardInterrupt

    save_tracks(video, crops="crops")
    before = contents()
    with pytest.raises(KeyboardInterrupt):
        save_tracks(video, crops="crops", force=True, progress=stop)
    assert before.items() < contents().items() and len(contents("crops/crops.partial")) == 4


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("output", ["v.tracks.json", "elsewhere.json"])
def test_one_run_at_a_time_has_a_name(video, force, output):
    def second_run():
        with pytest.raises(TextdetError, match="another run is writing it"):
            save_tracks(other, output, crops="crops", force=force)

    other = shutil.copy(video, "w.mp4")
    save_tracks(video, crops="crops", progress=once(second_run))
    assert load_tracks("v.tracks.json").video["source"] == "v.mp4" and not list(Path().rglob(".textdet-*"))


def test_a_file_that_is_saved_during_the_run_is_kept_and_so_is_the_result(video):
    with pytest.raises(TextdetError, match=r"already exists.*v\.tracks\.new\.json"):
        save_tracks(video, progress=once(lambda: Path("v.tracks.json").write_text("mine")))
    assert Path("v.tracks.json").read_text() == "mine" and load_tracks("v.tracks.new.json").complete


def test_a_run_that_dies_between_two_crops_can_be_run_again(video, monkeypatch):
    def die_at_the_third(scratch, path):
        assert path.name != "track-000003.png"
        scratch.replace(path)

    save_tracks(video, crops="crops", start=0.1)
    with monkeypatch.context() as patch, pytest.raises(AssertionError):
        patch.setattr("stream.claims.publish", die_at_the_third)
        save_tracks(video, crops="crops")
    save_tracks(video, crops="crops")


def test_no_part_of_a_playlist_is_written_over(video):
    Path("list.ffconcat").write_text("ffconcat version 1.0\nfile v.mp4\n")
    with pytest.raises(TextdetError, match=r"v\.mp4: is an input"):
        annotate_video("list.ffconcat", video, force=True)


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o400])
def test_a_replaced_file_keeps_its_mode(video, mode):
    def check_scratch():
        (scratch,) = Path().glob(".textdet-*.json")
        assert not scratch.stat().st_mode & 0o077 & ~mode

    save_tracks(video, crops="crops")
    export_tracks("v.tracks.json", "v.csv")
    paths = Path("v.tracks.json"), Path("v.csv"), Path("crops/track-000001.png")
    for path in paths:
        path.chmod(mode)
    save_tracks(video, crops="crops", force=True, progress=once(check_scratch))
    export_tracks("v.tracks.json", "v.csv", force=True)
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {mode}

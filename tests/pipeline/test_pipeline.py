import asyncio
import subprocess
import sys
import threading
import time
import weakref
from pathlib import Path

import numpy as np
import pytest
from clips import sign, sign_frames, words_of, write_video

from stream import annotate_video, save_tracks, track_video, track_video_async
from stream.exports.entries import frame_entry
from stream.exports.truth import paired_frames
from stream.render.writer import VideoWriter
from stream.video.display import Display
from stream.video.source import Source
from textdet import Detector, TextdetError, Words
from textdet.geometry import ious
from tracking import Hindsight
from tracking.evaluation import score_tracks


def our_threads():
    return [thread.name for thread in threading.enumerate() if thread.name.startswith("textdet")]


def test_every_frame_has_its_words_under_steady_ids(clip):
    results = list(track_video(clip))
    assert [result.frame for result in results] == list(range(25))
    assert [result.time for result in results] == pytest.approx(np.arange(25) / 25)
    assert sum(result.keyframe for result in results) <= 4
    for result in results:
        assert result.words.tracks.tolist() == results[0].words.tracks.tolist()
        assert np.diag(ious(result.words.quads, sign(result.frame)[1])).min() > 0.7
    assert sorted(track.track for result in results for track in result.ended) == [1, 2, 3, 4]


def test_the_async_form_gives_the_same(clip):
    async def both():
        return [frame_entry(r) async for r in track_video_async(clip)], [frame_entry(r) for r in track_video(clip)]

    waited, blocked = asyncio.run(both())
    assert waited == blocked


def test_results_do_not_depend_on_threads(clip, tmp_path):
    outputs = [annotate_video(clip, tmp_path / f"{n}.mp4", threads=n, max_gap=0.1).outputs for n in (1, 4)]
    for one, other in zip(*outputs, strict=True):
        assert one.read_bytes() == other.read_bytes()


def test_with_one_thread_the_stages_take_turns(clip, tmp_path, monkeypatch):
    at_work, most = set(), []

    def watch(owner, name):
        def watched(*arguments, **options):
            at_work.add(name)
            time.sleep(0.003)
            most.append(len(at_work))
            at_work.discard(name)
            return real(*arguments, **options)

        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, watched)

    for stage in (Display, "show"), (Detector, "detect"), (Hindsight, "push"), (VideoWriter, "write"):
        watch(*stage)
    annotate_video(clip, tmp_path / "out.mp4", threads=1)
    assert max(most) == 1


def test_a_users_detector_gets_rgb(clip, tmp_path, read_json):
    class RedPatch:
        def detect(self, image):
            assert np.abs(image[170, 50] - np.array([200, 40, 30])).max() < 6
            return words_of(sign()[1][:1])

    save_tracks(clip, tmp_path / "t.json", detector=RedPatch(), end=0.2)
    saved = read_json(tmp_path / "t.json")
    assert (saved["settings"]["method"], len(saved["frames"]), len(saved["tracks"])) == ("custom", 5, 1)


def test_a_subclass_of_the_detector_may_override_detect(clip):
    class FirstWord(Detector):
        def detect(self, image):
            return super().detect(image)[:1]

    assert {len(frame.words) for frame in track_video(clip, detector=FirstWord())} == {1}


def test_results_are_read_only(clip):
    with pytest.raises(ValueError, match="read-only"):
        next(iter(list(track_video(clip)))).words.quads[:] *= 2


def test_region_start_and_end(clip):
    results = list(track_video(clip, region=(11, 75, 320, 135), start=0.4, end=0.8))
    assert [result.frame for result in results] == list(range(10, 20))
    assert results[0].time == pytest.approx(0.4)
    assert results[0].searched == pytest.approx(0.31, abs=0.01)
    assert all(np.diag(ious(r.words.quads, sign(r.frame)[1][2:])).min() > 0.7 for r in results)


@pytest.mark.parametrize("options", [{"start": 5}, {"start": -1}, {"start": 1, "end": 1}, {"region": (400, 0, 500, 9)}])
def test_impossible_options_are_refused(clip, options):
    with pytest.raises(TextdetError):
        list(track_video(clip, **options))


@pytest.mark.parametrize(
    "stage",
    ["stream.video.display.Display.show", "textdet.detector.Detector.explain", Hindsight.push, VideoWriter.write],
)
def test_an_error_in_any_stage_stops_all_and_leaves_no_file(clip, tmp_path, monkeypatch, stage):
    def fail(*_, **__):
        raise ZeroDivisionError

    monkeypatch.setattr(stage if isinstance(stage, str) else f"{stage.__module__}.{stage.__qualname__}", fail)
    with pytest.raises(ZeroDivisionError):
        annotate_video(clip, tmp_path / "out.mp4")
    assert not our_threads()
    assert not list(tmp_path.iterdir())


def test_frames_held_are_bounded_and_leaving_early_stops_the_work(tmp_path, monkeypatch):
    class Nothing:
        def detect(self, image):
            return Words.empty()

    video = write_video(tmp_path / "long.mp4", [frame[:32, :32] for frame in sign_frames(1)] * 900)
    decoded, frames = [], Source.frames

    def watched(*arguments):
        for frame in frames(*arguments):
            decoded.append(weakref.ref(frame))
            yield frame

    monkeypatch.setattr(Source, "frames", watched)
    for result in track_video(video, detector=Nothing()):
        if result.frame == 500:
            time.sleep(0.3)  # a slow reader: every queue fills
            assert sum(frame() is not None for frame in decoded) < 100
            break
    assert len(decoded) < 600
    assert not our_threads()


@pytest.mark.parametrize(
    ("kind", "models", "mota", "idf1"),
    [
        ("focused", None, 0.96, 0.96),
        ("captions", None, 0.985, 0.985),
        # One faint word is worth 0.07 here, so the tracker is also held to a detector that never changes.
        ("incidental", Path(__file__).parents[1] / "formats/0.1.0/models", 0.6, 0.75),
        ("incidental", None, 0.55, 0.71),
    ],
)
def test_tracking_quality_on_generated_clips(shared, tmp_path, kind, models, mota, idf1):
    videos = sorted((shared / "tracks").glob(f"{kind}_*.mp4"))
    found = [save_tracks(video, tmp_path / f"{video.stem}.json", models=models).outputs[0] for video in videos]
    scores = score_tracks(map(paired_frames, [video.with_suffix(".truth.json") for video in videos], found))
    assert scores.mota >= mota
    assert scores.idf1 >= idf1


def test_a_program_may_end_in_mid_video(clip):
    program = "import sys, stream; frames = stream.track_video(sys.argv[1], max_gap=0); next(frames)"
    run = subprocess.run([sys.executable, "-c", program, clip], capture_output=True, text=True, timeout=120)
    assert (run.returncode, run.stderr) == (0, "")

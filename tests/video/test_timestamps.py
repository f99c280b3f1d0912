"""Frame times, against what was put into the stamps and against FFmpeg's own programs."""

import json
import random
import shutil
import subprocess
from contextlib import closing
from fractions import Fraction

import av
import numpy as np
import pytest
from clips import click_time, noise_frames, read_video, write_video

from stream import annotate_video
from stream.video.source import Source
from stream.video.timestamps import Clock

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffprobe"), reason="needs ffmpeg and ffprobe")


def clock_times(stamps, rate=25):
    """Both are counted in 25ths of a second."""
    clock = Clock(Fraction(0), Fraction(rate))
    return [25 * clock.time(None if stamp is None else Fraction(stamp, 25)) for stamp in stamps]


@pytest.mark.parametrize(
    ("stamps", "times"),
    [
        ([None] * 4, [0, 1, 2, 3]),
        ([0] * 99, list(range(99))),
        ([0, 1, 1, 2], [0, 1, 1.5, 2]),
        ([50, 51, 0, 1], [50, 51, 52, 53]),
        ([0, 1, 75, 75, 76], [0, 1, 75, 75.5, 76]),
        ([0, 1, 78, 77, 78, 79], [0, 1, 78, 78.5, 78.75, 79]),
        ([0, 1, 78, 2, 81, 82], [0, 1, 78, 79, 81, 82]),
    ],
    ids=["missing", "stuck", "repeated", "reset", "gap, repeated", "gap, reordered", "gap, stale"],
)
def test_clock(stamps, times):
    assert clock_times(stamps) == times


def faulty_stamps(rng, faults):
    """Stamps, and each one's true time or None where a fault leaves that open. Faults come in bursts."""
    stamps, truth, now, origin = [], [], 100, 0
    for _ in range(6):
        for time in range(now, now := now + rng.randint(20, 30)):
            stamps.append(time - origin)
            truth.append(time)
        for fault in rng.sample(faults, 3):
            if fault == "gap":
                now += rng.randint(1, 2000)
                new = [now - origin]
            elif fault == "reset":
                origin = now + rng.randint(100, 5000) + max(origin, 0)
                stamps += range(now - origin, now - origin + 20)
                truth += range(now, now := now + 20)
                continue
            else:
                own = now - origin
                new = {
                    "repeat": [own] * rng.randint(2, 5),
                    "missing": [None] * rng.randint(1, 5),
                    "reorder": rng.sample(range(own, own + 4), 4),
                    "stale": [own, own - rng.randint(30, 90)],
                }[fault]
            stamps += new
            truth += [None] * len(new)
            now += len(new)
            if "reset" in faults and fault != "gap":  # where a reset lands is known only after a sound frame
                stamps += range(now - origin, now - origin + 3)
                truth += [None, *range(now + 1, now + 3)]
                now += 3
    return stamps, truth


@pytest.mark.parametrize("resets", [[], ["reset"]])
def test_no_fault_spreads_to_later_frames(resets):
    for seed in range(100):
        stamps, truth = faulty_stamps(random.Random(seed), ["gap", "repeat", "missing", "reorder", "stale", *resets])
        times = clock_times(stamps)
        assert (np.diff(times) > 0).all(), seed
        errors = np.array([float(time - true) for time, true in zip(times, truth, strict=True) if true is not None])
        assert np.abs(errors).max() <= 1 and np.mean(errors == 0) > 0.95, seed


def test_a_low_mean_rate_does_not_stretch_a_repeated_stamp():
    assert clock_times([0, 500, 501, 501, 502], rate=Fraction(1, 5)) == [0, 500, 501, 501.5, 502]


def restamped(video, path, stamps):
    """A copy of an intra-only video whose frames are shown at `stamps` 25ths of a second."""
    with av.open(video) as given, av.open(path, "w") as output:
        stream = output.add_stream_from_template(given.streams.video[0], opaque=True)
        for packet, stamp in zip(given.demux(), stamps, strict=False):
            packet.stream, packet.time_base = stream, Fraction(1, 25)
            packet.pts, packet.dts, packet.duration = stamp, 0, 1
            output.mux(packet)
    return path


def times_and_skipped(video):
    with closing(Source(video)) as source:
        return np.array([frame.time for frame in source.frames()]), source.skipped


def run(*command):
    return subprocess.run([*map(str, command), "-v", "error"], capture_output=True, check=True, text=True).stdout


@needs_ffmpeg
@pytest.mark.parametrize("seed", range(4))
def test_times_are_ffprobe_s_wherever_those_rise(tmp_path, seed):
    stamps = faulty_stamps(random.Random(seed), ["gap", "repeat", "reorder"])[0]
    plain = write_video(tmp_path / "plain.mkv", noise_frames(len(stamps)), codec="mjpeg", pix_fmt="yuvj420p")
    video = restamped(plain, tmp_path / "v.mkv", stamps)
    found = json.loads(run("ffprobe", video, "-of", "json", "-show_entries", "frame=best_effort_timestamp_time"))
    probed = np.array([float(frame["best_effort_timestamp_time"]) for frame in found["frames"]])
    times, skipped = times_and_skipped(video)
    errors = np.abs(times - (probed - probed[0]))[1:][probed[1:] > np.maximum.accumulate(probed)[:-1]]
    assert errors.max() <= 0.04 and np.mean(errors < 1e-3) > 0.9
    assert skipped == []


def joined(folder, starts, **how):
    parts = [
        write_video(folder / f"{index}.ts", noise_frames(25), muxer={"output_ts_offset": str(start)}, **how)
        for index, start in enumerate(starts)
    ]
    (folder / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    return folder / "joined.ts"


@pytest.mark.parametrize("sound", [None, "aac"])
@pytest.mark.parametrize("starts", [(1, 3600), (3600, 1), (1, 1, 1), (1, 3600, 1, 90000)])
def test_joined_recordings_follow_each_other(tmp_path, starts, sound):
    times, skipped = times_and_skipped(joined(tmp_path, starts, sound=sound))
    assert len(times) == 25 * len(starts) and skipped == []
    assert np.diff(times) == pytest.approx(0.04, abs=0.045 if sound else 1e-3)


@needs_ffmpeg
def test_joined_recordings_last_as_long_as_ffmpeg_says(tmp_path):
    video = joined(tmp_path, (1, 3600, 20), sound="aac")
    run("ffmpeg", "-i", video, "-vsync", "passthrough", tmp_path / "theirs.mkv")
    assert times_and_skipped(video)[0] == pytest.approx(read_video(tmp_path / "theirs.mkv")[0], abs=0.15)


@pytest.mark.parametrize("second", [1, 3600])
def test_sound_stays_in_step_over_a_join(tmp_path, second):
    video = joined(tmp_path, (1, second), sound="aac")
    output = annotate_video(video, tmp_path / "out.mp4", start=times_and_skipped(video)[0][25]).outputs[0]
    assert click_time(output) == pytest.approx(0.6, abs=0.015)

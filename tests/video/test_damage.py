"""What is missing is reported, what is left keeps its time, and a healthy file is never called damaged."""

import random
from contextlib import closing

import numpy as np
import pytest
from clips import noise_frames, write_video

from stream.video.source import Source

CODECS = {"mp4": "libx264", "mkv": "libx264", "ts": "libx264", "m2ts": "libx264", "flv": "libx264", "avi": "mpeg4"}
SMALL_CLUSTERS = {"mkv": {"cluster_time_limit": "300"}, "mp4": {"movflags": "+faststart"}}


def clip(folder, suffix, count=150, muxer=None, **how):
    how = {
        "codec": CODECS[suffix],
        "options": {"g": "10"},
        "muxer": SMALL_CLUSTERS.get(suffix, {}) | (muxer or {}),
    } | how
    return write_video(folder / f"v.{suffix}", noise_frames(count), **how)


def read(video):
    """Each frame's picture by its time in milliseconds, and the spans skipped."""
    with closing(Source(video, threads=2)) as source:
        return {round(frame.time * 1000): frame.planes.y.tobytes() for frame in source.frames()}, source.skipped


def check_report(video, whole):
    frames, skipped = read(video)
    time_of = {picture: time for time, picture in whole.items()}
    errors = np.array([time - time_of[picture] for time, picture in frames.items() if picture in time_of])
    assert np.mean(np.abs(errors) <= 1) > 0.95 and max(frames) <= max(whole) + 40
    missing = np.array([time for time in whole if np.abs(np.array([*frames]) - time).min() > 20]) / 1000
    assert len(missing) and all(any(start - 0.02 <= time < end for start, end in skipped) for time in missing)
    assert all(missing.min() - 0.5 < start and end < missing.max() + 0.5 for start, end in skipped)


@pytest.mark.parametrize("sound", [None, "aac"])
@pytest.mark.parametrize("suffix", CODECS)
def test_a_zeroed_tenth_is_reported_where_it_is(tmp_path, suffix, sound):
    video, rng = clip(tmp_path, suffix, sound=sound), random.Random(0)
    (whole, skipped), data = read(video), video.read_bytes()
    assert skipped == []
    for _ in range(5):
        start, size = int(rng.uniform(0.2, 0.75) * len(data)), len(data) // 10
        video.write_bytes(data[:start] + bytes(size) + data[start + size :])
        check_report(video, whole)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "flv", "avi"])
@pytest.mark.parametrize("first", [0, 100])
def test_the_lost_half_of_a_cut_off_file_is_reported(tmp_path, suffix, first):
    video = clip(tmp_path, suffix, muxer={"output_ts_offset": str(first)})
    whole = read(video)[0]
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    check_report(video, whole)


@pytest.mark.parametrize("fill", [b"", b"\0"], ids=["dropped", "zeroed"])
def test_lost_transport_packets_are_reported(tmp_path, fill):
    video = clip(tmp_path, "ts", count=600 if fill else 150)  # a hole of over 10 s is still not a new clock
    whole, data = read(video)[0], video.read_bytes()
    start, end = (len(data) // 188 * fifths // 5 * 188 for fifths in (1, 4))
    video.write_bytes(data[:start] + fill * (end - start) + data[end:])
    check_report(video, whole)


@pytest.mark.parametrize("suffix", CODECS)
@pytest.mark.parametrize("first", [0, 100])
def test_a_pause_or_a_late_start_is_not_damage(tmp_path, suffix, first):
    times = np.arange(50) / 25 + np.repeat([0, 3], 25)
    muxer = {"output_ts_offset": str(first * (suffix != "avi"))}
    muxer |= {"muxrate": "2000000"} if suffix == "ts" else {}  # which fills the pause with null packets
    frames, skipped = read(clip(tmp_path, suffix, 50, muxer, times=times, sound="aac" if suffix != "avi" else None))
    assert np.diff([*frames]) == pytest.approx(np.diff(times) * 1000, abs=1)
    assert skipped == []


def test_a_pause_long_after_damage_is_not_damage(tmp_path):
    video = clip(tmp_path, "mkv", times=np.arange(150) / 25 + 3 * (np.arange(150) > 120))
    data = video.read_bytes()
    video.write_bytes(data[: len(data) // 5] + bytes(2000) + data[len(data) // 5 + 2000 :])
    assert 0 < read(video)[1][-1][1] < 3

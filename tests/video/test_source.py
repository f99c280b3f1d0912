"""One clip saved in many ways must give the same tracks."""

import csv
from contextlib import closing
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from clips import read_video, sign, sign_frames, write_video

from stream import annotate_video, track_video
from stream.video.source import Source
from textdet import TextdetError
from textdet.geometry import ious

COUNT = 10
COVER = cv2.imencode(".png", np.zeros((40, 40, 3), np.uint8))[1].tobytes()
UNEVEN = [0, 0.04, 0.05, 0.2, 0.24, 0.6, 0.61, 0.7, 0.9, 1.0]


def with_codec(**values):
    return lambda stream: [setattr(stream.cctx, name, value) for name, value in values.items()]


def turned(degrees, mirrored=False):
    def stored(image):
        return np.rot90(image[:, ::-1] if mirrored else image, -degrees // 90)

    return stored, {"prepare": lambda stream: stream.set_display_rotation(degrees, hflip=mirrored)}


WAYS = {
    "a: 100% 日本.mp4": (None, {}),
    "rot90.mp4": turned(90),
    "rot180.mp4": turned(180),
    "rot270.mp4": turned(270),
    "mirror.mp4": turned(0, mirrored=True),
    "rot90mirror.mp4": turned(90, mirrored=True),
    "anamorphic.mp4": (
        lambda image: cv2.resize(image, (240, 192)),
        {"prepare": with_codec(sample_aspect_ratio=Fraction(4, 3))},
    ),
    "odd.mkv": (lambda image: image[:191, :319], {"codec": "ffv1"}),
    "uneven.mp4": (None, {"times": UNEVEN}),
    "late.ts": (None, {"times": 100 + np.arange(COUNT) / 25}),
    "unstamped.h264": (None, {}),
    "interlaced.mp4": (None, {"options": {"crf": "14", "flags": "+ildct+ilme"}}),
    "422.mp4": (None, {"pix_fmt": "yuv422p"}),
    "444.mp4": (None, {"pix_fmt": "yuv444p"}),
    "10bit.mp4": (None, {"pix_fmt": "yuv420p10le"}),
    "full.mp4": (None, {"prepare": with_codec(color_range=2)}),
    "rgb.mkv": (None, {"codec": "ffv1", "pix_fmt": "bgr0"}),
    "alpha.mov": (None, {"codec": "png", "pix_fmt": "rgba"}),
    "mpeg4.avi": (None, {"codec": "mpeg4"}),
    "grey.mkv": (None, {"codec": "ffv1", "pix_fmt": "gray"}),
    "palette.gif": (None, {"codec": "gif", "pix_fmt": "rgb8"}),
    "hdr.mp4": (None, {"pix_fmt": "yuv420p10le", "prepare": with_codec(color_trc=16, color_primaries=9)}),
    "wrong-rate.mkv": (None, {"rate": 1000, "times": np.arange(COUNT) / 25}),
    "no-duration.webm": (None, {"codec": "libvpx", "options": {"b": "2M"}, "muxer": {"live": "1"}}),
    "cover-art.mkv": (None, {"prepare": lambda stream: stream.container.add_attachment("c.png", "image/png", COVER)}),
}
OTHER_COLOURS = {"grey.mkv", "palette.gif"}


def ground_colours(picture):
    return np.array([picture[160:184, left : left + 32].mean(axis=(0, 1)) for left in (32, 240)])


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """The quads on each frame of the clip when it is saved plainly."""
    video = write_video(tmp_path_factory.mktemp("clean") / "v.mp4", sign_frames(COUNT))
    quads = [result.words.quads for result in track_video(video)]
    assert all(np.diag(ious(found, sign(index)[1])).min() > 0.65 for index, found in enumerate(quads))
    return quads


@pytest.mark.parametrize("name", WAYS)
def test_same_tracks_and_same_picture(tmp_path, read_json, clean, name):
    stored, how = WAYS[name]
    video = write_video(tmp_path / name, [stored(f) if stored else f for f in sign_frames(COUNT)], **how)
    annotated, tracks = annotate_video(video, tmp_path / f"out {name}.mp4").outputs
    saved, expected_times = read_json(tracks), UNEVEN if name == "uneven.mp4" else np.arange(COUNT) / 25

    assert (len(saved["tracks"]), saved["skipped"]) == (4, [])
    assert [frame["time"] for frame in saved["frames"]] == pytest.approx(expected_times, abs=1e-3)
    for frame in saved["frames"]:
        assert np.diag(ious(np.array([word["quad"] for word in frame["words"]]), clean[frame["frame"]])).min() > 0.8
    times, pictures = read_video(annotated)
    assert times == pytest.approx(expected_times, abs=1e-3)
    assert pictures[0].shape == (192, 320, 3)
    colours = ground_colours(read_video(video)[1][-1] if name in OTHER_COLOURS else sign()[0])
    assert np.abs(ground_colours(pictures[-1]) - colours).max() <= 5
    with av.open(annotated) as made:
        assert (made.streams.video[0].cctx.color_trc == 16) == (name == "hdr.mp4")


def remuxed(video, path, keep, before=lambda output: None):
    with av.open(video) as given, av.open(path, "w") as output:
        before(output)
        stream = output.add_stream_from_template(given.streams.video[0], opaque=True)
        for index, packet in enumerate(given.demux()):
            if packet.size and keep(index, packet):
                packet.stream = stream
                output.mux(packet)
    return path


def stick(_, packet):
    packet.pts = packet.dts = 0
    return True


@pytest.mark.parametrize(
    ("name", "keep", "before", "first"),
    [
        ("mid-gop.ts", lambda index, _: index > 2, lambda _: None, 5),
        ("stuck.mkv", stick, lambda _: None, 0),
        ("data-first.ts", lambda *_: True, lambda output: output.add_data_stream("bin_data"), 0),
    ],
)
def test_odd_packets_give_the_same_tracks(tmp_path, name, keep, before, first):
    clean = write_video(tmp_path / "clean.ts", sign_frames(15), options={"g": "5", "bf": "0", "crf": "14"})
    expected, results = (
        list(track_video(clean))[first:],
        list(track_video(remuxed(clean, tmp_path / name, keep, before))),
    )
    assert np.diff([result.time for result in results]) == pytest.approx([0.04] * (14 - first), abs=2e-3)
    for result, other in zip(results, expected, strict=True):
        assert np.diag(ious(result.words.quads, other.words.quads)).min() > 0.8


@pytest.mark.parametrize("name", ["v.mp4", "v.mkv", "v.ts"])
def test_a_late_start_gives_the_same_frames_with_the_same_numbers(tmp_path, name):
    video = write_video(tmp_path / name, sign_frames(60), options={"g": "8"})
    with closing(Source(video)) as whole, closing(Source(video)) as part:
        for a, b in zip(list(whole.frames())[43:], part.frames(1.7), strict=True):
            assert (a.index, a.time) == (b.index, b.time)
            assert np.array_equal(a.planes.y, b.planes.y)


def test_a_size_change_keeps_the_first_coordinates(tmp_path):
    frames = sign_frames(COUNT)
    first = write_video(tmp_path / "a.h264", frames[:5])
    second = write_video(tmp_path / "b.h264", [cv2.resize(frame, (480, 288)) for frame in frames[5:]])
    first.write_bytes(first.read_bytes() + second.read_bytes())
    results = list(track_video(first))
    assert len(results) == COUNT
    assert np.diag(ious(results[-1].words.quads, sign(COUNT - 1)[1])).min() > 0.65


def test_damage_is_skipped_and_recorded(tmp_path, read_json):
    video = write_video(tmp_path / "v.mp4", sign_frames(), options={"g": "5", "bf": "0"})
    with av.open(video) as container:
        spoiled = [(packet.pos, packet.size) for packet in container.demux()][11:15]
    data = bytearray(video.read_bytes())
    for position, size in spoiled:
        data[position : position + size] = b"\xff" * size
    video.write_bytes(data)
    saved = read_json(annotate_video(video, tmp_path / "out.mp4").outputs[1])
    assert [round(frame["time"] * 25) for frame in saved["frames"]] == [*range(11), *range(15, 25)]
    assert saved["skipped"] == [[0.44, 0.6]]


def test_a_cut_off_file_says_what_is_missing(tmp_path):
    video = write_video(tmp_path / "v.mkv", sign_frames(50), codec="ffv1")
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    summary = annotate_video(video, tmp_path / "out.mp4")
    assert summary.skipped == [[pytest.approx(summary.frames / 25), 2]]


def test_frames_over_the_limit_are_refused(tmp_path):
    (tmp_path / "huge.y4m").write_bytes(b"YUV4MPEG2 W16000 H9000 F25:1 C420\nFRAME\n")
    with pytest.raises(TextdetError, match="over the limit"):
        Source(tmp_path / "huge.y4m")


def test_real_awkward_files_give_all_their_frames_in_order(shared):
    with (shared / "videos.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["file"].startswith("containers")]
    assert rows
    for row in rows:
        with closing(Source(shared / row["file"])) as source:
            frames = [(frame.time, frame.planes.size) for frame in source.frames()]
        times, sizes = zip(*frames, strict=True)
        assert (np.diff(times) > 0).all(), row["file"]
        assert len(set(sizes)) == 1
        assert len(frames) == int(row["frames"]), row["file"]

from contextlib import closing

import av
import numpy as np
import pytest
from clips import click_time, read_video, sign_frames, write_video

from stream import annotate_video
from stream.render.drawing import RGB_PALETTE
from stream.render.writer import VideoWriter
from stream.video.source import Source


def test_it_is_h264_that_browsers_play_with_the_sound_untouched(clip, tmp_path):
    output = annotate_video(clip, tmp_path / "out.mp4").outputs[0]
    with av.open(output) as made, av.open(clip) as given:
        video = made.streams.video[0]
        assert (video.cctx.name, video.cctx.format.name, video.duration * video.time_base) == (
            "h264",
            "yuv420p",
            1,
        )
        assert [bytes(packet) for packet in made.demux(audio=0)] == [bytes(packet) for packet in given.demux(audio=0)]
    assert output.read_bytes().index(b"moov") < output.read_bytes().index(b"mdat")


def test_each_track_keeps_its_colour_and_the_rest_of_the_picture_is_left_alone(clip, tmp_path, read_json):
    output, tracks = annotate_video(clip, tmp_path / "out.mp4").outputs
    for drawn, plain, frame in zip(
        read_video(output)[1], read_video(clip)[1], read_json(tracks)["frames"], strict=True
    ):
        assert np.abs(drawn[140:].astype(int) - plain[140:]).mean() < 1.5
        assert len(frame["words"]) == 4
        for word in frame["words"]:
            x, y = np.round(word["quad"][0]).astype(int)
            label = drawn[y - 9 : y - 1, x - 1 : x + 7].reshape(-1, 3)
            assert np.linalg.norm(label - RGB_PALETTE[word["track"]], axis=1).min() < 50


@pytest.mark.parametrize(
    ("name", "codec"), [("v.mp4", "aac"), ("v.mov", "pcm_s16le"), ("v.mkv", "ac3"), ("v.ts", "aac")]
)
@pytest.mark.parametrize("start", [0, 0.4])
def test_a_click_stays_with_its_flash(tmp_path, name, codec, start):
    frames = sign_frames()
    frames[15] = np.full_like(frames[15], 255)
    video = write_video(tmp_path / name, frames, sound=codec)
    output = annotate_video(video, tmp_path / "out.mp4", start=start, end=0.9).outputs[0]
    times, pictures = read_video(output)
    flash = times[np.argmax([picture.mean() for picture in pictures])]
    assert flash == pytest.approx(0.6 - start, abs=0.04)
    assert click_time(output) == pytest.approx(flash, abs=0.015)


def test_the_writer_shows_what_its_painter_paints(clip, tmp_path):
    def black_out(planes, result):
        planes.y[:50], planes.u[:25], planes.v[:25] = 16, 128, 128

    with closing(Source(clip)) as source, closing(VideoWriter(tmp_path / "out.mp4", source, 0, black_out)) as writer:
        for frame in source.frames():
            writer.write(frame, None)
        writer.finish()
    painted, plain = (np.array(read_video(path)[1], int) for path in (tmp_path / "out.mp4", clip))
    assert painted[:, :46].max() < 12 and np.abs(painted - plain)[:, 54:].mean() < 2


def cues(path):
    with av.open(path) as video:
        packets = [packet for packet in video.demux(subtitles=0) if packet.size]
        shown = [(float(p.pts * p.time_base), part.dialogue) for p in packets for part in p.decode()]
    return [(round(time, 2), text) for time, text in shown if text]


def test_all_sound_and_subtitle_tracks_are_kept_in_any_container(shared, tmp_path):
    video = shared / "containers" / "multi_video_audio_subs.mp4"
    expected = [cue for cue in cues(video) if cue[0] < 3]
    for name in "copied.mp4", "converted.mkv", "back.mp4":
        video = annotate_video(video, tmp_path / name, end=3).outputs[0]
        with av.open(video) as made:
            assert sorted(stream.type for stream in made.streams) == ["audio"] * 2 + ["subtitle"] * 2 + ["video"]
        assert [text for _, text in cues(video)] == [text for _, text in expected] != []
        assert [time for time, _ in cues(video)] == pytest.approx([time for time, _ in expected], abs=0.08)

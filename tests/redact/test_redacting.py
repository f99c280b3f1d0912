import subprocess

import av
import numpy as np
import pytest
from clips import read_video, sign, write_text, write_video
from conftest import COMMAND
from PIL import Image, PngImagePlugin

from stream import redact_image, redact_video, save_tracks
from textdet import TextdetError, read_image

ADDRESS = "ann.lee@example.org"
LABEL, FIELD = np.s_[20:70, :], np.s_[90:150, :]


def form(typed):
    image = np.full((192, 480, 3), 235, np.uint8)
    write_text(image, "Send the report", 30, 28, 26, "black")
    if typed:
        write_text(image, typed, 30, 104, 26, "black")
    return image


def ink(image):
    return int((image.mean(axis=2) < 140).sum())


@pytest.fixture(scope="module")
def typing(tmp_path_factory):
    """An address is typed slowly, so its first letters are long past when it first matches."""
    frames = [form(ADDRESS[: n // 4]) for n in range(4 * len(ADDRESS) + 20)]
    return write_video(tmp_path_factory.mktemp("typing") / "form.mp4", frames, sound="aac")


@pytest.mark.parametrize("style", ["fill", "blur"])
def test_a_typed_address_shows_on_no_frame_and_the_rest_stays(typing, tmp_path, style):
    redact_video(typing, tmp_path / "out.mp4", kinds="email", style=style)
    (times, before), (new_times, after) = read_video(typing), read_video(tmp_path / "out.mp4")
    assert new_times == times
    assert [ink(frame[FIELD]) for frame in after] == [0] * len(times)
    assert min(ink(frame[LABEL]) for frame in after) > 0.9 * ink(before[0][LABEL])


def test_all_text_goes_but_what_is_kept(typing, tmp_path):
    redact_video(typing, tmp_path / "out.mp4", keep="report", mute=True)
    for frame in read_video(tmp_path / "out.mp4")[1]:
        assert ink(frame[FIELD]) == ink(frame[LABEL][:, :130]) == 0 < ink(frame[LABEL])
    with av.open(tmp_path / "out.mp4") as video:
        assert [stream.type for stream in video.streams] == ["video"]


def test_nothing_else_gives_the_text_away(typing, in_tmp):
    (in_tmp / "cues.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nSECRET\n")
    (in_tmp / "tags").write_text(";FFMETADATA1\ntitle=SECRET\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=1\ntitle=SECRET\n")
    inputs = ["-i", typing, "-i", "cues.srt", "-i", "tags", "-map_metadata", "2", "-metadata:s", "title=SECRET"]
    subprocess.run(["ffmpeg", "-v", "error", *inputs, "-c", "copy", "in.mkv"], check=True)
    done = subprocess.run([COMMAND, "redact", "in.mkv", "-o", "out.mkv"], capture_output=True, text=True, check=True)
    assert "--mute" in done.stderr
    assert b"SECRET" in (in_tmp / "in.mkv").read_bytes()
    assert b"SECRET" not in (in_tmp / "out.mkv").read_bytes()
    assert {path.name for path in in_tmp.iterdir()} == {"cues.srt", "tags", "in.mkv", "out.mkv", ".textdet"}


def test_a_stopped_run_leaves_no_video(typing, tmp_path):
    def stop(summary):
        if summary.stage == "writing" and summary.frames > 30:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        redact_video(typing, tmp_path / "out.mp4", progress=stop)
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size]


def test_a_corrected_track_file_decides_and_stays_text_in_the_review(typing, clip, tmp_path):
    save_tracks(typing, tracks := tmp_path / "tracks.json", read=True)
    tracks.write_text(tracks.read_text().replace('"report"', '"<script>Hidden"'))
    redact_video(typing, tmp_path / "out.mp4", match="hidden", tracks=tracks, review=tmp_path / "review.html")
    last = read_video(tmp_path / "out.mp4")[1][-1]
    assert ink(last[LABEL][:, 160:]) == 0 < ink(last[FIELD])
    page = (tmp_path / "review.html").read_text()
    assert "&lt;script&gt;Hidden" in page
    assert "<script>Hidden" not in page
    with pytest.raises(TextdetError, match="another video"):
        redact_video(clip, tmp_path / "other.mp4", tracks=tracks)


def test_an_image_loses_its_text_and_its_tags(tmp_path):
    (tags := PngImagePlugin.PngInfo()).add_text("Title", "SECRET")
    Image.fromarray(form(ADDRESS)).save(tmp_path / "a.png", pnginfo=tags)
    assert redact_image(tmp_path / "a.png", tmp_path / "b.png", kinds=["email"]).covered == 1
    result = read_image(tmp_path / "b.png")
    assert ink(result[FIELD]) == 0
    assert np.array_equal(result[LABEL], form("")[LABEL])
    assert b"SECRET" not in (tmp_path / "b.png").read_bytes()


def test_a_folder_of_videos_and_images(in_tmp, detector):
    (in_tmp / "in").mkdir()
    Image.fromarray(sign()[0]).save("in/photo.jpg")
    write_video("in/clip.mp4", [sign()[0]] * 5)
    subprocess.run([COMMAND, "redact", "in", "-o", "out", "-q"], check=True)
    for image in read_image("out/photo.redacted.jpg"), *read_video("out/clip.redacted.mp4")[1]:
        assert len(detector.detect(image)) == 0

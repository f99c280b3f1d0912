"""What users expect of tracks, from an encoded video through the real detector."""

import numpy as np
import pytest
from clips import texture, write_text, write_video

from stream import track_video
from textdet.geometry import ious

SIZE = 960, 540
CAPTIONS = [(0.2, 1.0, "Meet me at noon"), (1.0, 1.8, "Meet me at four"), (2.1, 2.4, "Yes")]


def film(time, speed=90):
    image = np.dstack([np.roll(texture(*SIZE, grain=30), round(speed * time), axis=1)] * 3)
    for start, end, text in CAPTIONS:
        if start <= round(time, 6) < end:
            write_text(image, text, 380, 470, size=26)
    return image


def spans(video):
    return sorted((track.start, track.end) for frame in track_video(video) for track in frame.ended)


UNEVEN = np.cumsum([0, *np.random.default_rng(0).choice([0.02, 0.033, 0.05, 0.066], 66)]).round(3)


@pytest.mark.parametrize("speed", [0, 90], ids=["still", "busy"])
@pytest.mark.parametrize("rate", [15, 30, 60, None])
def test_any_rate_gives_each_word_its_exact_frames(tmp_path, rate, speed):
    times = np.arange(round(2.8 * rate)) / rate if rate else UNEVEN
    how = {"rate": rate} if rate else {"times": times}
    options = {"crf": "20", "preset": "veryfast"}
    video = write_video(tmp_path / "v.mp4", [film(time, speed) for time in times], options=options, **how)
    expected = [(0.2, 1.0), *[(0.2, 1.8)] * 3, (1.0, 1.8), (2.1, 2.4)]
    assert np.allclose(spans(video), times[np.searchsorted(times.round(6), expected)], atol=2e-3)


def test_a_word_that_differs_only_in_colour_is_followed(tmp_path):
    frames = [np.full((192, 480, 3), (200, 70, 70), np.uint8) for _ in range(25)]
    quads = [write_text(f, "COLOUR", 20 + 5 * n, 60, size=48, fill=(30, 157, 70)) for n, f in enumerate(frames)]
    for result, quad in zip(track_video(write_video(tmp_path / "v.mp4", frames)), quads, strict=True):
        assert result.words.tracks.tolist() == [1]
        assert ious(result.words.quads, quad) > 0.7


@pytest.mark.parametrize("name", ["notext_dog.mp4", "notext_bottles.mp4"])
def test_footage_without_text_has_hardly_a_false_word(shared, name):
    assert np.mean([len(frame.words) for frame in track_video(shared / "clips" / name)]) <= 0.02

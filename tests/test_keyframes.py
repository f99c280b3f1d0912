import numpy as np
from clips import texture, write_text

from stream.keyframes import KeyframeChooser


def keyframes(frames, max_gap=None):
    chooser = KeyframeChooser(max_gap)
    following = [*frames[1:], None]
    return [n for n, grey in enumerate(frames) if chooser.choose(grey, n / 30, (n + 1) / 30, following[n])]


def panning(count):
    return [np.roll(texture(1280, 720, grain=40), 5 * n, axis=1) for n in range(count)]


def test_a_still_picture_needs_one_unless_a_gap_is_given():
    frames = [texture(320, 180)] * 90
    assert keyframes(frames) == [0]
    assert keyframes(frames, max_gap=1) == [0, 30, 60]
    assert keyframes(frames, max_gap=0) == list(range(90))


def test_a_pan_gets_two_a_second_and_its_last_frame():
    assert keyframes(panning(50)) == [0, 15, 30, 45, 49]


def test_a_cut_is_a_keyframe():
    assert keyframes([texture(320, 180)] * 7 + [texture(320, 180, seed=1)] * 30) == [0, 7]


def test_a_brief_caption_on_a_moving_picture_is_caught():
    frames = panning(40)
    for frame in frames[17:26]:
        write_text(frame, "Yes", 600, 640)
    assert any(17 <= n < 26 for n in keyframes(frames))

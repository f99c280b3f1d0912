import numpy as np
import pytest
from clips import texture, write_text
from scipy import ndimage

from stream.pipeline.keyframes import Cuts, KeyframeChooser, Pace
from stream.pipeline.new_text import CHANGED, EDGE, MAX_UNSTEADY, MIN_NEW_EDGES, STEADY, TILE, new_text
from tracking import Picture


def searches(frames, max_gap=None):
    """The bands of each keyframe."""
    chooser, cuts = KeyframeChooser(max_gap, Pace()), Cuts()
    pictures = [Picture(grey, n / 30) for n, grey in enumerate(frames)]
    firsts = [*map(cuts.is_cut, pictures), True]
    bands = [chooser.choose(p, (n + 1) / 30, first=firsts[n], last=firsts[n + 1]) for n, p in enumerate(pictures)]
    return {n: some.bands for n, some in enumerate(bands) if some}


def keyframes(frames, max_gap=None):
    return list(searches(frames, max_gap))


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


def test_text_that_crept_is_not_new_but_text_that_replaced_it_is():
    def frames(later):
        still = [np.full((360, 640), 60, np.uint8) for _ in range(2)]
        write_text(still[0], "Platform nine", 200, 150), write_text(still[1], later, 200, 150)
        return [still[0]] * 4 + [np.roll(still[1], 2, axis=1)] * 10

    assert keyframes(frames("Platform nine")) == [0, 13]
    assert 6 <= keyframes(frames("Platform five"))[1] < 13


def test_only_the_rows_that_changed_are_searched():
    frames = [texture(1280, 720, grain=40) for _ in range(40)]
    for frame in frames[20:]:
        write_text(frame, "Later", 600, 400)
    (n, [(top, bottom)]), *others = list(searches(frames).items())[1:]
    assert 20 <= n < 26 and 330 < top < 395 and 445 < bottom < 510
    assert not others


@pytest.mark.parametrize("seed", range(12))
def test_every_changed_pixel_is_in_a_box_and_little_else(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(60, 1300, 2)
    planes = [np.zeros(((height + 1) // 2, (width + 1) // 2) if n else (height, width), np.uint8) for n in range(3)]
    chooser, later, channel = KeyframeChooser(None, Pace()), [plane.copy() for plane in planes], seed % 3
    top, left = (rng.integers(side - 12) for side in later[channel].shape)
    later[channel][top : top + 12, left : left + 12] = 200
    chooser.choose(Picture(planes[0], 0, planes[1:]), 1)
    boxes = chooser.choose(Picture(later[0], 1, later[1:]), 2).changed
    patch = np.array([left, top, left + 12, top + 12]) * (2 if channel else 1)
    slack = np.append(patch[:2] - boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0) - patch[2:])
    assert ((slack >= 0) & (slack <= 16)).all()
    assert not chooser.choose(Picture(later[0], 2, later[1:]), 3)


def test_a_slow_fade_beside_a_busy_place_adds_up():
    chooser, reaches = KeyframeChooser(None, Pace()), []
    for n in range(5):
        grey = np.zeros((360, 640), np.uint8)
        grey[100:120, 20:60], grey[100:120, 500:540] = 200 * (n % 2), 8 * n
        reaches.append(chooser.choose(Picture(grey, n), n + 1).changed[:, 2].max())
    assert [reach > 500 for reach in reaches[1:]] == [False, False, True, False]


@pytest.mark.parametrize("seed", range(20))
def test_new_edges_agree_with_plain_counting(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([1, 9, 16, 43, 70], 2)
    plane = np.uint8(200) * (rng.random(shape) < 0.06)
    key, glance = np.full(shape, 90, np.uint8), np.where(rng.random(shape) < 0.2, 90, plane)
    edges = np.minimum(*(ndimage.morphological_gradient(plane, size) for size in [(1, 3), (3, 1)])) > EDGE
    changed, steady = np.abs(plane - key.astype(int)) > CHANGED, np.abs(plane - glance.astype(int)) < STEADY
    expected = []
    for top, left in np.ndindex(*np.maximum(shape // (TILE // 2) - 1, 0)):
        tile = tuple(slice(start * TILE // 2, start * TILE // 2 + TILE) for start in (top, left))
        new, unsteady = (edges & changed & steady)[tile].sum(), (edges & ~steady)[tile].sum()
        expected.append(new >= MIN_NEW_EDGES and unsteady < MAX_UNSTEADY * new)
    assert new_text(plane, key, glance).ravel().tolist() == expected


def scrolling(shifts, pace):
    """Each search, by its frame, of a page that is scrolled so far beside a list that stands still."""
    page, chooser, cuts = np.full((1500, 640), 235, np.uint8), KeyframeChooser(None, pace), Cuts()
    for row, top in enumerate(range(10, 1470, 30)):
        write_text(page, f"{row * 7919} rows of {row**3} words", 150 + row * 37 % 90, top, 18, "black")
    found = {}
    for n, shift in enumerate(shifts):
        grey = page[shift : shift + 480].copy()
        write_text(grey, "Files", 20, 200, 18, "black")
        picture = Picture(grey, n / 30)
        found[n] = chooser.choose(picture, (n + 1) / 30, first=cuts.is_cut(picture))
    return {n: search for n, search in found.items() if search}


@pytest.mark.parametrize("step", [3, 4, -5])
def test_a_page_is_searched_where_it_scrolls_in_and_as_a_whole_once_it_rests(step):
    shifts = [500 + step * min(n, 59) for n in range(100)]
    _, *moving, resting = scrolling(shifts, Pace()).values()
    assert len(moving) >= 3
    for search in moving:
        depths = 480 - search.changed[:, 1] if step > 0 else search.changed[:, 3]
        assert search.after_scroll and depths.max() <= 15 * abs(step) + 8
    assert resting.bands == [(0, 480)] and not resting.after_scroll
    assert resting.changed[:, 0].min() > 100
    assert all(search.bands == [(0, 480)] for search in scrolling(shifts, Pace(follows_scrolls=False)).values())


def test_faint_text_that_appears_during_a_tilt_of_the_camera_is_searched():
    frames = [np.roll(texture(640, 360, grain=40), 2 * n, axis=0) for n in range(16)]
    write_text(frames[-1], "Faint", 200, 150, fill=110)
    chooser = KeyframeChooser(None, Pace())
    search = [chooser.choose(Picture(grey, n / 30), (n + 1) / 30) for n, grey in enumerate(frames)][-1]
    assert search.bands == [(0, 360)] and not search.after_scroll

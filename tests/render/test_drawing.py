import cv2
import numpy as np
import pytest
from clips import read_video

from stream import annotate_video
from stream.render.drawing import Overlay
from stream.render.outlines import GAP, RIM, draw_outlines
from textdet import TextdetError
from textdet.geometry import quads_of_boxes

NO_TEXTS = np.full(34, None)


@pytest.mark.parametrize("pixel", [1, 2])
def test_outlines_are_those_that_the_distance_to_each_quad_gives(pixel):
    random = np.random.default_rng(pixel)
    places = (np.stack(np.meshgrid(np.arange(60), np.arange(40)), axis=-1) + 0.5) * pixel
    for _ in range(40):
        rectangle = random.uniform(-5, 45 * pixel, 2), random.uniform(2, 40, 2), random.uniform(0, 360)
        quad, width = cv2.boxPoints(rectangle).astype(float), random.uniform(1, 3)
        sides = np.roll(quad, -1, axis=0) - quad
        outwards = sides[:, ::-1] * [1, -1] / np.linalg.norm(sides, axis=1, keepdims=True)
        distance = ((places[:, :, None] - quad) * outwards).sum(axis=3).max(axis=2)
        inside, line, rim = (np.clip((to - distance) / pixel + 0.5, 0, 1) for to in GAP + np.cumsum([0, width, RIM]))
        draw_outlines(plane := np.full((40, 60), 100, np.uint8), pixel, quad[None], np.array([width]), np.r_[250], 10)
        assert np.abs(plane - (100 + 150 * (line - inside) - 90 * (rim - line))).max() < 3


@pytest.mark.parametrize("ground", [0, 64, 128, 192, 255])
def test_every_colour_of_box_shows_on_any_ground(ground):
    tops = 10 + 30 * np.arange(34)
    quads = quads_of_boxes(np.stack(np.broadcast_arrays(20, tops, 80, tops + 15), axis=1).astype(float))
    planes, ids = np.full((3, 1040, 100), ground, np.uint8), np.arange(34)
    Overlay("none", yuv=False).draw(planes, quads, ids, ids, NO_TEXTS)
    contrast = np.abs(cv2.cvtColor(cv2.merge(list(planes)), cv2.COLOR_RGB2GRAY).astype(int) - ground)
    assert min(contrast[top - 4 : top, 50].max() for top in tops) > 60
    assert not any(contrast[top : top + 15, 20:80].any() for top in tops)


@pytest.mark.parametrize("kind", ["id", "text"])
def test_labels_leave_every_word_as_it_was(kind):
    boxes = [[left, top, left + 50, top + 14] for top in range(40, 200, 20) for left in range(4, 240, 60)]
    quads, tracks = quads_of_boxes(np.array(boxes, float)), np.arange(len(boxes))
    labelled, bare = np.full((2, 3, 240, 320), 255, np.uint8)
    for planes, labels in (labelled, kind), (bare, "none"):
        Overlay(labels, yuv=False).draw(planes, quads, tracks, tracks // 4, np.full(len(boxes), "ab", object))
    assert (labelled != bare).any(axis=0).sum() > 1000
    assert all((labelled[:, top:bottom, left:right] == 255).all() for left, top, right, bottom in boxes)


def test_the_labels_are_chosen_and_text_is_read_for_them(clip, tmp_path, read_json):
    plain, painted = read_video(clip)[1][5].astype(int), {}
    for kind in "none", "id", "text":
        video, tracks = annotate_video(clip, tmp_path / f"{kind}.mp4", labels=kind, end=0.4).outputs
        painted[kind] = (np.abs(read_video(video)[1][5] - plain).max(axis=2) > 60).sum()
        assert read_json(tracks)["settings"]["read"] == (kind == "text")
    assert min(painted["id"], painted["text"]) > painted["none"] + 300
    with pytest.raises(TextdetError, match="none, id or text"):
        annotate_video(clip, tmp_path / "out.mp4", labels="ids")

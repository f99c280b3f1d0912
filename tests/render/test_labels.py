from itertools import combinations

import numpy as np
import pytest

from stream.render.labels import CELL, REST_SECONDS, Placer, id_labels, line_labels

SIZE, HEIGHT = (640, 360), 12


def overlap(a, b):
    return min(a[2], b[2]) > max(a[0], b[0]) and min(a[3], b[3]) > max(a[1], b[1])


def placed(placer, labels, boxes, time=0.0, width=40):
    """The box of each label that is shown, by its id."""
    sizes = np.broadcast_to(np.stack(np.broadcast_arrays(width, HEIGHT), axis=-1), (len(labels), 2))
    shown, corners = placer.place(labels, sizes, np.array(boxes, float).reshape(-1, 4), SIZE, time)
    return dict(zip(labels.ids[shown].tolist(), np.hstack([corners, corners + sizes])[shown], strict=True))


def lines_of(*numbers):
    return line_labels(np.array(numbers), np.full(len(numbers), "word", object))


@pytest.mark.parametrize("seed", range(8))
def test_among_drifting_words_no_label_covers_anything_leaves_the_picture_or_jumps(seed):
    random, placer, before, count = np.random.default_rng(seed), Placer(), {}, 0
    corners, speeds = random.uniform(-20, SIZE, (50, 2)), random.uniform(-3, 3, (50, 2))
    extents, widths = random.uniform((15, 6), (90, 30), (50, 2)), CELL * random.integers(8, 30, 50)
    for frame in range(40):
        ids = np.flatnonzero(random.random(50) > 0.02)
        boxes = np.hstack([corners, corners + extents])[ids]
        now = placed(placer, id_labels(ids), boxes, frame / 25, widths[ids])
        assert not any(overlap(label, box) for label in now.values() for box in boxes)
        assert not any(overlap(*pair) for pair in combinations(now.values(), 2))
        assert all((label >= 0).all() and (label[2:] <= SIZE).all() for label in now.values())
        assert all(np.abs(now[n] - before[n]).max() <= 3 + CELL for n in now.keys() & before.keys())
        corners, before, count = corners + speeds, now, count + len(now)
    assert count > 40 * 20


def test_a_subtitle_has_one_label_above_it_and_one_below():
    boxes = [[200, 280, 300, 300], [310, 280, 400, 300], [220, 304, 380, 324]]
    labels = placed(Placer(), lines_of(7, 7, 8), boxes)
    assert {line: label.tolist() for line, label in labels.items()} == {
        7: [200, 268, 240, 280],
        8: [220, 324, 260, 336],
    }


def test_a_label_with_no_room_is_left_out():
    page = [[2, top, 638, top + 16] for top in range(0, 360, 20)]
    assert not placed(Placer(), lines_of(*range(len(page))), page)
    assert not placed(Placer(), lines_of(1), [100, 100, 200, 120], width=642)


def test_a_label_that_is_pushed_aside_rests_before_it_takes_another_place():
    placer, word, intruder = Placer(), [100, 100, 200, 120], [60, 80, 260, 98]
    assert placed(placer, lines_of(1), word)[1][3] == 100
    times = np.arange(1, 30) / 25
    shown = [placed(placer, id_labels(np.array([1, 2])), [word, intruder], time).get(1) for time in times]
    assert [label is None for label in shown] == (times < times[0] + REST_SECONDS).tolist()
    assert shown[-1][1] == 120


def test_a_line_is_labelled_with_its_text_in_written_order():
    texts = np.array(["Gate", None, "12", None, "עולם", "שלום", "出", "口"], object)
    labels = line_labels(np.array([4, 4, 4, 5, 6, 6, 9, 9]), texts)
    assert dict(zip(labels.ids, labels.texts, strict=True)) == {4: "Gate 12", 6: "שלום עולם", 9: "出口"}
    assert labels.rows.tolist() == [[0, 3], [4, 6], [6, 8]]

import numpy as np
import pytest

from textdet.evaluation.labels import Labels
from textdet.evaluation.measures import Tally, match_deteval, match_iou
from textdet.geometry import quads_of_boxes
from tracking.evaluation import score_tracks

A, B, FAR = (0, 0, 100, 20), (110, 0, 210, 20), (0, 100, 100, 120)


def quads(*boxes):
    return quads_of_boxes(np.array(boxes, np.float32).reshape(-1, 4))


def labels(*boxes, ignored=()):
    return Labels(quads(*boxes, *ignored), np.arange(len(boxes) + len(ignored)) >= len(boxes))


@pytest.mark.parametrize(
    ("truth", "found", "deteval", "iou"),
    [
        (labels(A, B), [A, FAR], Tally(2, 2, 1, 1), Tally(2, 2, 1, 1)),
        (labels(A), [(0, 0, 70, 20)], Tally(1, 1, 0, 0), Tally(1, 1, 1, 1)),
        (labels(A), [(0, 0, 100, 45)], Tally(1, 1, 1, 1), Tally(1, 1, 0, 0)),
        (labels(A), [(0, 0, 45, 20), (55, 0, 100, 20)], Tally(1, 2, 0.8, 1.6), Tally(1, 2, 0, 0)),
        (labels(A, B, (220, 0, 320, 20)), [(0, 0, 320, 20)], Tally(3, 1, 3, 1), Tally(3, 1, 0, 0)),
        (labels(A, B), [(0, 0, 112, 20), B], Tally(2, 2, 2, 2), Tally(2, 2, 2, 2)),
        (labels(A, ignored=[FAR]), [A, FAR], Tally(1, 1, 1, 1), Tally(1, 1, 1, 1)),
        (labels(), [A], Tally(0, 1, 0, 0), Tally(0, 1, 0, 0)),
        (labels(A), [], Tally(1, 0, 0, 0), Tally(1, 0, 0, 0)),
    ],
    ids=["stray", "short", "padded", "split", "merged", "touching", "ignored", "no text", "nothing found"],
)
def test_cases_worked_by_hand(truth, found, deteval, iou):
    assert match_deteval(truth, quads(*found)) == deteval
    assert match_iou(truth, quads(*found)) == iou


def test_a_word_found_twice_counts_once():
    tally = match_iou(labels(A), quads(A, A))
    assert (tally.recall, tally.precision, tally.f) == pytest.approx((1, 0.5, 2 / 3))


def test_track_scores_worked_by_hand():
    def word(track, box, **more):
        return {"track": track, "quad": quads(box)[0].tolist(), **more}

    truth = [word(1, A), word(2, FAR, ignore=True)]
    found = [[word(7, A), word(9, FAR)], [word(7, A)], [word(8, A)], [word(8, B)]]
    scores = score_tracks([[(truth, words) for words in found]])
    assert (scores.switches, scores.misses, scores.false_words) == (1, 1, 1)
    assert (scores.mota, scores.idf1) == pytest.approx((1 - 3 / 4, 2 * 2 / 8))


def test_the_competition_counts_a_pixel_more_of_each_side():
    truth, found = labels((0, 0, 40, 10)), quads((0, 0, 40, 7.9))
    assert match_deteval(truth, found).recalled == 0  # 79% of its area
    assert match_deteval(truth, found, extra=1).recalled == 1  # 81%

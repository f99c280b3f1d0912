"""Accuracy on generated scenes that are hard enough to lose some words. None of it needs ../shared."""

import json
import subprocess
from random import Random

import cv2
import numpy as np
import pysubs2
import pytest
from clips import texture, write_text, write_video

from stream import save_tracks
from stream.exports.cue_scores import score_cues
from stream.exports.truth import paired_frames
from textdet.evaluation.labels import Labels
from textdet.evaluation.measures import Tally, match_iou
from textdet.geometry import transform
from tracking.evaluation import score_tracks

WORDS = "Exit Platform 14 bakery OPEN Museum left Tickets 250 km Harbour quiet zone Fresh fish No parking"
SIZE = 800, 450


def wall(rng):
    """Rows of signs in any size and colour, and their words' quads."""
    image = np.dstack([texture(*SIZE, rng.randrange(1000), rng.choice([10, 30])) for _ in range(3)])
    rows = []
    for top in range(70, 380, 60):
        colour = tuple(rng.choices(range(130, 256), k=3))
        rows.append(
            write_text(
                image, " ".join(rng.sample(WORDS.split(), 3)), rng.randint(90, 230), top, rng.randint(12, 36), colour
            )
        )
    return image, np.concatenate(rows)


def filmed(image, quads, degrees, zoom, shift, blur):
    matrix = cv2.getRotationMatrix2D((SIZE[0] / 2, SIZE[1] / 2), degrees, zoom)
    matrix[:, 2] += shift
    seen = cv2.warpAffine(image, matrix, SIZE, borderMode=cv2.BORDER_REFLECT)
    return cv2.GaussianBlur(seen, (0, 0), blur), transform(quads, matrix).astype(np.float32)


def test_words_are_found(detector):
    rng, total = Random(0), Tally()
    for _ in range(10):
        image, quads = filmed(*wall(rng), rng.uniform(-10, 10), rng.uniform(0.7, 1), (0, 0), rng.uniform(0.5, 1.3))
        total += match_iou(Labels(quads, np.zeros(len(quads), bool)), detector.detect(image).quads)
    assert total.f >= 0.91


def test_words_are_followed_through_shake_and_behind_a_post(tmp_path):
    scene, frames, truth = wall(Random(1)), [], []
    for n in range(60):
        image, quads = filmed(*scene, 4 * np.sin(n / 9), 1 - n / 400, (25 * np.sin(n / 5), 9 * np.cos(n / 3)), 0.8)
        image[:, (post := 13 * n) : post + 50] = 30
        hidden = (quads[..., 0].max(axis=1) > post) & (quads[..., 0].min(axis=1) < post + 50)
        words = zip(quads.tolist(), hidden.tolist(), strict=True)
        truth.append({"frame": n, "words": [{"track": k, "quad": q, "ignore": h} for k, (q, h) in enumerate(words, 1)]})
        frames.append(image)
    (tmp_path / "truth.json").write_text(json.dumps({"frames": truth}))
    save_tracks(write_video(tmp_path / "wall.mp4", frames, options={"crf": "25"}), tmp_path / "found.json")
    scores = score_tracks([paired_frames(tmp_path / "truth.json", tmp_path / "found.json")])
    assert min(scores.mota, scores.idf1) >= 0.96


CUES = [  # the frames before it, the frames that it lasts, and its text
    (3, 25, "Tell me what you want."),
    (0, 25, "Tell me where he is."),
    (1, 20, "The train leaves at 9:15."),
    (2, 20, "The train leaves at 9:45."),
    (3, 20, "The train leaves at 9:45."),
    (0, 25, r"- I told you so.\N- No, you did not..."),
    (0, 20, "Größe ist nicht alles"),
]


@pytest.mark.parametrize("tags", ["", r"{\an8}", r"{\kf70}"], ids=["plain", "top", "karaoke"])
def test_subtitles_that_libass_burnt_in_come_out_exactly(in_tmp, tags):
    script, end = pysubs2.SSAFile(), 0
    script.styles["Default"] = pysubs2.SSAStyle("DejaVu Sans", 19, outline=1.2, shadow=0)
    for gap, count, text in CUES:
        script.append(pysubs2.SSAEvent(40 * (end + gap), 40 * (end := end + gap + count), tags + text))
    script.save("true.ass")
    ground = np.dstack([texture(640, 360, seed, 30) for seed in range(3)])
    write_video("plain.mp4", [np.roll(ground, 3 * n, axis=1) for n in range(end + 5)], options={"preset": "ultrafast"})
    subprocess.run(["ffmpeg", "-v", "error", "-i", "plain.mp4", "-vf", "ass=true.ass", "film.mp4"], check=True)
    save_tracks("film.mp4", "found.srt")
    scores = score_cues(in_tmp / "true.ass", in_tmp / "found.srt", tolerance=0.02)
    assert (scores.exact, scores.extra) == (len(CUES), 0), (in_tmp / "found.srt").read_text()

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from clips import sign, texture, write_text

from textdet import Detector, Planes, TextdetError, read_image
from textdet.evaluation.labels import labelled_images
from textdet.evaluation.measures import Tally, match_iou
from textdet.geometry import ious, transform
from textdet.runtime.models import SHIPPED


def assert_finds(words, quads, iou=0.6):
    """The same words, in the same order."""
    assert len(words) == len(quads)
    assert np.diag(ious(words.quads, quads)).min() > iou


def test_words_come_in_reading_order_with_their_lines(detector):
    image, quads = sign()
    words = detector.detect(image)
    assert_finds(words, quads, iou=0.7)
    assert [word.line for word in words] == [1, 1, 2, 2]
    assert words[-1].box.tolist() == words.boxes[3].tolist()
    assert all(0.5 < word.score <= 1 for word in words)


@pytest.mark.parametrize("scale", [0.4, 3, 12])
def test_any_size(detector, scale):
    image, quads = sign()
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    assert_finds(detector.detect(cv2.resize(image, None, fx=scale, fy=scale, interpolation=method)), quads * scale)


@pytest.mark.parametrize("degrees", [-90, -40, -15, 25, 55, 90])
def test_turned_text(detector, degrees):
    image = np.full((400, 400, 3), 230, np.uint8)
    quads = write_text(image, "Harbour Road", 90, 180, fill="black")
    turn = cv2.getRotationMatrix2D((200, 200), degrees, 1)
    assert_finds(
        detector.detect(cv2.warpAffine(image, turn, (400, 400), borderValue=(230,) * 3)),
        transform(quads, turn),
    )


def test_text_that_differs_only_in_colour(detector):
    image = np.full((120, 400, 3), (200, 70, 70), np.uint8)
    quads = write_text(image, "COLOUR ALONE", 20, 30, size=44, fill=(30, 157, 70))
    assert np.ptp(Planes.from_rgb(image).y) <= 2
    assert_finds(detector.detect(image), quads)


def test_letters_that_fill_the_picture(detector):
    image = np.full((360, 640, 3), 235, np.uint8)
    quads = write_text(image, "OK", 30, -90, size=440, fill="black")
    assert_finds(detector.detect(image), quads)


def test_no_words_without_text(detector):
    assert not len(detector.detect(np.zeros((100, 100, 3), np.uint8)))
    assert not len(detector.detect(np.dstack([texture(320, 240)] * 3)))


def test_limits():
    image, _ = sign()
    assert not len(Detector(min_height=60).detect(image))
    assert not len(Detector(min_score=1).detect(image))


def test_threads_and_planes_give_the_same_words(detector):
    images = [sign(shift)[0] for shift in range(6)]
    with ThreadPoolExecutor(3) as pool:
        for image, words in zip(images, pool.map(detector.detect, images), strict=True):
            assert np.array_equal(words.quads, detector.detect(Planes.from_rgb(image)).quads)


@pytest.mark.parametrize("image", [np.zeros((9, 9), np.uint8), np.zeros((9, 9, 3)), np.zeros((0, 9, 3), np.uint8)])
def test_other_arrays_are_refused(detector, image):
    with pytest.raises(ValueError, match="uint8 RGB"):
        detector.detect(image)


def test_a_bad_model_folder_is_named(tmp_path):
    with pytest.raises(TextdetError, match=r"models\.json: No such file"):
        Detector(tmp_path)
    shutil.copytree(SHIPPED, tmp_path / "m")
    (tmp_path / "m" / "line.int8.onnx").write_bytes(b"not a network")
    with pytest.raises(TextdetError, match="m: not a usable model folder"):
        Detector(tmp_path / "m")


ANY_INPUT = """
import cv2, numpy as np
from clips import words_of
from stream.pipeline.new_text import new_text
from textdet import Detector
from textdet.methods import METHODS
from tracking import Tracker

detectors, rng = [Detector(method=name, min_score=0) for name in METHODS], np.random.default_rng(0)
for _ in range(60):
    width, height = rng.choice([1, 2, 3, 5, 17, 64, 201], 2)
    image = rng.integers(0, 256, (*rng.integers(1, 40, 2), 3), np.uint8)
    image = cv2.resize(image, (width, height), interpolation=int(rng.integers(2)))
    quads = np.concatenate([detector.detect(image).quads for detector in detectors])
    assert ((quads >= 0) & (quads <= (width, height))).all()
    new_text(*cv2.split(image))
    tracker = Tracker()
    for step in range(3):
        words = words_of(rng.uniform(-1, 2, (3, 4, 2)) * (width, height)) if step != 1 else None
        assert np.isfinite(tracker.update(np.roll(image[..., 0], step), step / 25, words).quads).all()
"""


def test_kernels_stay_in_bounds_on_any_input(tmp_path):
    checked = {
        "NUMBA_BOUNDSCHECK": "1",
        "NUMBA_CACHE_DIR": str(tmp_path),
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    run = subprocess.run([sys.executable, "-c", ANY_INPUT], env=os.environ | checked, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize(("folder", "least"), [("focused", 0.915), ("incidental", 0.81), ("digital", 0.92)])
def test_accuracy_on_dev_photos(detector, shared, folder, least):
    photos = labelled_images(shared / "photos" / "dev" / folder)
    assert (
        sum((match_iou(labels, detector.detect(read_image(path)).quads) for path, labels in photos), Tally()).f >= least
    )


def test_onnxruntime_keeps_no_telemetry(tmp_path):
    program = "import os, textdet; textdet.Detector(); assert os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    subprocess.run([sys.executable, "-c", program], env={"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.rglob("*onnxruntime*"))

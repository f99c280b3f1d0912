"""PP-OCRv6's recogniser, which comes in rapidocr's wheel."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

from textdet.errors import TextdetError
from textdet.runtime.network import Network

HEIGHT, MIN_WIDTH, MAX_WIDTH = 48, 48, 3200


class PpOcrRecogniser:
    """Runs the model directly: rapidocr would pad every word to 320 px, and take several times as long."""

    def __init__(self, model: Path) -> None:
        self._net = Network(model.read_bytes())
        self._characters = ["", *self._net.metadata["character"].splitlines(), " "]

    def read(self, crop: np.ndarray) -> tuple[str, float]:
        width = min(max(round(HEIGHT * crop.shape[1] / len(crop)), 1), MAX_WIDTH)
        method = cv2.INTER_AREA if len(crop) > HEIGHT else cv2.INTER_CUBIC
        inputs = np.zeros((1, 3, HEIGHT, max(-(-width // 8) * 8 + 8, MIN_WIDTH)), np.float32)
        inputs[0, ::-1, :, :width] = (
            cv2.resize(crop, (width, HEIGHT), interpolation=method).transpose(2, 0, 1) / 127.5 - 1
        )
        chances = self._net(inputs, batch=1)[0]
        best = chances.argmax(axis=1)
        steps = np.flatnonzero((np.diff(best, prepend=0) != 0) & (best > 0))  # CTC: drop repeats, then blanks
        score = float(chances[steps, best[steps]].mean()) if len(steps) else 0
        return "".join(self._characters[index] for index in best[steps]), score


@cache
def default_recogniser() -> PpOcrRecogniser:
    package = find_spec("rapidocr")
    models = sorted(Path(package.origin).parent.glob("models/*_rec_*.onnx")) if package and package.origin else []
    if not models:
        raise TextdetError('reading words needs rapidocr; in the source folder, run: pip install ".[read]"')
    return PpOcrRecogniser(models[-1])

"""PP-OCRv6's recogniser, which comes in rapidocr's wheel: for Chinese and Japanese, and for a second opinion."""

from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

from textdet.errors import TextdetError
from textdet.methods.lines import Lines
from textdet.methods.strips import STRIP_HEIGHT, cut_strip
from textdet.planes import Pyramid
from textdet.reading.best_path import best_path
from textdet.reading.letters import Calibration, Letters
from textdet.reading.line_reader import lengthened
from textdet.reading.strips import STRETCH, TEXT_HEIGHT, strip_matrices
from textdet.runtime.network import Network

MODEL = "models/PP-OCRv6_rec_small.onnx"
HEIGHT, STEP, MIN_WIDTH, MAX_WIDTH = 48, 8, 48, 6400
LINE_HEIGHT = 40  # px of those 48


class PpOcr:
    """Runs the model directly: rapidocr would pad every line to 320 px, and take several times as long."""

    judge = Calibration(1, 0).judge
    judge_doubtful = Calibration(0.47, -0.4).judge  # fitted on words of dev photos and screens that our reader doubts

    def __init__(self, model: Path) -> None:
        self._model = model

    @cached_property
    def _net(self) -> Network:
        try:
            return Network(self._model.read_bytes())
        except OSError as error:
            raise TextdetError(f"{self._model}: {error.strerror}; install rapidocr again") from error

    @cached_property
    def _symbols(self) -> np.ndarray:
        return np.array(["", *self._net.metadata["character"].splitlines(), " "])

    def read(self, pyramid: Pyramid, line: Lines, margins: np.ndarray | float) -> Letters:
        """One line, as `LineReader.read_strips` gives it."""
        (matrix,), pixel = strip_matrices(longer := lengthened(line, margins)), line.heights[0] / LINE_HEIGHT
        middle = matrix[:, 2] + matrix[:, 1] * STRIP_HEIGHT / 2
        along, down = (matrix[:, :2] * [STRETCH, 1] * TEXT_HEIGHT / LINE_HEIGHT).T
        width = int(np.clip(longer.lengths[0] / pixel, 1, MAX_WIDTH))
        y, u, v = cut_strip(pyramid, np.column_stack([along, down, middle - down * HEIGHT / 2]), width, HEIGHT)
        inputs = np.zeros((1, 3, HEIGHT, max(-(-width // STEP) * STEP + STEP, MIN_WIDTH)), np.float32)
        inputs[0, :, :, :width] = cv2.cvtColor(cv2.merge([y, v, u]), cv2.COLOR_YCrCb2BGR).transpose(2, 0, 1) / 127.5 - 1
        steps, classes, chances = best_path(self._net(inputs, batch=1)[0])
        start = -line.lengths[0] / 2 - np.ravel(margins)[0] * line.heights[0]
        return Letters(self._symbols[classes], start + (steps + 0.5) * STEP * pixel, chances)


@cache
def installed_pp_ocr() -> PpOcr | None:
    package = find_spec("rapidocr")
    return PpOcr(Path(package.origin).parent / MODEL) if package and package.origin else None

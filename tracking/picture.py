"""A grey frame at the sizes that tracking needs."""

import cv2
import numpy as np

CODEC_NOISE = 6  # grey values
FLOW_WIDTH = 800  # optical flow only has to come close, so it runs on the first halving no larger than this


class Picture:
    def __init__(self, grey: np.ndarray, time: float) -> None:
        if grey.ndim != 2 or grey.dtype != np.uint8 or not grey.size:
            raise ValueError(f"expected uint8 grey of shape (height, width), got {grey.dtype} {grey.shape}")
        self.time = time
        self.size = grey.shape[1], grey.shape[0]
        self._octaves = [grey.copy()]  # the caller may reuse its buffer

    def octave(self, index: int) -> np.ndarray:
        """The frame halved `index` times, less any odd row or column."""
        while len(self._octaves) <= index:
            last = self._octaves[-1]
            rows, columns = max(last.shape[0] // 2, 1), max(last.shape[1] // 2, 1)
            self._octaves.append(
                cv2.resize(last[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
            )
        return self._octaves[index]

    def looks_like(self, other: "Picture") -> bool:
        return cv2.norm(self.octave(0), other.octave(0), cv2.NORM_INF) <= CODEC_NOISE

    @property
    def flow_octave(self) -> int:
        return ((max(self.size) - 1) // FLOW_WIDTH).bit_length()

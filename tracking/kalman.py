"""Words' corners and their velocities, stepped by real time."""

from functools import cached_property
from typing import Any

import numpy as np

ACCELERATION = 5.9e5  # px^2 / s^3 of white noise: hand-held shake, from benchmarks/fit_motion.py
FLOW_NOISE = 0.02  # px^2
DETECTION_NOISE = 2.0
FIRST_SPEED = 300.0  # px / s

_POSITION = np.array([[1.0, 0.0]])


def largest_swerve(seconds: float, size: tuple[int, int]) -> float:
    """The most, in px, that shake takes a word off its course in this time. The fit was on pictures about 720p."""
    return 2 + 4 * (ACCELERATION * seconds**3 / 3) ** 0.5 * min(size) / 720


class CornerFilter:
    """Constant velocity. Coordinates that are measured together and equally well share one covariance, so those
    of any number of words are the columns of one two-state filter."""

    def __init__(self, noise: float) -> None:
        self._noise = noise

    @cached_property
    def _filter(self) -> Any:
        from filterpy.kalman import KalmanFilter  # slow to load, and not needed until a word moves

        kalman = KalmanFilter(dim_x=2, dim_z=1)
        kalman.P = np.diag([self._noise, FIRST_SPEED**2])
        return kalman

    def predict(self, quads: np.ndarray, velocities: np.ndarray, seconds: float) -> np.ndarray:
        self._filter.x = np.array([quads.ravel(), velocities.ravel()])
        noise = ACCELERATION * seconds * np.array([[seconds**2 / 3, seconds / 2], [seconds / 2, 1]])
        self._filter.predict(F=np.array([[1, seconds], [0, 1]]), Q=noise)
        return self._filter.x[0].reshape(-1, 4, 2)

    def update(self, predicted: np.ndarray, velocities: np.ndarray, measured: np.ndarray) -> np.ndarray:
        """(2, n, 4, 2): the new quads and velocities."""
        self._filter.x = np.array([predicted.ravel(), velocities.ravel()])
        self._filter.update(measured.reshape(1, -1), R=np.array([[self._noise]]), H=_POSITION)
        return self._filter.x.reshape(2, -1, 4, 2)

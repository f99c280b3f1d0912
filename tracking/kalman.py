"""A word's corners and their velocities, stepped by real time."""

import numpy as np
from filterpy.kalman import KalmanFilter

ACCELERATION = 5.9e5  # px^2 / s^3 of white noise: hand-held shake, from benchmarks/fit_motion.py
FLOW_NOISE = 0.02  # px^2
DETECTION_NOISE = 2.0
FIRST_SPEED = 300.0  # px / s

_POSITION = np.array([[1.0, 0.0]])


class QuadFilter:
    """Constant velocity. The eight coordinates are measured together, so they are columns of one 2-state filter."""

    def __init__(self, quad: np.ndarray) -> None:
        self._filter = KalmanFilter(dim_x=2, dim_z=1)
        self._filter.x = np.stack([quad.ravel(), np.zeros(8)])
        self._filter.P = np.diag([FLOW_NOISE, FIRST_SPEED**2])

    @property
    def quad(self) -> np.ndarray:
        return self._filter.x[0].reshape(4, 2).copy()

    def place(self, quad: np.ndarray) -> None:
        """Put the corners elsewhere without taking that for motion."""
        self._filter.x[0] = quad.ravel()

    def coast(self, quad: np.ndarray, velocity: np.ndarray) -> None:
        """Go on from `quad` with all corners at one velocity: an unseen word that kept shrinking would fold up."""
        self.place(quad)
        self._filter.x[1].reshape(4, 2)[:] = velocity

    def predict(self, seconds: float) -> None:
        noise = ACCELERATION * seconds * np.array([[seconds**2 / 3, seconds / 2], [seconds / 2, 1]])
        self._filter.predict(F=np.array([[1, seconds], [0, 1]]), Q=noise)

    def update(self, quad: np.ndarray, noise: float) -> None:
        self._filter.update(quad.reshape(1, 8), R=np.array([[noise]]), H=_POSITION)

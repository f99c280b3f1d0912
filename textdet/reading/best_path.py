"""The likeliest class of each step, read as symbols (greedy CTC decoding)."""

import numpy as np

from textdet.reading.beam import BLANK
from textdet.runtime.kernels import brief_kernel


def best_path(chances: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From (steps, classes), where class 0 is the blank: each symbol's best step, its class and its chance."""
    best, peaks = chances.argmax(axis=1), np.empty(len(chances), np.intp)
    peaks = peaks[: _find_peaks(chances, best, peaks)]
    classes, sureness = best[peaks], np.ones(len(peaks))
    if len(peaks):
        _discount(chances, peaks, classes, sureness)
    return peaks, classes, sureness


@brief_kernel
def _find_peaks(chances: np.ndarray, best: np.ndarray, peaks: np.ndarray) -> int:
    """Note the surest step of each run of one symbol, and return how many there are."""
    count = 0
    for step in range(len(best)):
        symbol = best[step]
        if symbol != BLANK and (step == 0 or symbol != best[step - 1]):
            peaks[count], count = step, count + 1
        elif symbol != BLANK and chances[step, symbol] > chances[peaks[count - 1], symbol]:
            peaks[count - 1] = step
    return count


@brief_kernel
def _discount(chances: np.ndarray, peaks: np.ndarray, classes: np.ndarray, sureness: np.ndarray) -> None:
    """A step between two symbols may hold the blank or either of them, and the text is the same. Whatever else it may
    hold counts against the nearer one."""
    after, last = 0, len(chances) - 1
    for step in range(len(chances)):
        if peaks[after] < step and after < len(peaks) - 1:
            after += 1
        before = max(after - 1, 0) if peaks[after] > step else after
        coming, past = classes[after], classes[before]
        if peaks[after] == step:  # a symbol may be shared between two steps
            harmless = chances[max(step - 1, 0), coming] + chances[step, coming] + chances[min(step + 1, last), coming]
        else:
            harmless = chances[step, BLANK] + chances[step, coming] + (chances[step, past] if past != coming else 0)
        nearer = before if step - peaks[before] < peaks[after] - step else after
        sureness[nearer] *= min(max(harmless, 1e-6), 1)

"""Settings for a process that is ours alone. The Python calls leave them to the program that makes them."""

import atexit
import ctypes
import gc
import os
import platform
import warnings

from stream.cli.terminal import say

_M_ARENA_MAX = -8


def tune_process() -> None:
    """Call it before NumPy and OpenCV are loaded."""
    # We spread frames over threads ourselves; the libraries' own pools would only compete with that.
    for name in "OPENCV_FOR_THREADS_NUM", "OPENBLAS_NUM_THREADS":
        os.environ.setdefault(name, "1")
    # The libraries make many lasting objects, and searching those for cycles would take a fifth of the start-up.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    warnings.showwarning = lambda message, *_, **__: say(f"textdet: {message}")
    if platform.libc_ver()[0] == "glibc":  # or each thread keeps as much memory as it ever needed
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)

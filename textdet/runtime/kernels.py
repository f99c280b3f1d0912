"""How the hot loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from numba import njit, types
from numba.extending import intrinsic

# With NumPy's error model a division needs no check. The wrapper for calls from C would only take time to compile.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function on its first call, and keep the result for later runs if any cache folder can be written."""
    if function is None:
        return partial(kernel, **options)
    compiled = njit(**_OPTIONS | options)(function)
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


def brief_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that keeps the interpreter's lock, since getting that back would take longer than its work."""
    return kernel(function, nogil=False)


def part(function: Callable[..., Any]) -> Any:
    """A function that only kernels call. It is compiled with their options, and kept in their cache."""
    return njit(**_OPTIONS, no_cpython_wrapper=True)(function)


@intrinsic
def count_bits(_: object, word: Any) -> Any:
    return types.uint64(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])

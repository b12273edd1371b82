"""How numba compiles this package's inner loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering lets sums use SIMD. NaN marks missing data, so its handling must stay exact.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code on disk."""
    return cast(
        Function, numba.njit(cache=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    )


def broadcasting(layout: str) -> Callable[[Callable[..., None]], Callable[..., Any]]:
    """Compile a function of float vectors, whose last argument is its result, to a ufunc."""
    signature = numba.void(*[numba.float64[:]] * layout.count("("))
    return cast(Any, numba.guvectorize([signature], layout, cache=True))

"""How numba compiles this package's inner loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering lets sums use SIMD. NaN marks missing data, so its handling must stay exact.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS: dict[str, Any] = {
    "fastmath": _FAST_MATH,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code on disk.

    Do not use numba's `guvectorize` instead: when two nodes fill its cache at once, later starts
    crash.
    """
    return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))


def subkernel(function: Function) -> Function:
    """A part of kernels. It compiles sooner, since Python can call only its plain form."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


class CompilerWatch(event.Listener):
    """Notes whether anything misses the cache. `on_first` is called when something first does."""

    def __init__(self, on_first: Callable[[], object]) -> None:
        self.missed, self._on_first = False, on_first
        event.register("numba:compile", self)

    def on_start(self, _: event.Event) -> None:
        if not self.missed:
            self.missed = True
            self._on_first()

    def on_end(self, _: event.Event) -> None:
        pass

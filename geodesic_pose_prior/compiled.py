"""How numba compiles this package's inner loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering lets sums use SIMD. NaN marks missing data, so its handling must stay exact.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code on disk.

    Do not use numba's `guvectorize` instead: when two nodes fill its cache at once, later starts
    crash.
    """
    return cast(
        Function, numba.njit(cache=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    )


def had_to_compile(work: Callable[[], object], on_first: Callable[[], object]) -> bool:
    """Do `work`, and say whether it missed the cache. `on_first` is called when it first does."""

    class Watcher(event.Listener):
        missed = False

        def on_start(self, _: event.Event) -> None:
            if not self.missed:
                self.missed = True
                on_first()

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Watcher()) as watcher:
        work()
    return watcher.missed

"""Work on every core."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from typing import TypeVar

Result = TypeVar("Result")


def results_of(
    work: Callable[..., Result], tasks: Sequence[tuple], max_workers: int | None = None
) -> Iterator[Result]:
    """`work` is called with each task's arguments in forked processes. Results come as they end."""
    count = max(min(len(os.sched_getaffinity(0)), max_workers or len(tasks), len(tasks)), 1)
    with ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _die_on_ctrl_c) as pool:
        try:
            for job in as_completed([pool.submit(work, *task) for task in tasks]):
                yield job.result()
        finally:
            pool.shutdown(cancel_futures=True)


def _die_on_ctrl_c() -> None:
    """At once and in silence: a file appears only when it is whole."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)

"""The nodes' entry points. They prepare the process before anything heavy is imported."""

import os
import signal
import sys
from functools import partial
from importlib import import_module

NODES = ("kinect_bridge", "pose_tracker", "key_pose_labeller")
REFUSED = 2  # The exit code for a bad model or parameter.

_COMPILING = "compiling, which takes up to a minute and happens only once"
_RESTARTED = "GEODESIC_POSE_RESTARTED"


def run(name: str) -> int:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))  # Start-up has nothing to save.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # The matrices are small, and idle threads spin.
    from rclpy.logging import get_logger

    from ..compiled import CompilerWatch
    from .runtime import Spinner, ros_context

    log = get_logger(name)
    make_node = getattr(import_module(f".{name}", __package__), name.title().replace("_", ""))
    compiler = CompilerWatch(lambda: log.info(_COMPILING))
    try:
        make_node.warm_up()
        with ros_context():
            node = make_node()
            must_restart = compiler.missed and _RESTARTED not in os.environ
            Spinner(node).spin_until(lambda: must_restart)
            node.destroy_node()
        if must_restart:
            # The compiler never gives its memory back, so start afresh from the cache.
            os.execve(
                sys.executable,
                [sys.executable, *sys.orig_argv[1:]],
                {**os.environ, _RESTARTED: "1"},
            )
    except ValueError as error:
        log.fatal(str(error))
        return REFUSED
    return 0


kinect_bridge, pose_tracker, key_pose_labeller = (partial(run, name) for name in NODES)

if __name__ == "__main__":
    sys.exit(run(sys.argv[1]))

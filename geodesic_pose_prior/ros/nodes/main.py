"""The nodes' entry points. They prepare the process before anything heavy is imported."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from . import COMPOSED, NODES

REFUSED = 2  # The exit code for a bad model or parameter.

_COMPILING = "compiling, which takes up to a minute and happens only once"
_RESTARTED = "GEODESIC_POSE_RESTARTED"


def run(program: str) -> int:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))  # Start-up has nothing to save.
    for pool in ("OPENBLAS", "OMP", "MKL"):  # The matrices are small, and idle threads spin.
        os.environ[f"{pool}_NUM_THREADS"] = "1"
    gc.disable()  # Imports make much to search, and little garbage.
    from rclpy.logging import get_logger

    from ...common.jit import CompilerWatch
    from ..runtime import Spinner, ros_context

    log, kinds = get_logger(program), list(_node_classes(program))

    def on_compiling() -> None:
        gc.enable()
        log.info(_COMPILING)

    compiler = CompilerWatch(on_compiling)

    def must_restart() -> bool:
        """The compiler never gives its memory back, so start afresh from the cache."""
        return compiler.missed and _RESTARTED not in os.environ

    try:
        for kind in kinds:
            kind.warm_up()
        if is_ready := not must_restart():
            with ros_context():
                nodes = [kind() for kind in kinds]
                gc.freeze()  # No frame is to wait while all that start-up made is searched.
                gc.enable()
                is_ready = not must_restart()  # The bridge's source may have compiled more.
                if is_ready:
                    Spinner(*nodes).spin()
                for node in nodes:
                    node.destroy_node()
    except ValueError as error:
        log.fatal(str(error))
        return REFUSED
    if not is_ready:
        command = [sys.executable, *sys.orig_argv[1:]]
        os.execve(sys.executable, command, {**os.environ, _RESTARTED: "1"})
    return 0


def _node_classes(program: str) -> Iterator[Any]:
    """Each has a `warm_up`, which runs every kernel once so that no frame waits for compilation."""
    if program in ("kinect_bridge", COMPOSED):
        from .kinect_bridge import KinectBridge

        yield KinectBridge
    if program in ("pose_tracker", COMPOSED):
        from .pose_tracker import PoseTracker

        yield PoseTracker
    if program in ("key_pose_labeller", COMPOSED):
        from .key_pose_labeller import KeyPoseLabeller

        yield KeyPoseLabeller


kinect_bridge, pose_tracker, key_pose_labeller = (partial(run, name) for name in NODES)
pose_nodes = partial(run, COMPOSED)

if __name__ == "__main__":
    sys.exit(run(sys.argv[1]))

"""The nodes' entry points. They prepare the process before anything heavy is imported."""

import gc
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

from . import COMPOSED, NODES

REFUSED = 2  # The exit code for a bad model or parameter.

_COMPILING = "compiling, which takes up to a minute and happens only once"
_DELIVERY_S = 0.15
_RESTARTED = "GEODESIC_POSE_RESTARTED"


def run(program: str) -> int:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))  # Start-up has nothing to save.
    for pool in ("OPENBLAS", "OMP", "MKL"):  # The matrices are small, and idle threads spin.
        os.environ[f"{pool}_NUM_THREADS"] = "1"
    gc.disable()  # Imports make much to search, and little garbage.
    from rclpy.logging import get_logger

    from ...body.bones import heading
    from ...common.jit import CompilerWatch, is_cached
    from ..runtime import Spinner, ros_context

    log, kinds = get_logger(program), list(node_classes(program))

    def on_compiling() -> None:
        gc.enable()
        log.info(_COMPILING)

    compiler = CompilerWatch(on_compiling)

    def must_restart() -> bool:
        """The compiler never gives its memory back, so start afresh from the cache."""
        return compiler.missed and is_cached(heading) and _RESTARTED not in os.environ

    for kind in kinds:
        kind.warm_up()
    with ExitStack() as stack:
        if not must_restart():
            try:
                stack.enter_context(ros_context())
                nodes = [kind() for kind in kinds]
            except ValueError as error:  # Only here: later, one is a bug that a respawn may mend.
                log.fatal(str(error))
                return REFUSED
            for node in nodes:
                stack.callback(node.destroy_node)
            if not must_restart():  # The bridge's source may have compiled more.
                gc.freeze()  # No frame is to wait while all that start-up made is searched.
                gc.enable()
                stack.callback(_say_goodbye, nodes)
                Spinner(*nodes).spin()
                return 0
    command = [sys.executable, *sys.orig_argv[1:]]
    return os.execve(sys.executable, command, {**os.environ, _RESTARTED: "1"})


def _say_goodbye(nodes: list[Any]) -> None:
    for node in reversed(nodes):
        node.say_goodbye()
    time.sleep(_DELIVERY_S)


def node_classes(program: str) -> Iterator[Any]:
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

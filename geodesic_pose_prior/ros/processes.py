"""Runs nodes as processes of their own, out of any robot's hearing."""

import os
import random
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import resolve_name
from typing import Any


def isolate() -> None:
    """Put this process and its children on loopback, in a ROS domain that nobody here uses."""
    taken = os.environ.get("ROS_DOMAIN_ID")
    domains = (d for d in random.sample(range(1, 102), 101) if str(d) != taken and _is_unused(d))
    os.environ["ROS_DOMAIN_ID"] = str(next(domains))
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    for reaches_out in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(reaches_out, None)


@contextmanager
def running(module: str, *arguments: str, **options: Any) -> Iterator[subprocess.Popen]:
    """A module as a program, stopped as by Ctrl-C at the end. A leading dot is this package."""
    command = [sys.executable, "-m", resolve_name(module, "geodesic_pose_prior"), *arguments]
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(timeout=5)
            except subprocess.TimeoutExpired:
                process.kill()


def _is_unused(domain: int) -> bool:
    """Whether the discovery ports of a domain's first participants are free (RTPS 9.6.1)."""
    try:
        for participant in range(8):
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
                probe.bind(("127.0.0.1", 7410 + 250 * domain + 2 * participant))
    except OSError:
        return False
    return True

"""`geodesic-pose`. Each command imports what it needs when it runs, so that `--help` is quick."""

import sys
from itertools import takewhile

import typer

from .calibrate import calibrate
from .clusters import name, report
from .detect import detect
from .doctor import compile, doctor
from .evaluate import evaluate
from .play import demo, replay, simulate
from .teach import record, teach
from .track import track
from .train import train_course, train_detector, train_poses, train_prior, train_recall

app = typer.Typer(
    help="Steady skeletons and key poses from a Kinect.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_RUNNING = demo, replay, simulate, track, detect, evaluate, calibrate
_LEARNING = record, train_prior, train_poses, train_detector, report, name, teach
for command in (*_RUNNING, *_LEARNING, train_course, train_recall, doctor, compile):
    app.command()(command)


def main() -> None:
    try:
        # What follows --ros-args is for rclpy, which reads it from sys.argv itself.
        app(list(takewhile("--ros-args".__ne__, sys.argv[1:])), prog_name="geodesic-pose")
    except ValueError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except ModuleNotFoundError as error:
        if not (error.name or "").endswith(("rclpy", "_msgs", "_interfaces")):
            raise
        sys.exit(
            "error: this command needs ROS 2; source it, or install this package's [ros] extra"
        )

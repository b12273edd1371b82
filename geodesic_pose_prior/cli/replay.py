from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import Loop, Namespace, Wait


def replay(
    file: Annotated[Path, Argument(help="A clip, or a ROS 1 or ROS 2 bag.", show_default=False)],
    namespace: Namespace = "/replay",
    topic: Annotated[
        str | None, Option(help="The bag's skeleton topic, if it has several.")
    ] = None,
    loop: Loop = False,
    wait: Wait = False,
) -> None:
    """Publish a recording as the Azure Kinect driver would."""
    from ..recordings.captures import read_captures
    from ..ros.playback import play

    play(lambda: read_captures(file, topic), "replay", namespace, loop, wait)

"""The command that finds where one camera is from another."""

import math
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from .options import NodeNamespace

if TYPE_CHECKING:
    from ..tracking.calibration import Walk

# Each camera's frame and what it saw, and the static transforms that are known.
_Seen = tuple[list[tuple[str, "Walk"]], list[Any]]


def calibrate(
    recordings: Annotated[
        list[Path] | None,
        Argument(
            help="One for each camera, or one bag of both. With none, it watches live.",
            show_default=False,
        ),
    ] = None,
    topic: Annotated[
        list[str] | None, Option(help="Give it twice: each camera's, in a bag or live.")
    ] = None,
    seconds: Annotated[float, Option(min=5, max=600, help="How long to watch live.")] = 30,
    namespace: NodeNamespace = "/",
) -> None:
    """Watch one person walk before two cameras, and print the transform between them."""
    from scipy.spatial.transform import Rotation

    from ..body.placement import within_root
    from ..tracking import calibration

    if len(topic := topic or []) not in (0, 2):
        raise ValueError("give --topic twice, once for each camera")
    cameras, statics = (
        _recorded(recordings, topic) if recordings else _live(topic, seconds, namespace)
    )
    (parent, first), (child, second) = cameras
    found = calibration.calibrate(first, second)
    if parent == child:
        print(f"note: both cameras call their frame {parent}; give each a name of its own")
        parent, child, statics = "FIRST", "SECOND", []
    # A frame has one parent, and a driver's optical frame has its own already.
    root, inside = within_root(child, statics)
    if root == within_root(parent, statics)[0]:
        print(f"note: TF joins the two already; remove that, since {child} can have one parent")
        root, inside = within_root(child, [])
    rotation, position = found.placement.holding(inside.inverse())
    numbers = [*position, *Rotation.from_matrix(rotation).as_quat()]
    names = "x", "y", "z", "qx", "qy", "qz", "qw"
    is_good = (
        found.position_error < calibration.GOOD_M and found.rotation_error < calibration.GOOD_RAD
    )
    print(
        f"From {found.seconds:.0f} s: within {100 * found.position_error:.1f} cm and "
        f"{math.degrees(found.rotation_error):.2f} degrees, apart from lasting bias in the joints."
        + ("" if is_good else " A longer and wider walk would do better.")
    )
    print(
        f"The joints then agree to {100 * found.misfit:.1f} cm, "
        f"and the second's stamps are {found.lag:+.3f} s later.\n"
    )
    print(
        "ros2 run tf2_ros static_transform_publisher",
        *(f"--{name} {number:.5f}" for name, number in zip(names, numbers, strict=True)),
        shlex.join(["--frame-id", parent, "--child-frame-id", root]),
    )


def _recorded(paths: list[Path], topics: list[str]) -> _Seen:
    from ..bridge.bridge import Bridge
    from ..recordings import files
    from ..recordings.captures import camera_of, opening
    from ..recordings.reading import Reading
    from ..tracking.calibration import Walk

    if len(paths) != 2 and not (len(paths) == 1 and topics):
        raise ValueError("give two recordings, or one bag with --topic twice")
    cameras, statics = [], list[Any]()
    for index in range(2):
        path, reading = paths[index % len(paths)], Reading(topics[index] if topics else None)
        if not files.is_stream(path):
            [clip] = files.read_clips(path, reading)
            cameras.append((path.stem, Walk(clip.time, clip.joints)))
            continue
        bridge, frames = (
            Bridge(settings=camera_of(reading)),
            files.stream_frames(files.read_captures(path, reading)),
        )
        walk = Walk.of([(own.stamp, bridge.update(*own).skeletons or []) for own in frames])
        cameras.append(
            (next((own.frame for own in opening(files.read_captures(path, reading))), ""), walk)
        )
        statics += files.read_static_transforms(path)
    return cameras, statics


def _live(topics: list[str], seconds: float, namespace: str) -> _Seen:
    from ..ros.tools.client import connected
    from ..tracking.calibration import Walk

    print(f"Walk about for {seconds:g} s, alone, where both cameras see you.", flush=True)
    with connected("calibrator", namespace) as system:
        by_camera, statics = system.watch_cameras(topics or ["skeletons"], seconds)
    if len(by_camera) != 2:
        raise ValueError(
            f"skeletons came from {', '.join(by_camera) or 'no camera'}; start a bridge for each "
            "of two cameras, and name their skeletons with --topic"
        )
    return [(frame, Walk.of(frames)) for frame, frames in by_camera.items()], statics

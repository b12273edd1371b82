"""The commands that stand in for a camera."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from .options import (
    DepthOnly,
    DepthUnit,
    Loop,
    Mirrored,
    Namespace,
    RandomSeed,
    Rate,
    Recording,
    Topic,
    Unit,
    Up,
    Wait,
    refuse_overwriting,
)

if TYPE_CHECKING:
    from ..keyposes.events import KeyPose


def demo(
    gif: Annotated[Path, Option(help="Where to write the film.")] = Path("demo.gif"),
    depth_only: DepthOnly = False,
) -> None:
    """Run a simulated Kinect through the three nodes, and score the result."""
    refuse_overwriting([], gif, "film", (".gif",))
    print(
        "Starting a simulated Kinect and three nodes. The first start compiles, for a minute.",
        flush=True,
    )
    from ..evaluation.demo import joint_errors, write_gif
    from ..ros.tools.demo import run_demo

    numbers: dict[int, int] = {}

    def announce(seconds: float, pose: "KeyPose") -> None:
        if pose.reason == "role":
            return
        who = f"person {numbers.setdefault(pose.id, len(numbers) + 1)}"
        what = f"({pose.reason})" if pose.kind == "person" else pose.name
        role = "(operator)" if pose.is_operator else ""
        print(f"{seconds:5.1f} s  {who} {role:10}  {pose.event:5}  {what}", flush=True)

    if (moments := run_demo(announce, depth_only)) is None:
        return
    raw, tracked = joint_errors(moments)
    if not len(tracked):
        raise ValueError("nobody was tracked; check that UDP on loopback and /dev/shm are usable")
    print(f"\nMean joint error against the truth, over {len(moments)} frames:")
    print(f"  raw      {1000 * raw.mean():5.1f} mm\n  tracked  {1000 * tracked.mean():5.1f} mm")
    write_gif(gif, moments, 0.1, "Found in depth alone" if depth_only else "The driver's skeleton")
    print(f"Wrote {gif.resolve()}")


def replay(
    file: Recording,
    namespace: Namespace = "/replay",
    topic: Topic = None,
    up: Up = None,
    unit: Unit = None,
    rate: Rate = None,
    mirrored: Mirrored = None,
    depth_unit: DepthUnit = None,
    loop: Loop = False,
    wait: Wait = False,
    depth_only: DepthOnly = False,
) -> None:
    """Publish a recording as the Azure Kinect driver would."""
    from ..recordings.captures import without_bodies
    from ..recordings.files import replay_source
    from ..recordings.reading import Reading
    from ..ros.tools.playback import play

    kept = without_bodies if depth_only else iter
    source = replay_source(
        file, Reading(topic, up, unit, rate, is_mirrored=mirrored, depth_unit=depth_unit)
    )
    play(lambda: kept(source()), "replay", namespace, loop, wait)


def simulate(
    namespace: Namespace = "/simulation",
    scene: Annotated[
        str | None,
        Option(help="On a robot that drives on cmd_vel: follow, point, approach or fall."),
    ] = None,
    seed: RandomSeed = 0,
    loop: Loop = False,
    wait: Wait = False,
    depth_only: DepthOnly = False,
) -> None:
    """Publish a simulated Azure Kinect: two people, a desk, and a real sensor's faults."""
    from ..ros.tools.playback import play
    from ..simulation.kinect import SimulatedKinect

    if scene is None:
        source = SimulatedKinect(seed=seed, tracks_bodies=not depth_only).captures
        return play(source, "simulated_kinect", namespace, loop, wait)
    from ..ros.tools.robot import Drive, SimulatedRobot

    drive = Drive(scene, seed, not depth_only)
    return play(
        drive.captures,
        "simulated_robot",
        namespace,
        loop,
        wait,
        partial(SimulatedRobot, drive=drive),
    )

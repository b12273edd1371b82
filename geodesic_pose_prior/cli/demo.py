from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from .options import DepthOnly

if TYPE_CHECKING:
    from ..keyposes.crowd import KeyPose


def demo(
    gif: Annotated[Path, Option(help="Where to write the film.")] = Path("demo.gif"),
    depth_only: DepthOnly = False,
) -> None:
    """Run a simulated Kinect through the three nodes, and score the result."""
    print(
        "Starting a simulated Kinect and three nodes. The first start compiles, for a minute.",
        flush=True,
    )
    from ..plots.demo_gif import write_gif
    from ..ros.demo import run_demo
    from ..simulation.outcome import joint_errors

    numbers: dict[int, int] = {}

    def announce(seconds: float, pose: "KeyPose") -> None:
        who = f"person {numbers.setdefault(pose.id, len(numbers) + 1)}"
        role = "(operator)" if pose.is_operator else ""
        print(f"{seconds:5.1f} s  {who} {role:10}  {pose.event:5}  {pose.name}", flush=True)

    if (moments := run_demo(announce, depth_only)) is None:
        return
    raw, tracked = joint_errors(moments)
    if not len(tracked):
        raise ValueError("nobody was tracked; check that UDP on loopback and /dev/shm are usable")
    print(f"\nMean joint error against the truth, over {len(moments)} frames:")
    print(f"  raw      {1000 * raw.mean():5.1f} mm\n  tracked  {1000 * tracked.mean():5.1f} mm")
    write_gif(gif, moments, 0.1, "Found in depth alone" if depth_only else "The driver's skeleton")
    print(f"Wrote {gif.resolve()}")

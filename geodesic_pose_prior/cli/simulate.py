from .options import DepthOnly, Loop, Namespace, RandomSeed, Wait


def simulate(
    namespace: Namespace = "/simulation",
    seed: RandomSeed = 0,
    loop: Loop = False,
    wait: Wait = False,
    depth_only: DepthOnly = False,
) -> None:
    """Publish a simulated Azure Kinect: two people, a desk, and a real sensor's faults."""
    from ..ros.playback import play
    from ..simulation.kinect import SimulatedKinect

    play(
        SimulatedKinect(seed=seed, tracks_bodies=not depth_only).captures,
        "simulated_kinect",
        namespace,
        loop,
        wait,
    )

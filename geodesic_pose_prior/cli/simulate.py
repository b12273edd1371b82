from .options import Loop, Namespace, RandomSeed, Wait


def simulate(
    namespace: Namespace = "/simulation",
    seed: RandomSeed = 0,
    loop: Loop = False,
    wait: Wait = False,
) -> None:
    """Publish a simulated Azure Kinect: two people, a desk, and a real sensor's faults."""
    from ..ros.playback import play
    from ..simulation.kinect import SimulatedKinect

    play(SimulatedKinect(seed=seed).captures, "simulated_kinect", namespace, loop, wait)

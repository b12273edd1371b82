from .options import DepthOnly, Loop, Namespace, Recording, Topic, Wait


def replay(
    file: Recording,
    namespace: Namespace = "/replay",
    topic: Topic = None,
    loop: Loop = False,
    wait: Wait = False,
    depth_only: DepthOnly = False,
) -> None:
    """Publish a recording as the Azure Kinect driver would."""
    from ..recordings.captures import read_captures, without_bodies
    from ..ros.playback import play

    kept = without_bodies if depth_only else iter
    play(lambda: kept(read_captures(file, topic)), "replay", namespace, loop, wait)

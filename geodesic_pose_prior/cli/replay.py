from .options import Loop, Namespace, Recording, Topic, Wait


def replay(
    file: Recording,
    namespace: Namespace = "/replay",
    topic: Topic = None,
    loop: Loop = False,
    wait: Wait = False,
) -> None:
    """Publish a recording as the Azure Kinect driver would."""
    from ..recordings.captures import read_captures
    from ..ros.playback import play

    play(lambda: read_captures(file, topic), "replay", namespace, loop, wait)

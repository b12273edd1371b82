from .options import DepthOnly, Loop, Namespace, Rate, Recording, Topic, Unit, Up, Wait


def replay(
    file: Recording,
    namespace: Namespace = "/replay",
    topic: Topic = None,
    up: Up = None,
    unit: Unit = None,
    rate: Rate = None,
    loop: Loop = False,
    wait: Wait = False,
    depth_only: DepthOnly = False,
) -> None:
    """Publish a recording as the Azure Kinect driver would."""
    from ..recordings.captures import without_bodies
    from ..recordings.reading import Reading
    from ..recordings.replaying import replay_source
    from ..ros.playback import play

    kept = without_bodies if depth_only else iter
    source = replay_source(file, Reading(topic, up, unit, rate))
    play(lambda: kept(source()), "replay", namespace, loop, wait)

from typing import Annotated

from typer import Option

from .options import Output, RandomSeed, Rate, Recordings, Topic, Unit, Up, training_clips


def train_prior(
    recordings: Recordings,
    output: Output,
    components: Annotated[
        int | None, Option(min=1, help="By default one for each 900 samples, up to 64.")
    ] = None,
    adapt: Annotated[bool, Option("--adapt", help="Add to the shipped prior.")] = False,
    seed: RandomSeed = 0,
    topic: Topic = None,
    up: Up = None,
    unit: Unit = None,
    rate: Rate = None,
) -> None:
    """Learn a pose and motion prior for the tracker."""
    from ..recordings.reading import Reading
    from ..tracking.prior import PosePrior

    clips = training_clips(recordings, output, Reading(topic, up, unit, rate))
    joints, times = [clip.level_joints() for clip in clips], [clip.time for clip in clips]
    prior = PosePrior.fit(joints, (0, 0, 1), times, components, seed, progress=True)
    if adapt:
        prior = PosePrior.load().joined(prior)
    prior.save(output)
    print(f"Wrote a prior of {len(prior.mixture)} components to {output}")

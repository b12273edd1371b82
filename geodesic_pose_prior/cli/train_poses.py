from typing import Annotated

from typer import Option

from .options import Output, RandomSeed, Rate, Recordings, Topic, Unit, Up, training_clips


def train_poses(
    recordings: Recordings,
    output: Output,
    clusters: Annotated[
        int | None, Option(min=1, help="By default, message length chooses.")
    ] = None,
    cells: Annotated[
        int | None, Option(help="The first level's size. Giving one, such as 12, is quicker.")
    ] = None,
    one_level: Annotated[
        bool, Option("--one-level", help="Fit one mixture to whole poses.")
    ] = False,
    learn_names: Annotated[
        bool, Option("--learn-names", help="Also retrain the postures and arm poses.")
    ] = False,
    seed: RandomSeed = 0,
    topic: Topic = None,
    up: Up = None,
    unit: Unit = None,
    rate: Rate = None,
) -> None:
    """Find the key poses in unlabelled recordings."""
    from ..keyposes.model import KeyPoses
    from ..recordings.reading import Reading

    joints = [
        clip.level_joints()
        for clip in training_clips(recordings, output, Reading(topic, up, unit, rate))
    ]
    poses = KeyPoses.fit(
        joints,
        (0, 0, 1),
        clusters,
        seed,
        n_cells=cells,
        one_level=one_level,
        learn_names=learn_names,
        progress=True,
    )
    poses.save(output)
    print(f"Wrote the model {poses.hash}, of {poses.n_clusters} clusters, to {output}")

"""The commands that learn a model from recordings."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from .options import (
    Mirrored,
    Output,
    RandomSeed,
    Rate,
    Recordings,
    Topic,
    Unit,
    Up,
    refuse_overwriting,
    training_clips,
)

if TYPE_CHECKING:
    from ..common.arrays import Array
    from ..recordings.reading import Reading

_Mocap = Annotated[
    list[Path] | None,
    Option(help="More recordings, of motion capture, to which a depth camera's errors are added."),
]


def train_prior(
    recordings: Recordings,
    output: Output,
    components: Annotated[
        int | None, Option(min=1, help="By default one for each 900 samples, up to 64.")
    ] = None,
    adapt: Annotated[bool, Option("--adapt", help="Add to the shipped prior.")] = False,
    mocap: _Mocap = None,
    seed: RandomSeed = 0,
    topic: Topic = None,
    up: Up = None,
    unit: Unit = None,
    rate: Rate = None,
    mirrored: Mirrored = None,
) -> None:
    """Learn a pose and motion prior for the tracker."""
    from ..recordings.reading import Reading
    from ..tracking.prior.pose_prior import PosePrior

    reading = Reading(topic, up, unit, rate, is_mirrored=mirrored)
    times, joints = zip(
        *_takes(recordings, mocap, output, "pose prior", reading, seed), strict=True
    )
    prior = PosePrior.fit(joints, (0, 0, 1), times, components, seed, progress=True)
    if adapt:
        prior = PosePrior.load().joined(prior)
    prior.save(output)
    print(f"Wrote a prior of {len(prior.mixture)} components to {output}")


def train_course(recordings: Recordings, output: Output, seed: RandomSeed = 0) -> None:
    """Rebuild the shipped model that forecasts the pelvis a second ahead."""
    from ..recordings.reading import Reading
    from ..training.course import fit_course

    clips = training_clips(recordings, output, "course model", Reading())
    fit_course([(clip.time, clip.level_joints()) for clip in clips], seed).save(output)
    print(f"Wrote {output}")


def train_recall(
    recordings: Recordings, output: Output, mocap: _Mocap = None, seed: RandomSeed = 0
) -> None:
    """Rebuild the shipped gate that weighs the guesses at an unseen limb."""
    from ..recordings.reading import Reading
    from ..tracking.filter.recall import save_gate
    from ..training.recall import fit_gate

    takes = _takes(recordings, mocap, output, "recall gate", Reading(), seed)
    save_gate(output, fit_gate(takes, seed))
    print(f"Wrote {output}")


def _takes(
    recordings: list[Path],
    mocap: list[Path] | None,
    output: Path,
    kind: str,
    reading: "Reading",
    seed: int,
) -> list[tuple["Array", "Array"]]:
    """The times and level joints of each clip, as a depth camera would report them."""
    from ..training.skeleton_errors import as_sensed

    clips = training_clips(recordings, output, kind, reading)
    clean = training_clips(mocap, output, kind, reading) if mocap else []
    return [(clip.time, clip.level_joints()) for clip in (*clips, *as_sensed(clean, seed))]


def train_poses(
    recordings: Recordings,
    output: Output,
    clusters: Annotated[
        int | None, Option(min=1, help="By default, message length chooses.")
    ] = None,
    cells: Annotated[
        int | None,
        Option(help="The first level's size: 12 with --clusters, or else chosen, as 0 asks."),
    ] = None,
    one_level: Annotated[
        bool, Option("--one-level", help="Fit one mixture to whole poses.")
    ] = False,
    learn_names: Annotated[
        bool, Option("--learn-names", help="Also retrain the postures and arm poses.")
    ] = False,
    ordinary: Annotated[
        Path | None, Option(help="Recordings of ordinary activity, in which nobody signals.")
    ] = None,
    seed: RandomSeed = 0,
    topic: Topic = None,
    up: Up = None,
    unit: Unit = None,
    rate: Rate = None,
    mirrored: Mirrored = None,
) -> None:
    """Find the key poses in unlabelled recordings."""
    from ..common.storage import SHIPPED_MODELS
    from ..keyposes.model import KeyPoses
    from ..keyposes.user_model import changing, save_keeping_old
    from ..recordings.reading import Reading

    def level_joints(paths: list[Path]) -> list:
        clips = training_clips(
            paths, output, "key-pose model", Reading(topic, up, unit, rate, is_mirrored=mirrored)
        )
        return [clip.level_joints() for clip in clips]

    poses = KeyPoses.fit(
        level_joints(recordings),
        (0, 0, 1),
        clusters,
        seed,
        n_cells=cells,
        one_level=one_level,
        learn_names=learn_names,
        ordinary=level_joints([ordinary]) if ordinary else None,
        progress=True,
    )
    if output.exists() and output.resolve().parent != SHIPPED_MODELS.resolve():
        with changing(output):
            poses.inherit(KeyPoses.load(output))
            print(f"{save_keeping_old(poses, output)}. Its taught poses and gestures are kept.")
    else:
        poses.save(output)
    print(f"Wrote the model {poses.hash}, of {poses.n_clusters} clusters, to {output}")


def train_detector(
    recordings: Recordings,
    output: Output,
    network: Annotated[
        bool, Option("--network", help="Train networks, with PyTorch, in place of forests.")
    ] = False,
    empty_rooms: Annotated[
        Path | None, Option(help="Depth of rooms with nobody in them: bags, or .npz files.")
    ] = None,
    effort: Annotated[float, Option(min=0.001, max=1.5, help="Scales the number of images.")] = 1.0,
    work: Annotated[
        Path | None,
        Option(help="Where to keep up to 7 GB until it ends. By default beside the output."),
    ] = None,
    seed: RandomSeed = 0,
    topic: Topic = None,
    up: Up = None,
    unit: Unit = None,
    rate: Rate = None,
    mirrored: Mirrored = None,
) -> None:
    """Learn to find people in depth. If it is stopped, the same command takes it up again."""
    import hashlib
    import os
    import shutil
    from importlib.util import find_spec

    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Each core has a process of its own.

    from ..recordings.files import find_recordings, read_all, read_stills
    from ..recordings.reading import Reading
    from ..training.corpus import Corpus, write_corpus
    from ..training.forests import trainer as forests

    files, reading = (
        find_recordings(recordings),
        Reading(topic, up, unit, rate, is_mirrored=mirrored),
    )
    rooms = find_recordings([empty_rooms]) if empty_rooms else []
    refuse_overwriting(files + rooms, output, "network detector" if network else "detector")
    if network and not (find_spec("torch") and find_spec("onnx")):
        raise ValueError("--network needs PyTorch and ONNX; run: pip install torch onnx")
    # The folder's name stands for the inputs, so that no other run's steps are taken up.
    digest = hashlib.sha256(f"{effort} {seed} {reading} {network}".encode())
    for file in files + rooms:
        status = file.stat() if file.exists() else None
        digest.update(
            f"{file.name} {status and (status.st_size, status.st_mtime_ns)}".encode(
                errors="replace"
            )
        )
    folder = (work or output.parent) / f"{output.stem}_training_{digest.hexdigest()[:10]}"
    print(f"{'Resuming' if folder.exists() else 'Working'} in {folder}", flush=True)
    run = forests.Run(folder, effort, seed)
    if not run.corpus.exists():
        write_corpus(
            read_all(files, reading),
            (own for file in rooms for own in read_stills(file)),
            run.corpus,
        )
    if network:
        from ..training.network.trainer import train

        train(Corpus(run.corpus), folder / "weights.npz", effort, seed).save(output)
    else:
        forests.train(run).save(output)
    shutil.rmtree(folder)
    print(f"Wrote a detector of {output.stat().st_size / 1e6:.1f} MB to {output}")

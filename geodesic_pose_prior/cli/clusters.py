"""The commands that show and name a model's clusters."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import Recordings, refuse_overwriting


def report(
    recordings: Recordings,
    model: Annotated[
        Path | None, Option(help="From train-poses. By default the shipped one.")
    ] = None,
    output: Annotated[Path, Option("--output", "-o", help="The page.")] = Path("report.html"),
) -> None:
    """Write a page that shows a model's clusters in these recordings, to judge and name them."""
    from ..common.storage import replacing
    from ..evaluation.report import report as page
    from ..keyposes.clusters import OneLevelClusters
    from ..keyposes.model import KeyPoses
    from ..recordings.files import find_recordings, read_clips
    from ..recordings.reading import Reading

    refuse_overwriting([], output, "report", (".html",))
    poses, up = KeyPoses.load(model), (0, 0, 1)
    files, reading = find_recordings(recordings), Reading(with_depth=False)
    named = ((file.name, clip) for file in files for clip in read_clips(file, reading))
    clips = {
        f"{number}. {name}": clip.level_joints() for number, (name, clip) in enumerate(named, 1)
    }
    is_one_level = isinstance(poses.clusters, OneLevelClusters)
    size = min(poses.n_clusters, 1 + sum(map(len, clips.values())) // 10)
    other = KeyPoses.fit(clips.values(), up, size, one_level=not is_one_level, progress=True)
    ours, theirs = ([m.predict(joints, up) for joints in clips.values()] for m in (poses, other))
    titles = ("Two levels", "One level")[:: -1 if is_one_level else 1]
    rows = dict(zip(titles, (ours, theirs), strict=True))
    with replacing(output) as file:
        file.write(page(poses, clips, ours, rows).encode(errors="replace"))
    print(f"Wrote {output}")


def name(
    model: Annotated[Path, Argument(help="From train-poses. It is changed in place.")],
    names: Annotated[Path, Argument(help="A YAML file, as the report shows.")],
) -> None:
    """Give names to a model's clusters."""
    from ..keyposes.model import KeyPoses
    from ..keyposes.names import UNKNOWN
    from ..keyposes.user_model import changing, save_keeping_old

    with changing(model):
        poses = KeyPoses.load(model)
        poses.name_clusters(names)
        saved = save_keeping_old(poses, model)
    named = sum(name != UNKNOWN for name in poses.cluster_names.names)
    print(f"Named {named} of {poses.n_clusters} clusters. {saved}")

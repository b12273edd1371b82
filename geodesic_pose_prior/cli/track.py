"""The command that tracks a recording, or a folder of them."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .options import DepthUnit, Mirrored, Prior, Rate, Topic, Unit, Up, refuse_overwriting

if TYPE_CHECKING:
    from ..recordings.offline import Job

_Input = Annotated[
    Path,
    Argument(
        help="A clip, bag, CSV, JSON, BVH or AMC file, or a folder of them.", show_default=False
    ),
]
_Output = Annotated[
    Path,
    Option(
        "--output",
        "-o",
        help="A clip (.npz), a .csv, or a bag (.bag, .db3, .mcap). For a folder, a folder.",
        show_default=False,
    ),
]
_Ending = Annotated[
    str | None, Option("--format", help="For a folder: npz, which is the default, csv, or a bag's.")
]


def track(
    recording: _Input,
    output: _Output,
    smooth: Annotated[bool, Option("--smooth", help="Use the future as well as the past.")] = False,
    ending: _Ending = None,
    prior: Prior = None,
    model: Annotated[Path | None, Option(help="A key-pose model, for a CSV's labels.")] = None,
    topic: Topic = None,
    up: Up = None,
    unit: Unit = None,
    rate: Rate = None,
    mirrored: Mirrored = None,
    depth_unit: DepthUnit = None,
) -> None:
    """Track recordings offline. Unless it goes to a bag, each further person gets a file."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The matrices are small.

    from ..recordings.files import is_stream
    from ..recordings.offline import Job
    from ..recordings.reading import Reading

    reading = Reading(topic, up, unit, rate, is_mirrored=mirrored, depth_unit=depth_unit)
    is_folder = recording.is_dir() and not is_stream(recording)
    if ending and not is_folder:
        raise ValueError("--format is for a folder; one recording's is the output's own ending")
    suffix = f".{(ending or 'npz').lstrip('.')}" if is_folder else output.suffix
    if model and suffix.lower() != ".csv":
        raise ValueError("only a .csv holds labels, so --model needs one as the output")
    job = Job(reading, prior, model, smooth, progress=not is_folder)
    if is_folder:
        _track_all(_outputs(recording, output, suffix), job)
    else:
        print(_track_one(recording, output, job))


def _track_one(recording: Path, output: Path, job: "Job") -> str:
    """Returns what to tell the user."""
    from ..recordings import files, offline
    from ..recordings.formats.csv import write_csv
    from ..recordings.formats.study import EVENTS_ENDING, STUDY_COLUMNS, Study

    inputs, said = [recording, *filter(None, [job.prior, job.model])], []
    refuse_overwriting(inputs, output, "clip", files.WRITABLE)
    study = Study() if output.suffix.lower() == ".csv" else None
    people = offline.track_file(recording, job, study)
    if not any(own.clip.n_whole_frames for own in people):
        raise ValueError(f"nobody was tracked in {recording}")

    groups = [people] if output.suffix.lower() in files.BAGS else [[own] for own in people]
    paths = [
        output,
        *(output.with_stem(f"{output.stem}_person{n}") for n in range(2, len(groups) + 1)),
    ]
    events = output.with_name(output.stem + EVENTS_ENDING)
    for path in paths[1:] + [events] * bool(study):
        refuse_overwriting(inputs, path, "clip", files.WRITABLE)
    for group, path in zip(groups, paths, strict=True):
        clips = [own.clip for own in group]
        if study:
            write_csv(path, clips[0], STUDY_COLUMNS, list(study.rows(*group[0], job.smooths)))
        else:
            files.write_clips(path, clips)
        said.append(f"Wrote {sum(clip.n_whole_frames for clip in clips)} tracked frames to {path}")
    if study:
        study.write_events(events, {id: n for n, own in enumerate(people, 1) for id in own.ids})
        said.append(f"Wrote the events to {events}")
    return "\n".join(said)


def _outputs(folder: Path, output: Path, suffix: str) -> dict[Path, Path]:
    """Each recording's, at the same place below `output`."""
    from ..recordings.files import WRITABLE, find_recordings

    if suffix.lower() not in WRITABLE:
        raise ValueError(f"--format must be one of {', '.join(own[1:] for own in WRITABLE)}")
    if output.is_file() or (output.suffix.lower() in WRITABLE and not output.is_dir()):
        raise ValueError(f"{folder} is a folder of recordings, so name a folder to write to")
    inner, outer = sorted((folder.resolve(), output.resolve()), reverse=True)
    if inner.is_relative_to(outer):
        raise ValueError(f"{output} and {folder} overlap; write to a folder of its own")
    sources: dict[Path, Path] = {}
    for file in find_recordings([folder]):
        name = (file.name if file.is_dir() else file.stem) + suffix
        if (
            other := sources.setdefault(output / file.relative_to(folder).with_name(name), file)
        ) != file:
            raise ValueError(f"{other} and {file} would be written to one file; rename one")
    for path, file in sources.items():
        first = path.with_stem(re.sub(r"(?<=.)_(person\d+|events)$", "", path.stem))
        if first != path and first in sources:
            raise ValueError(
                f"{sources[first]} and {file} could be written to one file; rename one"
            )
    return {file: path for path, file in sources.items()}


def _track_all(outputs: dict[Path, Path], job: "Job") -> None:
    """On every core. A recording that is refused does not stop the others."""
    from dataclasses import replace

    from tqdm import tqdm

    from ..common.workers import results_of
    from ..recordings.files import readings_of
    from ..tracking.tracker import warm_up

    warm_up()  # Once, and not in each worker.
    tasks = [
        (file, outputs[file], replace(job, reading=reading))
        for file, reading in readings_of(list(outputs), job.reading).items()
    ]
    refused = 0
    for is_written, text in tqdm(results_of(_attempt, tasks), total=len(tasks), unit=" files"):
        tqdm.write(text)
        refused += not is_written
    if refused:
        raise ValueError(f"{refused} of {len(tasks)} recordings were refused, as listed above")


def _attempt(recording: Path, output: Path, job: "Job") -> tuple[bool, str]:
    try:
        return True, _track_one(recording, output, job)
    except ValueError as error:
        return False, f"refused: {error}"

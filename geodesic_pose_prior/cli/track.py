"""The commands that track a recording."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from .options import (
    DepthUnit,
    Mirrored,
    Prior,
    Rate,
    Recording,
    Topic,
    Unit,
    Up,
    refuse_overwriting,
)

_Output = Annotated[
    Path,
    Option(
        "--output",
        "-o",
        help="A clip (.npz), a .csv, or a bag (.bag, .db3, .mcap).",
        show_default=False,
    ),
]

if TYPE_CHECKING:
    from ..common.arrays import Array


def track(
    recording: Recording,
    output: _Output,
    prior: Prior = None,
    model: Annotated[Path | None, Option(help="A key-pose model, for a CSV's labels.")] = None,
    topic: Topic = None,
    up: Up = None,
    unit: Unit = None,
    rate: Rate = None,
    mirrored: Mirrored = None,
    depth_unit: DepthUnit = None,
) -> None:
    """Track a recording offline. Unless it goes to a bag, each further person gets a file."""
    from ..recordings import files, offline
    from ..recordings.formats.csv import write_csv
    from ..recordings.formats.study import EVENTS_ENDING, STUDY_COLUMNS, Study
    from ..recordings.reading import Reading

    inputs = [recording, *filter(None, [prior, model])]
    reading = Reading(topic, up, unit, rate, is_mirrored=mirrored, depth_unit=depth_unit)
    refuse_overwriting(inputs, output, "clip", files.WRITABLE)
    study = Study() if output.suffix.lower() == ".csv" else None
    if model and not study:
        raise ValueError("only a .csv holds labels, so --model needs one as the output")
    people = offline.track_file(recording, reading, prior, model, study)
    if not any(own.clip.n_whole_frames for own in people):
        raise ValueError(f"nobody was tracked in {recording}")

    groups = [people] if output.suffix.lower() in files.BAGS else [[own] for own in people]
    paths = [output, *(_numbered(output, number) for number in range(2, len(groups) + 1))]
    events = output.with_name(output.stem + EVENTS_ENDING)
    for path in paths[1:] + [events] * bool(study):
        refuse_overwriting(inputs, path, "clip", files.WRITABLE)
    for group, path in zip(groups, paths, strict=True):
        clips = [own.clip for own in group]
        if study:
            write_csv(
                path, clips[0], STUDY_COLUMNS, study.rows(clips[0].time.tolist(), group[0].ids)
            )
        else:
            files.write_clips(path, clips)
        print(f"Wrote {sum(clip.n_whole_frames for clip in clips)} tracked frames to {path}")
    if study:
        study.write_events(events, {id: n for n, own in enumerate(people, 1) for id in own.ids})
        print(f"Wrote the events to {events}")


def _numbered(path: Path, number: int) -> Path:
    return path.with_stem(f"{path.stem}_person{number}")


def evaluate(
    recording: Recording,
    plot: Annotated[Path, Option("--plot", "-o", help="The picture.")] = Path("evaluation.png"),
    prior: Prior = None,
    topic: Topic = None,
    up: Up = None,
    unit: Unit = None,
    rate: Rate = None,
    mirrored: Mirrored = None,
) -> None:
    """Score and plot the tracker against a recording's truth, or else against a smoothed copy."""
    import numpy as np

    from ..evaluation import scoring
    from ..evaluation.plot import plot_evaluation
    from ..pipeline import Pipeline
    from ..recordings.captures import camera_of
    from ..recordings.clip import longest
    from ..recordings.files import read_clips
    from ..recordings.offline import frames_in, people_in
    from ..recordings.reading import Reading
    from ..tracking.prior.pose_prior import PosePrior

    refuse_overwriting([recording], plot, "plot", (".png",))
    clips = read_clips(recording, Reading(topic, up, unit, rate, is_mirrored=mirrored))
    clip = longest(clips)
    if len(clips) > 1:
        print(f"Scoring the longest of its {len(clips)} bodies.")
    time, raw = clip.time, clip.joints
    if (np.diff(time) < 0).any():
        raise ValueError(f"the time in {recording} steps back; score one pass at a time")
    reference = "smoothed copy" if clip.truth is None else "truth"
    truth = scoring.smoothed(time, raw) if clip.truth is None else clip.truth
    future = scoring.later(time, truth)
    if len(time) < 3 or np.isnan(scoring.jitter(scoring.errors(time, raw, future))).all():
        raise ValueError(f"{recording} has too few frames with joints after the first second")

    pipeline = Pipeline(clip.up, prior=PosePrior.load(prior), camera=camera_of(Reading()))
    people = people_in(frames_in(clip, progress=True), pipeline)
    trace = scoring.Trace.of((own for _, own in people), len(time))
    # Both are scored on the joints that the sensor reported.
    tracked, forecasts = (scoring.or_raw(x, raw) + 0 * raw for x in (trace.joints, trace.forecasts))
    errors = {
        "raw": scoring.errors(time, raw, truth),
        "tracked": scoring.errors(time, tracked, truth),
    }
    print(f"{'':22}{'raw':>9}{'tracked':>9}")
    _print_row("Error, mm", [scoring.lengths(own) for own in errors.values()])
    _print_row("Jitter, mm/frame^2", [scoring.jitter(own) for own in errors.values()])
    _print_row(
        "Error 0.2 s ahead, mm",
        [scoring.lengths(scoring.errors(time, x, future)) for x in (raw, forecasts)],
    )
    if clip.truth is None:
        print(
            "It has no truth, so these are against a smoothed copy, which flatters the raw error."
        )
    else:
        held = np.nanmean(scoring.within_95(errors["tracked"], trace.covariances))
        print(f"The 95% ellipsoids hold the truth {held:.0%} of the time.")
    plot_evaluation(plot, time, truth, errors, reference)
    print(f"Wrote {plot}")


def _print_row(name: str, values: list["Array"]) -> None:
    import numpy as np

    print(f"{name:22}" + "".join(f"{1000 * np.nanmean(value):9.1f}" for value in values))

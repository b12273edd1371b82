"""The command that scores the tracker on a recording."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from .options import Mirrored, Prior, Rate, Recording, Topic, Unit, Up, refuse_overwriting

if TYPE_CHECKING:
    from ..common.arrays import Array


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

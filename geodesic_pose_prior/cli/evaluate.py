from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import Prior, refuse_overwriting


def evaluate(
    recording: Annotated[Path, Argument(help="A clip that has truth.", show_default=False)],
    plot: Annotated[Path, Option("--plot", "-o", help="The picture.")] = Path("evaluation.png"),
    prior: Prior = None,
) -> None:
    """Score the tracker against a recording's motion capture, and plot the result."""
    import numpy as np

    from ..plots.evaluation import plot_evaluation
    from ..recordings.clip import Clip
    from ..recordings.offline import track_clip
    from ..tracking import scoring
    from ..tracking.prior import PosePrior

    refuse_overwriting([recording], plot, suffix=".png")
    clip = Clip.load(recording)
    time, raw, truth = clip.time, clip.joints, clip.truth
    if truth is None:
        raise ValueError(f"{recording} has no `truth` array to score against")
    if (np.diff(time) < 0).any():
        raise ValueError(f"the time in {recording} steps back; score one pass at a time")
    future = scoring.later(time, truth)
    if np.isnan(scoring.jitter(scoring.errors(time, raw, future))).all():
        raise ValueError(
            f"{recording} has too few frames with joints and truth after the first second"
        )

    trace = track_clip(clip, PosePrior.load(prior), progress=True)
    # Both are scored on the joints that the sensor reported.
    tracked, forecasts = (scoring.or_raw(x, raw) + 0 * raw for x in (trace.joints, trace.forecasts))
    errors = {
        "raw": scoring.errors(time, raw, truth),
        "tracked": scoring.errors(time, tracked, truth),
    }
    rows = {
        "Error, mm": map(scoring.lengths, errors.values()),
        "Jitter, mm/frame^2": map(scoring.jitter, errors.values()),
        "Error 0.2 s ahead, mm": (
            scoring.lengths(scoring.errors(time, x, future)) for x in (raw, forecasts)
        ),
    }
    print(f"{'':22}{'raw':>9}{'tracked':>9}")
    for name, values in rows.items():
        print(f"{name:22}" + "".join(f"{1000 * np.nanmean(value):9.1f}" for value in values))
    held = np.nanmean(scoring.within_95(errors["tracked"], trace.covariances))
    print(f"The 95% ellipsoids hold the truth {held:.0%} of the time.")
    plot_evaluation(plot, time, truth, errors)
    print(f"Wrote {plot}")

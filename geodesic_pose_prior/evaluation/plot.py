"""A recording's raw and tracked joints against the truth."""

import numpy as np
from matplotlib.figure import Figure

from ..body.joints import JOINTS
from ..common.arrays import Array
from ..common.storage import PathLike, replacing
from . import scoring

_COLOURS = {"raw": "tab:orange", "tracked": "tab:green"}
_SHOWN_S = 8.0


def plot_evaluation(
    path: PathLike, time: Array, truth: Array, errors: dict[str, Array], reference: str
) -> None:
    """`errors` has the result of `scoring.errors` for "raw" and for "tracked"."""
    figure = Figure(figsize=(11, 7.5), layout="constrained")
    axes = figure.subplot_mosaic([["path", "path"], ["error", "jitter"]])
    names = [JOINTS[joint] for joint in scoring.LIMB_JOINTS]
    truth, seconds = truth[:, scoring.LIMB_JOINTS], time - time[0]
    travel = np.ma.masked_invalid(truth).std(axis=0)
    joint, axis = np.unravel_index(travel.argmax(), travel.shape)
    shown = (seconds >= scoring.SETTLING_S) & (seconds < scoring.SETTLING_S + _SHOWN_S)

    path_of = axes["path"].plot
    path_of(seconds[shown], truth[shown, joint, axis], "0.6", linewidth=3, label=reference)
    for place, (name, error) in enumerate(errors.items()):
        colour = _COLOURS[name]
        path_of(seconds[shown], (truth + error)[shown, joint, axis], colour, lw=1.2, label=name)
        for panel, measure in (("error", scoring.lengths), ("jitter", scoring.jitter)):
            means = 1000 * np.ma.masked_invalid(measure(error)).mean(axis=0).filled(0)
            axes[panel].barh(np.arange(12) + 0.4 * place - 0.2, means, 0.4, color=colour)
    title = f"The joint that moves most: {names[joint]}"
    axes["path"].set(title=title, xlabel="seconds", ylabel=f"{'xyz'[axis]}, metres")
    axes["path"].legend(loc="upper left", bbox_to_anchor=(1, 1))
    for panel, unit in (("error", "mm"), ("jitter", "mm per frame squared")):
        axes[panel].set(title=f"Mean {panel}", xlabel=unit, yticks=range(12), yticklabels=names)
        axes[panel].invert_yaxis()
    with replacing(path) as file:
        figure.savefig(file, format="png", dpi=100)

"""Prints the tables of docs/benchmarks/tracking.md."""

import tempfile
from itertools import product
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from geodesic_pose_prior import PosePrior, TrackerSettings
from geodesic_pose_prior.training.skeleton_errors import as_sensed

from ..data import Data, clips
from ..tables import print_table
from . import ablations, course, offline
from .cases import CASES, STREAMS
from .ours import Trial, fitted, recording, results, takes_of
from .peers import best_peers
from .rates import lag_and_jitter

Cache = Annotated[Path | None, typer.Option(help="Keeps trained priors for the next run.")]
FOLDS = ("2", "3", "4"), ("5", "6", "7")
MOCAP_NOISE = 0.015
_SENSOR_SETS, _LONGEST = (
    [f"everyday/{name}" for name in ("msr_daily", "msrc12", "cad60", "gait")],
    450,
)
_COURSE_SETS = "accad", "everyday/gait", "everyday/msr_daily"

app = typer.Typer(add_completion=False)


class Corpus:
    def __init__(self, data, cache):
        self._scratch = tempfile.TemporaryDirectory()
        self.cache = cache or Path(self._scratch.name)
        self.exercises, self.accad = clips(data, "ui_prmd"), [*clips(data, "accad").values()]
        sensed = [*clips(data, "utd_mhad").values(), *clips(data, "kard").values()]
        self.others = sensed + as_sensed(clips(data, "cmu").values())

    def takes(self, people):
        named = self.exercises.items()
        return [recording(c) for name, c in named if c.subject in people and "_inc" not in name]

    def without(self, people):
        exercises = [clip for clip in self.exercises.values() if clip.subject not in people]
        return self.others + as_sensed(self.accad) + exercises

    def prior_without(self, people):
        return fitted(self.without(people), self.cache, "without_" + "".join(people))

    def foreign_prior(self):
        return fitted(self.others, self.cache, "foreign")

    def mocap_trial(self):
        rng = np.random.default_rng(0)
        truths = [clip.level_joints() for clip in self.accad if len(clip.time) > 150]
        takes = [(truth + rng.normal(0, MOCAP_NOISE, truth.shape), truth) for truth in truths]
        return Trial(takes, self.foreign_prior())


def compare(title, trials, cases=CASES):
    rows, held = {}, {}
    for stream in STREAMS:
        peers = best_peers(stream, [take for take, _ in takes_of(trials, stream)])
        scores, held[stream], milliseconds = results(trials, stream)
        for case, ours in scores.items():
            if case in cases:
                raw, peer, name = peers[case]
                rows[case] = (
                    case,
                    raw,
                    peer,
                    name,
                    ours,
                    f"{ours / peer:.2f}",
                    f"{milliseconds:.2f}",
                )
    print(f"{title}\n")
    heading = "Case", "Raw", "Best peer", "Which", "Ours", "Ours / peer", "ms an update"
    print_table(heading, [rows[case] for case in cases])
    print(f"95% ellipsoids hold {held['recorded']:.1f}% seen, {held['hidden']:.1f}% hidden.\n")


@app.command()
def people(data: Data, cache: Cache = None):
    """Kinect v2 takes of people left out of training."""
    corpus = Corpus(data, cache)
    compare("People left out", [Trial(corpus.takes(f), corpus.prior_without(f)) for f in FOLDS])


@app.command()
def exercises(data: Data, cache: Cache = None):
    """The same takes, with a prior that has seen none of their data set."""
    corpus = Corpus(data, cache)
    prior = corpus.foreign_prior()
    compare("All of ui_prmd left out", [Trial(corpus.takes(f), prior) for f in FOLDS])


@app.command()
def mocap(data: Data, cache: Cache = None):
    """People who walk, turn, lift and lie down, from a data set left out, with noise added."""
    compare("accad left out, with 15 mm of noise", [Corpus(data, cache).mocap_trial()])


@app.command()
def hindsight(data: Data, cache: Cache = None):
    """`smooth`, on people whom the prior never saw."""
    corpus = Corpus(data, cache)
    sets = {
        "ui_prmd": [Trial(corpus.takes(fold), corpus.prior_without(fold)) for fold in FOLDS],
        "accad": [corpus.mocap_trial()],
    }
    rows = [
        (name, *row, f"{row[3] / row[1]:.2f}")
        for (name, trials), stream in product(sets.items(), STREAMS)
        for row in offline.compare(trials, stream)
    ]
    print_table(("Set", "Case", "Causal", "Best peer", "Smoothed", "Smoothed / causal"), rows)


@app.command()
def sensors(data: Data, prior: Path | None = None):
    """The shipped prior on sensors and people that it never saw, against what they reported."""
    for name in _SENSOR_SETS:
        streams = [clip.level_joints()[:_LONGEST] for clip in clips(data, name).values()]
        takes = [(own, own) for own in streams if len(own) > 90 and np.isfinite(own).all()]
        compare(name, [Trial(takes, PosePrior.load(prior))], ("glitch", "hidden", "forecast"))


@app.command()
def ideas(data: Data, cache: Cache = None):
    """What each idea earns, on three people left out."""
    corpus, left_out = Corpus(data, cache), FOLDS[1]
    training, ours = corpus.without(left_out), corpus.prior_without(left_out)
    single = fitted(training, corpus.cache, "single", n_components=1)
    others = [clip for clip in corpus.exercises.values() if clip.subject not in left_out]
    fixed = TrackerSettings(learn_habits=False)
    variants = {
        "Gaussian diffusion": (
            ablations.without_previous_velocity(single, forget_pose=True),
            fixed,
        ),
        "One component": (single, fixed),
        "A single tangent space": (
            ablations.in_one_tangent_space(training, single, len(ours.mixture)),
            fixed,
        ),
        "The paper's p(v given x)": (ablations.without_previous_velocity(ours), fixed),
        "Ours, not learning the person": (ours, fixed),
        "Ours": (ours, None),
        "Ours without ui_prmd": (corpus.foreign_prior(), None),
        "That, adapted to three others": (
            corpus.foreign_prior().joined(fitted(others, corpus.cache, "others")),
            None,
        ),
    }
    rows = []
    for name, (prior, settings) in variants.items():
        scores = {}
        for stream in STREAMS:
            scores |= results([Trial(corpus.takes(left_out), prior)], stream, settings)[0]
        rows.append((name, *(scores[case] for case in CASES)))
    print_table(("Prior", *CASES), rows)


@app.command()
def ahead(data: Data):
    """The pelvis of people whom its model never saw."""
    rng, rows = np.random.default_rng(0), []
    sets = {n: [c.level_joints() for c in clips(data, n).values()] for n in _COURSE_SETS}
    takes = {name: [(joints, joints) for joints in own] for name, own in sets.items()}
    takes["accad"] = [
        (truth + rng.normal(0, MOCAP_NOISE, truth.shape), truth)
        for truth in filter(course.walks, sets["accad"])
    ]
    for (name, own), seconds in product(takes.items(), (0.5, 1.0, 2.0)):
        peer, ours, held = course.compare(own, seconds)
        rows.append((name, seconds, peer, ours, f"{ours / peer:.2f}", held))
    print_table(("Set", "Seconds", "Best peer", "Ours", "Ours / peer", "Held, %"), rows)


@app.command()
def rates():
    """Lag and jitter of the wrist in a simulated 0.4 s arm raise, with 10 mm of noise."""
    rows = [(rate, *lag_and_jitter(rate)) for rate in (5, 15, 30, 60)]
    print_table(("Hz", "Lag, ms", "Jitter at rest, mm/frame^2", "Raw jitter"), rows)


app()

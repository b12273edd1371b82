"""Trains a detector in steps, each of which leaves a file, so that a run can be taken up again."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ...common.storage import Format, nested, part
from ...common.workers import results_of
from ...detection.forests import crop
from ...detection.forests.model import PART_SCORES, ForestModel, Scorer
from ...detection.likelihood import PoseLikelihood
from ...simulation.rooms import SHOT_SHAPE
from ..corpus import Corpus, fit_prior
from .examples import crop_examples, room_examples
from .growing import Growth
from .scorers import cases_of, fit_scorer
from .shards import ForestPlan, read_forest, write_shard, write_tree

_TORSO_FOREST = ForestPlan(
    "torso", SHOT_SHAPE, joints=1, shards=16, images_each=1200, trees=4, pixels_each=300,
    growth=Growth(cap=450, least_pixels=220, place_share=0.0), radius=0.22,
)  # fmt: skip
_JOINT_FOREST = ForestPlan(
    "joint", (crop.CROP_PX,) * 2, joints=15, shards=36, images_each=2500, trees=5, pixels_each=90,
    growth=Growth(cap=700, least_pixels=230, place_share=0.08), radius=0.13,
)  # fmt: skip
_CASES, _PRIOR_POSES = 18_000, 12_000
_REAL_SHARE = 0.33
_MAX_WORKERS = 4  # Each needs about 2 GB.
_STEP = Format("training step", version=1)


@dataclass(frozen=True)
class Run:
    """`effort` scales the number of images: 1 makes the shipped model."""

    folder: Path
    effort: float
    seed: int

    @property
    def torso_forest(self) -> ForestPlan:
        return self._scaled(_TORSO_FOREST)

    @property
    def joint_forest(self) -> ForestPlan:
        return self._scaled(_JOINT_FOREST)

    @property
    def corpus(self) -> Path:
        return self.folder / "corpus.npz"

    @property
    def prior(self) -> Path:
        return self.folder / "prior.npz"

    @property
    def scorers(self) -> Path:
        return self.folder / "scorers.npz"

    def rng(self, *step: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *step])

    def _scaled(self, plan: ForestPlan) -> ForestPlan:
        shards = max(round(plan.shards * self.effort), 1)
        images = max(round(plan.shards * plan.images_each * self.effort / shards), 20)
        trees = plan.trees if self.effort > 0.1 else 2
        least = max(round(plan.growth.least_pixels * min(self.effort, 1) ** 0.5), 20)
        growth = plan.growth._replace(least_pixels=least)
        return replace(plan, shards=shards, images_each=images, trees=trees, growth=growth)


def train(run: Run) -> ForestModel:
    """The run's corpus must be there. Steps whose files are there too are not done again."""
    torsos, joints, folder = run.torso_forest, run.joint_forest, run.folder
    for plan in (torsos, joints):
        plan.images(folder)
    stages: list[tuple[str, Callable[[Run, int], None], int, Callable[[int], Path]]] = [
        ("Rendering rooms", _room_shard, torsos.shards, partial(torsos.shard, folder)),
        ("Growing the torso forest", _torso_tree, torsos.trees, partial(torsos.tree, folder)),
        ("Rendering people", _crop_shard, joints.shards, partial(joints.shard, folder)),
        ("Growing the joint forest", _joint_tree, joints.trees, partial(joints.tree, folder)),
        ("Fitting the prior", _prior, 1, lambda _: run.prior),
        ("Fitting the scores", _scorers, 1, lambda _: run.scorers),
    ]
    for number, (title, step, count, path) in enumerate(stages, 1):
        tasks = [(run, n) for n in range(count) if not path(n).exists()]
        results = results_of(step, tasks, _MAX_WORKERS)
        list(tqdm(results, f"{number}/{len(stages)} {title}", count, initial=count - len(tasks)))
    with _STEP.reading(run.scorers) as arrays:
        scorers = {name: Scorer.from_arrays(part(name, arrays)) for name in PART_SCORES}
    return ForestModel(
        read_forest(torsos, folder), read_forest(joints, folder), _read_prior(run), scorers
    )


def _room_shard(run: Run, index: int) -> None:
    rng = run.rng(1, index)
    shots = Corpus(run.corpus).shots(rng, _REAL_SHARE / 2, kept_back=False)
    write_shard(run.torso_forest, run.folder, index, room_examples(shots, rng))


def _torso_tree(run: Run, index: int) -> None:
    write_tree(run.torso_forest, run.folder, index, run.rng(2, index))


def _crop_shard(run: Run, index: int) -> None:
    rng = run.rng(3, index)
    shots = Corpus(run.corpus).shots(rng, _REAL_SHARE, kept_back=False)
    write_shard(
        run.joint_forest,
        run.folder,
        index,
        crop_examples(shots, rng, read_forest(run.torso_forest, run.folder)),
    )


def _joint_tree(run: Run, index: int) -> None:
    write_tree(run.joint_forest, run.folder, index, run.rng(4, index))


def _prior(run: Run, _: int) -> None:
    count = max(round(_PRIOR_POSES * min(run.effort, 1)), 300)
    _STEP.write(
        run.prior, fit_prior(Corpus(run.corpus).poses, count, run.rng(5)).mixture.to_arrays()
    )


def _scorers(run: Run, _: int) -> None:
    rng, forests = (
        run.rng(6),
        [read_forest(plan, run.folder) for plan in (run.torso_forest, run.joint_forest)],
    )
    count = max(round(_CASES * run.effort**0.7), 40)
    shots = islice(Corpus(run.corpus).shots(rng, _REAL_SHARE, kept_back=True), count)
    cases = list(islice(cases_of(shots, rng, *forests), count))
    prior = _read_prior(run)
    arrays: dict[str, np.ndarray] = {}
    for name in PART_SCORES:
        arrays |= nested(name, fit_scorer(cases, name, prior, rng)._asdict())
    _STEP.write(run.scorers, arrays)


def _read_prior(run: Run) -> PoseLikelihood:
    with _STEP.reading(run.prior) as arrays:
        return PoseLikelihood.from_arrays(arrays)

"""Trains a detector in steps, each of which leaves a file, so that a run can be taken up again."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..detection import crop
from ..detection.likelihood import PoseLikelihood
from ..detection.model import PART_SCORES, DetectorModel, Judge
from ..recordings.clip import Clip
from ..simulation.rooms import SHAPE
from ..storage import Format, nested, part
from .corpus import Corpus, write_corpus
from .examples import crop_examples, room_examples
from .forests import ForestPlan, read_forest, write_shard, write_tree
from .judges import cases_of, fit_judge, fit_prior

_FINDER = ForestPlan(
    "finder", SHAPE, joints=1, shards=16, images_each=1200, trees=4, pixels_each=300,
    least_pixels=220, cap=450, place_share=0.0, radius=0.22,
)  # fmt: skip
_POSER = ForestPlan(
    "poser", (crop.SIZE, crop.SIZE), joints=15, shards=36, images_each=2500, trees=5,
    pixels_each=90, least_pixels=230, cap=700, place_share=0.08, radius=0.13,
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
    def finder(self) -> ForestPlan:
        return self._scaled(_FINDER)

    @property
    def poser(self) -> ForestPlan:
        return self._scaled(_POSER)

    @property
    def corpus(self) -> Path:
        return self.folder / "corpus.npz"

    @property
    def prior(self) -> Path:
        return self.folder / "prior.npz"

    @property
    def judges(self) -> Path:
        return self.folder / "judges.npz"

    def rng(self, *step: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *step])

    def _scaled(self, plan: ForestPlan) -> ForestPlan:
        shards = max(round(plan.shards * self.effort), 1)
        images = max(round(plan.shards * plan.images_each * self.effort / shards), 20)
        trees = plan.trees if self.effort > 0.1 else 2
        least = max(round(plan.least_pixels * min(self.effort, 1) ** 0.5), 20)
        return replace(plan, shards=shards, images_each=images, trees=trees, least_pixels=least)


def train(clips: Iterable[Clip], run: Run) -> DetectorModel:
    """Steps whose files are in the run's folder are not done again."""
    if not run.corpus.exists():
        write_corpus(clips, run.corpus)
    finder, poser, folder = run.finder, run.poser, run.folder
    for plan in (finder, poser):
        plan.images(folder)
    stages: list[tuple[str, Callable[[Run, int], None], int, Callable[[int], Path]]] = [
        ("Rendering rooms", _room_shard, finder.shards, partial(finder.shard, folder)),
        ("Growing the finder", _finder_tree, finder.trees, partial(finder.tree, folder)),
        ("Rendering people", _crop_shard, poser.shards, partial(poser.shard, folder)),
        ("Growing the poser", _poser_tree, poser.trees, partial(poser.tree, folder)),
        ("Fitting the prior", _prior, 1, lambda _: run.prior),
        ("Fitting the scores", _judges, 1, lambda _: run.judges),
    ]
    workers = min(len(os.sched_getaffinity(0)), _MAX_WORKERS)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _die_on_ctrl_c) as pool:
        try:
            for number, (title, step, count, path) in enumerate(stages, 1):
                jobs = [pool.submit(step, run, n) for n in range(count) if not path(n).exists()]
                title = f"{number}/{len(stages)} {title}"
                for job in tqdm(as_completed(jobs), title, count, initial=count - len(jobs)):
                    job.result()
        finally:
            pool.shutdown(cancel_futures=True)
    with _STEP.reading(run.judges) as arrays:
        judges = {name: Judge.from_arrays(part(name, arrays)) for name in PART_SCORES}
    return DetectorModel(
        read_forest(finder, folder), read_forest(poser, folder), _read_prior(run), judges
    )


def _die_on_ctrl_c() -> None:
    """At once and in silence: a step's file appears only when it is whole."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _room_shard(run: Run, index: int) -> None:
    rng = run.rng(1, index)
    shots = Corpus(run.corpus).shots(rng, _REAL_SHARE / 2, kept_back=False)
    write_shard(run.finder, run.folder, index, room_examples(shots, rng))


def _finder_tree(run: Run, index: int) -> None:
    write_tree(run.finder, run.folder, index, run.rng(2, index))


def _crop_shard(run: Run, index: int) -> None:
    rng = run.rng(3, index)
    shots = Corpus(run.corpus).shots(rng, _REAL_SHARE, kept_back=False)
    write_shard(
        run.poser, run.folder, index, crop_examples(shots, rng, read_forest(run.finder, run.folder))
    )


def _poser_tree(run: Run, index: int) -> None:
    write_tree(run.poser, run.folder, index, run.rng(4, index))


def _prior(run: Run, _: int) -> None:
    count = max(round(_PRIOR_POSES * min(run.effort, 1)), 300)
    _STEP.write(
        run.prior, fit_prior(Corpus(run.corpus).poses, count, run.rng(5)).mixture.to_arrays()
    )


def _judges(run: Run, _: int) -> None:
    rng, forests = run.rng(6), [read_forest(plan, run.folder) for plan in (run.finder, run.poser)]
    count = max(round(_CASES * run.effort**0.7), 40)
    shots = islice(Corpus(run.corpus).shots(rng, _REAL_SHARE, kept_back=True), count)
    cases = list(islice(cases_of(shots, rng, *forests), count))
    prior = _read_prior(run)
    arrays: dict[str, np.ndarray] = {}
    for name in PART_SCORES:
        arrays |= nested(name, fit_judge(cases, name, prior, rng)._asdict())
    _STEP.write(run.judges, arrays)


def _read_prior(run: Run) -> PoseLikelihood:
    with _STEP.reading(run.prior) as arrays:
        return PoseLikelihood.from_arrays(arrays)

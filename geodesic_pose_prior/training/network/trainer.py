"""Trains the networks on rooms that a second process renders meanwhile."""

import io
import warnings
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset
from tqdm import trange

from ...common.storage import Format
from ...detection.likelihood import poses_of
from ...detection.network.inputs import N_CHANNELS, POSER_PX
from ...detection.network.model import NetworkModel
from ..corpus import Corpus, fit_prior, rough_joints
from .batches import N_VIEWS, Lesson, lesson_of, varied
from .learner import Learner

_STEPS, _WARM_UP_STEPS, _COOLING_SHARE, _STEPS_PER_SAVE = 34_000, 100, 0.65, 500
_FRESH_PER_STEP, _REMEMBERED = 5, 4000  # Rendering is dear, so each image is seen a few times.
_REAL_SHARE = 0.25
_PRIOR_POSES = 12_000
_STATE = Format("training step", version=1)


class _Lessons(IterableDataset[list[Lesson]]):
    def __init__(self, corpus: Corpus, rng: np.random.Generator) -> None:
        self._corpus, self._rng = corpus, rng

    def __iter__(self) -> Iterator[list[Lesson]]:
        lessons = map(lesson_of, self._corpus.shots(self._rng, _REAL_SHARE))
        while True:
            yield list(islice(lessons, _FRESH_PER_STEP))


def train(corpus: Corpus, state: Path, effort: float, seed: int) -> NetworkModel:
    """Goes on from the file `state`, if there is one, and keeps that up to date."""
    graphs = exported(_learned(corpus, state, effort, seed))
    rng, count = np.random.default_rng(seed), max(round(_PRIOR_POSES * min(effort, 1)), 300)
    prior = fit_prior(corpus.poses, count, rng)
    likelihoods = prior.by_limb(poses_of(rough_joints(corpus.poses, count, rng)))
    return NetworkModel(*graphs, prior, likelihoods.min(axis=0))


def _learned(corpus: Corpus, state: Path, effort: float, seed: int) -> Learner:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    learner, start, steps = Learner(), 0, max(round(_STEPS * effort), 1)
    if state.exists():
        with _STATE.reading(state) as arrays:
            learner.restore(arrays)
            start = int(arrays["step"])
    rendering, rng = np.random.default_rng([seed, start]).spawn(2)
    fresh = iter(
        DataLoader(
            _Lessons(corpus, rendering), None, num_workers=1, collate_fn=list, prefetch_factor=20
        )
    )
    memory = deque((own for some in islice(fresh, 4 * N_VIEWS) for own in some), _REMEMBERED)
    for step in (
        progress := trange(start, steps, desc="Training", initial=start, total=steps, mininterval=1)
    ):
        memory.extend(next(fresh))
        lessons = [varied(memory[index], rng) for index in rng.integers(len(memory), size=N_VIEWS)]
        pace = min((step - start + 1) / _WARM_UP_STEPS, 1, (1 - step / steps) / _COOLING_SHARE)
        losses = learner.learn(lessons, pace, rng)
        progress.set_postfix(loss=losses.round(2), refresh=False)
        if (step + 1) % _STEPS_PER_SAVE == 0 or step + 1 == steps:
            _STATE.write(state, {"step": step + 1, **learner.to_arrays()}, compress=False)
    return learner


def exported(learner: Learner) -> tuple[bytes, bytes]:
    """The finder and the poser in ONNX. The finder takes any size that is a multiple of 16."""
    learner.eval()
    example, graphs = torch.zeros(1, POSER_PX, POSER_PX, N_CHANNELS), []
    for network, free in ((learner.finder, {1: "height", 2: "width"}), (learner.poser, {})):
        with io.BytesIO() as graph, warnings.catch_warnings():
            warnings.simplefilter(
                "ignore"
            )  # This exporter is the older one, and needs no more packages.
            torch.onnx.export(
                network, (example,), graph, input_names=["input"], dynamic_axes={"input": free},
                opset_version=17, dynamo=False,
            )  # fmt: skip
            graphs.append(graph.getvalue())
    return graphs[0], graphs[1]

"""One step of learning for both networks, and their state between runs."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from ...body import joints as j
from ...common.arrays import Array
from ...common.storage import nested, part
from . import batches
from .architecture import CELL_M, HEAT_CELLS, Finder, Poser, heat_of, joints_of, votes_around

_MATRIX_RATE, _OTHER_RATE, _WEIGHT_DECAY = 2.5e-3, 4e-3, 0.08
_RIGHT_WITHIN_M = 0.15  # What a joint's confidence is the chance of.
_JOINT_WEIGHTS = torch.ones(15).index_fill(0, torch.tensor(j.LIMBS[:2, 1:].ravel()), 2)
_JOINT_WEIGHTS /= _JOINT_WEIGHTS.mean()


class _SingleProducts(TorchFunctionMode):
    """Multiplies matrices in single precision, since Muon would in bfloat16 on any CPU."""

    def __torch_function__(
        self, function: Callable, types: Any, args: tuple = (), kwargs: dict | None = None
    ) -> Any:
        if function in (torch.addmm, Tensor.matmul):
            args = tuple(own.float() for own in args)
        return function(*args, **kwargs or {})


class Learner(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.finder, self.poser = Finder(), Poser()
        named = dict(self.named_parameters())
        inner = [p for name, p in named.items() if p.ndim == 2 and "head" not in name]
        others = [p for p in named.values() if not any(p is own for own in inner)]
        self._optimisers = (
            torch.optim.Muon(inner, _MATRIX_RATE, _WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, _OTHER_RATE, weight_decay=0, fused=True),
        )
        # Where the CPU lacks it, bfloat16 is emulated and far slower.
        has_halves = torch.ops.mkldnn._is_mkldnn_bf16_supported()
        self._halves = torch.autocast("cpu", enabled=has_halves)
        self._stepping = nullcontext if has_halves else _SingleProducts

    def learn(
        self, lessons: Sequence[batches.Lesson], pace: float, rng: np.random.Generator
    ) -> Array:
        """`pace` scales the learning rates. Returns the losses."""
        views = [batches.finder_example(lesson, rng) for lesson in lessons]
        channels, _, _, *targets = (_tensor(np.array(own)) for own in zip(*views, strict=True))
        with self._halves:
            answers = self.finder(channels)
            crops = batches.crops_of(lessons, views, answers.detach().numpy(), rng)
            losses = torch.stack([*_finder_losses(answers, *targets), *self._poser_losses(crops)])
        self.zero_grad()
        losses.sum().backward()
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = pace * optimiser.defaults["lr"]
            with self._stepping():
                optimiser.step()
        return losses.detach().numpy()

    def to_arrays(self) -> dict[str, Array]:
        """The optimisers' moments are left out, since a few steps bring them back."""
        return nested("weights", {name: own.numpy() for name, own in self.state_dict().items()})

    def restore(self, arrays: Mapping[str, Array]) -> None:
        self.load_state_dict(
            {name: torch.tensor(own) for name, own in part("weights", arrays).items()}
        )

    def _poser_losses(self, crops: batches.Crops) -> list[Tensor]:
        channels, truth, faces_away, facings = map(_tensor, crops)
        odds, features = self.poser.features(channels, len(truth))
        is_person = (torch.arange(len(odds)) < len(truth)).float()
        readout = self.poser.readout[facings.long()]
        heat = heat_of(features, readout)
        # A joint beyond the crop belongs to the nearest cell on its edge.
        place = (truth[..., :2] / CELL_M + (HEAT_CELLS - 1) / 2).clamp(0, HEAT_CELLS - 1)
        around, votes = votes_around(
            features, readout, (place.round().long() * torch.tensor([1, HEAT_CELLS])).sum(2)
        )
        gaps = torch.stack([around % HEAT_CELLS, around // HEAT_CELLS], -1) - place[:, :, None]
        shares = (-2 * gaps.square().sum(3)).softmax(2)
        heat_loss = -(shares * heat.log_softmax(2).gather(2, around)).sum(2)
        # Hidden joints can be far off, and the logarithm keeps them from drowning the rest.
        misses = ((votes[..., :3] - truth[:, :, None]).abs() / 0.06).log1p().sum(3)
        place_loss = ((0.6 * shares + 0.4 / 9) * misses).sum(2)
        joints = joints_of(features, readout, heat)
        is_right = (joints[..., :3].detach() - truth).norm(dim=2) < _RIGHT_WITHIN_M
        return [
            2.5 * _cross_entropy(odds[:, 0], is_person).mean(),
            0.5 * _cross_entropy(odds[: len(truth), 1], faces_away).mean(),
            (_JOINT_WEIGHTS * heat_loss).mean(),
            1.5 * (_JOINT_WEIGHTS * place_loss).mean(),
            0.7 * _cross_entropy(joints[..., 3], is_right.float()).mean(),
        ]


def _finder_losses(
    answers: Tensor, offsets: Tensor, is_person: Tensor, weights: Tensor
) -> list[Tensor]:
    own = weights * is_person
    misses = ((answers[:, :3] - offsets).abs() / 0.15).log1p().sum(1)
    return [
        10 * (weights * _cross_entropy(answers[:, 3], is_person)).mean(),
        0.5 * (own * misses).sum() / (own.sum() + 1),
    ]


def _cross_entropy(odds: Tensor, truth: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(odds, truth, reduction="none")


def _tensor(array: Array) -> Tensor:
    return torch.from_numpy(array).float()

"""The two networks, their file, and bodies from their answers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...body import joints as j
from ...body.level import level_rotation
from ...common.arrays import Array
from ...common.storage import SHIPPED_MODELS, Format, PathLike, checked, nested, part
from ..body import MAX_CANDIDATES, Body, Share
from ..likelihood import PoseLikelihood, poses_of
from . import inputs
from .inputs import GroundedView, PoserCrop
from .runtime import session_of

FORMAT = Format("network detector", version=1)

_LEAST_VOTE_NATS, _LEAST_PEAK_NATS, _LEAST_AREA_M2 = -2.0, -1.0, 0.015
_SAME_TORSO_M, _NEAREST_TORSO_M, _AGREEMENT_M = 0.3, 0.2, 0.2
_SECOND_LOOK_NATS, _SURE_CONFIDENCE, _WRISTS = -1.0, 0.9, j.LIMBS[:2, 2]
_BIAS_NATS = 3.0  # Training shows more people, beside things that resemble one, than life does.
_PROFILE_NATS = 3.0  # In profile the facing odds are even, and yet the sides are plain.
_LONGEST_BONES_M = np.array([(0.45, 0.42)] * 2 + [(0.62, 0.6)] * 2)
_VETOED_CONFIDENCE = 0.6 * j.TRUSTED


@dataclass(frozen=True, eq=False)
class NetworkModel:
    """`finder` and `poser` are ONNX. `least_likely` is each limb's lowest credible log density."""

    finder: bytes
    poser: bytes
    prior: PoseLikelihood
    least_likely: Array

    @classmethod
    def load(cls, path: PathLike | None = None) -> "NetworkModel":
        """The model in `path`, or the shipped one."""
        with FORMAT.reading(path or SHIPPED_MODELS / "network.npz") as arrays:
            prior = PoseLikelihood.from_arrays(part("prior", arrays))
            graphs = arrays["finder"].tobytes(), arrays["poser"].tobytes()
            model = cls(*graphs, prior, checked(arrays, "least_likely", (4,)))
            _ = model._sessions  # A damaged graph is the file's fault.
            return model

    def save(self, path: PathLike) -> None:
        graphs = {
            name: np.frombuffer(getattr(self, name), np.uint8) for name in ("finder", "poser")
        }
        prior = nested("prior", self.prior.mixture.to_arrays())
        FORMAT.write(path, {**graphs, **prior, "least_likely": self.least_likely})

    def torsos(self, scene: GroundedView) -> Array:
        """Rows of x, y and z in the view's frame, and the log-odds that somebody is there."""
        sampled = inputs.whole(scene, window := inputs.whole_window(scene.view))
        [answers] = self._sessions[0].run(None, {"input": sampled.channels[None]})
        points = inputs.cell_points(scene.view, inputs.cell_places(sampled))
        found = inputs.voted_torsos(
            answers[0], points, window.across, _LEAST_VOTE_NATS, MAX_CANDIDATES
        )
        return found[(found[:, 3] > _LEAST_AREA_M2) & (found[:, 4] > _LEAST_PEAK_NATS)][
            :, [0, 1, 2, 4]
        ]

    def bodies(self, scene: GroundedView, hints: Array, share: Share) -> list[Body]:
        """At the `hints`, which are torsos in the optical frame, and where a search finds one."""
        searches, bodies = share is not Share.SECOND_HALF, []
        torsos = self.torsos(scene) if searches else np.empty((0, 4))
        known = np.full((len(torsos), 3), np.nan)
        for hint in (own for own in hints @ scene.axes.T if own[2] > _NEAREST_TORSO_M):
            is_same = np.linalg.norm(torsos[:, :3] - hint, axis=1) <= _SAME_TORSO_M
            known[is_same] = hint
            if not is_same.any():
                odds = _LEAST_PEAK_NATS if searches else np.nan
                bodies.append(self._body(scene, hint, odds, share))
        for torso, hint in zip(torsos, known, strict=True):
            is_whole = share is Share.ALL or np.isnan(hint[0])
            middle, own = (torso[:3], Share.ALL) if is_whole else (hint, share)
            bodies.append(self._body(scene, middle, torso[3], own))
        return bodies

    def _body(self, scene: GroundedView, torso: Array, found_odds: float, share: Share) -> Body:
        is_mirrored = share is Share.SECOND_HALF
        body = self._posed(scene, PoserCrop(torso, scene.up, is_mirrored))
        if body.person > _SECOND_LOOK_NATS:
            if share is Share.ALL or body.confidence[_WRISTS].min() < _SURE_CONFIDENCE:
                # A mirrored look, now well centred, makes other mistakes.
                middle = body.torso if body.torso[2] > _NEAREST_TORSO_M else torso
                mirror = self._posed(scene, PoserCrop(middle, scene.up, not is_mirrored))
                body = _merged(body, mirror)
            joints = j.with_neck_and_torso(inputs.on_surface(scene.view, body.joints))
            body = body._replace(joints=joints)
            self._veto(body.joints, body.confidence, scene)
        # The two networks are seldom fooled by the same thing.
        odds = body.person if np.isnan(found_odds) else (body.person + found_odds) / 2
        sides = body.sides + _PROFILE_NATS * body.profile**2
        return Body(body.joints @ scene.axes, body.confidence, float(odds) - _BIAS_NATS, sides)

    def _posed(self, scene: GroundedView, crop: PoserCrop) -> Body:
        """In the view's frame."""
        [[odds, away]], [answers] = self._sessions[1].run(
            None, {"input": crop.channels(scene)[None]}
        )
        confidence = 0.5 + 0.5 * np.tanh(answers[:, 3].astype(float) / 2)
        body = Body(crop.decoded(answers[:, :3]), confidence, float(odds), abs(float(away)))
        return body.swapped()._replace(sides=body.sides) if crop.is_mirrored else body

    def _veto(self, joints: Array, confidence: Array, scene: GroundedView) -> None:
        """Doubt limbs that are too long, that the prior holds impossible, or under the floor."""
        limbs = joints[j.LIMBS]
        is_absurd = np.linalg.norm(limbs[:, 1:] - limbs[:, :-1], axis=2) > _LONGEST_BONES_M
        [likelihoods] = self.prior.by_limb(poses_of((joints @ level_rotation(scene.up).T)[None]))
        is_absurd |= (likelihoods < self.least_likely)[:, None]
        is_absurd |= limbs[:, 1:] @ scene.floor[:3] + scene.floor[3] < -0.2
        doubted = j.LIMBS[:, 1:][is_absurd]
        confidence[doubted] = np.minimum(confidence[doubted], _VETOED_CONFIDENCE)

    @cached_property
    def _sessions(self) -> list[Any]:
        return [session_of(self.finder), session_of(self.poser)]


def _merged(first: Body, second: Body) -> Body:
    """Each joint's mean where the two agree, and else the more confident one."""
    if first.left @ second.left < 0:
        second = second.swapped()
    gaps = np.linalg.norm(first.joints - second.joints, axis=1)
    shares = second.confidence / (first.confidence + second.confidence + 1e-9)
    shares = np.where(gaps < _AGREEMENT_M, shares, shares > 0.5)[:, None]
    confidence = (first.confidence + second.confidence) / 2
    person, sides = (first.person + second.person) / 2, (first.sides + second.sides) / 2
    body = Body(first.joints + shares * (second.joints - first.joints), confidence, person, sides)
    return body if sides >= 0 else body.swapped()

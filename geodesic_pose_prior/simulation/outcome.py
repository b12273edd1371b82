"""What the pipeline made of simulated frames, beside the truth."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from ..arrays import Array
from ..body.joints import TORSO, Skeleton
from ..keyposes.crowd import KeyPose
from ..tracking.person import Person

Body = TypeVar("Body", Skeleton, Person)


@dataclass
class Moment:
    truth: list[Skeleton] = field(default_factory=list)
    skeletons: list[Skeleton] = field(default_factory=list)
    people: list[Person] = field(default_factory=list)
    key_poses: list[KeyPose] = field(default_factory=list)
    depth: Array | None = None


def joint_errors(moments: Sequence[Moment]) -> tuple[Array, Array]:
    """Raw and tracked distances from the truth (N, 15), wherever a person has both."""
    pairs = [
        [_nearest(moment.skeletons, true).joints - true.joints, person.joints - true.joints]
        for moment in moments
        for person in moment.people
        if moment.skeletons and (true := _nearest(moment.truth, person))
    ]
    raw, tracked = np.linalg.norm(np.reshape(pairs, (-1, 2, 15, 3)), axis=-1).swapaxes(0, 1)
    return raw, tracked


def _nearest(bodies: Sequence[Body], other: Skeleton | Person) -> Body:
    return min(bodies, key=lambda b: float(np.linalg.norm(b.joints[TORSO] - other.joints[TORSO])))

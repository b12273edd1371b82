"""How the filter's state and the prior's samples are laid out.

A state is the positions of the 13 independent joints and then their velocities, in the level
frame. A sample is a pose, the joints' velocities, and how much their mean velocity over the next
`HORIZON` seconds differs from that, all in the frame of the person's heading.
"""

import numpy as np

from ..body import bones
from ..body import joints as j
from ..geometry import Euclidean, Product, Sphere

HORIZON = 0.2

N_JOINTS = len(bones.INDEPENDENT_JOINTS)
COORDINATES = 3 * N_JOINTS
STATE = 2 * COORDINATES

# Tangent coordinates of a sample: the pose ends at POSE, and the velocities at GIVEN.
POSE = 2 * bones.N_BONES
GIVEN = POSE + COORDINATES
SAMPLE = GIVEN + COORDINATES
SAMPLE_SPACE = Product([*[Sphere(2)] * bones.N_BONES, Euclidean(COORDINATES), *[Euclidean(3)] * 13])

TO_BONES = np.ascontiguousarray(bones.BONES_FROM_JOINTS[:, bones.INDEPENDENT_JOINTS])
TO_ALL_JOINTS = (bones.JOINTS_FROM_BONES @ TO_BONES).round(6)

# Joint numbers within a state.
_INDEX = TO_ALL_JOINTS.argmax(axis=1)
LIMBS = _INDEX[j.LIMBS]
TRUNK = _INDEX[[j.HEAD, *j.SHOULDERS, *j.HIPS]]
OTHER_SIDE = _INDEX[j.OTHER_SIDE[bones.INDEPENDENT_JOINTS]]

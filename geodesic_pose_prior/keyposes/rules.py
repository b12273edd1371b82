"""Geometric rules, which sort training poses under the shipped names. No label comes from them.

Each gives a margin that is positive inside the name, in units of about a radian.
"""

import numpy as np

from ..arrays import Array
from .names import ACROSS, ON_HIP, OUT, RAISED


def arm_margins(arms: Array) -> dict[str, Array]:
    """`arms` is (T, 2, 3): a left upper arm and forearm, with x ahead, y outwards and z up."""
    (upper_x, upper_y, upper_z), (_, fore_y, fore_z) = arms[:, 0].T, arms[:, 1].T
    x, y, z = arms.mean(axis=1).T  # The wrist from the shoulder, in arm lengths.
    return {
        RAISED: np.maximum(_all(z - 0.25, fore_z - 0.5), z - 0.6),
        OUT: _all(y - 0.74, 0.42 - np.abs(z)),
        ACROSS: _all(-0.45 - fore_y, -0.15 - y, -upper_z, 0.2 - z, fore_z + 0.3, x + 0.05, 0.8 - x),
        ON_HIP: _all(
            upper_y - 0.4, -0.3 - upper_z, 0.3 - upper_x, -0.08 - fore_y, -0.45 - z,
            0.33 - np.abs(x + 0.05), y + 0.2,
        ),
    }  # fmt: skip


def posture_margins(bodies: Array) -> dict[str, Array]:
    """`bodies` is (T, 5, 3): the spine, then each thigh and shin."""
    spine, thighs, shins = bodies[:, 0], bodies[:, 1::2], bodies[:, 2::2]
    lean = np.arccos(spine[:, 2].clip(-1, 1))
    knees = np.arccos((thighs * shins).sum(axis=2).clip(-1, 1))
    lifts = np.arccos(-thighs[..., 2].clip(-1, 1))
    # Neither leg is straight and underneath.
    low = np.maximum(knees - 0.75, lifts - 0.85).min(axis=1)
    # Whether the weight is behind the feet, so that a seat must carry it.
    seated = 2 * ((0.41 * thighs + 0.39 * shins)[..., 0].mean(axis=1) - 0.2 * spine[:, 0] - 0.19)
    # Feet or knees are under the body, which tells bending from lying.
    shins_down = np.minimum(-0.6 - shins[..., 2].mean(axis=1), spine[:, 0])
    propped = np.maximum(1.0 - lifts.mean(axis=1), shins_down)
    return {
        "standing": _all(0.65 - lean, -low),
        "sitting": _all(low, seated, 1.05 - lean),
        "crouching": _all(low, -seated, 1.05 - lean, 2.2 - lifts.mean(axis=1)),
        "bending": _all(lean - 0.65, np.maximum(-low, lean - 1.05), propped),
        "lying": _all(lean - 1.05, 2.1 - lean, -propped),
    }


def _all(*margins: Array) -> Array:
    return np.min(margins, axis=0)

"""The tracker's peer: a filterpy constant-velocity filter for each joint. Also a command."""

import sys

import numpy as np
from filterpy.common import Q_discrete_white_noise
from filterpy.kalman import KalmanFilter

DT = 1 / 30


def filtered(frames):
    """Joints (T, N, 3). A joint that is not reported is only predicted."""
    filters, result = [_filter(first) for first in frames[0]], np.empty(frames.shape)
    is_missing = np.isnan(frames[..., 0]).tolist()
    for joints, missing, out in zip(frames, is_missing, result, strict=True):
        for joint, own in enumerate(filters):
            own.predict()
            if not missing[joint]:
                own.update(joints[joint])
            out[joint] = own.x[:3]
    return result


def _filter(first):
    own = KalmanFilter(6, 3)
    own.x, own.R = np.append(first, np.zeros(3)), 0.01**2 * np.eye(3)
    own.F, own.H = np.eye(6) + DT * np.eye(6, k=3), np.eye(3, 6)
    own.Q = Q_discrete_white_noise(2, DT, var=9, block_size=3, order_by_dim=False)
    return own


if __name__ == "__main__":
    with np.load(sys.argv[1]) as clip:
        np.savez(sys.argv[2], **{**clip, "joints": filtered(clip["joints"])})

"""Where an unseen limb is, by the memory of this person's own past.

There are three guesses: the filter's, where the joint was last seen, which suits a foot on the
floor, and how the limb was held when the rest of the body last looked as it does now. A learned
gate weighs them. The result goes to the output alone, so the filter never believes its own echo.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ...body.bones import rotate_about_z
from ...common.arrays import Array
from ...common.jit import fixed_kernel, subkernel
from ...common.linalg import add_scaled, distance, dot
from ...common.storage import SHIPPED_MODELS, Format, PathLike, checked
from ..state import N_POSITION, N_STATE, N_TRACKED, STATE_LIMBS, canonical

_FORMAT = Format("recall gate", version=1)

FILTERED, HELD, RECALLED = range(3)
N_GUESSES, N_GATE_CUES = 3, 12
_KEPT_POSES, _POSE_PERIOD_S = 256, 0.095
_WIDTH = 96  # A state and its height, in whole SIMD registers.
_VELOCITY_WORTH_S, _HEIGHT_WORTH = 0.25, 0.3
_KERNEL_SHARE, _KERNEL_FLOOR_M2 = 0.5, 1e-4  # Its width, by the nearest pose's distance.
_COASTING_S, _OLDEST_S = 0.3, 6.0  # For the first, the filter's own guess is the best.
# How far off the filter can be. Memory must not overrule it on a kick that has just begun.
_SLACK_M, _STRAYING_M_S = 0.02, 0.8


class Memory(NamedTuple):
    poses: Array  # (256, 96): a ring of states, each about its pelvis and turned to face along x.
    were_seen: Array  # (13, 256)
    counts: Array  # The poses so far, and the seconds since the last.
    last_seen: Array  # (13, 7): each joint's position, that of the pelvis then, and its speed.
    guesses: Array  # (13, N_GUESSES, 3)
    cues: Array  # (13, N_GATE_CUES): what the gate reads; all zero where there is nothing to weigh.

    @classmethod
    def blank(cls) -> "Memory":
        return cls(
            np.zeros((_KEPT_POSES, _WIDTH), np.float32),
            np.zeros((N_TRACKED, _KEPT_POSES), bool),
            np.zeros(2),
            np.zeros((N_TRACKED, 7)),
            np.zeros((N_TRACKED, N_GUESSES, 3)),
            np.zeros((N_TRACKED, N_GATE_CUES)),
        )


@cache
def shipped_gate() -> Array:
    """(2, N_GUESSES, N_GATE_CUES): the weights of a softmax, for arms and for legs."""
    with _FORMAT.reading(SHIPPED_MODELS / "recall.npz") as arrays:
        return checked(arrays, "weights", (2, N_GUESSES, N_GATE_CUES))


def save_gate(path: PathLike, weights: Array) -> None:
    _FORMAT.write(path, {"weights": weights})


@fixed_kernel
def recall(memory: Memory, state: Array, unseen_for: Array, dt: float) -> None:
    """Remember the seen joints of a `state`, and set the guesses and cues for the others."""
    joints, velocities = state.reshape((2, N_TRACKED, 3))
    pelvis, is_whole = np.zeros(3), True
    for limb in range(2, 4):
        add_scaled(pelvis, 0.5, joints[STATE_LIMBS[limb, 0]])
    memory.cues.fill(0.0)
    for joint in range(N_TRACKED):
        is_whole &= unseen_for[joint] == 0
        if unseen_for[joint] == 0:
            for axis in range(3):
                memory.last_seen[joint, axis] = joints[joint, axis]
                memory.last_seen[joint, 3 + axis] = pelvis[axis]
            memory.last_seen[joint, 6] = math.sqrt(dot(velocities[joint], velocities[joint]))
    memory.counts[1] += dt
    is_due = memory.counts[1] >= _POSE_PERIOD_S
    if is_whole and not is_due:
        return
    body, pose = canonical(state), np.zeros(_WIDTH, np.float32)
    for index in range(N_POSITION):
        pose[index] = state[index] - pelvis[index % 3]
        pose[N_POSITION + index] = _VELOCITY_WORTH_S * state[N_POSITION + index]
    rotate_about_z(pose, np.float32(body.cos), np.float32(-body.sin))
    pose[N_STATE] = pelvis[2]
    if not is_whole:
        gaps = _gaps(memory, pose, unseen_for)
        for limb in range(4):
            for step in range(1, 3):
                joint, parent = STATE_LIMBS[limb, step], STATE_LIMBS[limb, step - 1]
                parent = STATE_LIMBS[limb, 0] if unseen_for[parent] else parent
                if 0 < unseen_for[joint] < np.inf and unseen_for[parent] == 0:
                    found = _recalled(memory, gaps, pose, joint, parent)
                    rotate_about_z(found[:3], body.cos, body.sin)
                    _guess(memory, state, unseen_for, (limb, step, parent), pelvis, found)
    if is_due:
        slot = int(memory.counts[0]) % _KEPT_POSES
        memory.counts[0], memory.counts[1] = memory.counts[0] + 1, 0.0
        for index in range(_WIDTH):
            memory.poses[slot, index] = pose[index]
        for joint in range(N_TRACKED):
            memory.were_seen[joint, slot] = unseen_for[joint] == 0


@subkernel
def _gaps(memory: Memory, pose: Array, unseen_for: Array) -> Array:
    """The mean squared distance from each remembered pose, over the joints that are seen now."""
    weights, seen, poses = np.zeros(_WIDTH, np.float32), 1e-9, memory.poses
    for index in range(N_STATE):
        weights[index] = unseen_for[index % N_POSITION // 3] == 0
        seen += weights[index] / 6
    weights[N_STATE] = _HEIGHT_WORTH * seen
    gaps = np.empty(min(int(memory.counts[0]), _KEPT_POSES))
    for slot in range(len(gaps)):
        total = np.float32(0)
        for index in range(len(pose)):
            gap = poses[slot, index] - pose[index]
            total += weights[index] * gap * gap
        gaps[slot] = total / seen
    return gaps


@subkernel
def _recalled(memory: Memory, gaps: Array, pose: Array, joint: int, parent: int) -> Array:
    """A joint's offset from its parent as a kernel-weighted mean, its variance, the least gap."""
    result, were_seen, poses, least = np.zeros(5), memory.were_seen[joint], memory.poses, 1.0
    for slot in range(len(gaps)):
        least = gaps[slot] if were_seen[slot] and gaps[slot] < least else least
    width, total = _KERNEL_SHARE * least + _KERNEL_FLOOR_M2, 1e-6
    for axis in range(3):  # With nothing alike in memory, it is as the filter has it.
        result[axis] = total * (pose[3 * joint + axis] - pose[3 * parent + axis])
    for slot in range(len(gaps)):
        if were_seen[slot] and gaps[slot] < least + 4 * width:
            weight = (1 - (gaps[slot] - least) / (4 * width)) ** 4
            total += weight
            for axis in range(3):
                offset = poses[slot, 3 * joint + axis] - poses[slot, 3 * parent + axis]
                result[axis] += weight * offset
                result[3] += weight * offset * offset
    for index in range(4):
        result[index] /= total
    result[3], result[4] = max(result[3] - dot(result[:3], result[:3]), 0.0), least
    return result


@subkernel
def _guess(
    memory: Memory,
    state: Array,
    unseen_for: Array,
    which: tuple[int, int, int],
    pelvis: Array,
    found: Array,
) -> None:
    """`which` has the limb, the step along it, and the nearest parent that is seen."""
    (joints, velocities), (limb, step, parent) = state.reshape((2, N_TRACKED, 3)), which
    joint, between = STATE_LIMBS[limb, step], STATE_LIMBS[limb, step - 1]
    guesses, cues, last = memory.guesses[joint], memory.cues[joint], memory.last_seen[joint]
    reach = distance(joints[joint], joints[between]) + distance(joints[between], joints[parent])
    within = min(reach / (distance(last, joints[parent]) + 1e-9), 1.0)  # A limb drags its end.
    for axis in range(3):
        guesses[FILTERED, axis] = joints[joint, axis]
        guesses[HELD, axis] = within * last[axis] + (1 - within) * joints[parent, axis]
        guesses[RECALLED, axis] = joints[parent, axis] + found[axis]
    slack = _SLACK_M + _STRAYING_M_S * unseen_for[joint]
    for guess in (HELD, RECALLED):
        share = slack / math.hypot(slack, distance(guesses[guess], guesses[FILTERED]))
        for axis in range(3):
            guesses[guess, axis] += (1 - share) * (guesses[FILTERED, axis] - guesses[guess, axis])
    cues[0], cues[1], cues[2] = 1.0, step - 1.0, unseen_for[STATE_LIMBS[limb ^ 1, step]] == 0
    cues[3] = math.log(min(unseen_for[joint], _OLDEST_S))
    cues[4] = _log_size(math.sqrt(found[4]))
    cues[5] = _log_size(math.sqrt(found[3]))
    cues[6] = _log_size(distance(guesses[HELD], guesses[FILTERED]))
    cues[7] = _log_size(distance(guesses[RECALLED], guesses[FILTERED]))
    cues[8] = _log_size(distance(guesses[RECALLED], guesses[HELD]))
    cues[9] = _log_size(distance(last[3:], pelvis))
    cues[10] = _log_size(_VELOCITY_WORTH_S * last[6])
    cues[11] = _log_size(_VELOCITY_WORTH_S * math.sqrt(dot(velocities[parent], velocities[parent])))


@subkernel
def _log_size(metres: float) -> float:
    """About zero for a hand's length. It is bounded, to keep the gate within its training."""
    return math.log(10 * min(metres, 1.0) + 0.1)


@subkernel
def blend(memory: Memory, gate: Array, motion: Array) -> None:
    """Move each unseen joint of `motion` (3, 13, 3), which is p, v and a, to its guesses' mean.

    A held joint is still, and a recalled one moves with its limb's root.
    """
    shares = np.empty(N_GUESSES)
    for limb in range(4):
        for step in range(1, 3):
            joint, root, total = STATE_LIMBS[limb, step], STATE_LIMBS[limb, 0], 0.0
            if not memory.cues[joint, 0]:
                continue
            for guess in range(N_GUESSES):
                shares[guess] = math.exp(dot(gate[limb // 2, guess], memory.cues[joint]))
                total += shares[guess]
            head_start = total * (_COASTING_S / math.exp(memory.cues[joint, 3])) ** 4
            shares[FILTERED], total = shares[FILTERED] + head_start, total + head_start
            for axis in range(3):
                motion[0, joint, axis] = dot(shares, memory.guesses[joint, :, axis]) / total
                for order in range(1, 3):
                    own, of_root = motion[order, joint, axis], motion[order, root, axis]
                    motion[order, joint, axis] = (
                        shares[FILTERED] * own + shares[RECALLED] * of_root
                    ) / total

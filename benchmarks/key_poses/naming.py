"""The shipped names on people left out of training."""

import re
import time
from collections import Counter, defaultdict

import numpy as np

from geodesic_pose_prior import KeyPoses
from geodesic_pose_prior.body.bones import pose_directions
from geodesic_pose_prior.body.joints import LIMBS
from geodesic_pose_prior.body.level import Z_UP, level_rotation
from geodesic_pose_prior.keyposes import examples
from geodesic_pose_prior.keyposes.names import ARM_POSES, UNKNOWN, arm_pose
from geodesic_pose_prior.keyposes.parts import POSTURE_BONES, both_arms

from ..data import Data, clips
from ..tables import print_table
from .streams import RATE, labels_of, runs

SETS = "cmu", "accad", "ui_prmd", "utd_mhad"
CLEAR = 0.12  # The margin by which a reference pose must pass or fail each rule.
HELD, DUE, STILL_SPEED = 15, 9, 0.4
ORDINARY = re.compile(r"walk|run|jog|stand|sway|look|conversation|step|action_2[2-5]", re.I)
# In these, people do raise their hands or hold out their arms.
STAGED = re.compile(r"mummy|traffic|jacks|leap|hop|skip|dance|uneven", re.I)


def clear_names(margins):
    """The rules' verdict on each frame; empty near a boundary."""
    names, values = np.array([*margins]), np.array([*margins.values()])
    best = np.nan_to_num(values).max(axis=0)
    return np.where(
        best > CLEAR, names[values.argmax(axis=0)], np.where(best < -CLEAR, UNKNOWN, "")
    )


def held_poses(clip):
    """Field, name and first frame of each pose still for half a second, by the best sensor."""
    joints = clip.level_joints() if clip.truth is None else clip.truth @ level_rotation(clip.up).T
    poses = pose_directions(joints)
    left, right = (
        clear_names(examples.arm_margins(arm)) for arm in both_arms(poses).swapaxes(0, 1)
    )
    arms = [arm_pose(*pair) if all(pair) else "" for pair in zip(left, right, strict=True)]
    postures = clear_names(examples.posture_margins(poses[:, POSTURE_BONES]))
    frames = np.arange(len(joints))
    steps = joints[(frames + 2).clip(max=frames[-1])] - joints[(frames - 2).clip(0)]
    speeds = np.linalg.norm(steps, axis=2) * RATE / 4
    for field, names, limbs in (("arms", arms, LIMBS[:2]), ("posture", postures, LIMBS[:, 0])):
        still = speeds[:, limbs.ravel()].max(axis=1) < STILL_SPEED
        for name, start, length in runs(np.where(still, names, "")):
            if name not in ("", UNKNOWN) and length >= HELD:
                yield field, str(name), start


def naming(data: Data):
    """Debouncer poses that are named within 0.3 s, and false events in ordinary activity."""
    takes = {(source, name): clip for source in SETS for name, clip in clips(data, source).items()}
    people = sorted({(source, clip.subject) for (source, _), clip in takes.items()})
    right, sources, false = defaultdict(list), defaultdict(set), Counter()
    ordinary_frames = low_hands = frames = seconds = 0
    for fold in (people[::2], people[1::2]):
        tested = {key: clip for key, clip in takes.items() if (key[0], clip.subject) in fold}
        training = [clip.level_joints() for key, clip in takes.items() if key not in tested]
        model = KeyPoses.fit(training, Z_UP, 48, learn_names=True)
        for (source, take), clip in tested.items():
            joints, began = clip.level_joints(), time.perf_counter()
            labels = labels_of(model, joints)
            seconds, frames = seconds + time.perf_counter() - began, frames + len(joints)
            for field, name, start in held_poses(clip):
                right[name].append(getattr(labels[start + DUE], field) == name)
                sources[name].add(source)
            low = (joints[:, LIMBS[:2, 2], 2] < joints[:, LIMBS[:2, 0], 2]).all(axis=1)
            low_hands += sum(labels[frame].arms.endswith("raised") for frame in np.flatnonzero(low))
            if ORDINARY.search(clip.label) and not STAGED.search(clip.label):
                ordinary_frames += len(joints)
                events = [
                    name for name, _, _ in runs(label.arms for label in labels) if name in ARM_POSES
                ]
                events += [name for name, _, _ in runs(label.gesture for label in labels) if name]
                false.update((name, f"{source}/{take}") for name in events)
    rows = [
        (n, len(r), 100 * float(np.mean(r)), ", ".join(sorted(sources[n])))
        for n, r in sorted(right.items())
    ]
    every = np.concatenate([*right.values()])
    print_table(
        ("Name", "Holds", "Right, %", "From"), [*rows, ("all", len(every), 100 * every.mean(), "")]
    )
    print(f"Frames with a raised hand while both wrists are below the shoulders: {low_hands}")
    print(f"Events in {ordinary_frames / RATE / 60:.0f} ordinary minutes: {dict(false)}")
    print(f"A label takes {1000 * seconds / frames:.2f} ms.")

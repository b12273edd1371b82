"""The detector in real rooms, against their authors' labels or a colour camera's keypoints."""

from functools import cache

import numpy as np
from scipy.ndimage import label

from geodesic_pose_prior import DepthFrame
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.body.level import rotations
from geodesic_pose_prior.depth.camera import Camera, pinhole
from geodesic_pose_prior.simulation.rendering import Canvas, blocks, moved, splatted

from . import real

_AXIS = [j.HEAD, j.NECK, j.TORSO]
_ARMS = j.LIMBS[:2].ravel()
_COCO_ARMS = [5, 7, 9, 6, 8, 10]
KEYPOINT_SCENES = "lab_kinect_view1", "lab_kinect_view3", "two_people_realsense"
# How many are in view of each, where that never changes. The first has a mannequin.
_COUNTS = {"lab_kinect_view1": 2, "lab_kinect_view3": 1, "two_people_realsense": 2}


@cache
def scene(data, name):
    arrays = dict(np.load(data / f"scenes/test/{name}.npz"))
    frames = [
        DepthFrame(own * np.float32(0.001), arrays["camera_matrix"]) for own in arrays["depth"]
    ]
    return frames, arrays


def nyu_people(data):
    """Each frame with a labelled person of over 0.2 m^2 within 6 m, and that person's mask."""
    frames, arrays = scene(data, "nyu")
    for frame, masks in zip(frames, arrays["person_mask"], strict=True):
        parts, count = (masks, masks.max()) if masks.max() > 1 else label(masks)
        for mask in (parts == number for number in range(1, int(count) + 1)):
            depths = frame.metres[mask]
            if np.sum((depths / frame.camera_matrix[0, 0]) ** 2) > 0.2 and np.median(depths) < 6:
                yield frame, mask


def nyu_empty(data):
    frames, arrays = scene(data, "nyu")
    return [own for own, mask in zip(frames, arrays["person_mask"], strict=True) if not mask.any()]


def is_on(mask, frame, skeleton):
    on_mask = DepthFrame(mask.astype(float), frame.camera_matrix)
    return np.nansum(on_mask.readings_at(skeleton.joints[_AXIS])) >= 2


def keypoint_outcomes(detector, data):
    """Whether each count is right, each person found, each arm joint right, and each side."""
    counts, found, arms, sides = [], [], [], []
    for name in KEYPOINT_SCENES:
        frames, arrays = scene(data, name)
        for frame, keypoints in zip(frames, arrays["keypoints"], strict=True):
            people, truth = detector.detect(frame), keypoints[_COCO_ARMS]
            counts.append(len(people) == _COUNTS[name])
            if not (truth[[0, 3], 2] > 0.5).all():
                continue
            middle, seen = truth[[0, 3], :2].mean(axis=0), truth[:, 2] > 0.5
            near = [own for own in people if _across(frame, own.joints[j.NECK], middle) < 0.25]
            found.append(bool(near))
            if not near:
                arms += [False] * seen.sum()
                continue
            orders = _ARMS, j.OTHER_SIDE[_ARMS]
            own, swapped = (_across(frame, near[0].joints[o], truth[:, :2])[seen] for o in orders)
            arms += list(own < 0.15)
            sides.append(own.mean() < swapped.mean())
    return counts, found, arms, sides


def _across(frame, points, pixels):
    gaps = np.linalg.norm(frame.camera.project(points) - pixels, axis=-1)
    return gaps * points[..., 2] / frame.camera_matrix[0, 0]


def acrobat_hits(detector, data):
    frames, arrays = scene(data, "acrobat")
    found = np.array([(detector.detect(own) or [None])[0] for own in frames])
    offsets = np.array([own.joints if own else np.full((15, 3), np.nan) for own in found])
    known = np.isfinite(arrays["joints"]).all(axis=2)
    offsets = (offsets - arrays["joints"])[:, known.any(axis=0)]
    errors = np.linalg.norm(offsets - np.nanmedian(offsets, axis=0), axis=2)
    return (errors < 0.1)[known[:, known.any(axis=0)]]


def is_absurd(skeleton):
    lengths = np.linalg.norm(np.diff(skeleton.joints[j.LIMBS], axis=1), axis=2)
    trusted = skeleton.confidence[j.LIMBS] >= j.TRUSTED
    return ((lengths > [[0.5], [0.5], [0.65], [0.65]]) & trusted[:, 1:] & trusted[:, :-1]).any()


def moved_people(data, is_lying):
    """Real people's points on a floor before a wall: on their side, or upright at 0.8 m."""
    rng, camera = np.random.default_rng(0), Camera(pinhole(285, 285, 160, 120))
    canvas = Canvas(camera, (240, 320))
    for frame, joints in real.utd_frames(data, 4)[::10]:
        points = (frame.camera.rays(*frame.shape) * frame.metres[..., None])[frame.metres > 0]
        turn = rotations((0, 0, is_lying * rng.choice([-1, 1]) * np.pi / 2))
        body = (np.vstack([joints[j.TORSO], points]) - joints[j.TORSO]) @ turn
        distance, height = rng.uniform((2.2, 0.8), (4, 1.5)) if is_lying else (0.9, 1.3)
        body += (0, height - body[:, 1].max(), distance)
        pitch = rotations((is_lying * rng.uniform(0.5, 1) * np.arctan2(height, distance), 0, 0)).T
        room = blocks((0, height - 1.5, 0), (3, 1.5, distance + rng.uniform(0.5, 2)))
        body = body @ pitch
        surface = splatted(body[1:], 1.25 * joints[j.TORSO, 2] / 285, camera.matrix, 240, 320)
        metres, _ = canvas.drawn(moved(room, pitch), surface)
        metres += rng.normal(0, 0.001, metres.shape) * metres**2
        yield DepthFrame(metres, camera.matrix), body[0]


def scores(detector, data):
    """Each measure's outcomes, by name."""
    counts, found, arms, sides = keypoint_outcomes(detector, data)
    rooms = [(count, len(detector.detect(own))) for _, own, count in real.rooms(data)]
    frames = real.utd_frames(data, 4)
    joints, raised = real.utd_hits(real.utd_errors(detector, frames)[0], frames)
    everybody = [own for n in (*KEYPOINT_SCENES, "acrobat") for own in scene(data, n)[0]]
    everybody += [frame for frame, _ in nyu_people(data)]

    def is_found(frame, torso):
        return any(
            np.linalg.norm(own.joints[j.TORSO] - torso) < 0.35 for own in detector.detect(frame)
        )

    return {
        "Empty rooms left empty: raw sensors": [seen == 0 for count, seen in rooms if count == 0],
        "Empty rooms left empty: NYU": [not detector.detect(own) for own in nyu_empty(data)],
        "Right count, one or two people": counts
        + [seen == count for count, seen in rooms if count],
        "Found: laboratory and office": found,
        "Found: NYU": [
            any(is_on(mask, frame, own) for own in detector.detect(frame))
            for frame, mask in nyu_people(data)
        ],
        "Found: at 0.8 m": [is_found(*own) for own in moved_people(data, False)],
        "Found: lying on the floor": [is_found(*own) for own in moved_people(data, True)],
        "Arm joints": arms,
        "Left and right": sides,
        "Acrobats' joints": acrobat_hits(detector, data),
        "`utd_mhad` joints": joints,
        "`utd_mhad` raised wrists": raised,
        "Bodies with an absurd bone": [
            is_absurd(s) for own in everybody for s in detector.detect(own)
        ],
    }

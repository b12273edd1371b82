import numpy as np
import pytest
from people import distances
from rooms import at, room

from geodesic_pose_prior import Detector, DetectorStream, Placement
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.body.capsules import links_in
from geodesic_pose_prior.detection.body import Body
from geodesic_pose_prior.simulation.kinect import still_image
from geodesic_pose_prior.simulation.scene import Scene

DETECTOR = Detector()
DOUBTFUL, PLAIN, UNSEEN = 0.7, 5, -9


class Scripted:
    """A detector that sees the true joints, with given log-odds."""

    least_odds = 0

    def __init__(self):
        self.stream, self.frames = DetectorStream(self), 0

    def bodies(self, *_):
        return self.seen

    def show(self, frame, people, odds, **more):
        self.seen = [Body(own, np.ones(15), odds, 3) for own in people]
        self.frames += 1
        return self.stream.update(self.frames / 10, frame, **more)

    def walk_in(self):
        for y in np.linspace(1.4, 0.4, 8):
            found = self.show(*room(at(3, y)), PLAIN)
        return found


def test_a_quick_stream_shares_its_work_and_keeps_the_sides_and_joints():
    stream, depth = DetectorStream(DETECTOR), still_image()
    [single] = DETECTOR.detect(depth)
    for frame in range(6):
        [person] = stream.update(frame / 30, depth)
        assert distances(person.joints, single.joints).max() < 0.06


def test_a_stream_keeps_ids_through_a_gap_and_not_through_a_long_one():
    stream, ids = DetectorStream(DETECTOR), []
    for stamp, shift in ((0, 0), (0.1, 0.1), (0.2, None), (0.3, 0.2), (5, 0.2)):
        cues = [] if shift is None else [at(3.8, 1.2 - shift), at(3 + shift, 0.1)]
        found = stream.update(stamp, room(*cues)[0])
        ids.append([s.id for s in sorted(found, key=lambda s: s.joints[j.TORSO, 0])])
    assert ids[0] == ids[1] == ids[3]
    assert (ids[2], sorted(ids[4])) == ([], [3, 4])


def test_a_stream_keeps_the_sides_of_somebody_who_turns_away():
    stream, errors = DetectorStream(DETECTOR), []
    for frame, heading in enumerate(np.linspace(np.pi, 0, 25)):
        depth, [joints] = room(at(3, pose="right_hand_raised", heading=heading))
        [skeleton] = stream.update(frame / 15, depth)
        errors.append(distances(skeleton.joints, joints)[j.RIGHT_WRIST])
    assert max(errors[:8] + errors[-8:]) < 0.2


@pytest.mark.parametrize(("odds", "count"), [(DOUBTFUL, 0), (PLAIN, 1)])
def test_what_never_moves_is_furniture_unless_it_is_plainly_a_person(odds, count):
    script, still = Scripted(), room(at(3))
    found = [script.show(*still, odds) for _ in range(30)]
    assert {len(own) for own in found[11:]} == {count}
    assert all(body.is_static for own in found for body in own)


def test_somebody_who_walked_in_is_kept_however_they_look_until_their_body_goes():
    script, still = Scripted(), room(at(3))
    [first] = script.walk_in()
    assert not first.is_static
    for _ in range(3):
        script.show(*still, PLAIN)
    for odds in [DOUBTFUL] * 20 + [UNSEEN] * 50:
        assert [own.id for own in script.show(*still, odds)] == [first.id]
    [kept] = script.show(*still, UNSEEN)
    assert kept.confidence[j.LEFT_WRIST] < j.TRUSTED < kept.confidence[j.HEAD]
    assert script.show(*room(), UNSEEN) == []


def test_a_dip_in_certainty_is_bridged_and_a_lasting_doubt_is_not():
    script = Scripted()
    places = zip(np.linspace(1.5, -0.3, 23), [4, -1, 4, *[-1] * 20], strict=True)
    counts = [len(script.show(*room(at(3.6, y)), odds)) for y, odds in places]
    assert (counts[:3], counts[-5:]) == ([1] * 3, [0] * 5)


def test_furniture_is_learned_from_a_camera_that_moves_and_says_so():
    script = Scripted()
    for step in range(25):
        pose = {"camera_place": (0.03 * step, 0.02 * step), "camera_heading": -0.012 * step}
        scene = Scene((), camera_height=1.1, camera_pitch=0, **pose)
        camera = Placement(scene.camera_axes.T, scene.camera_position)
        found = script.show(*room(at(3.5), **pose), DOUBTFUL, camera=camera)
        assert all(own.is_static for own in found)
    assert found == []


def test_nobody_is_found_in_the_robots_own_body_and_somebody_beside_it_is():
    frame, [robot, person] = room(at(3, 1), at(3, 0))
    capsules = [(*robot[a], *robot[b], 0.22) for a, b in j.LINKS]
    assert len(DetectorStream(DETECTOR).update(0, frame)) == 2
    [found] = DetectorStream(DETECTOR).update(0, frame, robot=capsules)
    assert distances(found.joints, person).max() < 0.15
    assert frame.metres.all()


@pytest.mark.parametrize("text", ["a b", "a b wide", "a b 0", "a b 0.1 c d 0.1", "a b 100"])
def test_bad_capsules_are_refused(text):
    with pytest.raises(ValueError, match="two frames and a radius"):
        links_in(text)

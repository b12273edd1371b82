"""The three stages together, with no ROS."""

import numpy as np
import pytest
from people import distances, held, noisy, posing, raising, track

from geodesic_pose_prior import Clip, DepthFrame, Pipeline, Skeleton, TrackerSettings, read_frames
from geodesic_pose_prior.depth.camera import Camera, pinhole
from geodesic_pose_prior.recordings.files import write_clips
from geodesic_pose_prior.simulation.kinect import still_image
from geodesic_pose_prior.simulation.scene import Actor, Cue, Renderer, Scene


def events(results):
    return [(e.event, e.name, e.reason) for result in results for e in result.events]


def test_a_raised_hand_is_labelled_and_stops_the_robot():
    results = track(noisy(raising(), 0.005), tracker=Pipeline())
    [person], labels = results[-1].people, results[-1].labels
    assert (labels[person.id].name, person.is_operator) == ("right_hand_raised", True)
    assert (results[50].stop, results[-1].stop) == (False, True)


def test_a_held_pose_starts_once_and_ends_with_its_person():
    results = track([*noisy(held("t_pose")), *[[]] * 40], tracker=Pipeline())
    start, end = (e for result in results for e in result.events if e.name == "t_pose")
    assert (start.event, start.reason, start.faces_camera) == ("start", "held", True)
    assert (end.event, end.id, end.is_operator) == ("end", start.id, True)


def test_people_are_found_in_depth_only_when_there_are_no_skeletons():
    depth = still_image()
    for skeletons, count in ((None, 1), ([], 0)):
        pipeline = Pipeline()
        *_, last = (pipeline.update(frame / 30, skeletons, depth) for frame in range(6))
        assert len(last.people) == len(last.labels) == count


def test_a_wall_mounted_camera_takes_up_from_the_floor():
    scene = Scene((), camera_height=2.4, camera_pitch=np.radians(45))
    joints = scene.to_optical(Actor((Cue(0, 2.4, 0.3), Cue(1, 2.4, 0.3))).joints(0))
    renderer = Renderer(scene, camera := Camera(pinhole(140, 140, 80, 60)), (120, 160))
    depth = DepthFrame(renderer.with_body(renderer.empty_room, joints), camera.matrix)
    pipeline = Pipeline()
    *_, last = (pipeline.update(frame / 30, [Skeleton(1, joints)], depth) for frame in range(15))
    assert last.labels[1].name == "standing"


def test_the_operator_s_pose_is_heard_by_the_tracker():
    both = [Skeleton(1, posing(y=1)), Skeleton(2, posing("t_pose", y=-1))]
    pipeline = Pipeline(tracking=TrackerSettings(operator_pose="t_pose"))
    assert [p.is_operator for p in track([both] * 20, tracker=pipeline)[-1].people] == [False, True]


@pytest.mark.parametrize("name", ["walk.npz", "walk.mcap"])
def test_a_recording_is_read_as_frames(tmp_path, name):
    write_clips(path := str(tmp_path / name), [Clip(np.arange(120) / 30, raising(), (0, -1, 0))])
    pipeline = Pipeline()
    *_, last = (pipeline.update(*frame) for frame in read_frames(path))
    assert distances(last.people[0].joints, raising()[-1]).max() < 0.01

import shlex

import numpy as np
import pytest
from people import held
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner
from wire import transform

from benchmarks.robot.cameras import calibration_errors, walks
from geodesic_pose_prior import Clip, Placement
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.body.placement import within_root
from geodesic_pose_prior.cli import app
from geodesic_pose_prior.recordings.files import write_clips
from geodesic_pose_prior.tracking.calibration import Walk, calibrate


@pytest.fixture(scope="module")
def seen():
    return walks(0, seconds=14, rate=10)


def test_a_walk_fixes_the_camera_and_the_clock_though_one_sees_the_sides_exchanged(seen):
    first, second, truth = seen
    found = calibrate(first, second._replace(joints=second.joints[:, j.OTHER_SIDE]))
    assert np.less(calibration_errors(found.placement, truth), (3, 1)).all()
    assert found.lag == pytest.approx(0.08, abs=0.02)


def test_the_command_prints_the_transform_of_two_bags(seen, tmp_path):
    *both, truth = seen
    for name, walk in zip("ab", both, strict=True):
        write_clips(tmp_path / f"{name}.mcap", [Clip(walk.time + 1, walk.joints, (0, -1, 0))])
    result = CliRunner().invoke(
        app, ["calibrate", *map(str, sorted(tmp_path.iterdir()))], catch_exceptions=False
    )
    numbers = np.array(shlex.split(result.output.splitlines()[-1])[5:19:2], float)
    found = Placement(Rotation.from_quat(numbers[3:]).as_matrix(), numbers[:3])
    assert np.less(calibration_errors(found, truth), (3, 1)).all()


def test_a_walk_that_cannot_fix_it_is_refused(seen):
    first, second, _ = seen
    still = Walk(np.arange(300) / 30, held(seconds=10)[:300])
    for pair, cause in (
        ((still, still), "kept to one place"),
        ((first, second._replace(time=second.time + 100)), "clocks agree"),
        ((first, second._replace(joints=second.joints[::-1])), "is it one person"),
    ):
        with pytest.raises(ValueError, match=cause):
            calibrate(*pair)


def test_an_optical_frame_is_placed_in_its_drivers_root():
    turn = Rotation.from_euler("z", 90, degrees=True).as_matrix()
    links = [
        transform("mount", "body", 0, (1, 0, 0), turn),
        transform("body", "optical", 0, (2, 0, 0), turn),
    ]
    root, placement = within_root("optical", links)
    assert root == "mount"
    np.testing.assert_allclose(placement.outward(np.array([1.0, 0, 0])), (0, 2, 0), atol=1e-9)

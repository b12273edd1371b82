import numpy as np
from people import held, track, walking

from geodesic_pose_prior.body import capsules
from geodesic_pose_prior.tracking.occupancy import Occupancy

CAMERA = np.zeros(3)


def balls(points):
    return np.column_stack([points, points, np.zeros(len(points))])


def occupants(person, seconds=0.4):
    (occupancy := Occupancy()).note(0, [person], CAMERA)
    return occupancy.occupants(seconds)


def test_the_gap_between_capsules_is_the_least_over_their_points():
    rng, shares = np.random.default_rng(0), np.linspace(0, 1, 300)[:, None]
    for trial in range(60):
        a, b = np.column_stack([rng.normal(size=(2, 6)), (0.05, 0.1)])
        if trial % 3 == 0:  # Parallel, or a ball.
            b[3:6] = b[:3] + trial % 2 * (a[3:6] - a[:3])
        first, second = (own[:3] + shares * (own[3:6] - own[:3]) for own in (a, b))
        least = np.linalg.norm(first[:, None] - second, axis=2).min() - 0.15
        assert abs(capsules.least_gap(a[None], b[None]) - max(least, 0)) < 0.01
    assert capsules.least_gap(capsules.NO_CAPSULES, a[None]) == np.inf


def test_a_walker_is_covered_now_and_where_they_will_be():
    stream = walking()
    [occupant] = occupants(track(stream)[60][0])
    for joints in stream[[60, 66, 72]]:
        assert max(capsules.least_gap(balls(own[None]), occupant.swept) for own in joints) == 0
    inside = capsules.surface(occupant.capsules.reshape(-1, 7))[::7]
    assert max(capsules.least_gap(balls(own[None]), occupant.swept) for own in inside) < 1e-6


def test_a_hidden_limb_takes_more_room():
    stream = held(seconds=3)
    [seen] = occupants(track(stream)[-1][0])
    stream[30:, 5] = np.nan
    [hidden] = occupants(track(stream)[-1][0])
    assert (hidden.capsules - seen.capsules)[0, 4, capsules.RADIUS] > 0.03


def test_somebody_lost_nearby_is_kept_for_a_while_and_somebody_far_is_not():
    for x, counts in ((2, [1, 1, 0]), (5, [0, 0, 0])):
        (occupancy := Occupancy()).note(0, track(held(x=x))[-1], CAMERA)
        for stamp, count in zip((0.1, 1.9, 2.1), counts, strict=True):
            occupancy.note(stamp, [], CAMERA)
            assert len(occupancy.occupants(0.4)) == count

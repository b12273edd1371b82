from geodesic_pose_prior.ros.freshness import Freshness

YEARS = 1e8


def fed(delays, start=0.0, freshness=None):
    """Frames at 10 Hz. Returns the judge and its verdicts."""
    freshness = freshness or Freshness(max_age=1.5)
    times = [start + index / 10 for index in range(len(delays))]
    return freshness, [freshness.accepts(t, t - d, d) for t, d in zip(times, delays, strict=True)]


def test_old_stamps_are_fresh_until_they_stop():
    freshness, verdicts = fed([YEARS] * 20)
    assert all(verdicts)
    assert (freshness.fault(3.3), freshness.fault(3.5)) == (None, "is silent")


def test_a_growing_backlog_turns_stale_and_stays_so():
    freshness, verdicts = fed([0.04 * index for index in range(300)])
    assert verdicts == [True] * 38 + [False] * 262
    assert "behind" in freshness.fault(29.9)


def test_a_loop_costs_one_frame():
    assert fed([YEARS] * 50 + [YEARS + 5] * 50)[1] == [True] * 50 + [False] + [True] * 49


def test_a_paused_recording_is_trusted_again_once_its_delay_is_steady():
    freshness, _ = fed([YEARS] * 10)
    _, verdicts = fed([YEARS + 60] * 120, start=61, freshness=freshness)
    assert not any(verdicts[:99])
    assert all(verdicts[102:])

import pytest

from geodesic_pose_prior.common.clock import FrameClock, Watchdog

YEARS = 1e8


def fed(delays, start=0.0, watchdog=None):
    """Frames at 10 Hz. Returns it and its verdicts."""
    watchdog = watchdog or Watchdog(max_age=1.5)
    times = [start + index / 10 for index in range(len(delays))]
    return watchdog, [watchdog.accepts(t, t - d, d) for t, d in zip(times, delays, strict=True)]


def test_old_stamps_are_fresh_until_they_stop():
    watchdog, verdicts = fed([YEARS] * 20)
    assert all(verdicts)
    assert (watchdog.fault(3.3), watchdog.fault(3.5)) == (None, "is silent")


def test_a_growing_backlog_turns_stale_and_stays_so():
    watchdog, verdicts = fed([0.04 * index for index in range(300)])
    assert verdicts == [True] * 38 + [False] * 262
    assert "behind" in watchdog.fault(29.9)


def test_a_loop_costs_one_frame():
    assert fed([YEARS] * 50 + [YEARS + 5] * 50)[1] == [True] * 50 + [False] + [True] * 49


def test_a_paused_recording_is_trusted_again_once_its_delay_is_steady():
    watchdog, _ = fed([YEARS] * 10)
    _, verdicts = fed([YEARS + 60] * 120, start=61, watchdog=watchdog)
    assert not any(verdicts[:99])
    assert all(verdicts[102:])


def test_a_slip_of_the_clock_is_one_more_frame_and_a_jump_is_none():
    clock = FrameClock()
    steps = [clock.step(stamp) for stamp in (5, 5.5, 5.5, 5.3, 4.7, 7)]
    assert steps == [None, 0.5, pytest.approx(0.04), pytest.approx(0.04), None, None]


def test_a_delay_that_creeps_is_never_forgiven():
    verdicts = fed([0.002 * index for index in range(6000)])[1]
    assert (all(verdicts[:750]), any(verdicts[752:])) == (True, False)

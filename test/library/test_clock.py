import pytest

from geodesic_pose_prior.common.clock import FrameClock, Rest, Watchdog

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


@pytest.mark.parametrize(("rate", "resting_rate"), [(5, 5), (15, 15), (30, 10), (60, 10)])
def test_an_empty_room_is_answered_at_10_hz_once_it_is_calm(rate, resting_rate):
    rest = Rest()
    answers = [not rest.skips(frame / rate) for frame in range(6 * rate)]
    assert all(answers[: 3 * rate])
    assert sum(answers[-rate:]) == resting_rate
    rest.wake()
    assert not any(rest.skips(6 + frame / rate) for frame in range(2 * rate))


def test_a_driver_whose_stamps_stand_still_is_always_answered():
    rest = Rest()
    answers = [not rest.skips(min(frame / 30, 5)) for frame in range(200)]
    assert all(answers[151:])


def test_a_rest_is_not_taken_for_a_slow_camera():
    clock = FrameClock()
    for frame in range(50):
        clock.step(frame / 10, may_rest=True)
    assert clock.step(4.9 + 1 / 30) == pytest.approx(1 / 30)

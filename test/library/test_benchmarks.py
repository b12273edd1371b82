"""The benchmark's compiled peers are the real filters."""

import numpy as np
from filterpy.common import Q_discrete_white_noise
from filterpy.kalman import KalmanFilter
from OneEuroFilter import OneEuroFilter
from people import noisy, walking

from benchmarks.tracking import cases, peers

RAW = noisy(walking())
SERIES = RAW[:, 5, 0]


def test_the_one_euro_twin():
    real = OneEuroFilter(freq=30, mincutoff=1.5, beta=4.0, dcutoff=1.0)
    expected = [real(value) for value in SERIES]
    np.testing.assert_allclose(peers.one_euro(RAW, 1.5, 4.0, 1.0)[0][:, 5, 0], expected, atol=1e-9)


def test_the_kalman_twin():
    real, expected = KalmanFilter(2, 1), [SERIES[0]]
    real.x, real.P, real.R = np.array([SERIES[0], 0]), np.diag([1e-4, 1]), np.array([[1e-4]])
    real.F, real.H = np.array([[1, 1 / 30], [0, 1]]), np.array([[1.0, 0]])
    real.Q = Q_discrete_white_noise(2, 1 / 30, var=9)
    for value in SERIES[1:]:
        real.predict()
        real.update(value)
        expected.append(real.x[0])
    np.testing.assert_allclose(peers.kalman(RAW, 3.0, np.inf, 0.0)[0][:, 5, 0], expected, atol=1e-9)


def test_the_running_median_sees_no_future():
    assert peers.running_median(RAW, 5)[0][50, 5, 0] == np.median(SERIES[46:51])


def test_a_constant_offset_costs_nothing_and_a_fault_does():
    take = cases.tampered(walking() + 0.1, walking(), "glitch", np.random.default_rng(0))
    assert cases.score("glitch", [take], [walking() + 0.1]) < 1e-6
    assert cases.score("glitch", [take], [take.joints]) > 75

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from multiquark.montecarlo.statistics import BlockedSeries, estimate, unweighted


def autoregressive(rng, samples, chains, memory=0.8):
    """Unit variance, and an autocorrelation time of (1 + memory)/(1 − memory) = 9."""
    noise = rng.normal(size=(samples + 100, chains)) * np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], noise, axis=0)[100:]


@pytest.mark.parametrize("chains", [1, 31, 512])
def test_correlated_series_get_their_known_error(chains):
    rng, samples = np.random.default_rng(chains), 200_000 // chains
    results = [estimate(autoregressive(rng, samples, chains)) for _ in range(20)]
    assert np.mean([r.error for r in results]) == pytest.approx(np.sqrt(9 / (samples * chains)), rel=0.1)
    assert np.mean([r.autocorrelation for r in results]) == pytest.approx(9, rel=0.2)
    assert max(r.r_hat for r in results) < 1.05


def test_drifting_chains_raise_r_hat():
    series = autoregressive(np.random.default_rng(0), 400, 64) + np.linspace(0, 8, 400)[:, None]
    assert estimate(series).r_hat > 1.25


def test_a_ratio_has_no_error_where_it_is_constant():
    weights = np.random.default_rng(0).exponential(size=(50, 64))
    assert estimate(unweighted(3 * weights, weights))[:2] == pytest.approx((3, 0), abs=1e-12)


@given(st.lists(st.integers(1, 300), min_size=1, max_size=5), st.integers(0, 1000))
def test_a_bounded_log_keeps_the_mean_and_the_error_of_every_sample(stretches, seed):
    series, weights = np.random.default_rng(seed).exponential(size=(2, sum(stretches), 32))
    log, edges = BlockedSeries(), np.cumsum(stretches)[:-1]
    with patch("multiquark.montecarlo.statistics.MOST_KEPT", 64 * 32):
        for part in zip(np.split(series, edges), np.split(weights, edges), strict=True):
            log.add(*part)
    assert min(len(series), 33) <= len(log.series()) <= 64
    assert estimate(log.series())[:2] == pytest.approx(estimate(unweighted(series, weights))[:2], rel=1e-9)
    assert log.weights() == pytest.approx(weights.sum(axis=0))

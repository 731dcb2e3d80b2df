"""Six quarks, in both solvers, against each kind of threshold."""

import numpy as np
import pytest

import multiquark as mq

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("system", "threshold"),
    [(("ccqqqq", 2, 3), "Xi_cc* Delta"), (("bbbq~q~q~", "3/2", 3), "Omega_bbb Deltabar")],
    ids=["two baryons", "baryon and antibaryon"],
)
def test_both_solvers_find_the_same_trapped_level_and_verdict(system, threshold):
    gaussian, network = (mq.scan(system, method=method, precision=0.5, workers=1)[0] for method in ("gaussian", "vmc"))
    for state in (gaussian, network):
        print(state.label, state.method, state.seconds, state.reason)
        assert (state.verdict, " ".join(state.threshold.hadrons)) == ("unbound", threshold)
    assert network.trapped_levels[0].epsilon == pytest.approx(gaussian.trapped_levels[0].epsilon, abs=0.15)


@pytest.mark.parametrize("method", ["gaussian", "vmc"])
def test_three_mesons_that_do_not_bind_stay_undecided_on_their_threshold(method):
    state = mq.solve("cccq~q~q~", "3/2", 3, method=method, precision=1)
    print(state.label, state.method, state.seconds, state.reason)
    assert (state.verdict, state.threshold.hadrons) == ("undecided", ["D*"] * 3)
    assert "three hadrons" in state.reason
    assert -2 < state.binding_mev < 3 * state.error_mev


def test_channel_functions_bind_a_dibaryon_as_freely_grown_gaussians_do():
    """Those give 5.05 ± 0.09 MeV, in several minutes."""
    state = mq.solve("qqqqcc", 1, 3, method="gaussian", precision=0.5)
    assert (state.verdict, state.binding_mev) == ("bound", pytest.approx(5.05, abs=state.error_mev))
    assert sum(part.value for part in state.energy_parts_mev.values()) == pytest.approx(state.mass_mev)
    positions = np.random.default_rng(0).normal(size=(6, 3)) / 2
    norms = np.linalg.norm(state.wave_function([positions, positions[[0, 1, 5, 3, 4, 2]]]), axis=1)
    assert norms[0] == pytest.approx(norms[1], rel=1e-6)

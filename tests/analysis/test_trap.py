"""The trap, the verdicts and the scattering fit, on two particles in a Gaussian well."""

import numpy as np
import pytest
from exact import p_cot_delta, radial_levels, well
from scipy.optimize import brentq
from verdicts import found

from multiquark.analysis.policy import free_first
from multiquark.analysis.scattering import NotOneChannel, fit_expansion, quantisation, trapped_levels
from multiquark.analysis.trap import TrappedLevel
from multiquark.solution import Goal
from multiquark.solvers.gaussian import GaussianSolver
from multiquark.solvers.neural import NeuralSolver
from multiquark.units import MEV

# The depths at which the S and P levels of a Gaussian well reach zero are 1.342 and 6.05 over μ b².
CRITICAL = {0: 1.342 / 16, 1: 6.05 / 16}
CASES = [(wave, share * CRITICAL[wave]) for wave in (0, 1) for share in (1.3, 0.95, -1.0)]


@pytest.mark.parametrize(("wave", "depth"), CASES)
def test_the_trap_formula_gives_the_phase_shift_of_direct_integration(wave, depth):
    """Bound, nearly bound and repulsive; the second level has positive energy in each."""
    frequency, h = 0.5 * MEV, well(depth, wave=wave)
    level = GaussianSolver()(h.trapped(frequency), Goal(1e-7, levels=2))[1]
    epsilon = np.array(level.energy.value / frequency)
    numerator, denominator = quantisation(epsilon, np.array(frequency), wave)
    expected = p_cot_delta(h.terms[0].radial, 1.0, wave, np.sqrt(2 * level.energy.value))
    assert numerator / denominator == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(
    ("wave", "depth"), [*CASES[:2], *(pytest.param(*case, marks=pytest.mark.slow) for case in CASES[2:])]
)
def test_the_fit_finds_the_scattering_length_and_effective_range(wave, depth):
    h = well(4 * depth, width=2.0, wave=wave)
    expansion = fit_expansion(trapped_levels(GaussianSolver(), h, Goal(1e-6)), h)
    momenta = np.array([0.02, 0.1])
    slope, intercept = np.polyfit(momenta**2, [p_cot_delta(h.terms[0].radial, 1.0, wave, p) for p in momenta], 1)
    assert expansion.length.value == pytest.approx(-1 / intercept, rel=0.03)
    assert expansion.effective_range.value == pytest.approx(
        2 * slope, abs=0.1 * abs(2 * slope) + 3 * expansion.effective_range.error
    )
    if wave == 0:
        pole = expansion.pole()
        assert (np.sign(pole.value) if pole else None) == {1.3: 1, 0.95: -1, -1.0: None}[round(depth / CRITICAL[0], 2)]


def test_levels_that_no_one_channel_explains_give_no_numbers():
    h = well(0.01)
    levels = [
        TrappedLevel(h.splits[0], w * MEV, 1.0, e, 0.002, 0.0) for w, e in [(10, 1.4), (6, 0.6), (4, 1.45), (2, 0.7)]
    ]
    with pytest.raises(NotOneChannel, match="does not describe"):
        fit_expansion(levels, h)


def depth_for(binding):
    def level(depth):
        return radial_levels(well(depth).terms[0].radial, 1.0, 0, 1, 1500.0)[0] + binding

    return brentq(level, CRITICAL[0], 2 * CRITICAL[0], xtol=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("solver", [GaussianSolver(), NeuralSolver()], ids=["gaussian", "vmc"])
def test_a_well_made_shallower_is_never_unbound_while_it_binds_and_never_bound_after(solver):
    def verdict(depth):
        return found(free_first, solver, well(depth), Goal(0.1 * MEV)).verdict

    binding = [verdict(depth_for(b * MEV)) for b in (1, 0.3, 0.1, 0.003)]
    after = [verdict(share * CRITICAL[0]) for share in (0.995, 0.9, 0.5, -1)]
    print(binding, after)
    assert binding[:2] == ["bound", "bound"]
    assert "unbound" not in binding
    assert "bound" not in after
    assert after[-3:] == ["unbound"] * 3

"""The tables of a radial form's mean in a Gaussian cloud, against closed forms."""

from dataclasses import replace
from math import gamma

import numpy as np
import pytest
from exact import ONE, oscillator, radial_levels
from scipy.special import erfcx, gammainc, poch

from multiquark.hamiltonian import Term
from multiquark.models import Exponential, Gaussian, Power, Table
from multiquark.solution import Goal
from multiquark.solvers.gaussian import GaussianSolver
from multiquark.solvers.gaussian.lanes import OCTAVES, PIECE_BITS
from multiquark.solvers.gaussian.means import mean_table, samples

VARIANCES = np.exp(np.random.default_rng(0).uniform(-18, 18, 500))
STEP = Table(1.0, np.array([1.3, 1.3 + 1e-13]), np.array([1.0, 0.0]))


def tabulated(radial, order=0, c=VARIANCES):
    octave, count = np.floor(np.log2(c)), 2**PIECE_BITS
    piece = np.floor((c / 2**octave - 1) * count)
    table = mean_table(samples(Term("", (0, 1), ONE, radial)).tobytes(), order)
    rows = table[((octave + OCTAVES) * count + piece).astype(int)]
    return np.polynomial.polynomial.polyval(c - 2**octave * (1 + (piece + 0.5) / count), rows.T, tensor=False)


@pytest.mark.parametrize("order", [0, 1, 4])
@pytest.mark.parametrize("exponent", [-1, 0, 2 / 3, 2])
def test_a_power_has_its_mean_and_derivatives(exponent, order):
    half = exponent / 2
    mean = (2 * VARIANCES) ** half * gamma(half + 1.5) / gamma(1.5)
    factor = (-1) ** order * poch(-half, order) / poch(1.5, order)
    found = tabulated(Power(1.0, exponent), order) * VARIANCES**order / mean
    assert found == pytest.approx(np.full(len(found), factor), abs=2e-10 if order else 2e-12)


@pytest.mark.parametrize(
    ("radial", "mean"),
    [
        (Gaussian(1.0, 0.02), lambda c: (1 + 2 * c / 0.02**2) ** -1.5),
        (Exponential(1.0, 0.01, -1), lambda c: (2 / np.pi / c) ** 0.5 - 100 * erfcx(100 * (c / 2) ** 0.5)),
        (STEP, lambda c: gammainc(1.5, 1.3**2 / (2 * c))),
    ],
    ids=["Gaussian", "short Yukawa", "step"],
)
def test_a_sharp_form_has_its_mean(radial, mean):
    assert tabulated(radial) == pytest.approx(mean(VARIANCES), rel=1e-10, abs=2e-12)


def test_three_bodies_with_a_step_reach_their_separable_energy():
    """With equal springs, the pair that has the step moves apart from the third particle."""
    h, (frequency, _) = oscillator((0.6, 0.6, 0.6), 0.03)
    step = Table(-0.05, np.array([2.0, 2.0 + 1e-9]), np.array([1.0, 0.0]))
    # The step lies on a point of both grids, where it has half its height.
    (pair,) = radial_levels(
        lambda r: 0.15 * frequency**2 * r**2 - 0.025 * (1 + np.sign((2 - r).round(9))), 0.3, 0, 1, 20
    )
    (level,) = GaussianSolver()(replace(h, terms=(*h.terms, Term("step", (0, 1), ONE, step))), Goal(1e-4))
    assert 0 < level.energy.value - pair - 1.5 * frequency < 1e-4

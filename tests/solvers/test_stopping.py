"""The stopping rule's claim, against the Gaussian solver and a plain, far more precise measurement."""

import numpy as np
import pytest

from multiquark.problem import Problem
from multiquark.solution import Goal, Status
from multiquark.solvers.gaussian import GaussianSolver
from multiquark.solvers.neural import NeuralSolver
from multiquark.solvers.neural.measurement import measure
from multiquark.symmetry.parsing import parse_sector
from multiquark.units import MEV

SLOW = [("bbqqb~", 0, "5/2", 0), ("bbqqb~", 0, "5/2", 1), ("csqqc~", 0, "5/2", 0), ("ccq~q~", 0, 1, 0)]


@pytest.mark.parametrize(
    ("name", "isospin", "spin", "seed"),
    [("csq", "1/2", "1/2", 0), *(pytest.param(*run, marks=pytest.mark.slow) for run in SLOW)],
)
def test_a_converged_network_is_within_the_precision_of_the_exact_energy(al1, name, isospin, spin, seed):
    h, precision = Problem(parse_sector(name, isospin, spin), al1).hamiltonian, 0.1 * MEV
    threshold = h.splits[0].energy if h.splits else np.inf
    (exact,) = GaussianSolver()(h, Goal(precision / 10, threshold=threshold))
    (level,) = NeuralSolver()(h, Goal(precision, seed, threshold=threshold))
    state = level.wave_function
    (found,), mixing = measure(state.trainers[0].walk, state.networks, np.ones((1, 1)), Goal(precision / 5))
    assert (level.status, mixing) == (Status.CONVERGED, True)
    assert level.remaining < precision
    excess, noise = found.energy.value - exact.energy.value, 3 * found.energy.error
    assert -noise - exact.remaining < excess < level.remaining + noise

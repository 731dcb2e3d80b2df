import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from atoms import ATOMS
from exact import oscillator, radial_levels
from numpy.testing import assert_allclose

from multiquark import InputError
from multiquark.hamiltonian import quark_hamiltonian
from multiquark.solution import Goal, Status
from multiquark.solvers.gaussian import GaussianSolver
from multiquark.solvers.gaussian.basis import Basis, Integrals
from multiquark.solvers.gaussian.growth import starting_basis
from multiquark.solvers.gaussian.spectrum import diagonalise
from multiquark.solvers.packet import packets
from multiquark.symmetry.parsing import parse_sector
from multiquark.units import HBAR_C, MEV

solver = GaussianSolver()


def charmonium(model, spin, orbital):
    h = quark_hamiltonian(replace(parse_sector("cc~", spin=spin), orbital=orbital), model)
    return h, radial_levels(
        lambda r: sum(t.matrix[0, 0] * t.radial(r) for t in h.terms), h.masses[0] / 2, orbital, 3, 25.0
    )


@pytest.mark.parametrize("orbital", [0, 1, 2])
def test_an_oscillator_has_its_exact_energy_and_obeys_the_virial_theorem(orbital):
    h, frequencies = oscillator((0.3, 0.6, 1.8, 5.0), 0.02, orbital)
    (level,) = solver(h, Goal(1e-7))
    assert level.energy.value == pytest.approx(1.5 * frequencies.sum() + orbital * frequencies.min(), abs=1e-6)
    assert level.parts["kinetic"].value == pytest.approx(level.parts["spring"].value, rel=1e-3)
    assert 0.01 * level.square_distances.sum() == pytest.approx(level.parts["spring"].value)


@pytest.mark.parametrize("spin", [0, 1])
@pytest.mark.parametrize("orbital", [0, 1, 2])
def test_charmonium_levels_match_direct_integration(al1, spin, orbital):
    h, exact = charmonium(al1, spin, orbital)
    levels = solver(h, Goal(0.005 * MEV, levels=3))
    assert_allclose([level.energy.value for level in levels], exact, atol=0.01 * MEV, rtol=0)


@pytest.mark.parametrize("orbital", [0, 1, 2])
@pytest.mark.parametrize("field", range(3))
def test_the_gradient_matches_finite_differences(al1, orbital, field):
    h = quark_hamiltonian(replace(parse_sector("ccq~q~", 0, 1), orbital=orbital), al1).trapped(0.1)
    rng, integrals = np.random.default_rng(field), Integrals(h)
    basis = starting_basis(packets(h), h, 1, rng)
    weights, change = rng.normal(size=(2, basis.size, basis.size)), 1e-6 * rng.normal(size=basis[field].shape)
    weights, change = weights + weights.mT, change + change.mT if field == 0 else change

    def objective(sign):
        return (
            integrals.within(Basis(*(a + sign * change if k == field else a for k, a in enumerate(basis)))) * weights
        ).sum()

    expected = (objective(1) - objective(-1)) / 2
    assert (integrals.differentiable(basis)[1](weights)[field] * change).sum() == pytest.approx(
        expected, rel=1e-5, abs=1e-14
    )


def test_repeated_and_extreme_gaussians_never_give_a_level_under_the_exact_one(al1):
    h, exact = charmonium(al1, 0, 0)
    widths = np.repeat(np.geomspace(0.01, 30, 60) / HBAR_C, 3) * np.tile([1, 1, 1 + 1e-9], 60)
    ones = np.ones((len(widths), 1))
    basis = Basis(widths[:, None, None] ** -2.0, ones, ones).normalised(0)
    excess = diagonalise(Integrals(h).within(basis), 3).energies(3) - exact
    assert (excess > -1e-8).all()
    assert (excess < 0.01 * MEV).all()


@pytest.mark.parametrize("levels", [3, 7])
def test_asking_for_more_levels_than_a_basis_holds_is_an_error(al1, levels):
    ones = np.ones((6, 1))
    basis = Basis(np.repeat([0.3, 1.0], 3)[:, None, None], ones, ones).normalised(0)
    with pytest.raises(InputError, match=f"holds 2 levels and not {levels}"):
        diagonalise(Integrals(charmonium(al1, 0, 0)[0]).within(basis), levels).energies(levels)


def test_a_symmetry_that_no_state_has_is_an_error():
    h, _ = oscillator((1.0, 1.0), 0.02)
    with pytest.raises(InputError, match="No state has this symmetry"):
        solver(h.with_symmetry((1, 0), -np.eye(1)), Goal(1e-4))


@pytest.mark.slow
def test_a_fresh_kernel_a_cached_one_and_any_number_of_threads_give_the_same_digits(tmp_path):
    code = "import multiquark as mq; print(mq.solve('cqqqc~', 0.5, 2.5, method='gaussian', precision=0.5).mass_mev)"
    printed = set()
    for threads in "12":
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_NUM_THREADS": threads}
        printed.add(
            subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, check=True).stdout
        )
    assert len(printed) == 1


@pytest.mark.parametrize("name", [pytest.param(n, marks=[] if n in ("He", "Ps-") else pytest.mark.slow) for n in ATOMS])
def test_coulomb_systems_reach_their_exact_energies_from_above(name):
    h, level, exact = ATOMS[name]
    solution = solver(h, Goal(8e-6, levels=level + 1))[level]
    print(name, "gaussian", solution.energy.value - exact, solution.remaining, solution.history[-1].step)
    assert solution.status is Status.CONVERGED
    assert -5e-7 < solution.energy.value - exact < 1e-5  # HPs is known to six decimals.

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from atoms import ATOMS
from exact import ONE, oscillator, radial_levels
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

from multiquark import InputError, PairTerm
from multiquark.hamiltonian import Hamiltonian, Permutation, Split, Term, quark_hamiltonian
from multiquark.models import Power
from multiquark.problem import Problem
from multiquark.solution import Goal, Status
from multiquark.solvers.gaussian import GaussianSolver, restore
from multiquark.solvers.gaussian.basis import Basis, Integrals
from multiquark.solvers.gaussian.growth import starting_basis
from multiquark.solvers.gaussian.separated import separated_level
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


def with_term(model, form, **fields):
    return replace(model, terms=(*model.terms, PairTerm("w", form, **fields)))


def meson(model, name):
    return quark_hamiltonian(parse_sector(name, 0, 1), model)


def shot_level(h, low, high, box):
    """The S-wave level between two energies, from the radial equation integrated outwards."""

    def at_wall(energy):
        def slope(r, u):
            return u[1], h.masses[0] * (sum(t.matrix[0, 0] * t.radial(np.asarray(r)) for t in h.terms) - energy) * u[0]

        return solve_ivp(slope, (1e-10, box), (1e-10, 1.0), "DOP853", rtol=1e-10, atol=1e-14).y[0, -1]

    return brentq(at_wall, low, high, xtol=1e-8)


NARROW_YUKAWA = "bb~", {"form": "yukawa", "range": 0.01, "strength": -30}
NARROW_WELL = "qq~", {"form": "gaussian", "range": 0.03, "strength": -9700}
FAR_WELL = {"form": "table", "r": (0, 8, 10, 12), "values": (0, 0, -4, 0)}


@pytest.mark.parametrize(("name", "term", "bracket"), [(*NARROW_YUKAWA, (-3.1, -2.8, 4)), (*NARROW_WELL, (-5, -4, 9))])
def test_a_narrow_well_holds_its_exact_level_with_or_without_a_third_body(al1, name, term, bracket):
    """Springs k from a third body to both separate into a spring k/2 between the two, and an oscillator."""
    h, k = meson(with_term(al1, **term), name), 0.02
    pair = replace(h, terms=(*h.terms, Term("spring", (0, 1), ONE, Power(k / 4, 2))))
    exact = shot_level(pair, *bracket)
    assert solver(pair, Goal(0.005 * MEV))[0].energy.value == pytest.approx(exact, abs=0.005 * MEV)
    springs = tuple(Term("spring", (i, 2), ONE, Power(k / 2, 2)) for i in (0, 1))
    (level,) = solver(Hamiltonian((*h.masses, 1.0), h.terms + springs, (Permutation((0, 1, 2), ONE),)), Goal(0.2 * MEV))
    assert level.status is Status.CONVERGED
    assert level.energy.value == pytest.approx(exact + 1.5 * (2 * k + k / h.masses[0]) ** 0.5, abs=0.2 * MEV)


def test_a_well_too_weak_for_two_quarks_still_binds_three(al1):
    """Two need a depth of 9470 GeV. Any state of three that lies 1 GeV under the Δ is held by the well."""
    model = with_term(al1, "gaussian", range=0.03, strength=-7650)
    assert solver(meson(model, "qq~"), Goal(MEV))[0].energy.value > 0
    assert solver(quark_hamiltonian(parse_sector("qqq", 1.5, 1.5), model), Goal(20 * MEV))[0].energy.value < -1


@pytest.mark.parametrize(("name", "term", "count"), [("qq~", FAR_WELL, 2), ("bb~", FAR_WELL, 1), ("cc~", None, 8)])
def test_far_wells_and_high_levels_of_a_meson_match_direct_integration(al1, name, term, count):
    h = meson(with_term(al1, **term) if term else al1, name)
    exact = radial_levels(lambda r: sum(t.matrix[0, 0] * t.radial(r) for t in h.terms), h.masses[0] / 2, 0, count, 32.0)
    levels = solver(h, Goal(0.005 * MEV, levels=count))
    assert_allclose([level.energy.value for level in levels], exact, atol=0.005 * MEV, rtol=0)
    r = np.linspace(0.001, 32, 8000)
    points = r[:, None, None] * [0, 0, 1] / h.pair_forms[0, 0]
    density = (r * restore(h, levels[-1].wave_function.arrays())(points)[:, 0, 0]) ** 2
    assert density @ r**2 / density.sum() == pytest.approx(levels[-1].square_distances[0], rel=1e-3)


def test_a_well_too_sharp_for_a_baryon_is_refused_or_gives_a_rough_bound(al1):
    h = quark_hamiltonian(parse_sector("qqq", 1.5, 1.5), with_term(al1, **FAR_WELL))
    with pytest.raises(InputError, match="w varies too sharply"):
        solver(h, Goal(0.5 * MEV))
    (level,) = GaussianSolver(every_split=True, max_size=40)(h, Goal(0.5 * MEV))
    assert level.status is Status.OUT_OF_STEPS
    assert level.energy.value + 3 * level.energy.error < -1  # Inside the confining wall it lies at +0.36.


def test_many_levels_of_three_bodies_lie_within_their_error_of_the_oscillators():
    h, (a, b) = oscillator((0.3, 0.6, 1.8), 0.02)
    quanta = [(2 * m + L) * a + (2 * n + L) * b for m in range(4) for n in range(4) for L in range(4)]
    levels = solver(h, Goal(0.1 * MEV, levels=6))
    for level, exact in zip(levels, 1.5 * (a + b) + np.sort(quanta), strict=False):
        assert 0 < level.energy.value - exact < level.remaining < 0.1 * MEV


def test_every_split_finds_a_state_that_hides_under_a_higher_threshold():
    """The second channel opens 2 higher and does not couple. Its Coulomb level takes several Gaussians to reach 0."""
    lower, upper = np.diag([1.0, 0]), np.diag([0, 1.0])
    forces = Power(2.0, 0), Power(-2.02, -1)
    splits = Split(((0,), (1,)), lower), Split(((0,), (1,)), upper, 2.0)
    terms = tuple(Term("force", (0, 1), upper, force) for force in forces)
    h = Hamiltonian((2.0, 2.0), terms, (Permutation((0, 1), np.eye(2)),), splits)
    (level,) = GaussianSolver(every_split=True)(h, Goal(0.5 * MEV, threshold=0.0, give_up_early=True))
    assert level.energy.value == pytest.approx(2 - 2.02**2 / 2, abs=0.5 * MEV)


def test_a_separated_level_is_made_of_the_hadrons_that_its_split_holds(al1):
    problem = Problem(parse_sector("cqqqc~", 1.5, 2.5), al1)
    h, hadrons = problem.hamiltonian, problem.thresholds[0].hadrons
    solved = [solver(quark_hamiltonian(hadron.sector, al1), Goal(0.05 * MEV))[0] for hadron in hadrons]
    split = replace(h.splits[0], states=tuple(level.wave_function.arrays() for level in solved))
    level = separated_level(replace(h, splits=(split,)), Goal(0.1 * MEV, threshold=split.energy))
    assert len(level.wave_function.pieces[0].vector) == np.prod([level.wave_function.basis.size for level in solved])
    assert level.energy.value == pytest.approx(sum(level.energy.value for level in solved), abs=0.02 * MEV)


def test_a_symmetry_that_no_state_has_is_an_error():
    h, _ = oscillator((1.0, 1.0), 0.02)
    with pytest.raises(InputError, match="No state has this symmetry"):
        solver(h.with_symmetry((1, 0), -np.eye(1)), Goal(1e-4))


@pytest.mark.slow
def test_a_fresh_kernel_a_cached_one_and_any_number_of_threads_give_the_same_digits(tmp_path):
    code = "import multiquark as mq; print(mq.solve('cqqqc~', 0.5, 2.5, method='gaussian', precision=0.5).mass_mev)"
    printed = set()
    for threads in "12":
        environment = os.environ | {"MULTIQUARK_CACHE": str(tmp_path), "NUMBA_NUM_THREADS": threads}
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

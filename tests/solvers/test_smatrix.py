"""The close-coupling solver and its S matrix, on problems whose answers are known."""

from math import inf

import numpy as np
import pytest
from atoms import ELECTRON, PAIRS, atom
from exact import ONE, coupled_s_matrix, p_cot_delta, siegert_pole, two_bodies, well
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.optimize import newton

from multiquark.analysis import collision
from multiquark.analysis.resonances import find_poles
from multiquark.analysis.smatrix import s_matrix, unitarity_error
from multiquark.analysis.zeros import zeros_inside
from multiquark.hamiltonian import Hamiltonian, Permutation, Split, Term
from multiquark.models import Gaussian, Power
from multiquark.models.radial import Exponential
from multiquark.problem import Problem
from multiquark.solution import Goal
from multiquark.solvers.gaussian.blocks import block_elements
from multiquark.solvers.gaussian.clusters import Clusters, Sizes
from multiquark.solvers.gaussian.continuum import Family, in_families, open_channels
from multiquark.solvers.gaussian.coupling import Coupling
from multiquark.solvers.gaussian.kohn import CloseCoupling
from multiquark.symmetry.parsing import parse_sector


def solved(hamiltonian, top, low=0.0):
    return CloseCoupling()(hamiltonian, (low, top), Goal(0))


def poles_of(hamiltonian, top, widest=1.0, nearby=0.1):
    return find_poles(solved(hamiltonian, top), (-inf, top), widest, nearby)


def phase_differences(found, exact):
    return np.angle(np.exp(2j * (np.asarray(found) - exact))) / 2


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(-15, 15), st.integers(-15, 15)), max_size=5, unique=True))
def test_every_zero_inside_a_contour_is_found_once(places):
    zeros = np.array([complex(*place) / 10 + 0.013 + 0.007j for place in places])
    found = zeros_inside(
        lambda z: np.log(z[:, None] - zeros).sum(axis=1) + 3j * z, np.exp(2j * np.pi * np.arange(60) / 60)
    )
    assert found.is_complete
    assert {np.round(zero, 6) for zero in found.points} == {np.round(zero, 6) for zero in zeros if abs(zero) < 1}


def test_two_channels_have_the_poles_and_partial_widths_of_noro_and_taylor():
    """The values are from direct integration, which gives the S matrix here too."""
    strengths, shape = np.array([[-1.0, -7.5], [-7.5, 7.5]]), Exponential(1.0, 1.0, 2.0)
    terms = (Term("force", (0, 1), strengths, shape), Term("gap", (0, 1), np.diag([0, 0.1]), Power(1.0, 0)))
    splits = tuple(Split(((0,), (1,)), np.diag(row)) for row in np.eye(2))
    reactions = solved(Hamiltonian((2.0, 2.0), terms, (Permutation((0, 1), np.eye(2)),), splits), 9.0)
    narrow, broad = find_poles(reactions, (4.0, 7.5), 2.0, 0.1).poles
    for pole, energy, widths in (
        (narrow, 4.7681968, (0.00005112, 0.00136908)),
        (broad, 7.2412004, (0.363507, 1.148405)),
    ):
        rates = np.abs(pole.momenta * pole.residue.squares)
        assert (pole.kind, pole.energy.real) == ("resonance", pytest.approx(energy, abs=1e-3))
        assert_allclose(pole.width * rates / rates.sum(), widths, rtol=1e-3)
    assert np.abs(narrow.momenta * narrow.residue.squares).sum() == pytest.approx(narrow.width, rel=1e-3)
    thresholds, energies = np.array([0, 0.1]), np.array([0.5, 6.0])
    exact = [
        coupled_s_matrix(lambda r: strengths * shape(r), thresholds, np.sqrt(2 * (e - thresholds)), 35)[0]
        for e in energies
    ]
    assert_allclose(s_matrix(reactions.best, energies), exact, atol=1e-4)


@pytest.mark.parametrize("wave", [0, 1, 2])
def test_a_pion_s_tail_between_heavy_particles_gives_the_phases_of_direct_integration(wave):
    mass, force, energies = 2.7, Exponential(-0.03, 1 / 0.138, -1), np.array([1e-4, 0.01, 0.1, 0.3])
    h = Hamiltonian((2 * mass,) * 2, (Term("pion", (0, 1), ONE, force),), two_bodies().group, two_bodies().splits, wave)
    reaction, momenta = solved(h, 0.3).best, np.sqrt(2 * mass * energies)
    exact = [np.arctan(p ** (2 * wave + 1) / p_cot_delta(force, mass, wave, p, reach=150)) for p in momenta]
    assert_allclose(phase_differences(collision.phase_shifts(reaction, 0, energies), exact), 0, atol=1e-4)
    assert unitarity_error(s_matrix(reaction, energies)) < 1e-10


@pytest.mark.parametrize(("depth", "wave"), [(0.01, 0), (0.07, 0), (0.2, 0), (0.2, 1), (0.2, 2)])
def test_the_scattering_length_and_effective_range_are_those_of_direct_integration(depth, wave):
    mass, momenta = 1.3, np.array([0.01, 0.02, 0.03]) * (1 + wave)
    values = [p_cot_delta(Gaussian(-depth, 4.0), mass, wave, p) for p in momenta]
    inverse, slope, _ = np.polynomial.polynomial.polyfit(momenta**2, values, 2)
    found = collision.effective_range(solved(well(depth, mass=mass, wave=wave), 0.05).best, 0, mass)
    assert_allclose(found, [-1 / inverse, 2 * slope], rtol=1e-2)


@pytest.mark.parametrize(("depth", "height"), [(3.0, 2.0), (2.4, 1.5), (4.0, 3.0)])
def test_a_pole_behind_a_barrier_matches_direct_integration(depth, height):
    forces = Gaussian(-depth, 1.2), Gaussian(height, 2.5)
    pole = poles_of(two_bodies(*forces), 2.0).poles[0]
    exact = siegert_pole(lambda r: forces[0](r) + forces[1](r), round(pole.energy.real, 1), reach=14.0)
    assert (pole.kind, pole.energy) == ("resonance", pytest.approx(exact, abs=1e-4))


@pytest.mark.parametrize(("depth", "kind"), [(0.06, "virtual"), (0.08, "virtual"), (0.09, "bound"), (0.3, "bound")])
def test_a_virtual_state_turns_into_a_bound_one_as_the_well_deepens(depth, kind):
    pole, force = min(poles_of(well(depth), 0.01, 0.02).poles, key=lambda pole: abs(pole.energy)), Gaussian(-depth, 4.0)
    guess = complex(np.round(pole.momenta[0], 2)) + 0.003j
    exact = newton(
        lambda k: k**0.5 * coupled_s_matrix(lambda r: force(r) * ONE, np.zeros(1), [k], 22)[1], guess, tol=1e-9
    )
    assert (pole.kind, pole.width, pole.momenta[0]) == (kind, 0, pytest.approx(exact, abs=1e-4))
    assert pole.residue.weights == pytest.approx([1], abs=1e-6)


def test_free_particles_have_no_pole_and_repelling_ones_no_bound_state():
    free = poles_of(two_bodies(), 1.0)
    assert (free.poles, min(part.widest for part in free.coverage) > 0.5) == ([], True)
    for force in Gaussian(1.0, 1.0), Gaussian(0.3, 0.5):
        assert not [pole for pole in poles_of(two_bodies(force), 1.0).poles if pole.kind == "bound"]


def test_the_correlation_is_the_source_s_overlap_with_the_integrated_wave():
    mass, source, momentum, force = 1.3, 6.0, 0.08, Gaussian(-0.05, 4.0)
    r = np.linspace(1e-6, 70, 7000)
    u, du = solve_ivp(
        lambda r, u: (u[1], (2 * mass * force(np.asarray(r)) - momentum**2) * u[0]),
        r[[0, -1]],
        (r[0], 1),
        t_eval=r,
        rtol=1e-10,
        atol=1e-12,
    ).y
    squares = u**2 / (u[-1] ** 2 + (du[-1] / momentum) ** 2) - np.sin(momentum * r) ** 2
    exact = (
        np.trapezoid(4 * np.pi * np.exp(-(r**2) / (4 * source**2)) * squares, r)
        / (4 * np.pi * source**2) ** 1.5
        / momentum**2
    )
    reaction = solved(well(0.05, mass=mass), 0.01).best
    assert collision.source_overlaps(reaction, 0, momentum**2 / (2 * mass), np.array([mass]), source) == pytest.approx(
        [exact], rel=1e-4
    )


def test_a_stiff_pair_scatters_a_third_particle_in_the_folded_potential():
    """Its excitation is 600 times the force, so it stays frozen. A Gaussian folds into a wider Gaussian."""
    force, spring, energies = Gaussian(-0.01, 5.0), 36.0, np.array([0.001, 0.02, 0.1])
    terms = (Term("spring", (0, 1), ONE, Power(spring / 2, 2)), Term("force", (0, 2), ONE, force))
    h = Hamiltonian((2.0, 2.0, 4.0), terms, (Permutation((0, 1, 2), ONE),), (Split(((0, 1), (2,)), ONE),))
    reaction = solved(h, 9.1).best
    square = force.range**2 + 1 / (4 * spring**0.5)
    folded = Gaussian(force.strength * (force.range**2 / square) ** 1.5, square**0.5)
    exact = [np.arctan(p / p_cot_delta(folded, 2.0, 0, p)) for p in np.sqrt(4 * energies)]
    assert_allclose(collision.phase_shifts(reaction, 0, reaction.thresholds[0] + energies), exact, atol=2e-4)


@pytest.mark.parametrize(("aligned", "phases"), [(False, (2.553, 2.0673, 1.6964)), (True, (2.9388, 2.7171, 2.4996))])
def test_an_electron_scatters_on_hydrogen_with_the_phases_of_schwartz(aligned, phases):
    """Phys. Rev. 124 (1961) 1468, at k = 0.1, 0.2 and 0.3."""
    h = atom([(inf, 1), ELECTRON, ELECTRON], [(((0, 1), (2,)), ())], aligned=aligned)
    reaction = solved(h, -0.45, -0.5).best
    found = collision.phase_shifts(reaction, 0, reaction.thresholds[0] + np.array([0.1, 0.2, 0.3]) ** 2 / 2)
    print("e-H", found + np.pi)
    assert_allclose(phase_differences(found, phases), 0, atol=0.02)


@pytest.mark.parametrize(("aligned", "length"), [(False, 8.44), (True, 3.00)])
def test_two_positronium_atoms_have_the_published_scattering_lengths(aligned, length):
    """Ivanov, Mitroy and Varga, Phys. Rev. A 65 (2002) 022704."""
    reactions = solved(atom(PAIRS, [(((0, 2), (1, 3)), ())], aligned=aligned), -0.49, -0.5)
    found = collision.effective_range(reactions.best, 0, 1.0)[0]
    print("Ps-Ps", found)
    assert found == pytest.approx(length, rel=0.03)


@pytest.mark.parametrize(
    ("name", "reach"), [(("ccc~c~", 0, 0), 1.0), (("cqqqc~", "1/2", "3/2"), 0.45), (("ssqqqq", 0, 0), 0.2)]
)
def test_the_direct_part_in_closed_form_completes_the_exchange(al1, name, reach):
    """Against the sum over the whole group; with P waves, several levels of a hadron, and two baryons."""
    h = Problem(parse_sector(*name), al1).hamiltonian
    channels = open_channels(clusters := Clusters(h), h.splits[0].energy + reach, 0.5)
    families = [Family.of(clusters, own, Sizes(3, 3)) for own in in_families(channels)]
    coupling = Coupling(families, [np.array([0.02, 0.5])] * len(families))
    whole = np.block(
        [[block_elements(coupling.integrals.summands, a, b)[0] for b in coupling.blocks] for a in coupling.blocks]
    )
    assert len(channels) > 2
    assert_allclose(coupling.matrices, whole, atol=1e-9)

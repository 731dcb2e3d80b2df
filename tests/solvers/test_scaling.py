"""Complex scaling on problems whose poles are known."""

from dataclasses import replace

import numpy as np
import pytest
from atoms import HELIUM
from exact import siegert_pole, two_bodies
from numpy.testing import assert_allclose

from multiquark.analysis.poles import closed_levels, find_poles
from multiquark.hamiltonian import quark_hamiltonian
from multiquark.models import Gaussian
from multiquark.problem import Problem
from multiquark.solution import Goal, Rotation, ScaledSpectra
from multiquark.solvers.gaussian.basis import Basis, Integrals
from multiquark.solvers.gaussian.blocks import Block, block_elements
from multiquark.solvers.gaussian.clusters import Clusters, Sizes
from multiquark.solvers.gaussian.continuum import Family, distinct, in_families
from multiquark.solvers.gaussian.growth import starting_basis
from multiquark.solvers.gaussian.projection import Closed
from multiquark.solvers.gaussian.scaling import CLOSING, WEAK_TRAP, Calculation, ComplexScaling
from multiquark.solvers.gaussian.spectrum import diagonalise
from multiquark.solvers.packet import packets
from multiquark.symmetry.parsing import parse_sector
from multiquark.units import MEV

HELIUM_WINDOW = (-0.9, -0.7)


def helium_thresholds(survey):
    return [-2 / (1 + channel.orbitals[0] + channel.levels[0]) ** 2 for channel in survey.channels]


@pytest.mark.slow
def test_helium_has_its_2s2_resonance():
    survey = ComplexScaling()(HELIUM, HELIUM_WINDOW, Goal(0))
    ground, *_, pole = (p for p in find_poles(survey, helium_thresholds(survey)) if p.energy < HELIUM_WINDOW[1])
    assert (ground.kind, ground.energy) == ("bound", pytest.approx(-2.90372438, abs=1e-4))
    assert (pole.kind, pole.is_resolved) == ("resonance", True)
    assert pole.energy == pytest.approx(-0.777868, abs=min(1e-4, 3 * pole.error))
    assert pole.width == pytest.approx(4.541e-3, abs=min(0.02 * 4.541e-3, 3 * pole.width_error))
    print("He 2s2", pole[1:5])


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))])
def test_with_the_open_channel_left_out_helium_has_its_feshbach_level(seed):
    """−1.5575487 Ry, from "Hylleraas variational calculation of auto-ionization states"."""
    survey = ComplexScaling(closed=True)(HELIUM, HELIUM_WINDOW, Goal(0, seed))
    assert closed_levels(survey, helium_thresholds(survey))[0].energy == pytest.approx(-1.5575487 / 2, abs=2e-5)


@pytest.mark.slow
def test_every_seed_gives_helium_the_same_closed_levels():
    """Small bases are the hardest case. Under the third threshold a P-wave channel is left out too."""
    surveys = [ComplexScaling(0.5, closed=True)(HELIUM, (-0.9, -0.45), Goal(0, seed)) for seed in range(3)]
    first, *others = ([p for p in closed_levels(s, helium_thresholds(s)) if p.energy < -0.3] for s in surveys)
    assert (first[0].energy, first[-1].energy > -0.5) == (pytest.approx(-1.5575487 / 2, abs=2e-5), True)
    for levels in others:
        for level, expected in zip(levels, first, strict=True):
            assert level.energy == pytest.approx(expected.energy, abs=level.error + expected.error)
    for survey in surveys:
        assert survey.trapped == pytest.approx(surveys[0].trapped, abs=0.02 * survey.trap)


def test_no_level_is_made_of_what_the_projection_leaves_of_an_open_channel():
    """The basis is the open channel itself, at frequencies between those that are left out."""
    calculation = Calculation(ComplexScaling(closed=True), HELIUM, HELIUM_WINDOW, Goal(0))
    lowest = calculation.channels[0]
    frequencies = calculation.unit * np.geomspace(0.02, 2, 40)
    basis = Family.of(calculation.clusters, [lowest], CLOSING[3]).nearest_gaussians(frequencies)
    integrals = calculation._closing(HELIUM.trapped(WEAK_TRAP * calculation.unit), 1)
    assert diagonalise(integrals.within(basis), 1).energies(1)[0] > -1.5575487 / 2


@pytest.mark.parametrize(("depth", "height"), [(3.0, 2.0), (2.4, 1.5), (4.0, 3.0)])
def test_a_pole_behind_a_barrier_matches_direct_integration(depth, height):
    well, barrier = Gaussian(-depth, 1.2), Gaussian(height, 2.5)
    survey = ComplexScaling()(two_bodies(well, barrier), (0.0, 2.0), Goal(0))
    pole = find_poles(survey, [0.0])[0]
    exact = siegert_pole(lambda r: well(r) + barrier(r), round(pole.energy, 1), reach=14.0)
    assert pole.kind == "resonance"
    assert (pole.energy, pole.width) == pytest.approx((exact.real, -2 * exact.imag), abs=1e-4)


@pytest.mark.parametrize("forces", [(), (Gaussian(1.0, 1.0),), (Gaussian(0.3, 0.5),)])
def test_a_free_or_repulsive_system_has_no_pole(forces):
    survey = ComplexScaling()(two_bodies(*forces), (0.0, 1.0), Goal(0))
    assert len(survey.rotations[1][0].energies) > 10
    assert find_poles(survey, [0.0]) == []


def test_a_continuum_is_no_pole_where_another_one_crosses_it():
    """It turns about the threshold at 0, whose drift hides half of that. The ray of a lower one hits it once."""
    angles, spectra = (0.12, 0.15, 0.18), []
    for angle in angles:
        start = 1j * (angle - angles[1])
        energy, lower = start + (1 - 0.02j) * np.exp(-2j * angle), (1 - 0.02j - 10) * np.exp(-2j * angles[1])
        spectra.append(Rotation(1, angle, np.array([energy]), np.ones((1, 2)), np.array([lower, start])))
    assert find_poles(ScaledSpectra([], [spectra] * 2, spectra[:2], [], {}, 0.0), [-9.0, 0.0]) == []


@pytest.mark.parametrize("name", [("cqqqc~", "1/2", "3/2"), ("csqqc~", 0, "1/2"), ("ccq~q~", 0, 0), ("bcq~q~", 1, 1)])
def test_every_threshold_has_its_channel(al1, name):
    """A missing continuum would leave false poles behind."""
    problem = Problem(parse_sector(*name), al1)
    clusters, top = Clusters(problem.hamiltonian), problem.thresholds[0].energy + 500 * MEV
    energies = np.array([channel.energy for channel in distinct(clusters, clusters.channels(top + 10 * MEV))])
    for threshold in problem.thresholds:
        assert threshold.energy > top or np.abs(energies - threshold.energy).min() < 3 * MEV, threshold.name


@pytest.mark.slow
def test_far_apart_each_channel_function_has_its_threshold_energy(al1):
    """Also with P and D waves."""
    h = Problem(parse_sector("bcq~s~", "1/2", 0), al1).hamiltonian
    clusters = Clusters(h)
    channels = distinct(clusters, clusters.channels(h.splits[0].energy + 1.1))
    assert {(2, 0, 2), (1, 1, 2), (1, 1, 0), (0, 1, 1)} <= {(*c.orbitals, c.wave) for c in channels}
    for family in (Family.of(clusters, own, Sizes(4, 1)) for own in in_families(channels)):
        energy, overlap = block_elements(Integrals(h).summands, *[family.block(np.array([1e-7]))] * 2)[0]
        assert_allclose(np.diag(energy) / np.diag(overlap), family.thresholds(0.0), atol=0.01 * MEV)


def test_the_projected_gradient_matches_finite_differences(al1):
    h, rng = replace(quark_hamiltonian(parse_sector("ccq~q~", 0, 1), al1), trap=0.1), np.random.default_rng(0)
    basis, others = (starting_basis(packets(h), h, 1, rng) for _ in range(2))
    closed = Closed(h, [Block.plain(h, others.dilated(1.3))._replace(combinations=rng.normal(size=(others.size, 3)))])
    weights, change = rng.normal(size=(2, basis.size, basis.size)), [1e-6 * rng.normal(size=f.shape) for f in basis]
    weights, change[0] = weights + weights.mT, change[0] + change[0].mT

    def objective(sign):
        return (closed.within(Basis(*(a + sign * d for a, d in zip(basis, change, strict=True)))) * weights).sum()

    slope = sum((g * d).sum() for g, d in zip(closed.differentiable(basis)[1](weights), change, strict=True))
    assert slope == pytest.approx((objective(1) - objective(-1)) / 2, rel=1e-5)

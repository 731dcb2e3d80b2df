"""The two papers' own methods, and the fidelity fit."""

from dataclasses import replace
from math import gamma

import numpy as np
import pytest
from exact import two_bodies
from published import table

import multiquark as mq
from multiquark.models import Power
from multiquark.problem import Problem
from multiquark.solution import Goal
from multiquark.solvers.neural import Recipe
from multiquark.solvers.neural.measurement import measure
from multiquark.solvers.packet import WavePacket
from multiquark.solvers.papers.cuspless import CusplessWalk
from multiquark.solvers.papers.landscape import PAPER_RECIPE, ChannelWalk, PaperSolver
from multiquark.solvers.papers.residual import LENGTH, ResidualLayout
from multiquark.symmetry.parsing import parse_sector
from multiquark.units import MEV


def exact(*system, **options):
    return mq.solve(*system, method="gaussian", precision=0.005, **options)


def test_sampled_channels_have_the_weights_and_the_energy_of_summed_ones(al1):
    layout, rng = ResidualLayout(Problem(parse_sector("cqq", 1, "1/2"), al1).hamiltonian), np.random.default_rng(0)
    walk, parameters = ChannelWalk(layout, PAPER_RECIPE, rng), layout.parameters(32, 0, rng)
    differences = []
    for _ in range(12):
        walk.advance([parameters], 3)
        batches = walk.sample(parameters, []), walk.look([parameters])
        sampled, summed = ([b.amplitudes[0, :2] ** 2, b.amplitudes[0] * b.actions[0]] for b in batches)
        differences.append([one.sum(axis=0) - other.sum(axis=0) for one, other in zip(sampled, summed, strict=True)])
    differences = np.concatenate(differences, axis=1)
    assert (differences.std(axis=1) > 0.01).all()
    assert (abs(differences.mean(axis=1)) < 4 * differences.std(axis=1) / differences.shape[1] ** 0.5).all()


def test_a_function_without_a_cusp_has_its_exact_means_and_no_outliers():
    """Ψ = exp(−(r/b)^(3/2)) in the potential −1/r. Samples of Ψ² alone would reach over 25 standard deviations."""
    layout, rng = ResidualLayout(two_bodies(Power(-1.0, -1))), np.random.default_rng(0)
    parameters = layout.parameters(32, 0, rng)
    parameters["output"][:, :-1] = 0

    def mean(power):
        return (LENGTH / 2 ** (2 / 3)) ** power * gamma(2 + power / 1.5)

    walk = CusplessWalk(layout, Recipe(), rng)
    walk.advance([parameters], 50)
    (found,), mixing = measure(walk, [parameters], np.ones((1, 1)), Goal(1e-3))
    assert mixing
    assert found.energy.value == pytest.approx(9 / 8 * mean(1) / LENGTH**3 - mean(-1), abs=3 * found.energy.error)
    assert found.square_distances[0] == pytest.approx(mean(2), rel=0.02)
    assert np.abs(found.samples - found.energy.value).max() < 12 * found.samples.std()


def test_the_papers_recipe_finds_a_meson_with_few_samples():
    state = mq.solve("qq~", 1, 1, recipe="paper", samples=64, precision=1)
    assert state.mass_mev == pytest.approx(770.0, abs=1 + 3 * state.error_mev)
    assert (state.recipe, state.converged) == ("paper", True)
    assert np.iscomplexobj(state.wave_function(np.eye(3)[:2]))


@pytest.mark.slow
@pytest.mark.parametrize("system", [("cq~", "1/2", 0), ("cqq", 0, "1/2")], ids=str)
def test_the_papers_recipe_reproduces_a_hadron(system):
    state = mq.solve(*system, recipe="paper", precision=0.15)
    print(system, state.mass_mev, state.error_mev, exact(*system).mass_mev, len(state.history), state.seconds)
    assert state.mass_mev == pytest.approx(exact(*system).mass_mev, abs=0.3)


@pytest.mark.parametrize("start", ["packet", "gaussian", "run"])
@pytest.mark.slow
def test_a_fitted_start_is_close_to_its_target_and_ends_at_the_same_energy(tmp_path, start):
    target = exact("cq~", "1/2", 0, orbital=1, out=tmp_path, model="AP1" if start == "run" else "AL1")
    state = mq.solve("cq~", "1/2", 0, orbital=1, start=tmp_path if start == "run" else start, precision=0.3)
    assert (state.start, state.start_fidelity > 0.99) == (start, True)
    assert state.mass_mev == pytest.approx(exact("cq~", "1/2", 0, orbital=1).mass_mev, abs=0.3 + 3 * state.error_mev)
    if start == "gaussian":
        assert state.history[0].mass_mev == pytest.approx(target.mass_mev, abs=5 + 3 * state.history[0].error_mev)
    with pytest.raises(mq.InputError, match="no wave function of cc~"):
        mq.solve("cc~", 0, 0, start=tmp_path)


@pytest.mark.slow
def test_the_papers_network_can_be_fitted_and_can_start_the_fast_one(tmp_path):
    paper = mq.solve("qq~", 1, 0, recipe="paper", samples=64, start="gaussian", precision=2, out=tmp_path)
    fast = mq.solve("qq~", 1, 0, start=tmp_path, precision=1)
    assert min(paper.start_fidelity, fast.start_fidelity) > 0.99
    assert [paper.mass_mev, fast.mass_mev] == pytest.approx([138.2] * 2, abs=2 + 3 * paper.error_mev)


@pytest.mark.parametrize(
    ("row", "model"),
    [
        pytest.param(row, model, marks=() if (row["name"], model) == ("J/psi", "AL1") else pytest.mark.slow)
        for row in table("collocation")[:4]
        for model in ("AL1", "AP1", "AL2", "AP2")
    ],
    ids=lambda value: value if isinstance(value, str) else value["name"],
)
@pytest.mark.slow
def test_collocation_has_the_exact_meson_levels_in_a_large_box(row, model):
    system, states = (row["system"], row["isospin"], row["spin"]), 2 if model == "AL1" else 1
    found = mq.solve(*system, model=model, method="collocation", states=states, precision=0.3).collocation
    levels = exact(*system, model=model, states=states).levels_mev
    assert found.levels_mev == pytest.approx(levels, abs=1)
    for true, level in zip(found.variational_mev, levels, strict=True):
        assert -3 * true.error - 0.01 < true.value - level < 1


@pytest.mark.slow
def test_a_function_fitted_on_too_few_points_is_never_called_converged():
    """On its own points every fit looks exact. Most are far off in between, but a seed can come close by chance."""
    states = [mq.solve("qqq", "1/2", "1/2", method="collocation", samples=32, precision=0.3, seed=s) for s in range(8)]
    for state in states:
        assert state.history[-1].remaining_mev < 0.3
        assert state.mass_mev - 995.1 < state.remaining_gain_mev + 3 * state.error_mev
    assert {state.converged for state in states if state.mass_mev > 995.1 + 0.3} == {False}


def test_a_small_box_gives_an_energy_that_its_own_function_does_not_have():
    state = mq.solve("qq~", 1, 1, method="collocation", box=0.5, precision=1)
    assert abs(state.collocation.levels_mev[0] - 770.0) > 10
    assert state.mass_mev > 770.0 + 3 * state.error_mev


@pytest.mark.slow
def test_the_papers_recipe_binds_the_bottom_pentaquark_from_a_random_start():
    state = mq.solve("bbqqb~", 0, "5/2", recipe="paper", precision=0.7)
    print(state.binding_mev, state.error_mev, len(state.history), state.seconds, state.colour_fractions)
    assert (state.verdict, state.binding_mev) == ("bound", pytest.approx(14.6, abs=1))


@pytest.mark.slow
def test_the_papers_recipe_reaches_a_p_wave_threshold_from_the_packet(al1):
    """The S-wave threshold lies 83 MeV higher."""
    h = Problem(parse_sector("bbbsq~", "1/2", "1/2"), al1).hamiltonian
    solver = PaperSolver(replace(PAPER_RECIPE, max_steps=200), lambda h, goal: WavePacket(h))
    (level,) = solver(h, Goal(3 * MEV, threshold=h.splits[0].energy))
    assert h.splits[0].wave_letter == "P"
    assert -3 * level.energy.error < level.energy.value - h.splits[0].energy < 15 * MEV

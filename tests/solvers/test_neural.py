from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from atoms import ATOMS
from exact import oscillator, radial_levels
from jax.flatten_util import ravel_pytree
from numpy.testing import assert_allclose
from verdicts import found

import multiquark as mq
from multiquark.analysis.policy import free_first
from multiquark.problem import Problem
from multiquark.solution import Goal, Status
from multiquark.solvers.neural import NeuralSolver, NeuralState, Recipe, optimiser
from multiquark.solvers.neural.measurement import diagonalise, measure
from multiquark.solvers.neural.network import Layers, amplitudes, parameter_slopes
from multiquark.solvers.neural.start import HeadLayout
from multiquark.solvers.neural.walk import Walk
from multiquark.solvers.papers.residual import ResidualLayout
from multiquark.solvers.papers.sigmoids import SigmoidLayout
from multiquark.symmetry.hadron import Hadron
from multiquark.symmetry.parsing import parse_sector
from multiquark.units import HBAR_C, MEV

solver = NeuralSolver()


def problem(model, name, isospin, spin, orbital=0):
    return Problem(replace(parse_sector(name, isospin, spin), orbital=orbital), model)


def exact(problem, level):
    return problem.library.energy(Hadron(problem.sector, level))


LAYOUTS = {
    "fast": lambda h: HeadLayout.of(h, 2),
    "paper": ResidualLayout,
    "collocation": lambda h: SigmoidLayout.of(h, 1),
}


def random_network(hamiltonian, kind="fast", walkers=3):
    """Every parameter well away from its start, so that no part of the ansatz is idle."""
    layout, rng = LAYOUTS[kind](hamiltonian), np.random.default_rng(0)
    parameters = {
        k: v + np.float32(0.05) * rng.standard_normal(v.shape, np.float32)
        for k, v in layout.parameters(32 if kind == "paper" else 8, 0, rng).items()
    }
    return layout.ansatz(), parameters, layout.walkers(walkers, rng)


def psi(ansatz, parameters, x):
    values, scale = amplitudes(ansatz, parameters, x)
    return values * jnp.exp(scale)


@pytest.mark.parametrize(
    ("system", "layout"),
    [
        *((system, "fast") for system in [("bsqqb~", 0, "5/2"), ("ccq~q~", 0, 1, 1), ("cqq", 1, "1/2", 2)]),
        *((("cqq", 1, "1/2"), layout) for layout in ("paper", "collocation")),
    ],
)
def test_the_forward_laplacian_matches_automatic_differentiation(al1, system, layout):
    ansatz, parameters, x = random_network(problem(al1, *system).hamiltonian.trapped(0.02), layout, walkers=1)
    with jax.enable_x64():
        x = jnp.asarray(x, jnp.float64)
        values, scale = jax.jit(
            lambda x: (lambda jet, s: (jet.derivatives[1], s))(*ansatz.evaluate(Layers(parameters), x, True))
        )(x)
        hessian = jax.jit(jax.jacfwd(jax.jacfwd(lambda flat: psi(ansatz, parameters, flat.reshape(x.shape)))))(
            x.ravel()
        )
        assert_allclose(values * jnp.exp(scale), jnp.trace(hessian, axis1=-2, axis2=-1), rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize("layout", ["fast", "paper"])
def test_the_parameter_slopes_match_automatic_differentiation(al1, layout):
    ansatz, parameters, x = random_network(problem(al1, "ccq~q~", 0, 1, 1).hamiltonian, layout)
    values, scale = amplitudes(ansatz, parameters, x)
    covector = np.random.default_rng(1).standard_normal(values.shape, np.float32)
    (slopes,) = jax.jit(parameter_slopes)(ansatz, parameters, x, covector[None])
    expected = jax.jit(jax.jacrev(lambda p: (covector * psi(ansatz, p, x) / jnp.exp(scale)).sum(axis=(0, 1))))(
        parameters
    )
    for name, slope in slopes.items():
        assert_allclose(slope, expected[name], rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(
    "system", [("cqqqs~", "1/2", "3/2"), ("ccq~q~", 0, 0), ("qqq", "1/2", "3/2", 1), ("bbccss", 0, 3)]
)
@pytest.mark.parametrize("layout", ["fast", "paper"])
def test_the_network_is_antisymmetric_under_every_exchange_and_has_its_parity(al1, system, layout):
    h = problem(al1, *system).hamiltonian
    ansatz, parameters, x = random_network(h, layout)
    values = psi(ansatz, parameters, x)
    assert_allclose(psi(ansatz, parameters, -x), (-1) ** h.orbital * values, atol=2e-4 * np.abs(values).max())
    assert np.abs(values).max() > 1e-4
    for p in h.group:
        turned = psi(ansatz, parameters, np.tensordot(h.rearrangement(p.order), x, 1).astype(np.float32))
        assert_allclose(np.tensordot(p.matrix, turned, 1), values, atol=2e-4 * np.abs(values).max())


@pytest.mark.parametrize("orbital", [0, 1])
def test_an_oscillator_has_its_exact_energy(orbital):
    h, frequencies = oscillator((0.3, 0.6, 1.8), 0.02, orbital)
    (level,) = solver(h, Goal(0.05 * MEV))
    excess = level.energy.value - 1.5 * frequencies.sum() - orbital * frequencies.min()
    assert level.status is Status.CONVERGED
    assert -3 * level.energy.error < excess < 0.05 * MEV + 3 * level.energy.error


@pytest.mark.slow
def test_excited_levels_match_the_gaussian_solver(al1):
    xi_c = problem(al1, "csq", "1/2", "1/2")
    for k, level in enumerate(solver(xi_c.hamiltonian, Goal(0.1 * MEV, levels=2))):
        assert -3 * level.energy.error - 0.01 * MEV < level.energy.value - exact(xi_c, k) < 0.3 * MEV


def exact_meson_levels(h, count):
    def potential(r):
        return sum(term.matrix.item() * term.radial(r) for term in h.terms)

    return radial_levels(potential, h.reduced_mass((0,), (1,)), h.orbital, count, 60.0)


@pytest.mark.slow
@pytest.mark.parametrize("system", [("cc~", 0, 1), ("bb~", 0, 0)], ids=str)
def test_six_levels_of_a_meson_are_exact(al1, system):
    h = problem(al1, *system).hamiltonian
    for level, exact in zip(solver(h, Goal(0.1 * MEV, levels=6)), exact_meson_levels(h, 6), strict=True):
        assert level.status is Status.CONVERGED
        assert -3 * level.energy.error < level.energy.value - exact < 0.1 * MEV + 3 * level.energy.error


@pytest.mark.slow
def test_six_levels_are_exact_even_where_the_network_fails_on_the_last():
    """Then the independent check gives the result."""
    state = mq.solve("cq~", spin=0, orbital=1, states=6)
    print(state.method, state.seconds, state.reason)
    assert state.converged
    for level, exact in zip(state.levels, exact_meson_levels(state.hamiltonian, 6), strict=True):
        assert level.mass_mev == pytest.approx(state.problem.mass_mev(exact), abs=0.1 + 3 * level.error_mev)


@pytest.mark.slow
def test_levels_that_are_cut_short_claim_neither_convergence_nor_a_small_gain(al1):
    h, rows = problem(al1, "cc~", 0, 1).hamiltonian, []

    def second_level_has_begun():
        return sum(row.stage == "training" and row.step == 25 for row in rows) == 2

    levels = solver(h, Goal(0.1 * MEV, levels=2, report=rows.append, interrupted=second_level_has_begun))
    assert [(level.status, level.remaining) for level in levels] == [(Status.OUT_OF_TIME, np.inf)] * 2


@pytest.mark.slow
def test_the_errors_of_square_distances_match_their_scatter(al1):
    (level,) = solver(problem(al1, "cc~", 0, 1).hamiltonian, goal := Goal(1 * MEV))
    state = level.wave_function
    runs = [measure(state.trainers[0].walk, state.networks, np.ones((1, 1)), goal)[0][0] for _ in range(240)]
    scatter = np.std([run.square_distances[0] for run in runs], ddof=1)
    assert 0.88 < scatter / np.mean([run.square_distance_errors[0] for run in runs]) < 1.12  # The central 99%.
    assert level.square_distance_errors == pytest.approx(runs[0].square_distance_errors, rel=0.3)


def test_a_state_is_evaluated_on_the_device_of_its_solve(al1, monkeypatch):
    (level,) = NeuralSolver(Recipe(device="cpu"))(problem(al1, "cc~", 0, 1).hamiltonian, Goal(1 * MEV))
    asked, find = [], jax.local_devices
    monkeypatch.setattr(jax, "local_devices", lambda backend=None: asked.append(backend) or find(backend=backend))
    state, x = level.wave_function, np.ones((1, 1, 3))
    assert NeuralState.restore(type(state.ansatz), state.arrays(), "cpu")(x) == state(x)
    assert set(asked) == {"cpu"}


def test_coincident_and_far_quarks_give_finite_local_energies(al1):
    layout, rng = HeadLayout.of(problem(al1, "ccq~q~", 0, 1).hamiltonian, 2), np.random.default_rng(0)
    walk = Walk(layout, Recipe(), rng)
    walk.x[0, :, 0], walk.x[..., 1], walk.x[-1, 0, 2] = 0, 0, 1000 / HBAR_C
    assert np.isfinite(walk.look([layout.parameters(32, 0, rng)]).parts).all()


def first_fit(hamiltonian, seed, far_fm=None):
    """A new network's first step, with one walker moved far out if asked."""
    rng = np.random.default_rng(seed)
    walk = solver.walk(solver.layout(hamiltonian, 1), rng)
    parameters = walk.layout.parameters(solver.recipe.width, 0, rng)
    walk.advance([parameters], 15)
    if far_fm:
        walk.x[0, 0, 0] = far_fm / HBAR_C
    fit, _, _ = optimiser.pose(walk.look([parameters]), solver.recipe, 50, hamiltonian.channels)
    return walk, optimiser.init(parameters), fit


def test_a_step_is_that_of_centred_rows_in_float64(al1):
    walk, state, fit = first_fit(problem(al1, "ccq~q~", 0, 1).hamiltonian, 0)
    constraints = walk.layout.constraints()
    state = optimiser.step(state, walk, constraints, fit)
    along, across = np.float64(jax.jit(optimiser.slope_rows)(state, walk.ansatz, constraints, fit))
    rows, (damping, memory, friction, radius, _) = np.vstack([along - along.mean(axis=0), across]), fit.settings
    last, targets = np.float64(ravel_pytree(state.velocity)[0]), np.float64(fit.targets)
    targets[0] -= targets[0].mean()
    wanted = targets.ravel() - friction * rows @ last
    expected = memory * last + np.linalg.solve(rows @ rows.T + damping * np.eye(len(rows)), wanted) @ rows
    expected *= min(1, radius / np.linalg.norm(rows @ expected))
    found = np.float64(ravel_pytree(optimiser.step(state, walk, constraints, fit).velocity)[0])
    assert np.linalg.norm(rows @ (found - expected)) < 0.01 * np.linalg.norm(rows @ expected)


@pytest.mark.parametrize("far_fm", [100, 1000, 10_000])
def test_a_far_walker_leaves_the_step_finite_and_is_then_replaced(al1, far_fm):
    hamiltonian = problem(al1, "cs~", 0, 0).hamiltonian
    for seed in range(20):
        walk, state, fit = first_fit(hamiltonian, seed, far_fm)
        assert np.isfinite(ravel_pytree(optimiser.step(state, walk, walk.layout.constraints(), fit).velocity)[0]).all()
        walk.advance([state.parameters])
        assert np.abs(walk.x).max() < 10 / HBAR_C


@pytest.mark.slow
def test_a_hundredfold_learning_rate_recovers(al1):
    nucleon = problem(al1, "qqq", "1/2", "1/2")
    (level,) = NeuralSolver(Recipe(rate=100 * Recipe().rate))(nucleon.hamiltonian, Goal(0.1 * MEV))
    assert level.status is Status.CONVERGED
    assert level.wave_function.trainers[0].recoveries > 0
    assert level.energy.value == pytest.approx(exact(nucleon, 0), abs=0.1 * MEV + 3 * level.energy.error)


@pytest.mark.parametrize(
    ("recipe", "status"),
    [
        (Recipe(rate=100 * Recipe().rate, recoveries=0), Status.DIVERGED),
        (Recipe(step=1e-3, max_steps=200), Status.STUCK),
        (Recipe(step=30.0, max_steps=200), Status.STUCK),
    ],
)
def test_a_run_that_cannot_recover_says_so_and_gives_no_verdict(al1, recipe, status):
    deep = problem(al1, "bbq~q~", 0, 1)
    finding = found(free_first, NeuralSolver(recipe), deep.hamiltonian, Goal(0.5 * MEV))
    assert status in finding.reason
    assert (finding.verdict, finding.converged) == ("undecided", False)


@pytest.mark.slow
@pytest.mark.parametrize("system", [("cqq", 1, "1/2"), ("bbqqb~", 0, "5/2")])
def test_error_bars_match_the_scatter_of_thirty_measurements(al1, system):
    goal = Goal(0.1 * MEV)
    state = solver(problem(al1, *system).hamiltonian, goal)[0].wave_function
    energies = []
    for seed in range(30):
        walk = Walk(state.trainers[0].walk.layout, Recipe(), np.random.default_rng(100 + seed))
        walk.advance(state.networks, 100)
        energies.append(measure(walk, state.networks, np.ones((1, 1)), goal)[0][0].energy)
    values, errors = np.transpose([energy[:2] for energy in energies])
    ratio = values.std(ddof=1) / np.sqrt((errors**2).mean())
    print(system, "scatter", values.std(ddof=1) / MEV, "quoted", np.sqrt((errors**2).mean()) / MEV, "ratio", ratio)
    assert 0.68 < ratio < 1.34  # The central 99% for 29 degrees of freedom.


@pytest.mark.slow
@pytest.mark.parametrize("name", ATOMS)
def test_coulomb_systems_reach_their_exact_energies(name):
    h, level, exact = ATOMS[name]
    tolerance = 1e-3 if name in ("Li", "He 2S") else 2e-4
    solution = solver(h, Goal(tolerance / 2.5, levels=level + 1))[level]
    print(
        name, "vmc", solution.energy.value - exact, solution.energy.error, solution.remaining, solution.history[-1].step
    )
    assert solution.status is Status.CONVERGED
    assert -3 * solution.energy.error < solution.energy.value - exact < tolerance


@pytest.mark.slow
def test_sampling_noise_mixes_no_lower_level_into_an_excited_one(al1):
    """Charmonium's levels lie 600 MeV apart, so an admixture of 1% would put the second 0.06 MeV too low."""
    charmonium = problem(al1, "cc~", 0, 1)
    excited = solver(charmonium.hamiltonian, Goal(0.1 * MEV, levels=2))[1].wave_function
    walk, ratios = excited.trainers[-1].walk, []
    for _ in range(5):
        first, second = diagonalise(walk, excited.networks)[1]
        ratios.append(first / second)
    assert np.std(ratios) < 1e-3

"""Collocation (Lagaris, Likas and Fotiadis, 1997): on fixed points, minimise

    Σ w |(H − E)Ψ|² / Σ w |Ψ|²,   E = Σ w Ψ·HΨ / Σ w |Ψ|²,

with the lower levels projected out of Ψ. That E is no upper bound, so the result is then measured by Monte Carlo.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree
from jaxtyping import Float
from scipy.optimize import minimize
from scipy.special import logsumexp
from scipy.stats import norm, qmc

from multiquark.errors import InputError
from multiquark.hamiltonian import Hamiltonian
from multiquark.solution import Estimate, Goal, Progress, Solution, Start, Status
from multiquark.solvers.neural.compilation import Program
from multiquark.solvers.neural.devices import solving
from multiquark.solvers.neural.local_energy import Potential, apply_hamiltonian
from multiquark.solvers.neural.network import Network, Parameters, single
from multiquark.solvers.neural.optimiser import regress
from multiquark.solvers.neural.recipe import Recipe
from multiquark.solvers.neural.solver import TrainedLevel, conclude
from multiquark.solvers.neural.walk import Walk
from multiquark.solvers.papers.cuspless import CusplessWalk
from multiquark.solvers.papers.sigmoids import SigmoidLayout

UNITS, LINE_POINTS, SOBOL_POINTS = 10, 250, 1024
ITERATIONS = {2: 1500, 3: 600}
"""Of L-BFGS, by the number of particles; with more, MULTIQUARK_ITERATIONS."""
MULTIQUARK_ITERATIONS = 250
PULL = 0.3
"""The residual vanishes at every level. So for a fifth of the iterations, an excited one has this times its height
above the lower ones added, to pick the next. Without that floor, E would fall without limit on one of the points."""
REACH = {"envelope": 0.7, "hidden": 3.0, "output": np.inf}
"""How far each parameter may move. Unbounded, the function can fit its points and be anything between and beyond."""
SPREAD = 1.6
"""The Sobol points' variance, in units of the starting packets'."""
MOST_SWEEPS = 384
"""Of the measurement: a poor function's local energy has tails that no number of samples would tame."""
GAP = 0.5
"""A typical excitation energy; the squared residual over it estimates the distance from the exact level."""


class Grid(NamedTuple):
    x: Float[np.ndarray, "jacobi 3 points"]
    log_weights: Float[np.ndarray, " points"]


class OnGrid(NamedTuple):
    """√w Ψ and √w HΨ, normalised and flat."""

    state: Array
    action: Array


def grid(layout: SigmoidLayout, box: float, count: int | None, rng: np.random.Generator) -> Grid:
    """Equidistant for two particles. For more, Sobol points that follow the packets, with every pair inside the box."""
    h = layout.hamiltonian
    if len(h.masses) == 2:
        r = (np.arange(count or LINE_POINTS) + 0.5) * box / (count or LINE_POINTS)
        return Grid(single([[r / abs(h.pair_forms[0, 0]), 0 * r, 0 * r]]), single(2 * np.log(r)))
    count, sobol = count or SOBOL_POINTS, qmc.Sobol(3 * len(h.jacobi), rng=rng)
    stiffnesses = np.array([2 * layout.stiffness(head) / SPREAD for head in layout.heads])
    x = np.empty((0, len(h.jacobi), 3))
    while len(x) < count:
        if sobol.num_generated > 2**21:
            raise InputError("Almost none of the state lies inside the box, so make the box larger.")
        normals = norm.ppf(sobol.random(max(sobol.num_generated, 1024)) + 2.0**-32).reshape(-1, len(h.jacobi), 3)
        drawn = (
            np.linalg.cholesky(np.linalg.inv(stiffnesses))[rng.integers(len(stiffnesses), size=len(normals))] @ normals
        )
        x = np.concatenate([x, drawn[np.linalg.norm(h.pair_forms @ drawn, axis=-1).max(axis=1) < box]])[:count]
    # The integrands are symmetric, so the points count as drawn from the density's average over the group.
    images = np.array([h.rearrangement(p.order) for p in h.group])[:, None] @ x
    exponents = -np.einsum("gpai,kab,gpbi->kgp", images, stiffnesses, images) / 2
    density = logsumexp(exponents + 1.5 * np.linalg.slogdet(stiffnesses)[1][:, None, None], axis=(0, 1))
    return Grid(single(np.moveaxis(x, 0, -1)), single(-density))


def _on_grid(ansatz: Network, potential: Potential, points: Grid, parameters: Parameters, lower: OnGrid) -> OnGrid:
    local = apply_hamiltonian(ansatz, parameters, potential, jnp.asarray(points.x))
    exponent = local.scale + points.log_weights / 2
    factors = jnp.exp(exponent - exponent.max())
    state, action = (local.amplitudes * factors).ravel(), (local.actions.sum(axis=0) * factors).ravel()
    overlaps = lower.state @ state
    state, action = state - overlaps @ lower.state, action - overlaps @ lower.action
    return OnGrid(state / jnp.linalg.norm(state), action / jnp.linalg.norm(state))


def _loss(
    parameters: Parameters, ansatz: Network, potential: Potential, points: Grid, lower: OnGrid, pull: float
) -> tuple[Array, tuple[Array, Array, OnGrid]]:
    level = _on_grid(ansatz, potential, points, parameters, lower)
    energy = level.state @ level.action
    variance = ((level.action - energy * level.state) ** 2).sum()
    floor = jnp.where(lower.state.any(axis=1), (lower.state * lower.action).sum(axis=1), jnp.inf).min()
    return variance + pull * jnp.maximum(energy - floor, 0), (energy, variance, level)


_loss_and_slope = Program(jax.value_and_grad(_loss, has_aux=True))


@dataclass(frozen=True)
class CollocationSolver:
    box: float
    points: int | None = None
    device: str | None = None

    def __call__(self, hamiltonian: Hamiltonian, goal: Goal, start: Start | None = None) -> list[Solution]:
        with solving(self.device):
            layout, rng = SigmoidLayout.of(hamiltonian, 1), np.random.default_rng(goal.seed)
            walk = CusplessWalk(layout, Recipe(device=self.device), rng)
            points = grid(layout, self.box, self.points, rng)
            # Unused rows stay zero, so that all levels share their compiled code.
            lower = OnGrid(*np.zeros((2, goal.levels, hamiltonian.channels * len(points.log_weights)), np.float32))
            found, networks = [], list[Parameters]()
            for level in range(goal.levels):
                network, history, collocated, on_grid = _minimise(
                    walk, layout.parameters(UNITS, level, rng), points, lower, goal
                )
                lower.state[level], lower.action[level] = on_grid
                remaining = _true_variance(walk, network, networks) / GAP
                networks.append(network)
                found.append((collocated, TrainedLevel(network, remaining, _status(remaining, goal), history)))
            collocated_levels, levels = zip(*sorted(found, key=lambda pair: pair[0].value), strict=True)
            solutions = conclude(walk, list(levels), replace(goal, sweeps=MOST_SWEEPS))
        return [replace(s, collocated=level) for s, level in zip(solutions, collocated_levels, strict=True)]


def _minimise(
    walk: Walk, start: Parameters, points: Grid, lower: OnGrid, goal: Goal
) -> tuple[Parameters, tuple[Progress, ...], Estimate, OnGrid]:
    (flat, unflatten), history = ravel_pytree(start), list[Progress]()
    unflatten, flatten = jax.jit(unflatten), jax.jit(lambda slope: ravel_pytree(slope)[0])

    def evaluate(flat: np.ndarray | Array, pull: float) -> tuple[tuple[Array, tuple[Array, Array, OnGrid]], Parameters]:
        return _loss_and_slope(unflatten(single(flat)), walk.ansatz, walk.potential, points, lower, single(pull))

    def objective(flat: np.ndarray, pull: float) -> tuple[float, np.ndarray]:
        (loss, (energy, variance, _)), slope = evaluate(flat, pull)
        if not np.isfinite(loss):
            return 1e6, 0 * flat
        history.append(Progress("collocating", 0.0, len(history) + 1, float(energy), 0.0, float(variance) / GAP))
        if len(history) % 25 == 0:
            goal.report(history[-1])
        return float(loss), np.array(flatten(slope), dtype=float)

    def in_time(flat: np.ndarray) -> None:
        if goal.is_late:
            raise StopIteration

    reach = flatten({name: jnp.full_like(weights, REACH[name]) for name, weights in start.items()})
    limits = {"method": "L-BFGS-B", "jac": True, "bounds": np.transpose([flat - reach, flat + reach])}
    iterations = ITERATIONS.get(len(walk.hamiltonian.masses), MULTIQUARK_ITERATIONS)
    for pull, share in ((PULL, 0.2), (0.0, 0.8)):
        options = {"maxiter": int(share * iterations), "maxcor": 50, "ftol": 0.0, "gtol": 0.0}
        flat = minimize(objective, np.array(flat, float), (pull,), **limits, callback=in_time, options=options).x  # type: ignore[call-overload]
    energy, variance, on_grid = evaluate(flat, 0.0)[0][1]
    return unflatten(single(flat)), tuple(history), Estimate(float(energy), float(variance) ** 0.5), on_grid


def _true_variance(walk: Walk, network: Parameters, lower: list[Parameters]) -> float:
    """⟨(H − E)²⟩ everywhere. On its own points alone, a function can look far better than it is."""
    walk.advance([network], sweeps=40)
    residuals = [regress(batch.actions[0], batch.amplitudes)[1] for batch in walk.series([network, *lower], 16)]
    return float((np.hstack(residuals) ** 2).sum(axis=0).mean())


def _status(remaining: float, goal: Goal) -> Status:
    if remaining < goal.precision:
        return Status.CONVERGED
    return Status.OUT_OF_TIME if goal.is_late else Status.OUT_OF_STEPS

"""Stochastic reconfiguration, solved in sample space, with momentum as its prior.

A walker's residual (H − E)Ψ/|Ψ| is E_L − E along n = Ψ/|Ψ|, and s along a unit vector t across it. It gives two
rows of a linear fit: ∇θ(n·Ψ)/|Ψ|, centred, with target E_L − E; and ∇θ(t·Ψ)/|Ψ| with target s, which teaches the
channel mixing. With O the rows, ε the targets and v the last step, the next is

    v′ = memory · v + Oᵀ (O Oᵀ + damping)⁻¹ (−rate · ε − friction · O v).

friction = 0 would be the heavy ball, and friction = memory is SPRING (Goldshlager, Abrahamsen and Lin, 2024).
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree
from jaxtyping import Float

from multiquark.solvers.neural.compilation import Program
from multiquark.solvers.neural.network import Constraints, Network, Parameters, parameter_slopes, single
from multiquark.solvers.neural.recipe import Recipe
from multiquark.solvers.neural.walk import Batch, Points, Walk

type Field = Float[np.ndarray, "components walkers"]
type Rows = Float[Array, "walkers parameters"]
SOFTEST_MODE = 0.002
"""Added to the energy of the size modes, so that an unbound state spreads at a bounded pace."""


class Descent(NamedTuple):
    parameters: Parameters
    velocity: Parameters
    mean: Parameters
    """A running mean of the parameters, which is free of the last steps' noise."""


class Fit(NamedTuple):
    """What one step fits."""

    x: Points
    covectors: Float[np.ndarray, "rows channels orbital walkers"]
    targets: Float[np.ndarray, "rows walkers"]
    moduli: Float[np.ndarray, " walkers"]
    """|Ψ| over the root of the sampled density, which is what a change of Ψ's norm adds to the first row."""
    settings: Float[np.ndarray, " 5"]
    """Damping, memory, friction, radius, and this step's weight in the running mean."""

    @classmethod
    def of(cls, batch: Batch, across: Field, decrease: np.ndarray, settings: list[float], channels: int) -> Fit:
        """That Ψ/|Ψ| should fall by `decrease`, along itself and along the unit vectors `across`."""
        count, walkers = min(2, len(across)), len(batch.root)  # With one component nothing lies across.
        covectors = np.array([batch.amplitudes[0] / batch.moduli, across])[:count] / (batch.root * walkers**0.5)
        targets, moduli = -decrease[:count] / walkers**0.5, batch.moduli * np.ones(walkers)
        return cls(batch.x, *map(single, (covectors.reshape(count, channels, -1, walkers), targets, moduli, settings)))


def init(parameters: Parameters) -> Descent:
    return Descent(parameters, {name: 0 * weights for name, weights in parameters.items()}, parameters)


def regress(action: Field, states: Float[np.ndarray, "states components walkers"]) -> tuple[np.ndarray, Field]:
    """Fit HΨ ≈ E Ψ + Σ β_j Ψ_j, where Ψ is the first state and the Ψ_j are lower levels.

    E is then the energy of what Ψ has beyond the lower levels. Returns (E, β …) and the residual.
    """
    flat = states.reshape(len(states), -1)
    coefficients = np.linalg.solve(flat @ flat.T, flat @ action.ravel())
    return coefficients, action - np.tensordot(coefficients, states, 1)


def residual_of(batch: Batch) -> tuple[Field, np.ndarray, tuple[float, float]]:
    """(H − E)Ψ/|Ψ| without the lower levels, its part E_L − E along Ψ, and the energy with its error."""
    coefficients, residual = regress(batch.actions[0], batch.amplitudes)
    # β_j is (E_j − E) times the admixture of a lower level, so this part drives the admixture out.
    residual -= 0.5 * np.tensordot(coefficients[1:], batch.amplitudes[1:], 1)
    along = (batch.amplitudes[0] * residual).sum(axis=0)
    return residual, along / batch.moduli, (float(coefficients[0]), float(along.std() / len(along) ** 0.5))


def pose(batch: Batch, recipe: Recipe, step: int, channels: int) -> tuple[Fit, tuple[float, float], float]:
    """The fit for this step, the energy with its error, and the size of the clipped residual."""
    (residual, along, energy), hyperradii = residual_of(batch), batch.hyperradii
    across = residual - along * batch.amplitudes[0] / batch.moduli
    mixing = np.sqrt((across**2).sum(axis=0)) + 1e-30
    rows = np.array([clipped(along, recipe.clip, batch.moduli), np.minimum(mixing, recipe.clip * mixing.mean())])
    targets = recipe.rate * rows
    targets[1] /= np.maximum(1, hyperradii / recipe.stiff_size)
    resize = recipe.size_rate * _size_step(hyperradii, rows[0], batch.moduli)
    # Its estimate is noisy, so it may take only a small part of the longest step.
    targets[0] += resize / max(1, resize.std() / (recipe.radius / 6))
    memory = min(recipe.memory, step / (step + 4))  # Nesterov's ramp: early steps say little about later ones.
    settings = [recipe.damping_at(step), memory, min(recipe.friction, memory), recipe.radius, recipe.mean_weight(step)]
    fit = Fit.of(batch, across / mixing, recipe.schedule(step) * targets, settings, channels)
    return fit, energy, float(np.sqrt((rows**2).sum() / len(along)))


def clipped(values: np.ndarray, deviations: float, moduli: np.ndarray | float = 1.0) -> np.ndarray:
    """About their median, and then centred."""
    centre = np.median(values)
    reach = deviations * np.abs(values - centre).mean()
    values = np.clip(values, centre - reach, centre + reach)
    return values - moduli * (moduli * values).mean()


def _size_step(
    hyperradii: np.ndarray, energies: np.ndarray, moduli: np.ndarray | float
) -> Float[np.ndarray, " walkers"]:
    """Newton's step among the changes Ψ → (1 + a ρ + b ln ρ) Ψ, with ρ = |x|.

    A molecule's size has a gap of a few MeV, so imaginary time alone would need thousands of steps for it. The
    Hessian costs nothing: ⟨fΨ|H − E|fΨ⟩ = ½ ⟨|∇f|²⟩, and |∇ρ| = 1.
    """
    modes, slopes = np.array([hyperradii, np.log(hyperradii)]), np.array([hyperradii**0, 1 / hyperradii])
    modes, slopes = moduli * (modes - (moduli**2 * modes).mean(axis=1, keepdims=True)), moduli * slopes
    hessian = slopes @ slopes.T / 2 + SOFTEST_MODE * modes @ modes.T
    return np.linalg.solve(hessian, modes @ energies) @ modes


def step(state: Descent, walk: Walk, constraints: Constraints, fit: Fit) -> Descent:
    """The mean of the steps that each batch of walkers asks for, which keeps the cost linear in the walkers."""
    weight = walk.batches.count**0.5

    def of(part: slice) -> Parameters:
        covectors, targets = weight * fit.covectors[..., part], weight * fit.targets[:, part]
        own = Fit(fit.x[..., part], covectors, targets, fit.moduli[part], fit.settings)
        return _velocity(state, walk.ansatz, constraints, own)

    return _move(state, walk.batches.map(of), constraints, fit.settings[-1])


@Program
def _velocity(state: Descent, ansatz: Network, constraints: Constraints, fit: Fit) -> Parameters:
    damping, memory, friction, radius, _ = fit.settings
    rows = slope_rows(state, ansatz, constraints, fit)
    along = jnp.pad(fit.moduli, (0, fit.targets.size - len(fit.moduli)))

    def centred(values: Array) -> Array:
        return values - along * (along @ values) / (along @ along)

    gram = _gram(rows)
    gram += jnp.diag(damping + 1e-5 * jnp.diag(gram))
    velocity, by_layer = ravel_pytree(state.velocity)
    # On a CPU, XLA is faster at this sum and the last than at the equal products of a matrix and a vector.
    coasting = centred(jnp.concatenate([(block * velocity).sum(axis=1) for block in rows]))
    wanted = centred(jnp.ravel(fit.targets)) - friction * coasting
    weights = _balanced_solution(gram, wanted, along)
    shrink = jnp.minimum(1, radius / jnp.linalg.norm(memory * coasting + wanted - damping * weights))
    shares = weights.reshape(len(rows), -1, 1)
    change = sum((share * block).sum(axis=0) for share, block in zip(shares, rows, strict=True))
    return by_layer(shrink * (memory * velocity + change))


def _balanced_solution(gram: Array, wanted: Array, along: Array) -> Array:
    """The w with gram · w = wanted − μ · along and along · w = 0, which is what centred rows would give.

    Centring itself, before the product or after it, spreads one far walker's huge slopes over every entry. Their
    rounding in float32 then exceeds the damping, and the matrix is no longer positive.
    """
    factor = jax.lax.linalg.cholesky(gram, symmetrize_input=False)
    free, correction = jax.scipy.linalg.cho_solve((factor, True), jnp.stack([wanted, along], axis=1)).T
    return free - correction * (along @ free) / (along @ correction)


def moved(state: Descent, velocities: list[Parameters], constraints: Constraints, averaging: Array) -> Descent:
    velocity = {name: jnp.mean(jnp.stack([v[name] for v in velocities]), axis=0) for name in state.velocity}
    parameters = {name: state.parameters[name] + v for name, v in velocity.items()}
    parameters["envelope"] = jnp.minimum(parameters["envelope"], constraints.ceiling)
    mean = {name: old + averaging * (parameters[name] - old) for name, old in state.mean.items()}
    return Descent(parameters, velocity, mean)


_move = Program(moved)


def slope_rows(state: Descent, ansatz: Network, constraints: Constraints, fit: Fit) -> list[Rows]:
    """O, not yet centred, in a block for each covector. The parameters are in the order of `ravel_pytree`."""
    blocks = []
    for slopes in parameter_slopes(ansatz, state.parameters, jnp.asarray(fit.x), jnp.asarray(fit.covectors)):
        slopes["envelope"] *= constraints.free
        blocks.append(jnp.hstack([slope.reshape(len(slope), -1) for slope in jax.tree.leaves(slopes)]))
    return blocks


def _gram(rows: list[Rows]) -> Array:
    """O Oᵀ, from its blocks on and below the diagonal."""
    count = range(len(rows))
    lower = {(i, j): rows[i] @ rows[j].T for i in count for j in count if j <= i}
    return jnp.block([[lower[i, j] if j <= i else lower[j, i].T for j in count] for i in count])

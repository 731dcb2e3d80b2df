"""Stochastic reconfiguration, solved in sample space, with momentum as its prior.

A walker's residual (H − E)Ψ/|Ψ| is E_L − E along n = Ψ/|Ψ|, and s along a unit vector t across it. It gives two
rows of a linear fit: ∇θ(n·Ψ)/|Ψ|, centred, with target E_L − E; and ∇θ(t·Ψ)/|Ψ| with target s, which teaches the
channel mixing. With O the rows, ε the targets and v the last step, the next is

    v′ = memory · v + Oᵀ (O Oᵀ + damping)⁻¹ (−rate · ε − friction · O v).

friction = 0 would be the heavy ball, and friction = memory is SPRING (Goldshlager, Abrahamsen and Lin, 2024).

The paper's recipe samples one complex amplitude for each walker, so that t = i n, and both rows are centred. Its step
is the plain (Oᵀ O + damping)⁻¹ Oᵀ (−rate · ε), by conjugate gradients.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree
from jaxtyping import Float

from multiquark.solvers.neural.compilation import Program
from multiquark.solvers.neural.network import Constraints, Network, Parameters, parameter_slopes
from multiquark.solvers.neural.recipe import Recipe
from multiquark.solvers.neural.walk import Batch, Points, Walk

type Field = Float[np.ndarray, "components walkers"]
type Rows = Float[Array, "walkers parameters"]
LEAST_DAMPING = 1e-4
SOFTEST_MODE = 0.002
"""Added to the energy of the size modes, so that an unbound state spreads at a bounded pace."""


class Training(NamedTuple):
    parameters: Parameters
    velocity: Parameters
    mean: Parameters
    """A running mean of the parameters, which is free of the last steps' noise."""


class Fit(NamedTuple):
    """What one step fits."""

    x: Points
    covectors: Float[np.ndarray, "rows channels orbital walkers"]
    targets: Float[np.ndarray, "rows walkers"]
    settings: Float[np.ndarray, " 5"]
    """Damping, memory, friction, radius, and this step's weight in the running mean."""


def init(parameters: Parameters) -> Training:
    return Training(parameters, {name: 0 * weights for name, weights in parameters.items()}, parameters)


def regress(action: Field, states: Float[np.ndarray, "states components walkers"]) -> tuple[np.ndarray, Field]:
    """Fit HΨ ≈ E Ψ + Σ β_j Ψ_j, where Ψ is the first state and the Ψ_j are lower levels.

    E is then the energy of what Ψ has beyond the lower levels. Returns (E, β …) and the residual.
    """
    flat = states.reshape(len(states), -1)
    coefficients = np.linalg.solve(flat @ flat.T, flat @ action.ravel())
    return coefficients, action - np.tensordot(coefficients, states, 1)


def pose(batch: Batch, recipe: Recipe, step: int, channels: int) -> tuple[Fit, tuple[float, float], float]:
    """The fit for this step, the energy with its error, and the size of the clipped residual."""
    direction, hyperradii, walkers = batch.amplitudes[0], batch.hyperradii, len(batch.root)
    coefficients, residual = regress(batch.actions[0], batch.amplitudes)
    # β_j is (E_j − E) times the admixture of a lower level, so this part drives the admixture out.
    residual -= 0.5 * np.tensordot(coefficients[1:], batch.amplitudes[1:], 1)
    along = (direction * residual).sum(axis=0)
    energy = float(coefficients[0]), float(along.std() / walkers**0.5)
    if recipe.channel_moves:
        real, imaginary = direction.reshape(channels, 2, walkers).swapaxes(0, 1)
        across = np.stack([-imaginary, real], axis=1).reshape(direction.shape)
        rows, stiffness = np.array([_clipped(part, recipe.clip) for part in (along, (across * residual).sum(0))]), 1.0
    else:
        across = residual - along * direction
        mixing = np.sqrt((across**2).sum(axis=0)) + 1e-30
        rows = np.array([_clipped(along, recipe.clip), np.minimum(mixing, recipe.clip * mixing.mean())])
        across, stiffness = across / mixing, np.maximum(1, hyperradii / recipe.stiff_size)
    size = float(np.sqrt((rows**2).sum() / walkers))
    targets = recipe.rate * rows
    targets[1] /= stiffness
    resize = recipe.size_rate * _size_step(hyperradii, rows[0])
    targets[0] += resize / max(1, resize.std() / (recipe.radius / 6))
    schedule = recipe.schedule(step)
    count = min(2, len(direction))  # With one component nothing lies across.
    covectors = np.array([direction, across])[:count] / (batch.root * walkers**0.5)
    memory = min(recipe.memory, step / (step + 4))
    damping = max(recipe.damping * size**2, LEAST_DAMPING) if recipe.conjugate_gradients else recipe.damping_at(step)
    settings = [damping, memory, min(recipe.friction, memory), recipe.radius, min(1, recipe.averaging / (step + 1))]
    fields = (covectors.reshape(count, channels, -1, walkers), -schedule * targets[:count] / walkers**0.5, settings)
    return Fit(batch.x, *(np.asarray(field, dtype=np.float32) for field in fields)), energy, size


def _clipped(values: np.ndarray, deviations: float) -> np.ndarray:
    """About their median, and then centred."""
    centre = np.median(values)
    reach = deviations * np.abs(values - centre).mean()
    values = np.clip(values, centre - reach, centre + reach)
    return values - values.mean()


def _size_step(hyperradii: np.ndarray, energies: np.ndarray) -> Float[np.ndarray, " walkers"]:
    """Newton's step among the changes Ψ → (1 + a ρ + b ln ρ) Ψ, with ρ = |x|.

    A molecule's size has a gap of a few MeV, so imaginary time alone would need thousands of steps for it. The
    Hessian costs nothing: ⟨fΨ|H − E|fΨ⟩ = ½ ⟨|∇f|²⟩, and |∇ρ| = 1.
    """
    modes, slopes = np.array([hyperradii, np.log(hyperradii)]), np.array([hyperradii**0, 1 / hyperradii])
    modes -= modes.mean(axis=1, keepdims=True)
    hessian = slopes @ slopes.T / 2 + SOFTEST_MODE * modes @ modes.T
    return np.linalg.solve(hessian, modes @ energies) @ modes


def step(state: Training, walk: Walk, constraints: Constraints, fit: Fit) -> Training:
    """The mean of the steps that each batch of walkers asks for, which keeps the cost linear in the walkers."""
    weight = walk.batches.count**0.5

    def of(part: slice) -> Parameters:
        own = Fit(fit.x[..., part], weight * fit.covectors[..., part], weight * fit.targets[:, part], fit.settings)
        return _velocity(state, walk.ansatz, constraints, own)

    return _move(state, walk.batches.map(of), constraints, fit.settings[-1])


@Program
def _velocity(state: Training, ansatz: Network, constraints: Constraints, fit: Fit) -> Parameters:
    damping, memory, friction, radius, _ = fit.settings
    rows = _rows(state, ansatz, constraints, fit)
    along = (jnp.arange(fit.targets.size) < len(rows[0])).astype(fit.x.dtype)

    def centred(values: Array) -> Array:
        return values - along * (along @ values) / along.sum()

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


@Program
def plain_step(state: Training, ansatz: Network, constraints: Constraints, fit: Fit, iterations: np.int32) -> Training:
    damping, _, _, radius, averaging = fit.settings
    rows = jnp.vstack([block - block.mean(axis=0) for block in _rows(state, ansatz, constraints, fit)])
    # The step needs three digits. At the highest precision, a CPU takes ten times as long for a matrix times a vector.
    with jax.default_matmul_precision("default"):
        change, _ = jax.scipy.sparse.linalg.cg(
            lambda v: rows @ v @ rows + damping * v, fit.targets.ravel() @ rows, tol=1e-3, maxiter=iterations
        )
        change *= jnp.minimum(1, radius / jnp.linalg.norm(rows @ change))
    return _moved(state, [ravel_pytree(state.parameters)[1](change)], constraints, averaging)


def _moved(state: Training, velocities: list[Parameters], constraints: Constraints, averaging: Array) -> Training:
    velocity = {name: jnp.mean(jnp.stack([v[name] for v in velocities]), axis=0) for name in state.velocity}
    parameters = {name: state.parameters[name] + v for name, v in velocity.items()}
    parameters["envelope"] = jnp.minimum(parameters["envelope"], constraints.ceiling)
    mean = {name: old + averaging * (parameters[name] - old) for name, old in state.mean.items()}
    return Training(parameters, velocity, mean)


_move = Program(_moved)


def _rows(state: Training, ansatz: Network, constraints: Constraints, fit: Fit) -> list[Rows]:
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

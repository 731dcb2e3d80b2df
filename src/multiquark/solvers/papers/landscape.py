"""The landscape paper's method: its network, its sampler of channels, and its plain stochastic reconfiguration.

Each walker has one complex amplitude Ψ, whose modulus and phase give two centred rows of O. The step is
(Oᵀ O + damping)⁻¹ Oᵀ (−rate · ε), with no momentum, and is solved in parameter space by conjugate gradients.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree
from jaxtyping import Int

from multiquark.hamiltonian import Hamiltonian
from multiquark.montecarlo.moves import Moves
from multiquark.solvers.neural import NeuralSolver, Recipe
from multiquark.solvers.neural.compilation import Program
from multiquark.solvers.neural.network import Constraints, Layout, Network, Parameters, Walkers, amplitudes
from multiquark.solvers.neural.optimiser import Descent, Fit, clipped, moved, residual_of, slope_rows
from multiquark.solvers.neural.sampler import Swept, log_square, metropolis
from multiquark.solvers.neural.training import Trainer
from multiquark.solvers.neural.walk import Batch, Sweeper, Walk
from multiquark.solvers.papers.cuspless import CusplessWalk
from multiquark.solvers.papers.residual import ResidualLayout

PAPER_RECIPE = Recipe(
    walkers=512, rate=0.1, size_rate=0.0, ramp=25, decay=2000, damping=0.1, radius=0.1, averaging=16.0, max_steps=6000
)
"""Here the damping of a step is `damping` times the squared residual in GeV², and at least LEAST_DAMPING."""
LEAST_DAMPING = 1e-4
CHANNEL_MOVES = 20
"""The paper's moves for each training step."""
ITERATIONS = 60
"""The most conjugate gradients for one step."""


class ChannelWalk(CusplessWalk):
    """The paper's sampler, for training. A walker has a channel, and each move shifts every particle and draws a
    channel. Those steps are so short that the walkers would lag behind the network, so a sweep of the long moves of
    `Walk` comes first. Measurements use the long moves alone and sum the channels, which leaves x distributed alike.
    """

    def __init__(self, layout: Layout, recipe: Recipe, rng: np.random.Generator) -> None:
        super().__init__(layout, recipe, rng)
        self.channel = np.zeros(self.batches.walkers, dtype=np.int32)

    def sample(self, parameters: Parameters, lower: Sequence[Parameters]) -> Batch:
        count, walkers = self.hamiltonian.channels, len(self.channel)
        unchanged = np.tile(self.channel, (len(self.proposal.kinds) + 1, 1))
        self._adapt(self._run([parameters], self._draw(1), sweeper=self._through(unchanged))[0])
        channels = np.vstack([self.channel, self.rng.integers(count, size=(CHANNEL_MOVES, walkers), dtype=np.int32)])
        moves = particle_moves(self.hamiltonian, CHANNEL_MOVES, walkers, self.rng)
        accepted = self._run([parameters], [moves], sweeper=self._through(channels))[0].accepted
        self.channel = channels[(accepted * np.arange(1, CHANNEL_MOVES + 1)[:, None]).max(axis=0), np.arange(walkers)]
        batch = self.look([parameters])
        own = np.repeat(np.arange(count), batch.amplitudes.shape[1] // count)[:, None] == self.channel
        batch = batch._replace(amplitudes=batch.amplitudes * own, parts=batch.parts * own)
        return batch.reweighted(np.sqrt((batch.amplitudes[0] ** 2).sum(axis=0) + 1e-60))

    def _through(self, channels: Int[np.ndarray, "1+moves walkers"]) -> Sweeper:
        """From the walkers' present channels, with each move's own."""
        return lambda states, x, moves, part: _channel_sweep(self.ansatz, states[0], x, moves, channels[:, part])


@Program
def _channel_sweep(ansatz: Network, parameters: Parameters, x: Walkers, moves: Moves, channels: Array) -> Swept:
    def log_density(trial: Walkers, channel: Array) -> Array:
        values, scale = amplitudes(ansatz, parameters, trial)
        return log_square(values * (jnp.arange(len(values))[:, None, None] == channel), scale)

    return metropolis(log_density, x, moves, channels)


def particle_moves(hamiltonian: Hamiltonian, moves: int, walkers: int, rng: np.random.Generator) -> Moves:
    """Every particle takes a Gaussian step, of the paper's width: 0.1 if light, 0.03 if charm, 0.02 if bottom."""
    widths = np.array([0.1, 0.03, 0.02])[np.searchsorted([1.0, 3.5], hamiltonian.masses)]
    spread = np.linalg.cholesky(hamiltonian.jacobi * widths**2 @ hamiltonian.jacobi.T).astype(np.float32)
    shifts = spread @ rng.standard_normal((moves, len(spread), 3 * walkers), dtype=np.float32)
    maps = np.tile(np.eye(len(spread), dtype=np.float32), (moves, 1, 1))
    barriers = -rng.standard_exponential((moves, walkers), dtype=np.float32)
    return Moves(maps, shifts.reshape(moves, -1, 3, walkers), barriers)


class PaperTrainer(Trainer):
    def _descend(self, batch: Batch) -> tuple[tuple[float, float], float]:
        recipe, channels = self.recipe, self.walk.hamiltonian.channels
        residual, along, energy = residual_of(batch)
        real, imaginary = batch.amplitudes[0].reshape(channels, 2, -1).swapaxes(0, 1)
        phase = np.stack([-imaginary, real], axis=1).reshape(residual.shape)  # iΨ/|Ψ|
        rows = np.array([clipped(part, recipe.clip) for part in (along, (phase * residual).sum(axis=0))])
        size = float(np.sqrt((rows**2).sum() / len(along)))
        settings = [max(recipe.damping * size**2, LEAST_DAMPING), 0, 0, recipe.radius, recipe.mean_weight(self.step)]
        fit = Fit.of(batch, phase, recipe.schedule(self.step) * (recipe.rate * rows), settings, channels)
        self.state = _step(self.state, self.walk.ansatz, self.constraints, fit)
        return energy, size


@Program
def _step(state: Descent, ansatz: Network, constraints: Constraints, fit: Fit) -> Descent:
    damping, _, _, radius, averaging = fit.settings
    rows = jnp.vstack([block - block.mean(axis=0) for block in slope_rows(state, ansatz, constraints, fit)])
    # The step needs three digits. At the highest precision, a CPU takes ten times as long for a matrix times a vector.
    with jax.default_matmul_precision("default"):
        change, _ = jax.scipy.sparse.linalg.cg(
            lambda v: rows @ v @ rows + damping * v, fit.targets.ravel() @ rows, tol=1e-3, maxiter=ITERATIONS
        )
        change *= jnp.minimum(1, radius / jnp.linalg.norm(rows @ change))
    return moved(state, [ravel_pytree(state.parameters)[1](change)], constraints, averaging)


@dataclass(frozen=True)
class PaperSolver(NeuralSolver):
    recipe: Recipe = PAPER_RECIPE
    trainer: ClassVar[type[Trainer]] = PaperTrainer

    def layout(self, hamiltonian: Hamiltonian, levels: int) -> Layout:
        return ResidualLayout(hamiltonian)

    def walk(self, layout: Layout, rng: np.random.Generator) -> Walk:
        return ChannelWalk(layout, self.recipe, rng)

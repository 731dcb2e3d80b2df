"""Fit a network to a given wave function Φ, by raising F = |⟨Φ|Ψ⟩|² / ⟨Φ|Φ⟩⟨Ψ|Ψ⟩.

Ψ = Φ is the ground state of −|Φ⟩⟨Φ|, so the energy's optimiser does it, with −Φ in the place of HΨ.
"""

import jax
import numpy as np
from jaxtyping import Float

from multiquark.errors import InputError, SolverError
from multiquark.solution import Amplitudes, Goal, Progress, Trial
from multiquark.solvers.neural import optimiser
from multiquark.solvers.neural.network import Parameters, compiled_amplitudes
from multiquark.solvers.neural.recipe import Recipe
from multiquark.solvers.neural.walk import Batch, Walk

FITTING = Recipe(
    rate=0.2,
    size_rate=0.0,
    ramp=10,
    decay=200,
    first_damping=5e-4,
    damping=5e-4,
    memory=0.9,
    friction=0.25,
    radius=0.06,
    clip=2.0,
)
BLOCK, MAX_BLOCKS = 25, 24
CLOSE_ENOUGH, LEAST_GAIN = 0.999, 0.05
"""The fit ends at this fidelity, or when a block gains less than this share of what is missing."""


def fit(walk: Walk, parameters: Parameters, target: Trial, goal: Goal) -> tuple[Parameters, float]:
    """The fitted parameters, and the fidelity over the last steps."""
    state, constraints = jax.device_put((optimiser.init(parameters), walk.layout.constraints()))
    walk.advance([parameters], sweeps=15)
    sign = np.copysign(1, _compared(walk, parameters, target)[1])
    fidelities = [0.0]
    for block in range(MAX_BLOCKS):
        overlaps = []
        for step in range(block * BLOCK, (block + 1) * BLOCK):
            walk.advance([state.parameters])
            batch, overlap = _compared(walk, state.parameters, target)
            batch = batch._replace(parts=sign * batch.parts)
            posed = optimiser.pose(batch, FITTING, step, walk.hamiltonian.channels)[0]
            state = optimiser.step(state, walk, constraints, posed)
            overlaps.append(overlap)
        fidelities.append(float(np.mean(np.square(overlaps))))
        if not np.isfinite(fidelities[-1]):
            raise SolverError("The fit to the start diverged: try another --seed or --start.")
        goal.report(Progress("fitting", walk.hamiltonian.trap, step + 1, np.nan, 0.0, np.inf))
        stalled = fidelities[-1] > 0.95 and fidelities[-1] - fidelities[-2] < LEAST_GAIN * (1 - fidelities[-1])
        if stalled or fidelities[-1] > CLOSE_ENOUGH or goal.is_late:
            break
    return state.mean, fidelities[-1]


def _compared(walk: Walk, parameters: Parameters, target: Trial) -> tuple[Batch, float]:
    """Ψ and −Φ at the walkers, both over |Ψ|, and their overlap ±√F."""
    parts = walk.batches.joined(lambda part: compiled_amplitudes(walk.ansatz, parameters, walk.x[..., part]))
    values, scale = (part.astype(np.float64) for part in parts)
    root = np.sqrt((values**2).sum(axis=(0, 1)) + 1e-60)
    wanted = _matched(target(np.moveaxis(walk.x, -1, 0).astype(float)), values.shape[1])
    direction, ratios = (part.reshape(-1, len(root)) / root for part in (values, wanted * np.exp(scale.min() - scale)))
    sizes = np.linalg.norm(ratios, axis=0) + 1e-300
    overlap = (direction * ratios).sum(axis=0).mean() / np.sqrt((sizes**2).mean())
    ratios /= np.maximum(sizes.mean(), sizes / FITTING.clip)
    return Batch(direction[None], -ratios[None, None], root, walk.x), float(overlap)


def _matched(wanted: Amplitudes, components: int) -> Float[np.ndarray, "channels components walkers"]:
    """A real function is complex with no imaginary part; of a complex one, the larger part stands for the whole."""
    if wanted.shape[1] == components:
        return wanted.T
    if components > 2:
        raise InputError("The paper's network has no definite L, so it cannot start the fast one at L > 0.")
    if wanted.shape[1] == 2:
        real, imaginary = (np.abs(wanted[:, part]).sum() for part in (0, 1))
        # The two parts of a converged state are proportional, so a fixed mixture keeps one sign from step to step.
        return (wanted[:, 0] if real > 0.05 * imaginary else wanted[:, 1]).T[:, None]
    return np.stack([wanted[:, -1].T, 0 * wanted[:, -1].T], axis=1)

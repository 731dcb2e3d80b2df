"""Measure frozen states on fresh samples, with no clipping."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from multiquark.montecarlo.statistics import BlockedSeries, estimate, unweighted
from multiquark.solution import Estimate, Goal, Progress
from multiquark.solvers.neural.network import Parameters
from multiquark.solvers.neural.walk import PATIENCE, Batch, Points, Walk, idle_after
from multiquark.symmetry.space import Matrix

BURN_IN, MIN_SWEEPS, PILOT_SWEEPS = 20, 128, 96
"""Sweeps that are discarded; the fewest that are measured, which R̂ needs; and those that only mix the levels."""
FEWEST_SWEEPS = 16
"""Even when time is up."""
ERROR_SHARE = 0.7
"""The statistical error is brought to this share of the precision."""
MAX_R_HAT = 1.25
"""R̂² − 1 is about τ/n for half-chains of n sweeps, so this asks that each span about two autocorrelation times."""
RADIUS_ERROR, RADIUS_SWEEPS = 0.012, 6
"""A molecule's size is slow to sample, so its radii get more sweeps: to this relative error, or up to this multiple."""


def balance(walk: Walk, states: Sequence[Parameters], rounds: int = 8) -> list[Parameters]:
    """The states, rescaled to about the norm of the first, so that their joint density samples each alike."""
    states = list(states)
    for _ in range(rounds if len(states) > 1 else 0):
        walk.advance(states, sweeps=3)
        (batch,) = walk.series(states, 1, len(states))
        shares = (batch.amplitudes**2).sum(axis=1).mean(axis=1) + 1e-6
        for k in range(1, len(states)):
            states[k] = walk.ansatz.rescaled(states[k], float(shares[0] / shares[k]) ** 0.5)
    return states


def diagonalise(walk: Walk, states: Sequence[Parameters]) -> Float[np.ndarray, "levels states"]:
    """The combinations of the states that diagonalise H among them, so that each level is an upper bound.

    H is not symmetrised, and the combinations are not made orthogonal on the samples. As they stand, their noise
    vanishes where the states span exact levels; otherwise it would mix lower levels in, and spoil the bound.
    """
    if len(states) == 1:
        return np.ones((1, 1))
    matrices = np.zeros((2, len(states), len(states)))
    for batch in walk.series(states, PILOT_SWEEPS, len(states)):
        matrices += [
            np.tensordot(batch.amplitudes, right, ((1, 2), (1, 2))) for right in (batch.actions, batch.amplitudes)
        ]
    energies, mixed = np.linalg.eig(np.linalg.solve(matrices[1], matrices[0]))
    # Noise can turn two nearly equal levels into a complex pair, whose real and imaginary parts span them.
    vectors = np.add(mixed.real, mixed.imag)[:, np.argsort(energies.real)]
    return (vectors / np.sqrt(np.diag(vectors.T @ matrices[1] @ vectors))).T


@dataclass(frozen=True, eq=False)
class Measurement:
    energy: Estimate
    parts: dict[str, Estimate]
    square_distances: Float[np.ndarray, " pairs"]
    square_distance_errors: Float[np.ndarray, " pairs"]
    channel_density: Matrix
    samples: Float[np.ndarray, "sweeps walkers"]


class LevelSums:
    """The samples of one level: a series for the energy, and each walker's sums for the rest."""

    def __init__(self, walk: Walk, combination: Float[np.ndarray, " states"]) -> None:
        self.walk, self.hamiltonian, self.combination = walk, walk.hamiltonian, combination
        self.energies = BlockedSeries()
        self.parts = np.zeros((len(walk.part_names), walk.x.shape[-1]))
        self.squares = np.zeros((len(self.hamiltonian.pairs), walk.x.shape[-1]))
        self.counts = np.zeros(walk.x.shape[-1])
        self.density = np.zeros((self.hamiltonian.channels,) * 2)

    def add(self, batch: Batch) -> None:
        state = np.tensordot(self.combination, batch.amplitudes, 1)
        parts = (np.tensordot(self.combination, batch.parts, 1) * state).sum(axis=1)
        weights, by_channel = (state**2).sum(axis=0), state.reshape(len(self.density), -1)
        self.energies.add(self._by_sweep(parts.sum(axis=0)), self._by_sweep(weights))
        self.parts += self._by_sweep(parts).sum(axis=1)
        self.density += by_channel @ by_channel.T
        self._add_distances(batch.x, weights)

    def _by_sweep(self, values: Float[np.ndarray, "*rows samples"]) -> Float[np.ndarray, "*rows sweeps walkers"]:
        return values.reshape(*values.shape[:-1], -1, len(self.counts))

    def _add_distances(self, x: Points, weights: Float[np.ndarray, " samples"]) -> None:
        squares = (np.tensordot(self.hamiltonian.pair_forms, x, 1) ** 2).sum(axis=1)
        self.squares += self._by_sweep(squares * weights).sum(axis=1)
        self.counts += self._by_sweep(weights).sum(axis=0)

    def _square_distances(self) -> tuple[Float[np.ndarray, " pairs"], Float[np.ndarray, " pairs"]]:
        """⟨r²⟩ and its error, which is the scatter of the walkers, since they are independent."""
        by_walker = np.array([unweighted(sums, self.counts) for sums in self.squares])
        return self.squares.sum(axis=1) / self.counts.sum(), by_walker.std(axis=1) / len(self.counts) ** 0.5

    def settle_radii(self, state: Parameters, goal: Goal) -> None:
        """For a single state, whose samples have no weights. These sweeps need no local energy."""
        for _ in range(RADIUS_SWEEPS * self.energies.sweeps // BURN_IN):
            means, errors = self._square_distances()
            if (errors / means).max() / 2 < RADIUS_ERROR or goal.is_late:
                return
            for x in self.walk.places(state, BURN_IN):
                self._add_distances(x, np.ones(x.shape[-1]))

    def samples(self) -> Float[np.ndarray, "sweeps walkers"]:
        """As they are stored."""
        return self.energies.series().astype(np.float32)

    def result(self) -> Measurement:
        names, weights = np.array(self.walk.part_names), self.energies.weights()
        parts = {
            name: Estimate(*estimate(unweighted(self.parts[names == name].sum(axis=0)[None], weights[None]))[:2])
            for name in self.walk.part_names
        }
        density = self.hamiltonian.symmetrised(self.density / weights.sum())
        samples = self.samples()
        return Measurement(estimate(samples), parts, *self._square_distances(), density, samples)


class MixingCheck:
    """Whether the walkers of a measurement are mixing."""

    def __init__(self, walk: Walk) -> None:
        self.proposal, self.idle, self.idlest = walk.proposal, walk.idle, 0
        self.sizes, self.acceptance = BlockedSeries(), 0.0

    def add(self, batch: Batch) -> None:
        sizes = np.log(batch.hyperradii).reshape(len(batch.accepted), -1)
        self.sizes.add(sizes, np.ones_like(sizes))
        for accepted in batch.accepted:
            self.idle = idle_after(self.idle, accepted)
            self.idlest = max(self.idlest, int(self.idle.max()))
            self.acceptance += self.proposal.acceptance(accepted)

    @property
    def is_moving(self) -> bool:
        return 0.05 < self.acceptance / self.sizes.sweeps < 0.9 and self.idlest < 4 * PATIENCE

    def is_settled(self, energies: Sequence[Estimate]) -> bool:
        """R̂ needs chains that are long against the slowest direction, which is the size."""
        return max(mean.r_hat for mean in [estimate(self.sizes.series()), *energies]) < MAX_R_HAT


def measure(
    walk: Walk, states: Sequence[Parameters], combinations: Float[np.ndarray, "levels states"], goal: Goal
) -> tuple[list[Measurement], bool]:
    """Sample until every error is small enough or time is up. Also says whether the sampler was mixing."""
    walk.advance(states, BURN_IN)
    sums = [LevelSums(walk, combination) for combination in combinations]
    walk = walk.for_measuring(states)  # The sums keep the plain walk, for the radii.
    check, done, wanted = MixingCheck(walk), 0, MIN_SWEEPS
    while True:
        for batch in walk.series(states, int(min(wanted, goal.sweeps)) - done, len(states)):
            check.add(batch)
            for level in sums:
                level.add(batch)
            done += len(batch.accepted)
            if late := done >= FEWEST_SWEEPS and goal.is_late:
                break
        energies = [estimate(level.samples()) for level in sums]
        goal.report(Progress("measuring", walk.hamiltonian.trap, done, energies[0].value, energies[0].error, 0.0))
        excess = max(energy.error for energy in energies) / (ERROR_SHARE * goal.precision)
        mixing, settled = check.is_moving and np.isfinite(excess), check.is_settled(energies)
        finished = excess <= 1 if settled else done >= 8 * MIN_SWEEPS
        if finished or late or done >= goal.sweeps or not mixing:
            break
        wanted = round(done * np.clip(1.05 * excess**2, 1.2, 2))
    if len(states) == 1 and not walk.hamiltonian.trap and energies[0].value + 3 * energies[0].error < goal.threshold:
        sums[0].settle_radii(states[0], goal)
    return [level.result() for level in sums], bool(mixing and (settled or late))

"""The walkers of one run, and what they see. This is the boundary between JAX in float32 and NumPy in float64."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array
from jaxtyping import Bool, Float

from multiquark.montecarlo.moves import Moves, Proposal, particle_moves
from multiquark.solvers.neural.compilation import Program
from multiquark.solvers.neural.devices import Batches
from multiquark.solvers.neural.local_energy import Local, apply_hamiltonian, stack_terms
from multiquark.solvers.neural.network import Parameters, Plan, single
from multiquark.solvers.neural.recipe import Recipe
from multiquark.solvers.neural.sampler import closeness, sweep

PATIENCE = 12
"""Sweeps without one accepted move, after which a walker counts as stuck."""
STRAY = 100.0
"""A walker is lost if its ln(density) is this far under the median, which no true sample ever is."""
STRETCH = 2048
"""The samples that a series takes between two meetings of its batches."""
type Points = Float[np.ndarray, "jacobi 3 samples"]
_apply_hamiltonian = Program(apply_hamiltonian)


class Stop(NamedTuple):
    """The walkers after one sweep, their ln(density), which moves they accepted, and some states there."""

    x: Any
    density: Any
    accepted: Any
    seen: list[Local]


class Batch(NamedTuple):
    """Some states and H applied to them, each divided by the square root of the sampled density.

    The samples are the walkers of one sweep, then those of the next.
    """

    amplitudes: Float[np.ndarray, "states components samples"]
    """A component is a channel and an orbital component."""
    parts: Float[np.ndarray, "states parts components samples"]
    root: Float[np.ndarray, " samples"]
    """That square root, in the first state's own scale."""
    x: Points
    accepted: Bool[np.ndarray, "sweeps moves walkers"] = np.empty(0, dtype=bool)

    @property
    def actions(self) -> Float[np.ndarray, "states components samples"]:
        return self.parts.sum(axis=1)

    @property
    def hyperradii(self) -> Float[np.ndarray, " samples"]:
        """|x|, which is never quite zero."""
        return np.sqrt((self.x**2).sum(axis=(0, 1), dtype=np.float64) + 1e-6)


class Walk:
    def __init__(self, layout: Plan, recipe: Recipe, rng: np.random.Generator) -> None:
        self.layout, self.rng, self.adapts = layout, rng, recipe.step is None
        self.hamiltonian = layout.hamiltonian
        self.part_names, potential = stack_terms(layout.hamiltonian)
        self.ansatz, self.potential = jax.device_put((layout.ansatz(), potential))
        self.proposal = Proposal.of(layout.hamiltonian, recipe.moves, recipe.step)
        self.batches = Batches.of(recipe.device, recipe.walkers)
        self.x = layout.walkers(self.batches.walkers, rng)
        self.idle = np.zeros(self.batches.walkers, dtype=int)
        self.close_pairs: np.ndarray | None = None

    def favouring_close_pairs(self) -> Walk:
        """A copy whose density has the factor Σ 1/r_ij, which its `series` divides out again.

        Without cusps the local energy diverges as 1/r_ij. A measurement that misses those rare samples reads too high,
        with too small an error. In this density they are common, and their weighted energies are bounded.
        """
        walk = copy(self)
        walk.close_pairs, walk.proposal = single(self.hamiltonian.pair_forms), self.proposal.with_nudges()
        return walk

    def advance(self, states: Sequence[Parameters], sweeps: int = 1, channel: np.ndarray | None = None) -> None:
        """Move on, each walker in its own channel if those are given, and tune the moves."""
        channels = None if channel is None else np.tile(channel, (len(self.proposal.kinds) + 1, 1))
        for _ in range(sweeps):
            self._adapt(self._run(states, self._draw(1), channels=channels)[0])

    def sample(self, parameters: Parameters, lower: Sequence[Parameters]) -> Batch:
        """For one training step."""
        stops = self._run([parameters], self._draw(1), [parameters, *lower])
        self._adapt(stops[0])
        return _batch(stops, 1)

    def series(self, states: Sequence[Parameters], sweeps: int, sampled: int = 1) -> Iterator[Batch]:
        """The states after each sweep through the density of the first `sampled`, a few sweeps at a time.

        The moves are not tuned, so the density is exact.
        """
        for count in self._stretches(sweeps):
            yield _batch(self._run(states[:sampled], self._draw(count), states), sampled, self.close_pairs)

    def places(self, state: Parameters, sweeps: int) -> Iterator[Points]:
        """Only the walkers of such a series, with the moves that change their size most."""
        proposal = self.proposal.mostly_sliding()
        for count in self._stretches(sweeps):
            moves = [proposal.draw(self.x.shape, self.rng) for _ in range(count)]
            yield np.concatenate([stop.x for stop in self._run([state], moves)], axis=-1)

    def look(self, states: Sequence[Parameters]) -> Batch:
        """The states at the present walkers, which follow the density of the first."""
        seen = self.batches.joined(lambda part: self._applied(states, self.x[..., part]))
        return _batch([Stop(self.x, np.empty(0), np.empty(0), seen)], 1)

    def _stretches(self, sweeps: int) -> list[int]:
        longest = max(1, STRETCH // self.batches.walkers)
        return [min(longest, sweeps - done) for done in range(0, sweeps, longest)]

    def _draw(self, sweeps: int) -> list[Moves]:
        return [self.proposal.draw(self.x.shape, self.rng) for _ in range(sweeps)]

    def _applied(self, states: Sequence[Parameters], x: Points | Array) -> list[Local]:
        return [_apply_hamiltonian(self.ansatz, parameters, self.potential, x) for parameters in states]

    def _run(
        self,
        states: Sequence[Parameters],
        sweeps: list[Moves],
        watched: Sequence[Parameters] = (),
        channels: np.ndarray | None = None,
    ) -> list[Stop]:
        """Each batch makes all its sweeps without waiting for the others."""

        def of(part: slice) -> list[Stop]:
            x: Any = self.x[..., part]
            own, stops = None if channels is None else channels[:, part], []
            for maps, shifts, barriers in sweeps:
                moves = Moves(maps, shifts[..., part], barriers[:, part])
                x, density, accepted = sweep(self.ansatz, list(states), x, moves, own, self.close_pairs)
                stops.append(Stop(x, density, accepted, self._applied(watched, x)))
            return stops

        stops = self.batches.joined(of)
        self.x = stops[-1].x
        return stops

    def _adapt(self, stop: Stop) -> None:
        """Tune the step lengths, and replace walkers that are stuck, or would take thousands of sweeps to come back."""
        self.idle = idle_after(self.idle, stop.accepted)
        if not self.adapts:
            return
        self.proposal = self.proposal.tuned(stop.accepted)
        lost = (self.idle >= PATIENCE) | (stop.density < np.median(stop.density) - STRAY)
        if lost.any() and not lost.all():
            sources = np.arange(len(lost))
            sources[lost] = self.rng.choice(sources[~lost], lost.sum())
            self.x, self.idle = self.x[..., sources], self.idle[sources]


def idle_after(idle: np.ndarray, accepted: Bool[np.ndarray, "moves walkers"]) -> np.ndarray:
    """The sweeps since each walker last moved."""
    return np.where(accepted.any(axis=0), 0, idle + 1)


def _batch(stops: list[Stop], sampled: int, close_pairs: np.ndarray | None = None) -> Batch:
    states = zip(*(stop.seen for stop in stops), strict=True)
    joined = [[np.concatenate(field, axis=-1) for field in zip(*state, strict=True)] for state in states]
    values, parts, scales = (np.array(field, dtype=np.float64) for field in zip(*joined, strict=True))
    samples = scales.shape[-1]
    factors = np.exp(np.minimum(scales - scales[0], 200))[:, None]
    values = values.reshape(len(values), -1, samples) * factors
    root = np.sqrt((values[:sampled] ** 2).sum(axis=(0, 1)) + 1e-60)
    x, accepted = np.concatenate([stop.x for stop in stops], axis=-1), np.array([stop.accepted for stop in stops])
    if close_pairs is not None:
        root *= np.sqrt(closeness(close_pairs, x))
    parts = parts.reshape(*parts.shape[:2], -1, samples) * (factors / root)[:, None]
    return Batch(values / root, parts, root, x, accepted)


class ChannelWalk(Walk):
    """The paper's sampler, for training. A walker has a channel, and each move shifts every particle and draws a
    channel. Those steps are so short that the walkers would lag behind the network, so a sweep of the long moves of
    `Walk` comes first. Measurements use the long moves alone and sum the channels, which leaves x distributed alike.
    """

    def __init__(self, layout: Plan, recipe: Recipe, rng: np.random.Generator) -> None:
        super().__init__(layout, recipe, rng)
        self.moves, self.channel = recipe.channel_moves, np.zeros(self.batches.walkers, dtype=np.int32)

    def sample(self, parameters: Parameters, lower: Sequence[Parameters]) -> Batch:
        self.advance([parameters], channel=self.channel)
        count, walkers = self.hamiltonian.channels, np.arange(len(self.channel))
        channels = np.vstack([self.channel, self.rng.integers(count, size=(self.moves, len(walkers)), dtype=np.int32)])
        moves = particle_moves(self.hamiltonian, self.moves, len(walkers), self.rng)
        accepted = self._run([parameters], [moves], channels=channels)[0].accepted
        self.channel = channels[(accepted * np.arange(1, self.moves + 1)[:, None]).max(axis=0), walkers]
        batch = self.look([parameters])
        own = np.repeat(np.arange(count), batch.amplitudes.shape[1] // count)[:, None] == self.channel
        root = np.sqrt((batch.amplitudes[0] ** 2 * own).sum(axis=0) + 1e-60)
        return Batch(batch.amplitudes * own / root, batch.parts * own / root, batch.root * root, batch.x)

"""The walkers of one run, and what they see. This is the boundary between JAX in float32 and NumPy in float64."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array
from jaxtyping import Bool, Float

from multiquark.montecarlo.moves import Moves, Proposal
from multiquark.solvers.neural.compilation import Program
from multiquark.solvers.neural.devices import Batches
from multiquark.solvers.neural.local_energy import Local, apply_hamiltonian, stack_terms
from multiquark.solvers.neural.network import Layout, Parameters
from multiquark.solvers.neural.recipe import Recipe
from multiquark.solvers.neural.sampler import Swept, sweep

PATIENCE = 12
"""Sweeps without one accepted move, after which a walker counts as stuck."""
STRAY = 100.0
"""A walker is lost if its ln(density) is this far under the median, which no true sample ever is."""
STRETCH = 2048
"""The samples that a series takes between two meetings of its batches."""
type Points = Float[np.ndarray, "jacobi 3 samples"]
type Sweeper = Callable[[list[Parameters], Points, Moves, slice], Swept]
_apply_hamiltonian = Program(apply_hamiltonian)


class Snapshot(NamedTuple):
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
    moduli: Float[np.ndarray, " samples"] | float = 1.0
    """Of the first state's amplitudes, once `normalised`. They are all 1 if that state alone was sampled."""

    @property
    def actions(self) -> Float[np.ndarray, "states components samples"]:
        return self.parts.sum(axis=1)

    @property
    def hyperradii(self) -> Float[np.ndarray, " samples"]:
        """|x|, which is never quite zero."""
        return np.sqrt((self.x**2).sum(axis=(0, 1), dtype=np.float64) + 1e-6)

    def reweighted(self, root: Float[np.ndarray, " samples"] | float) -> Batch:
        """For samples whose density had the further factor root²."""
        return self._replace(amplitudes=self.amplitudes / root, parts=self.parts / root, root=self.root * root)

    def normalised(self) -> Batch:
        """So that the first state's mean square is 1."""
        moduli = np.linalg.norm(self.amplitudes[0], axis=0) + 1e-30
        norm = float(np.sqrt((moduli**2).mean()))
        return self.reweighted(norm)._replace(moduli=moduli / norm)


class Walk:
    def __init__(self, layout: Layout, recipe: Recipe, rng: np.random.Generator) -> None:
        self.layout, self.rng, self.adapts = layout, rng, recipe.step is None
        self.hamiltonian, self.device = layout.hamiltonian, recipe.device
        self.part_names, potential = stack_terms(layout.hamiltonian)
        self.ansatz, self.potential = jax.device_put((layout.ansatz(), potential))
        self.proposal = Proposal.of(layout.hamiltonian, recipe.moves, recipe.step)
        self.batches = Batches.of(recipe.device, recipe.walkers)
        self.x = layout.walkers(self.batches.walkers, rng)
        self.idle = np.zeros(self.batches.walkers, dtype=int)

    def for_measuring(self, states: Sequence[Parameters]) -> Walk:
        """The walk on which the energy of these states is measured."""
        return self

    def advance(self, states: Sequence[Parameters], sweeps: int = 1) -> None:
        """Move on, and tune the moves."""
        for _ in range(sweeps):
            self._adapt(self._run(states, self._draw(1))[0])

    def sample(self, parameters: Parameters, lower: Sequence[Parameters]) -> Batch:
        """For one training step. An excited level shares its density with the lower ones, which fill its nodes.

        On its own density, its local energy and its slopes would have no finite variance there.
        """
        snapshots = self._run(states := [parameters, *lower], self._draw(1), states)
        self._adapt(snapshots[0])
        return _batch(snapshots, len(states)).normalised() if lower else _batch(snapshots, 1)

    def series(self, states: Sequence[Parameters], sweeps: int, sampled: int = 1) -> Iterator[Batch]:
        """The states after each sweep through the density of the first `sampled`, a few sweeps at a time.

        The moves are not tuned, so the density is exact.
        """
        for count in self._stretches(sweeps):
            yield _batch(self._run(states[:sampled], self._draw(count), states), sampled)

    def places(self, state: Parameters, sweeps: int) -> Iterator[Points]:
        """Only the walkers of such a series, with the moves that change their size most."""
        proposal = self.proposal.mostly_sliding()
        for count in self._stretches(sweeps):
            moves = [proposal.draw(self.x.shape, self.rng) for _ in range(count)]
            yield np.concatenate([snapshot.x for snapshot in self._run([state], moves)], axis=-1)

    def look(self, states: Sequence[Parameters]) -> Batch:
        """The states at the present walkers, which follow the density of the first."""
        seen = self.batches.joined(lambda part: self._applied(states, self.x[..., part]))
        return _batch([Snapshot(self.x, np.empty(0), np.empty(0), seen)], 1)

    def _stretches(self, sweeps: int) -> list[int]:
        longest = max(1, STRETCH // self.batches.walkers)
        return [min(longest, sweeps - done) for done in range(0, sweeps, longest)]

    def _draw(self, sweeps: int) -> list[Moves]:
        return [self.proposal.draw(self.x.shape, self.rng) for _ in range(sweeps)]

    def _applied(self, states: Sequence[Parameters], x: Points | Array) -> list[Local]:
        return [_apply_hamiltonian(self.ansatz, parameters, self.potential, x) for parameters in states]

    def _sweep(self, states: list[Parameters], x: Points, moves: Moves, part: slice) -> Swept:
        """Of the walkers in one batch."""
        return sweep(self.ansatz, states, x, moves)

    def _run(
        self,
        states: Sequence[Parameters],
        sweeps: list[Moves],
        watched: Sequence[Parameters] = (),
        sweeper: Sweeper | None = None,
    ) -> list[Snapshot]:
        """Each batch makes all its sweeps without waiting for the others."""

        def of(part: slice) -> list[Snapshot]:
            x: Any = self.x[..., part]
            snapshots = []
            for maps, shifts, barriers in sweeps:
                moves = Moves(maps, shifts[..., part], barriers[:, part])
                x, density, accepted = (sweeper or self._sweep)(list(states), x, moves, part)
                snapshots.append(Snapshot(x, density, accepted, self._applied(watched, x)))
            return snapshots

        snapshots = self.batches.joined(of)
        self.x = snapshots[-1].x
        return snapshots

    def _adapt(self, snapshot: Snapshot) -> None:
        """Tune the step lengths, and replace walkers that are stuck, or would take thousands of sweeps to come back."""
        self.idle = idle_after(self.idle, snapshot.accepted)
        if not self.adapts:
            return
        self.proposal = self.proposal.tuned(snapshot.accepted)
        lost = (self.idle >= PATIENCE) | (snapshot.density < np.median(snapshot.density) - STRAY)
        if lost.any() and not lost.all():
            sources = np.arange(len(lost))
            sources[lost] = self.rng.choice(sources[~lost], lost.sum())
            self.x, self.idle = self.x[..., sources], self.idle[sources]


def idle_after(idle: np.ndarray, accepted: Bool[np.ndarray, "moves walkers"]) -> np.ndarray:
    """The sweeps since each walker last moved."""
    return np.where(accepted.any(axis=0), 0, idle + 1)


def _batch(snapshots: list[Snapshot], sampled: int) -> Batch:
    states = zip(*(snapshot.seen for snapshot in snapshots), strict=True)
    joined = [[np.concatenate(field, axis=-1) for field in zip(*state, strict=True)] for state in states]
    values, parts, scales = (np.array(field, dtype=np.float64) for field in zip(*joined, strict=True))
    samples = scales.shape[-1]
    factors = np.exp(np.minimum(scales - scales[0], 200))[:, None]
    values = values.reshape(len(values), -1, samples) * factors
    root = np.sqrt((values[:sampled] ** 2).sum(axis=(0, 1)) + 1e-60)
    x, accepted = (
        np.concatenate([snapshot.x for snapshot in snapshots], axis=-1),
        np.array([snapshot.accepted for snapshot in snapshots]),
    )
    parts = parts.reshape(*parts.shape[:2], -1, samples) * (factors / root)[:, None]
    return Batch(values / root, parts, root, x, accepted)

"""The lowest level of two clusters by the resonating-group method: frozen clusters, and a few interior Gaussians.

A basis that is grown freely must resolve both clusters at every distance, to better than their binding. For two baryons
that takes hundreds of functions. Here the clusters' own error drops out, since a level is measured from the frozen
ones.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial, reduce
from itertools import islice
from math import inf, log, nan
from typing import NamedTuple

import numpy as np

from multiquark.hamiltonian import Hamiltonian, Split
from multiquark.solution import Amplitudes, Arrays, Estimate, Goal, Progress, Solution, Start, Status
from multiquark.solvers.gaussian.basis import Basis, Integrals
from multiquark.solvers.gaussian.clusters import Clusters, Sizes
from multiquark.solvers.gaussian.continuum import MARGIN, Family, in_families, natural_frequency, open_channels
from multiquark.solvers.gaussian.growth import fresh, grown
from multiquark.solvers.gaussian.kohn import FLOOR
from multiquark.solvers.gaussian.layout import WELL_RADIUS, Layout
from multiquark.solvers.gaussian.molecule import MolecularState, Piece
from multiquark.solvers.gaussian.projection import reachable
from multiquark.solvers.gaussian.reaction import Interior, Sphere
from multiquark.solvers.gaussian.response import iterations_for, response_bases
from multiquark.solvers.gaussian.spectrum import diagonalise
from multiquark.solvers.packet import compact_packets, packets
from multiquark.threads import one_blas_thread


class Stage(NamedTuple):
    baryon: int
    """The Gaussians of a hadron in a channel near the lowest; a baryon beside a meson can afford twice as many. One in
    a higher channel has half as many, but 3 at least."""
    response: int
    """Those of a response, and of the compact level. A higher channel's response is that of two stages before."""
    closed: float
    """In units of the clusters' own frequency: up to where ground states have channel functions."""
    ratio: float
    """Of a channel's series."""
    unseen: float
    """The share of the attraction from beyond the lowest channel that later stages may add, however small
    the last change."""


STAGES = (
    Stage(4, 6, 0.6, 2.0, 0.4),
    Stage(4, 12, 0.6, 2.0, 0.15),
    Stage(6, 20, 0.6, 1.8, 0.05),
    Stage(9, 30, 0.9, 1.7, 0.02),
)
"""Each costs about three times the one before. A level's remaining gain is its change from that one."""
HOLDING = 0.7
"""In a channel's unit: the frequency of its response, and the trap of the compact level."""
TAIL, MAX_RADIUS, TAIL_RATIO = 7.0, 800.0, 2.2
"""A bound level's sphere is so many of its decay lengths, up to this radius. Its tail is a series of this ratio."""


@dataclass(frozen=True, eq=False)
class _Basis:
    layout: Layout
    gaussians: Basis
    interior: Interior
    _levels: dict[float, tuple[float, Sphere, np.ndarray]] = field(default_factory=dict)

    @property
    def threshold(self) -> float:
        return float(self.layout.coupling.thresholds.min())

    def level(self, trap: float) -> tuple[float, Sphere, np.ndarray]:
        """From the frozen threshold; with its sphere and its vector there."""
        if trap not in self._levels:
            self._levels[trap] = self._solved(trap)
        return self._levels[trap]

    def frozen_level(self, trap: float) -> float:
        """In the lowest channel alone."""
        return self.level(trap)[1].frozen_level(trap) - self.threshold

    def _solved(self, trap: float) -> tuple[float, Sphere, np.ndarray]:
        radius = WELL_RADIUS / trap**0.5 if trap else MAX_RADIUS / 8
        energy, vector = (sphere := self.layout.sphere(least_radius=radius)).lowest_level(self.interior, trap)
        decay = (2 * max(self.threshold - energy, 0)) ** 0.5
        if not trap and decay * radius < TAIL:
            sphere = self.layout.sphere(least_radius=min(TAIL / max(decay, 1e-9), MAX_RADIUS))
            energy, vector = sphere.lowest_level(self.interior, trap)
        return energy - self.threshold, sphere, vector

    def state(self, hamiltonian: Hamiltonian, energy: float, sphere: Sphere, vector: np.ndarray) -> MolecularState:
        """With each radial function as a sum of Gaussians, in a series that goes on to the sphere's radius."""
        coupling, count = self.layout.coupling, len(sphere.inverse_root)
        radial, inner = sphere.inverse_root @ vector[:count], self.interior.coefficients @ vector[count:]
        places, pieces = iter(range(len(coupling.channels))), []
        for family in coupling.families:
            own = [next(places) for _ in family.channels]
            series, amplitudes = coupling.series[own[0]], []
            # A closed channel's tail falls as exp(−κx), and the lowest one's reaches the radius.
            decay = (
                (2 * (coupling.thresholds[own].min() - energy)) ** 0.5 if coupling.thresholds[own].min() > energy else 0
            )
            reach = min(sphere.meshes[own[0]].radius, TAIL / max(decay, 1e-9))
            wider = series[0] / TAIL_RATIO ** np.arange(1, 1 + log(series[0] * reach**2 / 10, TAIL_RATIO))
            for k, norm in zip(own, family.norms, strict=True):
                gaussians = sphere.meshes[k].gaussians(np.concatenate([series, wider]), family.first.wave)
                fit = np.linalg.lstsq(gaussians, radial[sphere.slices[k]], rcond=1e-7)[0]
                fit[: len(series)] += inner[coupling.slices[k]]
                amplitudes.append(fit / norm**0.5)
            pieces.append(family.piece(np.concatenate([series, wider]), np.array(amplitudes)))
        plain = Piece.plain(hamiltonian, self.gaussians, inner[len(coupling.orthonormal_series) :])
        return MolecularState(hamiltonian, [*pieces, plain])


@dataclass(frozen=True, eq=False)
class _Unbuilt:
    """A state that is built when it is first used, which that of most wells never is."""

    build: Callable[[], MolecularState]

    @cached_property
    def built(self) -> MolecularState:
        with one_blas_thread():
            return self.build()

    def __call__(self, x: np.ndarray) -> Amplitudes:
        return self.built(x)

    def arrays(self) -> Arrays:
        return self.built.arrays()


class ResonatingGroups:
    """A solver for one system, which keeps its bases from one trap to the next."""

    def __init__(self, hamiltonian: Hamiltonian) -> None:
        self.h, self._bases = hamiltonian, list[_Basis]()
        self._clusters, self._unit = Clusters(hamiltonian), natural_frequency(hamiltonian, (0.0, 0.0))
        self._compact: Basis | None = None
        self._responses: dict[object, Iterator[Basis]] = {}

    def __call__(self, hamiltonian: Hamiltonian, goal: Goal, start: Start | None = None) -> list[Solution]:
        """A trapped level is from the bases that are built, and from one more if there is a `start`. It is that of
        exact clusters, within its remaining gain. Without a trap, the level is converged and is an upper bound.
        """
        trap, lowest = hamiltonian.trap, self.h.splits[0]
        with one_blas_thread():
            for _ in range(max(2 - len(self._bases), start is not None)):
                self._add_basis(goal)
            while not trap and self._is_worth_more(goal):
                self._add_basis(goal)
            history, basis = self._history(trap), self._bases[-1]
            level, sphere, vector = basis.level(trap)
            state = _Unbuilt(partial(basis.state, hamiltonian, level + basis.threshold, sphere, vector))
            parts, distances = ({}, np.zeros(0)) if trap else state.built.observables()
        goal.report(history[-1])
        energy, remaining = history[-1].energy if trap else sum(p.value for p in parts.values()), history[-1].remaining
        if remaining < goal.precision and (trap or level < 0):
            status = Status.CONVERGED
        elif not trap and level >= 0:
            status, remaining = Status.AT_THRESHOLD, energy - lowest.energy
        else:
            status = Status.OUT_OF_TIME if goal.is_late else Status.OUT_OF_STEPS
        return [Solution(Estimate(energy, 0.0), remaining, status, parts, distances, None, state, history)]

    def _is_worth_more(self, goal: Goal) -> bool:
        """For the free level: whether it is short of the precision, or of a proof that it is bound."""
        last = self._history(0.0)[-1]
        is_settled = last.remaining < goal.precision and last.energy < self.h.splits[0].energy - goal.precision / 2
        return len(self._bases) < len(STAGES) and not (is_settled or goal.is_late)

    def _history(self, trap: float) -> tuple[Progress, ...]:
        lowest, rows, earlier = self.h.splits[0], [], inf
        for stage, basis in zip(STAGES, self._bases, strict=False):
            level = basis.level(trap)[0]
            # Without a trap the clusters' own error counts too, since the level is to be a bound.
            excess = 0.0 if trap else max(basis.threshold - lowest.energy, 0.0)
            unseen = stage.unseen * (basis.frozen_level(trap) - level) if trap else 0.0
            energy = lowest.energy + trap**2 * lowest.size / 2 + excess + level
            rows.append(
                Progress("growing", trap, basis.gaussians.size, energy, 0.0, max(abs(level - earlier), unseen) + excess)
            )
            earlier = level
        return tuple(rows)

    def _add_basis(self, goal: Goal) -> None:
        if len(self._bases) < len(STAGES):
            self._bases.append(self._basis(len(self._bases), goal))

    def _basis(self, number: int, goal: Goal) -> _Basis:
        stage, lowest, rng = STAGES[number], self.h.splits[0].energy, np.random.default_rng([goal.seed, number])

        def is_near(channel: Split) -> bool:
            return channel.energy < lowest + MARGIN * self._unit

        if number and stage._replace(response=0, unseen=0) == STAGES[number - 1]._replace(response=0, unseen=0):
            layout = self._bases[-1].layout
        else:
            baryon = stage.baryon * (1 if len(self.h.masses) == 6 else 2)
            baryons = {True: Sizes(stage.baryon, baryon), False: Sizes(3, max(3, stage.baryon // 2))}
            groups = in_families(open_channels(self._clusters, lowest, self._unit, stage.closed))
            families = [Family.of(self._clusters, own, baryons[is_near(own[0])]) for own in groups]
            layout = Layout(families, lowest, stage.ratio, partial(_report_integrals, goal))
        families = list(layout.coupling.families)
        parts = [self._compact_level(HOLDING * layout.unit(families[0]), stage.response, rng)]
        level = diagonalise(layout.coupling.integrals.within(parts[0]), 1).energies(1)[0]
        for family in families:
            for channel in family.channels if is_near(family.first) or number >= 2 else ():
                if (key := (channel.multiplets, channel.orbitals, channel.levels, channel.wave)) not in self._responses:
                    frequency, floor = HOLDING * layout.unit(family), min(lowest, level) - FLOOR * self._unit
                    sizes = [each.response for each in STAGES]
                    self._responses[key] = response_bases(self._clusters, channel, frequency, floor, sizes, rng)
                parts += islice(self._responses[key], 1)
        gaussians = reduce(Basis.join, parts)
        gaussians = gaussians.take(reachable(gaussians, min(own[0] for own in layout.coupling.series)))
        return _Basis(layout, gaussians, Interior.of(layout.coupling, layout.coupling.with_interior(gaussians)))

    def _compact_level(self, trap: float, size: int, rng: np.random.Generator) -> Basis:
        """From every grouping of the particles and from a compact shape, for a state that no near channel leads to."""
        held = self.h.trapped(trap)
        shapes = [*packets(held, every_split=False), *compact_packets(held)[:1]]
        first = self._compact or fresh(shapes, held, size, rng).normalised(held.orbital)
        *_, self._compact = grown(Integrals(held), first, shapes, held, 1, size, rng, iterations_for(size))
        return self._compact


def _report_integrals(goal: Goal, percent: int) -> None:
    goal.report(Progress("integrating", 0.0, percent, nan, 0.0, inf))

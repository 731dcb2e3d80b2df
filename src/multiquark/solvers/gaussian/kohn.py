"""The close-coupling solver, for the S matrix of two clusters. Its basis has three parts:

- the functions of every channel that opens under the window's top, out to any distance;
- for each channel, Gaussians fitted to the way in which its clusters distort each other;
- the Gaussians of the lowest level, and of any compact states high in the continuum.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial, reduce
from math import ceil, nan
from threading import Event

import numpy as np

from multiquark.hamiltonian import Hamiltonian, Split
from multiquark.solution import Goal, OutOfTime, Progress, Reactions, TooManyChannels
from multiquark.solvers.gaussian.basis import Basis
from multiquark.solvers.gaussian.clusters import Clusters, Sizes
from multiquark.solvers.gaussian.compact import STRONG_TRAP, compact_bases
from multiquark.solvers.gaussian.continuum import (
    MARGIN,
    MAX_CHANNELS,
    WEAK_TRAP,
    Family,
    in_families,
    natural_frequency,
    open_channels,
)
from multiquark.solvers.gaussian.layout import WELL_RADIUS, Layout
from multiquark.solvers.gaussian.projection import reachable
from multiquark.solvers.gaussian.reaction import Interior
from multiquark.solvers.gaussian.response import response_bases
from multiquark.solvers.gaussian.solver import GaussianSolver
from multiquark.solvers.gaussian.state import GaussianState
from multiquark.threads import in_background, one_blas_thread, usable

HADRONS = frozendict({3: Sizes(9, 1), 4: Sizes(6, 1), 5: Sizes(5, 9), 6: Sizes(5, 7)})
"""By the number of particles. They leave a threshold of AL1 under 0.1 MeV high."""
MINOR = 0.55
"""The share of those that a channel gets if it has a P-wave cluster, or opens far above the window."""
CLOSED = 0.6
"""In units of the clusters' own frequency: so far above the window, ground states still get channel functions.
Responses alone miss a tenth of the attraction in the H dibaryon, whose ΣΣ channel lies 0.3 of that above ΛΛ."""
RESPONSE, SMALLER = 24, 0.75
"""The Gaussians of one response, and the smaller basis's share of each size. A channel that opens over the window, or
has a P-wave cluster, gets a single response of half that."""
CONTACT, APART = 1.5, 0.35
"""A channel has a response at each of these frequencies, in its layout's unit. The second is the van der
Waals force."""
FLOOR, LEVEL_PRECISION = 0.5, 2e-4
"""In units of the clusters' own frequency: how far under the lowest level a response is taken, and the precision of
that level."""
CROWDED, COMPACT = 3, frozendict({3: 100, 4: 240})
"""Where so many channels of excited clusters open, compact states lie among them. They get so many Gaussians, by the
number of particles. For five or six they would take too long."""
LEVEL_SIZES = frozendict({6: 24})
"""The most Gaussians for that level, where they are costly."""
MAX_ELEMENTS = 3e10
"""Among the channel functions. That many take about a quarter of an hour."""
STRETCH = 0.93
"""Of the second sphere."""


@dataclass(frozen=True)
class CloseCoupling:
    size: float = 1.0
    """A factor on the interior's functions; the clusters' grow by its square root."""
    may_lower: bool = False
    """Whether a window that holds too many channels is lowered, and not refused."""

    def __call__(self, hamiltonian: Hamiltonian, window: tuple[float, float], goal: Goal) -> Reactions | None:
        """None if no channel of two clusters opens."""
        with one_blas_thread():
            calculation = Calculation(self, hamiltonian, window, goal)
            return calculation.run() if calculation.channels else None


class Calculation:
    def __init__(self, solver: CloseCoupling, hamiltonian: Hamiltonian, window: tuple[float, float], goal: Goal):
        self.h, self.goal, self.size, self.top = hamiltonian, goal, solver.size, window[1]
        self.clusters, self.unit = Clusters(hamiltonian), natural_frequency(hamiltonian, window)
        self._percent, self._abandoned = 0, Event()
        self._report("listing the channels", 0)
        self.channels = every = open_channels(self.clusters, self.top, self.unit, CLOSED)
        while len(self.channels) > MAX_CHANNELS or self._elements() > MAX_ELEMENTS:
            self.top = min(self.top, self.channels[-1].energy - MARGIN * self.unit)
            self.channels = [channel for channel in self.channels if channel.energy < self.channels[-1].energy]
        if self.top < window[1] and not (solver.may_lower and self.top > window[0]):
            raise TooManyChannels(len(every), self.top)

    def _report(self, stage: str, step: int) -> None:
        self.goal.report_or_stop(Progress(stage, 0.0, step, nan, 0.0, 0.0))

    def _sizes(self, channel: Split) -> Sizes:
        share = self.size**0.5 * (
            MINOR if any(channel.orbitals) or channel.energy > self.top + MARGIN * self.unit else 1
        )
        pair, triple, _ = HADRONS.get(len(self.h.masses), Sizes(1, 1))
        return Sizes(max(4, ceil(share * pair)), ceil(share * triple))

    def _elements(self) -> float:
        """Roughly, with 15 widths. One with orbital quanta costs about three plain ones."""
        firsts = [members[0] for members in in_families(self.channels)]
        counts = [
            np.prod([(1, *self._sizes(c)[:2])[len(own) - 1] for own in c.clusters]) * (1 + c.quanta) for c in firsts
        ]
        return float((15 * sum(counts)) ** 2 / 2 * len(self.h.group))

    def run(self) -> Reactions:
        families = [Family.of(self.clusters, own, self._sizes(own[0])) for own in in_families(self.channels)]
        layout = Layout(families, self.top, report=self._integrated)
        coupling = layout.coupling
        # The interior's growth keeps one core busy, so another integrates the channels meanwhile.
        with in_background(lambda: coupling.matrices, self._abandoned) as is_done:
            parts, choices, remaining = self._interior(layout)
            while not is_done():
                self._report("integrating", self._percent)
        interior = reduce(Basis.join, parts) if parts else None
        matrices, count = coupling.with_interior(interior), len(coupling.orthonormal_series)
        owners = np.repeat(np.arange(len(parts)), [part.size for part in parts])
        is_sound = reachable(interior, min(own[0] for own in coupling.series)) if interior else owners > 0
        self._report("diagonalising", 0)

        def levels_of(chosen: list[int]) -> Interior:
            kept = np.concatenate([np.ones(count, dtype=bool), np.isin(owners, chosen) & is_sound])
            return Interior.of(coupling, matrices[:, kept][:, :, kept])

        with ThreadPoolExecutor(usable(2)) as pool:
            (sphere, other), (full, *lesser) = pool.map(layout.sphere, (1.0, STRETCH)), pool.map(levels_of, choices)
            cases = [(sphere, full), (other, full), *((sphere, each) for each in lesser)]
            trapped = pool.submit(self._trapped, layout, full)
            best, second, *rest = pool.map(lambda case: case[0].reaction(case[1], layout.depths), cases)
        order = np.argsort(coupling.thresholds, kind="stable")
        channels, trap = [coupling.channels[k] for k in order], WEAK_TRAP * self.unit
        return Reactions(channels, best, second, rest, self.top, remaining, trapped.result(), trap)

    def _integrated(self, percent: int) -> None:
        self._percent = percent
        if self._abandoned.is_set() or self.goal.is_late:
            raise OutOfTime

    def _interior(self, layout: Layout) -> tuple[list[Basis], list[list[int]], float]:
        """Its parts; which of them make the whole basis, a smaller one, and one of a shorter reach; and what
        the lowest level may still gain.
        """
        if len(self.h.masses) == 2:
            return [], [[]], 0.0
        lowest = float(layout.coupling.thresholds.min())
        goal = replace(self.goal, precision=LEVEL_PRECISION * self.unit, threshold=lowest, give_up_early=True)
        (level,) = GaussianSolver(max_size=LEVEL_SIZES.get(len(self.h.masses), 400))(self.h, goal)
        assert isinstance(level.wave_function, GaussianState)
        parts, whole, smaller, shorter = [level.wave_function.basis], [0], [0], [0]
        for bases, is_short in self._pairs_of_bases(layout, min(level.energy.value, lowest) - FLOOR * self.unit):
            if bases:
                smaller.append(len(parts))
                whole.append(len(parts) + 1)
                shorter += whole[-1:] * is_short
                parts += bases
            self._report("growing", sum(parts[k].size for k in whole))
        return parts, [whole, smaller, shorter], level.remaining if level.energy.value < lowest else 0.0

    def _pairs_of_bases(self, layout: Layout, floor: float) -> Iterator[tuple[list[Basis], bool]]:
        """Each part in the smaller size and in full, and whether it has a short reach."""
        rng = np.random.default_rng(self.goal.seed)
        for family in layout.coupling.families:
            for channel in family.channels:
                is_minor = any(channel.orbitals) or channel.energy > self.top
                sizes = [ceil(self.size * RESPONSE * share / (1 + is_minor)) for share in (SMALLER, 1)]
                for frequency in [CONTACT] if is_minor else [CONTACT, APART]:
                    bases = response_bases(self.clusters, channel, frequency * layout.unit(family), floor, sizes, rng)
                    yield list(bases), frequency == CONTACT
        excited = [channel for channel in self.channels if any(channel.orbitals) or any(channel.levels)]
        if len(excited) >= CROWDED and len(self.h.masses) in COMPACT:
            held, report = self.h.trapped(STRONG_TRAP * self.unit), partial(self._report, "growing")
            sizes = [ceil(self.size * COMPACT[len(self.h.masses)] * share) for share in (SMALLER, 1)]
            yield compact_bases(held, self.channels, self.top, sizes, rng, report), True

    def _trapped(self, layout: Layout, interior: Interior) -> dict[int, float]:
        trap, coupling = WEAK_TRAP * self.unit, layout.coupling
        sphere, order = (
            layout.sphere(least_radius=WELL_RADIUS / trap**0.5),
            np.argsort(coupling.thresholds, kind="stable"),
        )
        return {
            place: float(sphere.lowest_level(interior, trap, place)[0] - coupling.thresholds[k]) / trap
            for place, k in enumerate(order)
            if not coupling.channels[k].wave and coupling.thresholds[k] < self.top
        }

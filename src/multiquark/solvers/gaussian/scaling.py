"""Complex scaling, x → x exp(iθ), in two bases. Each has three parts:

- the functions of every channel that opens under the window's top, its clusters solved again at each angle;
- for each S-wave channel, Gaussians optimised in a weak trap with all lower channels left out, for its molecule;
- Gaussians optimised for all levels of a strong trap at once, for compact states and the interior.

The optimised Gaussians come with a wider and a narrower copy, from which their rotated forms are made.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np

from multiquark.errors import InputError
from multiquark.hamiltonian import Hamiltonian, Split
from multiquark.solution import Goal, Progress, Rotation, ScaledSpectra
from multiquark.solvers.gaussian.basis import Basis, Integrals
from multiquark.solvers.gaussian.blocks import Block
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
from multiquark.solvers.gaussian.growth import grown, with_tail
from multiquark.solvers.gaussian.projection import FINE_RATIO, ROUGH_RATIO, Closed, reachable
from multiquark.solvers.gaussian.radial import geometric_series
from multiquark.solvers.gaussian.rotation import Spectra
from multiquark.solvers.gaussian.spectrum import diagonalise
from multiquark.solvers.packet import Packet, packets
from multiquark.threads import one_blas_thread

DEPTH, DEGENERATE = 0.25, 0.004
"""In units of the clusters' own frequency: how far under the real axis the spectrum is taken, and the distance at which
two thresholds count as one."""
WIDTHS, CLOSING_WIDTHS, STARTING_WIDTHS = (6e-4, 4.0), (0.004, 4.8), (0.04, 0.3)
"""The lowest and highest frequencies of the relative Gaussians, in that unit: in the final basis, in the channels that
are left out while a molecule is optimised in its trap, and in that molecule's first basis."""
ATTRACTIVE = 1.25
"""Free clusters lie 1.5 ω above their threshold in a trap, and those at zero binding 0.5 ω. A channel above this has no
molecule, so it does without those Gaussians, and with smaller bases for its clusters."""
DILATION, SMALLER, MOLECULE_LEVELS = 1.12, 0.75, 2
"""The scale of a Gaussian's copies, about exp(θ); the smaller basis's share of each size; a channel's molecules."""
INTERIOR = -1
"""In place of a channel's number, for the functions that serve none."""


class BasisSizes(NamedTuple):
    """Of the larger basis: a channel's relative Gaussians, a meson's, a baryon's, a molecule's, the interior's."""

    widths: int
    pair: int
    triple: int
    molecule: int
    interior: int


BASIS_SIZES = {
    2: BasisSizes(widths=60, pair=1, triple=1, molecule=8, interior=12),
    3: BasisSizes(widths=30, pair=12, triple=1, molecule=100, interior=100),
    4: BasisSizes(widths=26, pair=5, triple=1, molecule=40, interior=320),
    5: BasisSizes(widths=22, pair=5, triple=13, molecule=60, interior=140),
}
"""By the number of particles. They are empirical, and a pole's error is its drift from a smaller basis."""
ANGLES = {2: (0.35, 0.45, 0.55), 3: (0.17, 0.22, 0.27), 4: (0.12, 0.15, 0.18), 5: (0.13, 0.16, 0.19)}
"""A small angle needs a dense series for each continuum, and a large one needs large bases for the clusters."""
CROWDED_WIDTHS = {4: 36}
"""In place of the usual number, once an excited cluster's channel opens. A pole then lies between close continua, and a
sparse series moves it by as much as its distance from them."""
CLOSING = {2: Sizes(1, 1), 3: Sizes(4, 1), 4: Sizes(3, 1), 5: Sizes(1, 2)}
"""The clusters of an open channel that is left out need only a large overlap with the true ones."""


@dataclass(frozen=True)
class ComplexScaling:
    size: float = 1.0
    """A factor on every part of the bases."""
    closed: bool = False
    """Whether to give the levels with the open channels left out, and rotate nothing."""

    def __call__(self, hamiltonian: Hamiltonian, window: tuple[float, float], goal: Goal) -> ScaledSpectra:
        with one_blas_thread():
            return Calculation(self, hamiltonian, window, goal).run()


class Calculation:
    def __init__(self, solver: ComplexScaling, hamiltonian: Hamiltonian, window: tuple[float, float], goal: Goal):
        self.h, self.window, self.goal, self.rng = hamiltonian, window, goal, np.random.default_rng(goal.seed)
        self.shapes, self.clusters, self.closed = packets(hamiltonian), Clusters(hamiltonian), solver.closed
        self.unit = natural_frequency(hamiltonian, window)
        self.top = window[1] + MARGIN * self.unit
        self._report("listing the channels", 0)
        self.channels = open_channels(self.clusters, window[1], self.unit)
        if len(self.channels) > MAX_CHANNELS:
            raise InputError(
                f"{len(self.channels)} channels open under the window's top, and the limit is {MAX_CHANNELS}: lower it."
            )
        counts, angles = BASIS_SIZES[len(hamiltonian.masses)], ANGLES[len(hamiltonian.masses)]
        if any(channel.quanta or any(channel.levels) for channel in self.channels):
            counts = counts._replace(widths=CROWDED_WIDTHS.get(len(hamiltonian.masses), counts.widths))
        self.sizes = [BasisSizes(*(ceil(count * solver.size * share) for count in counts)) for share in (SMALLER, 1)]
        self.angles = (0.0,) if solver.closed else (0.0, *angles)

    def _report(self, stage: str, step: int, trap: float = 0.0, energy: float = float("nan")) -> None:
        self.goal.report_or_stop(Progress(stage, trap, step, energy, 0.0, 0.0))

    def run(self) -> ScaledSpectra:
        if not self.channels:
            return ScaledSpectra([], [], [], [], {}, WEAK_TRAP * self.unit)
        near = [k for k, c in enumerate(self.channels) if not c.wave and c.energy > self.window[0] - MARGIN * self.unit]
        molecules = {k: self._molecule(k) for k in near}
        binding = [k for k in near if molecules[k][1] < self.channels[k].energy + ATTRACTIVE * WEAK_TRAP * self.unit]
        interior = [] if self.closed else self._interior()
        rotations, unrotated, closed = [], [], []
        for which, counts in enumerate(self.sizes):
            bases = {k: _with_copies(with_tail(molecules[k][0][which], self.h)) for k in binding}
            if self.closed:
                closed.append(self._closed_levels(counts, bases))
                continue
            spectra = self._spectra(counts, _series(counts.widths), bases | {INTERIOR: _with_copies(interior[which])})
            rotations.append([self._rotated(spectra, place) for place in range(1, len(self.angles))])
            unrotated.append(spectra.without([]))
        trapped = {k: energy for k, (_, energy) in molecules.items()}
        return ScaledSpectra(self.channels, rotations, unrotated, closed, trapped, WEAK_TRAP * self.unit)

    def _closed_levels(self, counts: BasisSizes, molecules: dict[int, Basis]) -> dict[int, Rotation]:
        """For each molecule's channel. The series does not shrink with the basis, or the open channels would leak."""
        if not molecules:
            return {}
        bases = {k: basis.take(reachable(basis, WIDTHS[0] * self.unit)) for k, basis in molecules.items()}
        left_out = [self.channels[k] for k in self._open_under(max(molecules))]
        spectra = self._spectra(counts, geometric_series(*WIDTHS, FINE_RATIO), bases, left_out)
        return {k: spectra.without(self._open_under(k)) for k in molecules}

    def _open_under(self, place: int) -> list[int]:
        limit = self.channels[place].energy - DEGENERATE * self.unit
        return [k for k, channel in enumerate(self.channels) if channel.energy < limit]

    def _closing(self, h: Hamiltonian, place: int) -> Integrals:
        """H with the channels under this one left out."""
        if not (lower := [self.channels[k] for k in self._open_under(place)]):
            return Integrals(h)
        frequencies = self.unit * geometric_series(*CLOSING_WIDTHS, ROUGH_RATIO)
        families = [Family.of(self.clusters, members, CLOSING[len(h.masses)]) for members in in_families(lower)]
        return Closed(h, [family.block(frequencies) for family in families])

    def _molecule(self, place: int) -> tuple[list[Basis], float]:
        h, channel = self.h.trapped(WEAK_TRAP * self.unit), self.channels[place]
        integrals = self._closing(h, place)
        first = Family.of(self.clusters, [channel], Sizes(2, 3)).nearest_gaussians(
            self.unit * np.array(STARTING_WIDTHS)
        )
        shapes = [shape for shape in self.shapes if shape.split.multiplets == channel.multiplets][:1] or self.shapes
        for levels in range(1, MOLECULE_LEVELS + 1):
            sizes = [counts.molecule * (2 + levels) // 3 for counts in self.sizes]
            first, energies = self._optimised(integrals, first, shapes, h, levels, sizes[0])
            if energies[-1] > channel.energy - 2 * h.trap:  # Under a deeper level a shallow one may follow.
                break
        larger, energies = self._optimised(integrals, first, shapes, h, levels, sizes[1])
        return [first, larger], float(energies[0])

    def _interior(self) -> list[Basis]:
        held, sizes = self.h.trapped(STRONG_TRAP * self.unit), [counts.interior for counts in self.sizes]
        return compact_bases(held, self.channels, self.top, sizes, self.rng, partial(self._report, "growing"))

    def _optimised(
        self, integrals: Integrals, first: Basis, shapes: list[Packet], h: Hamiltonian, levels: int, size: int
    ) -> tuple[Basis, np.ndarray]:
        """The basis and its levels."""
        for basis in grown(integrals, first, shapes, h, levels, size, self.rng):
            energies = diagonalise(integrals.within(basis), levels).energies(levels)
            self._report("growing", basis.size, h.trap, float(energies[0]))
        return basis, energies

    def _spectra(
        self, counts: BasisSizes, widths: np.ndarray, optimised: dict[int, Basis], left_out: Sequence[Split] = ()
    ) -> Spectra:
        """`optimised` has the Gaussians of each molecule's channel, and any of the INTERIOR."""
        blocks, owners, thresholds = [], [], np.zeros((len(self.angles), len(self.channels)), dtype=complex)
        for members in in_families(self.channels):
            places, quanta = [self.channels.index(channel) for channel in members], min(members[0].quanta, 4)
            # Channels with orbital quanta couple weakly. The shares are empirical: each quantum takes a tenth from a
            # meson, and a twelfth from the series, unless that is projected out. A baryon without a molecule gets half.
            triple = counts.triple // 2 if quanta or not optimised.keys() & set(places) else counts.triple
            family = Family.of(
                self.clusters, members, Sizes(ceil(counts.pair * (1 - quanta / 10)), max(2, triple), True)
            )
            count = len(widths) if set(members) & set(left_out) else ceil(len(widths) * (1 - quanta / 12))
            own = np.exp(np.interp(np.linspace(0, len(widths) - 1, count), np.arange(len(widths)), np.log(widths)))
            blocks.append(family.block(self.unit * own, self.angles))
            owners.append(np.repeat(places, count))
            thresholds[:, places] = [family.thresholds(angle) for angle in self.angles]
        blocks += [Block.plain(self.h, basis) for basis in optimised.values()]
        owners += [np.full(basis.size, owner) for owner, basis in optimised.items()]
        report = partial(self._report, "integrating")
        return Spectra(self.h, blocks, np.concatenate(owners), self.angles, thresholds, report)

    def _rotated(self, spectra: Spectra, place: int) -> Rotation:
        self._report("rotating", len(spectra.owners))
        (low, high), depth = self.window, DEPTH * self.unit
        return spectra.rotated(place, complex((low + high) / 2, -depth / 3), np.hypot(high - low, depth) / 2)


def _series(count: int) -> np.ndarray:
    """Nearly geometric, but sparser among the wide ones, which need not oscillate."""
    steps = np.linspace(1, 0, count)
    return WIDTHS[1] * (WIDTHS[0] / WIDTHS[1]) ** ((steps + 0.5 * steps**4) / 1.5)


def _with_copies(basis: Basis) -> Basis:
    return basis.join(basis.dilated(DILATION)).join(basis.dilated(1 / DILATION)).normalised(0)

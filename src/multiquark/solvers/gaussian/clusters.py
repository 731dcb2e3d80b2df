"""The clusters of a split on their own, and the channels that their levels open."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, product
from typing import NamedTuple

import numpy as np
from jaxtyping import Complex, Float
from scipy.linalg import block_diag, eig, orth

from multiquark.errors import InputError
from multiquark.hamiltonian import Hamiltonian, Permutation, Split
from multiquark.solvers.gaussian.basis import Basis, Integrals
from multiquark.solvers.gaussian.expansion import closed_forms
from multiquark.solvers.gaussian.growth import grown, starting_basis
from multiquark.solvers.gaussian.refine import refine
from multiquark.solvers.gaussian.scales import with_best_vectors
from multiquark.solvers.gaussian.spectrum import Matrices, diagonalise
from multiquark.solvers.packet import packets
from multiquark.symmetry.quarks import Cluster
from multiquark.symmetry.selection import relative_waves

ORBITALS, MAX_QUANTA, MAX_LEVELS = range(3), 4, 6
"""The orbital momenta in a cluster, the most that a channel's three add up to, and the most levels of each."""


class Sizes(NamedTuple):
    """The functions for the ground state of a cluster of two particles, and of three."""

    pair: int
    triple: int
    rotatable: bool = False
    """Whether the basis is also optimised for being rotated."""


ROUGH = Sizes(5, 8)
"""Enough for a threshold to within a few MeV."""
SCALES = (0.82, 1.0, 1.22)
"""exp(±0.2), since a rotation by θ is a scaling by exp(iθ), and the angles are about 0.2."""


@dataclass(frozen=True, eq=False)
class ClusterLevels:
    """The lowest levels of one cluster with one orbital momentum, in one basis."""

    hamiltonian: Hamiltonian | None
    """None for a single particle."""
    basis: Basis
    count: int

    @cached_property
    def energies(self) -> Float[np.ndarray, " levels"]:
        return self.rotated(0.0)[0].real

    def rotated(self, angle: float) -> tuple[Complex[np.ndarray, " levels"], Complex[np.ndarray, "size levels"]]:
        """The levels solved again at this angle, with their coefficients."""
        if self.hamiltonian is None:
            return np.zeros(1), np.ones((1, 1))
        spectrum = diagonalise(matrices := Integrals(self.hamiltonian).within(self.basis), self.count)
        if not angle:
            return spectrum.energies(self.count), spectrum.coefficients(self.count)
        energy, overlap = self._scaled(angle), matrices[1]
        inverses, vectors = eig(overlap, energy - spectrum.shift * overlap)
        nearest = np.abs(inverses[:, None] - spectrum.inverses).argmin(axis=0)
        vectors = vectors[:, nearest]
        return spectrum.shift + 1 / inverses[nearest], vectors / np.sqrt((vectors * (overlap @ vectors)).sum(axis=0))

    def _scaled(self, angle: float) -> np.ndarray:
        """H at a complex scale, as the polynomial through its matrices at some real ones. This serves any L."""
        assert self.hamiltonian
        nodes, integrals = 0.3 * np.cos(np.pi * (np.arange(12) + 0.5) / 12), Integrals(self.hamiltonian)
        scaled = [integrals.within(self.basis.dilated(np.exp(z)).normalised(integrals.orbital))[0] for z in nodes]
        weights = [np.prod((1j * angle - nodes[nodes != z]) / (z - nodes[nodes != z])) for z in nodes]
        return np.tensordot(weights, scaled, 1)


class Stretched(Integrals):
    """A basis at several scales, as one problem with a block for each.

    A basis that is good at all of them has levels that hardly depend on the scale, real or complex.
    """

    def differentiable(self, basis: Basis) -> tuple[Matrices, Callable[[Matrices], Basis]]:
        blocks, maps = zip(*(Integrals.differentiable(self, basis.dilated(scale)) for scale in SCALES), strict=True)

        def derivatives(weights: Matrices) -> Basis:
            parts = [slice(k * basis.size, (k + 1) * basis.size) for k in range(len(SCALES))]
            slopes = [f(weights[:, p, p]).dilated(s) for f, p, s in zip(maps, parts, SCALES, strict=True)]
            return Basis(*(np.sum(fields, axis=0) for fields in zip(*slopes, strict=True)))

        return np.array([block_diag(*matrices) for matrices in zip(*blocks, strict=True)]), derivatives


class Clusters:
    """Solves the clusters of a Hamiltonian's splits, each only once."""

    def __init__(self, hamiltonian: Hamiltonian) -> None:
        self.hamiltonian, self._solved = hamiltonian, dict[bytes, ClusterLevels]()

    def levels(self, split: Split, place: int, orbital: int, levels: int, sizes: Sizes) -> ClusterLevels:
        if len(split.clusters[place]) == 1:
            return ClusterLevels(None, Basis(np.zeros((1, 0, 0)), np.zeros((1, 0)), np.ones((1, 1))), 1)
        h = self._alone(split, place, orbital)
        known = split.states[place] if split.states and (orbital, levels) == (split.orbitals[place], 1) else {}
        if known.get("kind") == "gaussian":  # Its vectors are in other channels, so only its shapes can be kept.
            return ClusterLevels(h, with_best_vectors(h, known["stiffness"], known["direction"]), levels)
        size = sizes.pair + 2 * (levels - 1) if len(h.masses) == 2 else sizes.triple * (1 + levels) // 2
        matrices = np.array([term.matrix for term in h.terms] + [p.matrix for p in h.group]).round(9) + 0.0
        key = (
            repr([h.masses, orbital, levels, size, sizes.rotatable, [closed_forms(h, t) for t in h.terms]]).encode()
            + matrices.tobytes()
        )
        if key not in self._solved:
            rng, shapes = np.random.default_rng(0), packets(h)
            first = starting_basis(shapes, h, levels, rng)
            first = first.take(np.arange(min(first.size, size)))
            *_, basis = grown(Integrals(h), first, shapes, h, levels, size, rng)
            if sizes.rotatable:
                basis = refine(Stretched(h), basis, len(SCALES) * levels, iterations=100)
            self._solved[key] = ClusterLevels(h, basis, levels)
        return self._solved[key]

    def _alone(self, split: Split, place: int, orbital: int) -> Hamiltonian:
        h, cluster, space = self.hamiltonian, split.clusters[place], channel_space(split, place)
        terms = [
            replace(t, pair=(cluster.index(t.pair[0]), cluster.index(t.pair[1])), matrix=space.T @ t.matrix @ space)
            for t in h.terms
            if set(t.pair) <= set(cluster)
        ]
        group = [
            Permutation(tuple(cluster.index(p.order[i]) for i in cluster), space.T @ p.matrix @ space)
            for p in h.group
            if all(i in cluster or i == image for i, image in enumerate(p.order))
        ]
        return Hamiltonian(tuple(h.masses[i] for i in cluster), tuple(terms), tuple(group), orbital=orbital)

    def channels(self, ceiling: float) -> list[Split]:
        """Every channel with L = 0 that opens under this energy, lowest first. Some may vanish by symmetry."""
        found = []
        for split in {s.multiplets: replace(s, states=()) for s in self.hamiltonian.splits[::-1]}.values():
            orbitals = [ORBITALS[: 1 if len(cluster) == 1 else None] for cluster in split.clusters]
            grounds = [min(self.levels(split, k, L, 1, ROUGH).energies[0] for L in orbitals[k]) for k in (0, 1)]
            ladders = [
                [(L, *rung) for L in orbitals[k] for rung in enumerate(self._under(split, k, L, ceiling - other))]
                for k, other in enumerate(grounds[::-1])
            ]
            for (a, m, first), (b, n, second) in product(*ladders):
                waves = relative_waves(a, b, orbital=0)
                excited = (split.clusters[0],) * a + (split.clusters[1],) * b
                channel = replace(split, energy=float(first + second), excited=excited, levels=(m, n))
                found += [replace(channel, wave=wave) for wave in waves]
        found = [channel for channel in found if channel.energy < ceiling and channel.quanta <= MAX_QUANTA]
        return sorted(found, key=lambda channel: channel.energy)

    def _under(self, split: Split, place: int, orbital: int, ceiling: float) -> Sequence[float]:
        for levels in count(1):
            energies = self.levels(split, place, orbital, levels, ROUGH).energies
            if energies[-1] > ceiling or len(energies) < levels:
                break
            if levels > MAX_LEVELS:
                raise InputError(f"The window reaches past the first {MAX_LEVELS} levels of a hadron: lower it.")
        return energies[energies < ceiling].tolist()


def channel_space(split: Split, place: int) -> Float[np.ndarray, "channels own"]:
    """A cluster's own channels. The larger cluster has all of the split's, since a meson has only one."""
    space = orth(split.projector, 1e-6)
    return space if place == carrier(split.clusters) else space[:, :1]


def carrier(clusters: Sequence[Cluster]) -> int:
    return int(len(clusters[1]) >= len(clusters[0]))

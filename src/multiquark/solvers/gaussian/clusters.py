"""The clusters of a split on their own, and the channels that their levels open."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from itertools import count, product
from typing import NamedTuple

import numpy as np
from jaxtyping import Complex, Float
from scipy.linalg import block_diag, eig, eigh

from multiquark import cache
from multiquark.errors import InputError
from multiquark.hamiltonian import Hamiltonian, Pair, Permutation, Split, Term
from multiquark.models import Power
from multiquark.solvers.gaussian.basis import Basis, Integrals, summed
from multiquark.solvers.gaussian.growth import grown, starting_basis
from multiquark.solvers.gaussian.means import samples
from multiquark.solvers.gaussian.refine import refine
from multiquark.solvers.gaussian.spectrum import Matrices, diagonalise
from multiquark.solvers.packet import packets
from multiquark.symmetry.sector import coupled
from multiquark.symmetry.selection import relative_waves

ORBITALS = frozendict({1: 1, 2: 5, 3: 3})
"""How many orbital momenta a cluster of so many particles can have."""
MAX_LEVELS = 6
"""Of each."""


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

    @cached_property
    def extents(self) -> Float[np.ndarray, " levels"]:
        """The largest √(3⟨r⁴⟩/5⟨r²⟩) of its pairs. That is the rms distance for a Gaussian, and more for a
        long tail."""
        if (h := self.hamiltonian) is None:
            return np.zeros(1)
        states = self.rotated(0.0)[1]

        def moment(orbit: tuple[Pair, ...], power: int) -> np.ndarray:
            terms = [Term("moment", pair, np.eye(h.channels), Power(1.0, power)) for pair in orbit]
            return np.diag(states.T @ Integrals(h, terms, kinetic=0.0).within(self.basis)[0] @ states)

        return np.sqrt(np.max([0.6 * moment(orbit, 4) / moment(orbit, 2) for orbit in h.pair_orbits], axis=0))

    def rotated(self, angle: float) -> tuple[Complex[np.ndarray, " levels"], Complex[np.ndarray, "size levels"]]:
        """The levels solved again at this angle, with their coefficients."""
        return self._solved(angle) if angle else self._unrotated

    @cached_property
    def _unrotated(self) -> tuple[np.ndarray, np.ndarray]:
        return self._solved(0.0)

    def _solved(self, angle: float) -> tuple[np.ndarray, np.ndarray]:
        if self.hamiltonian is None:
            return np.zeros(1), np.ones((1, 1))
        spectrum = diagonalise(matrices := Integrals(self.hamiltonian).within(self.basis), self.count)
        if not angle:
            # Once more without the penalty, since the channels' direct part counts on exact energies and overlaps.
            states = spectrum.coefficients(len(spectrum.energies(self.count)))
            energies, mixing = eigh(*(states.T @ matrices @ states))
            return energies, states @ (mixing * np.sign(np.diag(mixing)))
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
            return summed(slopes)

        return np.array([block_diag(*matrices) for matrices in zip(*blocks, strict=True)]), derivatives


class Clusters:
    """Solves the clusters of a Hamiltonian's splits, each only once."""

    def __init__(self, hamiltonian: Hamiltonian) -> None:
        self.hamiltonian = hamiltonian
        self._alone: dict[object, tuple[Hamiltonian, str]] = {}
        self._solved: dict[object, ClusterLevels] = {}

    def levels(self, split: Split, place: int, orbital: int, levels: int, sizes: Sizes) -> ClusterLevels:
        if len(split.clusters[place]) == 1:
            own = split.products.shape[1 + place]
            return ClusterLevels(None, Basis(np.zeros((1, 0, 0)), np.zeros((1, 0)), np.eye(1, own)), 1)
        h, digest = self.alone(split, place, orbital)
        known = split.states[place] if split.states and (orbital, levels) == (split.orbitals[place], 1) else {}
        if known.get("kind") == "gaussian":
            return ClusterLevels(h, Basis(*(known[name] for name in Basis._fields)), levels)
        size = sizes.pair + 2 * (levels - 1) if len(h.masses) == 2 else sizes.triple * (1 + levels) // 2
        if (key := (h, levels, size, sizes.rotatable)) not in self._solved:
            name = f"clusters/{digest}_{levels}_{size}_{sizes.rotatable}"
            if (fields := cache.read(name)) is None:
                cache.write(name, fields := [field.tolist() for field in _optimised(*key)])
            self._solved[key] = ClusterLevels(h, Basis(*map(np.array, fields)), levels)
        return self._solved[key]

    def alone(self, split: Split, place: int, orbital: int) -> tuple[Hamiltonian, str]:
        """A cluster's Hamiltonian, and a digest that is the same for every cluster with the same levels."""
        if (key := (split.multiplets, place, orbital)) not in self._alone:
            h, cluster = self.hamiltonian, split.clusters[place]
            space = split.products.take(0, axis=2 - place)

            def own(matrix: np.ndarray) -> np.ndarray:
                return (space.T @ matrix @ space).round(13) + 0.0

            terms = [
                replace(t, pair=(cluster.index(t.pair[0]), cluster.index(t.pair[1])), matrix=own(t.matrix))
                for t in h.terms
                if set(t.pair) <= set(cluster)
            ]
            group = [
                Permutation(tuple(cluster.index(p.order[i]) for i in cluster), own(p.matrix))
                for p in h.group
                if all(i in cluster or i == image for i, image in enumerate(p.order))
            ]
            masses = [h.masses[i] for i in cluster]
            # A meson and its antiparticle must get the very same basis, or C would not map one onto the other.
            masses = sorted(masses, reverse=True) if len(masses) == 2 else masses
            alone = Hamiltonian(tuple(masses), tuple(terms), tuple(group), orbital=orbital)
            content = [masses, orbital, [(t.exchanges, sha256(samples(t).tobytes()).digest()) for t in terms]]
            matrices = np.array([t.matrix for t in terms] + [p.matrix for p in group]).round(9) + 0.0
            digest = sha256(repr(content).encode() + matrices.tobytes()).hexdigest()
            twin = next((each for each in self._alone.values() if each[1] == digest), None)
            self._alone[key] = twin or (alone, digest)
        return self._alone[key]

    def channels(self, ceiling: float) -> list[Split]:
        """Every channel of two clusters that opens under this energy, lowest first. Some may vanish by symmetry."""
        found, total = [], self.hamiltonian.orbital
        for split in self.two_cluster_splits():
            if split.hadrons and split.energy > ceiling:  # That is its lowest channel.
                continue
            orbitals = [range(ORBITALS[len(cluster)]) for cluster in split.clusters]
            grounds = [min(self.levels(split, k, L, 1, ROUGH).energies[0] for L in orbitals[k][:2]) for k in (0, 1)]
            ladders = [list(self._ladder(split, k, orbitals[k], ceiling - grounds[1 - k])) for k in (0, 1)]
            for (a, m, first), (b, n, second) in product(*ladders):
                excited = (split.clusters[0],) * a + (split.clusters[1],) * b
                channel = replace(
                    split,
                    energy=first + second + constant_between(self.hamiltonian, split),
                    excited=excited,
                    levels=(m, n),
                )
                for wave, inner in product(relative_waves(a, b, total), map(int, coupled(a, b))):
                    if total in coupled(inner, wave):
                        found.append(replace(channel, wave=wave, inner_orbital=inner))
        return sorted((channel for channel in found if channel.energy < ceiling), key=lambda channel: channel.energy)

    def two_cluster_splits(self) -> list[Split]:
        """One for each pair of multiplets, without the wave functions that it may hold."""
        splits = [s for s in self.hamiltonian.splits if len(s.clusters) == 2 and max(map(len, s.clusters)) in ORBITALS]
        return list({split.multiplets: replace(split, states=()) for split in splits[::-1]}.values())

    def _ladder(self, split: Split, place: int, orbitals: range, ceiling: float) -> Iterator[tuple[int, int, float]]:
        """The orbital momentum, number and energy of each level under the ceiling."""
        for orbital in orbitals:
            for levels in count(1):
                energies = self.levels(split, place, orbital, levels, ROUGH).energies
                if energies[-1] > ceiling or len(energies) < levels:
                    break
                if levels > MAX_LEVELS:
                    raise InputError(f"The window reaches past the first {MAX_LEVELS} levels of a hadron: lower it.")
            if orbital and energies[0] > ceiling:  # A higher orbital momentum lies higher still.
                return
            yield from ((orbital, level, energy) for level, energy in enumerate(energies.tolist()) if energy < ceiling)


def constant_between(h: Hamiltonian, split: Split) -> float:
    """What is left of the potential at a large distance. It tells the thresholds of two point particles apart."""
    vector, tails = split.products[:, 0, 0], ((term, term.radial.tail) for term in split.terms_between(h.terms))
    return round(
        sum(float(vector @ t.matrix @ vector) * tail.strength for t, tail in tails if tail and not tail.exponent), 12
    )


def _optimised(h: Hamiltonian, levels: int, size: int, rotatable: bool) -> Basis:
    rng, shapes = np.random.default_rng(0), packets(h)
    first = starting_basis(shapes, h, levels, rng)
    *_, basis = grown(Integrals(h), first.take(np.arange(min(first.size, size))), shapes, h, levels, size, rng)
    if rotatable:
        return refine(Stretched(h), basis, len(SCALES) * levels, iterations=100)
    return refine(Integrals(h), basis, levels, iterations=200)

"""Starting shapes: the clusters of a split as one Gaussian each, with their best channel vector."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

import numpy as np
from jaxtyping import Float

from multiquark.errors import InputError
from multiquark.hamiltonian import Form, Hamiltonian, Pair, Permutation, ProductPermutation, Split
from multiquark.models import Radial
from multiquark.solution import Amplitudes
from multiquark.solvers.harmonics import solid_harmonics
from multiquark.symmetry.quarks import Cluster
from multiquark.symmetry.space import Matrix

type Stiffness = Float[np.ndarray, "jacobi jacobi"]
PACKET_WIDTHS = (5.0, 15.0)
"""Of a `WavePacket` in an S wave, and in a higher one, where the barrier would make the narrow one cost 60 MeV."""


@dataclass(frozen=True, eq=False)
class Packet:
    """exp(−½ xᵀ A x) × 𝒴_L(direction·x) × vector, times (u·x)·(w·x) if `scalar` is (u, w)."""

    split: Split
    inner: Stiffness
    """A, which is zero along the motion of one cluster against another."""
    vector: Float[np.ndarray, " channels"]
    scalar: tuple[Form, ...]
    direction: Form
    energy: float
    """A rough value, to rank the packets of one split."""

    @property
    def gaps(self) -> list[tuple[Cluster, Cluster]]:
        return list(combinations(self.split.clusters, 2))

    def stiffness(self, frequency: float) -> Stiffness:
        """A, with the clusters held together by a harmonic well."""
        along_gaps = np.eye(len(self.inner)) - np.linalg.pinv(self.inner, rcond=1e-9) @ self.inner
        return self.inner + frequency * along_gaps


def inner_pairs(split: Split) -> list[Pair]:
    return [*combinations(sorted(cluster), 2) for cluster in split.clusters]


def drift_energy(precision: float) -> float:
    """About the kinetic energy left to clusters that are held far apart. Less would cost too many digits."""
    return max(0.1 * precision, 1e-5)


def packets(hamiltonian: Hamiltonian, every_split: bool = True) -> list[Packet]:
    """The best packet of each split that antisymmetry allows, lowest first; without splits, compact ones.

    Unless `every_split` is set, a split is left out if a lower one has the same clusters, no more excited.
    """
    found: list[Packet] = []
    for split in hamiltonian.splits:
        twins = [p.split.excited for p in found if p.split.clusters == split.clusters]
        if every_split or all(len(excited) > len(split.excited) for excited in twins):
            found += _allowed(hamiltonian, split)[:1]
    if not (found := found or compact_packets(hamiltonian)):
        raise InputError("No state has this symmetry and orbital momentum: choose others.")
    return found


def compact_packets(hamiltonian: Hamiltonian) -> list[Packet]:
    """With all the particles in one cluster, lowest first."""
    everything, identity = tuple(range(len(hamiltonian.masses))), np.eye(hamiltonian.channels)
    # Where antisymmetry forbids the plainest state, two more orbital quanta couple to a scalar.
    for quanta in (hamiltonian.orbital, hamiltonian.orbital + 2):
        if compact := _allowed(hamiltonian, Split((everything,), identity, 0.0, (everything,) * quanta)):
            break
    return [replace(p, split=replace(p.split, energy=p.energy)) for p in compact]


def _allowed(hamiltonian: Hamiltonian, split: Split) -> list[Packet]:
    """The packets of a split that survive antisymmetrisation, lowest first, without repeats."""
    found: dict[float, Packet] = {}
    for quanta in _orbital_quanta(hamiltonian, split):
        scalar, rest = (quanta[:2], quanta[2:]) if len(quanta) > hamiltonian.orbital else ((), quanta)
        direction = np.sum(rest, axis=0) if rest else np.ones(len(hamiltonian.jacobi))
        if direction.any() and (basis := _surviving(hamiltonian, split, scalar, direction)).size:
            inner, vector, energy = _self_consistent(hamiltonian, split, basis)
            energy += sum(1 / (u @ np.linalg.solve(inner + 1e-6 * np.eye(len(u)), u)) for u in quanta)
            found.setdefault(round(energy, 7), Packet(split, inner, vector, scalar, direction, energy))
    return [found[energy] for energy in sorted(found)]


def _orbital_quanta(hamiltonian: Hamiltonian, split: Split) -> Iterator[tuple[Form, ...]]:
    """Unit vectors that can carry the quanta: inside each excited cluster, then between the clusters."""

    def unit(a: Cluster, b: Cluster) -> Form:
        form = hamiltonian.separation(a, b)
        return form / np.linalg.norm(form)

    def inside(cluster: Cluster) -> list[Form]:
        alone = [unit((i,), tuple(j for j in cluster if j != i)) for i in cluster if len(cluster) > 2]
        return [unit((i,), (j,)) for i, j in combinations(cluster, 2)] + alone

    between = tuple(unit(*split.clusters[:2]) for _ in range(split.wave))
    if len(set(split.excited)) == 1:  # All of one cluster's quanta go into one of its modes.
        return ((form,) * len(split.excited) + between for form in inside(split.excited[0]))
    return (forms + between for forms in product(*map(inside, split.excited)))


def _surviving(hamiltonian: Hamiltonian, split: Split, scalar: tuple[Form, ...], direction: Form) -> np.ndarray:
    """The channel vectors for which antisymmetrisation keeps a good share of a packet."""
    shape = np.outer(*scalar) + np.outer(*scalar).T if scalar else np.eye(len(direction))

    def overlap(p: Permutation | ProductPermutation) -> float:
        turn = hamiltonian.rearrangement(p.order)
        along = (direction @ turn @ direction / (direction @ direction)) ** hamiltonian.orbital
        return float(along * np.vdot(shape, turn.T @ shape @ turn) / np.vdot(shape, shape))

    clusters = {frozenset(cluster) for cluster in split.clusters}
    kept = [p for p in hamiltonian.group if {frozenset(p.order[i] for i in c) for c in clusters} == clusters]
    antisymmetriser = np.mean([overlap(p) * p.matrix for p in kept], axis=0)
    weights, vectors = np.linalg.eigh(split.projector @ antisymmetriser @ split.projector)
    return vectors[:, weights > max(0.6 * weights[-1], 1e-6)]


def _self_consistent(hamiltonian: Hamiltonian, split: Split, basis: Matrix) -> tuple[Stiffness, np.ndarray, float]:
    """The best Gaussian: A = √(Σ k w wᵀ), where a pair's spring is k = ⅔ d⟨V⟩/dc at its own variance c."""
    pairs = inner_pairs(split)
    if not pairs:
        return np.zeros((len(hamiltonian.jacobi),) * 2), basis[:, 0], 0.0
    forms = hamiltonian.pair_forms[[hamiltonian.pairs.index(pair) for pair in pairs]]
    terms = [(pairs.index(term.pair), term) for term in hamiltonian.terms if term.pair in pairs]
    matrices = np.array([basis.T @ term.matrix @ basis for _, term in terms])
    variances = (forms**2).sum(axis=1)
    for _ in range(12):
        means, slopes = np.transpose([cloud_mean(term.radial, variances[k]) for k, term in terms])
        potentials, vectors = np.linalg.eigh(np.tensordot(means, matrices, 1))
        strengths = 2 / 3 * slopes * (matrices @ vectors[:, 0] @ vectors[:, 0])
        springs = np.bincount([k for k, _ in terms], strengths, len(pairs))
        # A pair that repels is held by the others; a floor keeps the cluster in one piece.
        springs = np.maximum(springs, 0.02 * np.abs(springs).max() + 1e-6)
        values, axes = np.linalg.eigh(forms.T @ (springs[:, None] * forms))
        inner = axes * np.sqrt(values * (values > 1e-12 * values[-1])) @ axes.T
        variances = pair_variances(forms, inner)
    return inner, basis @ vectors[:, 0], float(potentials[0] + 0.75 * np.trace(inner))


def cloud_mean(radial: Radial, variance: float) -> tuple[float, float]:
    """⟨V⟩ over a Gaussian cloud with variance c in each direction, and d⟨V⟩/dc."""
    t = np.arange(0.05, 7, 0.1)
    weights = t**2 * np.exp(-(t**2) / 2)
    weighted = radial(t * variance**0.5) * weights / weights.sum()
    return weighted.sum(), weighted @ (t**2 - 3) / (2 * variance)


def pair_variances(forms: Float[np.ndarray, "pairs jacobi"], stiffness: Stiffness) -> np.ndarray:
    """⟨(w·x)²⟩ along one direction, in the state exp(−½ xᵀ A x)."""
    return np.einsum("pa,ab,pb->p", forms, np.linalg.pinv(2 * stiffness, rcond=1e-9), forms)


@dataclass(frozen=True, eq=False)
class WavePacket:
    """The first split's packet, antisymmetrised, with exp(−½ (R/width)^(3/2)) between its clusters."""

    hamiltonian: Hamiltonian

    @cached_property
    def _packet(self) -> Packet:
        return packets(self.hamiltonian, every_split=False)[0]

    def __call__(self, x: Float[np.ndarray, "points jacobi 3"]) -> Amplitudes:
        h = self.hamiltonian
        images = [self._shape(h.rearrangement(p.order) @ x) for p in h.group]
        return np.einsum("gmp,gd->pmd", images, [p.matrix @ self._packet.vector for p in h.group])

    def _shape(self, x: Float[np.ndarray, "points jacobi 3"]) -> Float[np.ndarray, "orbital points"]:
        h, packet = self.hamiltonian, self._packet
        width = PACKET_WIDTHS[packet.split.wave > 0]
        gaps = [np.linalg.norm(h.separation(*gap) @ x, axis=-1) / width for gap in packet.gaps]
        radial = np.exp(-((x * (packet.inner @ x)).sum(axis=(1, 2)) + sum(gap**1.5 for gap in gaps)) / 2)
        if packet.scalar:
            radial *= ((packet.scalar[0] @ x) * (packet.scalar[1] @ x)).sum(axis=-1)
        return radial * np.array(solid_harmonics(h.orbital, *(packet.direction @ x).T) if h.orbital else [[1.0]])

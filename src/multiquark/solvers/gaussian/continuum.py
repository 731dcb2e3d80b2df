"""Channel functions: a level of each cluster, times a series of Gaussians in the distance between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product
from math import ceil, prod

import numpy as np
from jaxtyping import Complex, Float
from scipy.linalg import block_diag

from multiquark.hamiltonian import Hamiltonian, Pair, Split
from multiquark.solvers.gaussian.basis import Basis, Integrals
from multiquark.solvers.gaussian.clusters import ClusterLevels, Clusters, Sizes, carrier, channel_space

TILT = 0.06
"""The step of the differences that make a polynomial out of Gaussians. Smaller ones would lose digits."""


@dataclass(frozen=True, eq=False)
class Family:
    """Channels that differ only in their clusters' levels, and so share their Gaussians."""

    channels: list[Split]
    solved: tuple[ClusterLevels, ClusterLevels]
    basis: Basis
    """In the order (first cluster, second cluster, width, difference)."""
    widths: int

    def thresholds(self, angle: float) -> Complex[np.ndarray, " channels"]:
        first, second = (cluster_levels.rotated(angle)[0] for cluster_levels in self.solved)
        return np.array([first[c.levels[0]] + second[c.levels[1]] for c in self.channels])

    def contraction(self, angle: float) -> Complex[np.ndarray, "gaussians channels*widths"]:
        first, second = (cluster_levels.rotated(angle)[1] for cluster_levels in self.solved)
        pairs = np.transpose([np.kron(first[:, c.levels[0]], second[:, c.levels[1]]) for c in self.channels])
        return np.repeat(np.kron(pairs, np.eye(self.widths)), self.basis.size // len(pairs) // self.widths, axis=0)


def families(
    clusters: Clusters,
    channels: Sequence[Split],
    sizes: Sizes,
    frequencies: Float[np.ndarray, " widths"],
    exact: Sequence[Split] | None = None,
    left_out: Sequence[Split] = (),
) -> Iterator[Family]:
    """A relative Gaussian is exp(−½ frequency × (ŵ·x)²).

    Orbital quanta multiply the number of Gaussians, and their channels couple weakly, so those get smaller bases.
    So does a baryon, unless its channel is among the `exact` ones. A channel that will be `left_out`, by projection,
    keeps every frequency.
    """
    for key in dict.fromkeys((c.multiplets, c.orbitals, c.wave) for c in channels):
        first, *_ = members = [c for c in channels if (c.multiplets, c.orbitals, c.wave) == key]
        # The shares below are empirical: each quantum takes a tenth from a meson, and a twelfth from the series.
        rough = first.quanta or (exact is not None and not set(members) & set(exact))
        pair, triple = ceil(sizes.pair * (1 - first.quanta / 10)), max(2, sizes.triple // 2 if rough else sizes.triple)
        own = Sizes(pair, triple, sizes.rotatable)
        share = 1 if set(members) & set(left_out) else 1 - first.quanta / 12
        places = np.linspace(0, len(frequencies) - 1, ceil(len(frequencies) * share))
        widths = np.exp(np.interp(places, np.arange(len(frequencies)), np.log(frequencies)))
        counts = np.max([c.levels for c in members], axis=0) + 1
        a, b = (clusters.levels(first, k, first.orbitals[k], int(counts[k]), own) for k in (0, 1))
        yield Family(members, (a, b), _products(clusters.hamiltonian, first, (a, b), widths), len(widths))


def _products(h: Hamiltonian, channel: Split, solved: Sequence[ClusterLevels], frequencies: np.ndarray) -> Basis:
    clusters, n = channel.clusters, len(h.jacobi)
    *picks, widths = np.indices((solved[0].basis.size, solved[1].basis.size, len(frequencies))).reshape(3, -1)
    gap = h.separation(*clusters) / np.linalg.norm(h.separation(*clusters))
    stiffness = frequencies[widths, None, None] * np.outer(gap, gap)
    weights, quanta = frequencies[widths] ** 0.75, [[np.sqrt(frequencies[widths])[:, None] * gap] * channel.wave]
    parts = [cluster_levels.basis.take(pick) for cluster_levels, pick in zip(solved, picks, strict=True)]
    for cluster, cluster_levels, part, orbital in zip(clusters, solved, parts, channel.orbitals, strict=True):
        inner = (
            cluster_levels.hamiltonian.jacobi @ h.positions[list(cluster)]
            if cluster_levels.hamiltonian
            else np.zeros((0, n))
        )
        stiffness = stiffness + inner.T @ part.stiffness @ inner
        quanta.append([part.direction @ inner] * orbital)
    main = carrier(clusters)
    vector = parts[main].vector @ channel_space(channel, main).T * parts[1 - main].vector
    forms = [*own for own in sorted(quanta, key=len)]
    lengths = [np.sqrt((form * np.linalg.solve(stiffness, form[..., None])[..., 0]).sum(axis=1)) for form in forms]
    tilts, factors = zip(*_scalar([f / length[:, None] for f, length in zip(forms, lengths, strict=True)]), strict=True)
    stiffness = np.stack([stiffness - tilt for tilt in tilts], axis=1).reshape(-1, n, n)
    vector = (vector * (2**0.75 * weights * prod(lengths))[:, None])[:, None] * np.array(factors)[:, None]
    return Basis(stiffness, np.ones((len(stiffness), n)), vector.reshape(len(stiffness), -1))


def _scalar(forms: list[np.ndarray]) -> Iterator[tuple[np.ndarray | float, float]]:
    """Orbital quanta coupled to L = 0, as Σ factor × exp(½ xᵀ tilt x).

    With p for p·x, two quanta give p·q, and four give (p·r)(q·r) − (p·q) r²/3, where r carries two of them.
    Each scalar product is the derivative of exp(t p·q) at t = 0.
    """
    monomials: dict[int, list[tuple[float, list[Pair]]]] = {
        0: [(1.0, [])],
        2: [(1.0, [(0, 1)])],
        4: [(1.0, [(0, 2), (1, 3)]), (-1 / 3, [(0, 1), (2, 3)])],
    }
    for factor, pairs in monomials[len(forms)]:
        outers = [forms[a][:, :, None] * forms[b][:, None] for a, b in pairs]
        for signs in product((1, -1), repeat=len(pairs)):
            tilt = sum(sign * TILT * (outer + outer.mT) for sign, outer in zip(signs, outers, strict=True))
            yield tilt, factor * prod(signs) / (2 * TILT) ** len(pairs)


def contracted(parts: Sequence[Family]) -> tuple[Basis, Float[np.ndarray, "gaussians functions"]]:
    """All their Gaussians, and the real coefficients of their channel functions."""
    basis = reduce(Basis.join, (family.basis for family in parts))
    return basis, block_diag(*(family.contraction(0.0) for family in parts))


def distinct(clusters: Clusters, channels: Sequence[Split], frequency: float) -> list[Split]:
    """Without those that the symmetries remove or make equal to an earlier one, judged at a large distance."""
    if not (parts := list(families(clusters, channels, Sizes(4, 6), np.array([frequency])))):
        return []
    basis, coefficients = contracted(parts)
    overlap = coefficients.T @ Integrals(clusters.hamiltonian, []).within(basis)[1] @ coefficients
    kept = []
    for place, channel in enumerate(channel for family in parts for channel in family.channels):
        # A channel that survives keeps a norm of at least 1/|group|, and one that vanishes only rounding and tails.
        if overlap[place, place] * len(clusters.hamiltonian.group) > 0.02:
            kept.append(channel)
            overlap = overlap - np.outer(overlap[place], overlap[place]) / overlap[place, place]
    return sorted(kept, key=lambda channel: channel.energy)

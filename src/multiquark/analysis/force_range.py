"""How far the force between two hadrons reaches. A trap tells about their binding only if it is wider than that."""

from math import inf

import numpy as np
from jaxtyping import Float

from multiquark.hamiltonian import Hamiltonian, Split

RADII = 1.5
"""Hadrons exchange quarks while they overlap, which is out to about this many of their own rms distances."""
WEAK_TAIL = 0.1
"""Bargmann's bound: a potential binds nothing unless 2μ ∫ r |V| dr exceeds 1. A tail with this much is negligible."""
NEAREST, FARTHEST, POINTS = 0.5, 2000.0, 400


def force_range(hamiltonian: Hamiltonian) -> float:
    """The hadrons' own size, or the distance past which the force between them is negligible; that may be infinite."""
    h, lowest = hamiltonian, hamiltonian.splits[0]
    distances, reach = np.geomspace(NEAREST, FARTHEST, POINTS), RADII * lowest.radius
    for clusters in dict.fromkeys(split.clusters for split in h.splits if len(split.clusters) == 2):
        splits = {split.multiplets: split for split in h.splits[::-1] if split.clusters == clusters}
        potential = _lowest_potential(h, list(splits.values()), distances) - lowest.energy
        # A higher threshold's force counts only where it pulls that channel under the lowest.
        strength = np.abs(potential) if clusters == lowest.clusters else np.maximum(-potential, 0)
        shells = 2 * h.reduced_mass(*clusters) * distances * strength * np.gradient(distances)
        tails = np.cumsum(shells[::-1])[::-1]
        reach = max(reach, distances[tails > WEAK_TAIL].max(initial=0.0))
        if any(_has_power_tail(h, split) for split in splits.values()):
            return inf
    return float(reach)


def _has_power_tail(h: Hamiltonian, split: Split) -> bool:
    """Whether a force that never ends acts between these colour singlets. An attractive 1/r binds, however weak."""
    lasting = [term for term in split.terms_between(h.terms) if term.radial.tail and term.radial.tail.strength]
    return any(np.abs(split.projector @ term.matrix @ split.projector).max() > 1e-9 for term in lasting)


def _lowest_potential(h: Hamiltonian, splits: list[Split], distances: np.ndarray) -> Float[np.ndarray, " points"]:
    """The lowest eigenvalue of threshold + V(R) among these channels, for hadrons as points at the distance R."""
    first = splits[0].clusters[0]
    parts = [(term.matrix, term.radial(distances)) for term in splits[0].terms_between(h.local_terms)]
    for term in splits[0].terms_between(h.terms):
        if term.exchanges:  # It leads to other hadrons, so it counts as the strongest attraction that it could be.
            parts.append((np.linalg.norm(term.matrix, 2) * np.eye(h.channels), -np.abs(term.radial(distances))))
    if h.fields:
        # The hadrons lie flat across their distance, so that its rounding leaves their own shapes alone.
        inside = np.random.default_rng(0).normal(size=(len(h.masses), 3)) * splits[0].radius * [0.5, 0.5, 0]
        positions = inside + np.multiply.outer(distances, np.outer(np.isin(range(len(h.masses)), first), [0, 0, 1]))
        values = [field.values(positions) for field in h.fields]
        parts += [(field.matrix, (value - value[-1]).round(6)) for field, value in zip(h.fields, values, strict=True)]
    spaces = [split.products.reshape(h.channels, -1) for split in splits]
    space = np.hstack(spaces)
    thresholds = np.diag([split.energy for split, own in zip(splits, spaces, strict=True) for _ in own.T])
    matrices = [np.multiply.outer(values, (space.T @ matrix @ space).round(12)) for matrix, values in parts]
    return np.linalg.eigvalsh(thresholds + np.sum(matrices, axis=0))[:, 0]

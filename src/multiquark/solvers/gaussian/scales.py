"""Starting functions for forces that act far inside or far outside the packets.

Growth only varies the functions that it has. It would never meet a narrow well, or one beyond the confining wall, and
would converge on a higher level instead.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import inf

import numpy as np
from jaxtyping import Float

from multiquark.hamiltonian import Hamiltonian, Pair, Term
from multiquark.models.radial import Cored, Power, Screened
from multiquark.solvers.gaussian.basis import Basis, Integrals
from multiquark.solvers.gaussian.growth import grown
from multiquark.solvers.gaussian.radial import geometric_series, grid
from multiquark.solvers.gaussian.spectrum import PENALTY, diagonalise
from multiquark.solvers.packet import Packet, inner_pairs, pair_variances

INWARD_REACH, OUTWARD_REACH = 2.5, 4.0
"""Growth itself finds a force that peaks within these factors of a packet's widths."""
WEAK_REACH = 20.0
"""A well that cannot hold a state only dents one. Growth follows that dent down to this share of a width, since a
candidate can be 4.6 times narrower than its parent, and a refinement narrows it by up to e² more."""
WEAKEST = 1e-3
"""Of μr³|V′|, which must be about 1 to bind. It is also the share of a well's effect that wide functions miss."""
BORROMEAN, BORROMEAN_SIZE = 0.4, 20
"""A well that is too weak to bind a pair can bind N particles, from 2/N of that strength. Above
this value of μr³|V′|, such a state gets a basis of this size."""
INWARD_RATIO, OUTWARD_RATIO = 2.0, 1.2
"""Of neighbouring widths. A state in a far well is a shell, which only differences of like Gaussians can make."""
HOLDING_FREQUENCY = 0.16
"""Brings a packet's clusters into contact."""


def pair_widths(h: Hamiltonian, packet: Packet) -> Float[np.ndarray, " pairs"]:
    return np.sqrt(2 * pair_variances(h.pair_forms, packet.stiffness(HOLDING_FREQUENCY)))


def hidden_widths(h: Hamiltonian, packet: Packet, weakest: float = WEAKEST) -> dict[Pair, Float[np.ndarray, " widths"]]:
    """For each pair that has such a force, the widths b of exp(−r²/2b²) that lead from the packet's to the force's."""
    widths, found = pair_widths(h, packet), {}
    for pair, width in zip(h.pairs, widths, strict=True):
        own = [term for term in h.terms if term.pair == pair]
        peaks, series = [r for term in own for r in _peaks(h, term, weakest)], []
        strong = [r for term in own for r in _peaks(h, term, BORROMEAN)]
        if peaks and min(min(strong, default=inf) * INWARD_REACH, min(peaks) * WEAK_REACH) < widths.min():
            series += [*geometric_series(min(peaks) / 4, width, INWARD_RATIO)[:-1]]
        if strong and max(strong) > widths.max() * OUTWARD_REACH:
            series += [*geometric_series(max(strong) / 10, max(strong) / 2, OUTWARD_RATIO)]
        if series:
            found[pair] = np.array(series)
    return found


def _peaks(h: Hamiltonian, term: Term, weakest: float) -> list[float]:
    """Where a force is strongest beside the zero-point pressure: the maxima of μr³|V′|. Confinement has none."""
    radial = term.radial
    if isinstance(radial, Power | Screened):
        return []
    if isinstance(radial, Cored) and not isinstance(radial.inner, Power):  # A core only weakens such a force.
        radial = radial.inner
    edges, mass = grid([radial]), h.reduced_mass(term.pair[:1], term.pair[1:])
    r, force = np.sqrt(edges[1:] * edges[:-1]), np.diff(radial(edges)) / np.diff(edges)
    strength = mass * r**3 * np.abs(force) * np.abs(term.matrix).max()
    inner = strength[1:-1]
    return list(r[1:-1][(inner > strength[:-2]) & (inner >= strength[2:]) & (inner > weakest)])


def ladders(h: Hamiltonian, packet: Packet, rng: np.random.Generator) -> Iterator[Basis]:
    """The packet with some pairs set to each hidden width in turn: one pair, those of the clusters, or all."""
    if not (hidden := hidden_widths(h, packet)):
        return
    stiffness, strong = packet.stiffness(HOLDING_FREQUENCY), hidden_widths(h, packet, BORROMEAN)
    choices = [*([orbit[0]] for orbit in h.pair_orbits), *h.pair_orbits, inner_pairs(packet.split), h.pairs]
    for pairs in filter(None, dict.fromkeys(tuple(sorted(hidden.keys() & set(pairs))) for pairs in choices)):
        forms, widths = h.pair_forms[[h.pairs.index(pair) for pair in pairs]], hidden[pairs[0]]
        across = np.eye(len(stiffness)) - np.linalg.pinv(forms, rcond=1e-9) @ forms
        springs = forms.T @ forms * np.linalg.matrix_rank(forms, rtol=1e-9) / len(pairs)
        shapes = across @ stiffness @ across + springs / widths[:, None, None] ** 2
        yield with_best_vectors(h, np.concatenate([shapes, [stiffness]]), packet.direction)
        if len(pairs) > 1 and strong.keys() >= set(pairs) and (narrow := widths < pair_widths(h, packet).min()).any():
            yield from _squeezed(h, packet, pairs, shapes[narrow], widths[narrow], rng)


def _squeezed(
    h: Hamiltonian,
    packet: Packet,
    pairs: tuple[Pair, ...],
    shapes: np.ndarray,
    widths: np.ndarray,
    rng: np.random.Generator,
) -> Iterator[Basis]:
    """Bases grown while springs hold these pairs at two, then at eight times the size of their narrow well."""
    basis = None
    for width in 8 * widths[0], 32 * widths[0]:
        springs = [Power(1 / (2 * len(pairs) * h.reduced_mass(p[:1], p[1:]) * width**4), 2) for p in pairs]
        terms = (Term("spring", pair, np.eye(h.channels), spring) for pair, spring in zip(pairs, springs, strict=True))
        held = replace(h, terms=(*h.terms, *terms))
        basis = basis or with_best_vectors(held, shapes[:4], packet.direction)
        *_, basis = grown(Integrals(held), basis, [packet], held, 1, BORROMEAN_SIZE, rng)
        yield basis


def with_best_vectors(h: Hamiltonian, stiffness: np.ndarray, direction: np.ndarray) -> Basis:
    """Each Gaussian with the channel vector that it has in the lowest level, where it may take any."""
    size, channels = len(stiffness), h.channels
    directions = np.broadcast_to(direction, stiffness.shape[:2])
    shapes, axes = (np.repeat(field, channels, axis=0) for field in (stiffness, directions))
    every = Basis(shapes, axes, np.tile(np.eye(channels), (size, 1))).normalised(h.orbital)
    matrices = Integrals(h).within(every)
    # Antisymmetry makes many combinations vanish, and the narrowest function sets what rounding leaves of them.
    matrices[0] += PENALTY * np.abs(matrices[0]).max() * np.eye(every.size)
    vectors = diagonalise(matrices, 1).coefficients(1).reshape(size, channels)
    return Basis(stiffness, directions, vectors).take(vectors.any(axis=1)).normalised(h.orbital)

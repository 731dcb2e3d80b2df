"""Where new basis functions come from, and which of them are kept."""

from collections.abc import Iterator

import numpy as np
from jaxtyping import Float

from multiquark.hamiltonian import Hamiltonian
from multiquark.solvers.gaussian.basis import Basis, Integrals
from multiquark.solvers.gaussian.refine import is_sound, refine
from multiquark.solvers.gaussian.spectrum import PENALTY, Matrices, Spectrum, diagonalise
from multiquark.solvers.packet import Packet

ITERATIONS = 50
"""Of L-BFGS, after each growth."""
CANDIDATES = 12
"""For each function added."""
GAP_FREQUENCIES = (0.01, 0.04, 0.16)
"""The wells in which the clusters of a starting shape move against each other."""


def starting_basis(shapes: list[Packet], hamiltonian: Hamiltonian, levels: int, rng: np.random.Generator) -> Basis:
    """The first split's packet in a few wells, or every compact one, and some random functions like them.

    Other splits join later. A level of theirs that lay lower at this stage would starve the first of attention.
    """
    shapes = shapes[:1] if hamiltonian.splits else shapes
    return packet_basis(shapes).join(fresh(shapes, hamiltonian, 2 + 2 * levels, rng)).normalised(hamiltonian.orbital)


def packet_basis(shapes: list[Packet]) -> Basis:
    functions = [
        (stiffness, packet.direction, packet.vector)
        for packet in shapes
        for frequency in (GAP_FREQUENCIES if packet.gaps else (0.0,))
        for stiffness in _stiffnesses(packet, frequency)
    ]
    return Basis(*map(np.array, zip(*functions, strict=True)))


def _stiffnesses(packet: Packet, frequency: float) -> list[np.ndarray]:
    """One Gaussian, or two whose difference has the packet's factor (u·x)·(w·x)."""
    stiffness = packet.stiffness(frequency)
    if not packet.scalar:
        return [stiffness]
    u, w = (form / np.sqrt(form @ np.linalg.solve(stiffness, form)) for form in packet.scalar)
    return [stiffness + tilt * (np.outer(u, w) + np.outer(w, u)) for tilt in (0.2, -0.2)]


def fresh(shapes: list[Packet], hamiltonian: Hamiltonian, count: int, rng: np.random.Generator) -> Basis:
    """Distorted packets, with random directions and random admixtures of all channels."""
    chosen = [shapes[place] for place in rng.integers(len(shapes), size=count)]
    stiffness = np.array([packet.stiffness(np.exp(rng.uniform(-6, -1))) for packet in chosen])
    noise = rng.normal(size=(count, hamiltonian.channels)) / hamiltonian.channels**0.5
    vector = np.array([packet.vector for packet in chosen]) + noise * rng.choice([0.2, 3.0], size=(count, 1))
    return Basis(distorted(stiffness, rng), rng.normal(size=stiffness.shape[:2]), vector)


def distorted(stiffness: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """L exp(X) Lᵀ, where A = L Lᵀ and X is a random symmetric matrix."""
    noise = rng.normal(size=stiffness.shape) * rng.uniform(0.1, 0.5, size=(len(stiffness), 1, 1))
    values, axes = np.linalg.eigh(noise + noise.mT)
    factor = np.linalg.cholesky(stiffness) @ (axes * np.exp(values / 2)[:, None])
    return factor @ factor.mT


def _candidates(
    basis: Basis, shapes: list[Packet], hamiltonian: Hamiltonian, additions: int, rng: np.random.Generator
) -> Basis:
    """Copies of present functions, distorted or with one pair squeezed, and an eighth of fresh ones."""
    count = CANDIDATES * additions
    stiffness, direction, vector = basis.take(rng.integers(basis.size, size=count))
    forms = hamiltonian.pair_forms[rng.integers(len(hamiltonian.pairs), size=count)]
    variances = (forms * np.linalg.solve(stiffness, forms[..., None])[..., 0]).sum(axis=1)
    squeeze = np.exp(rng.uniform(0, 3, size=count)) / variances
    squeezed = stiffness + np.einsum("k,ka,kb->kab", squeeze, forms, forms)
    stiffness = np.where(rng.random((count, 1, 1)) < 0.4, squeezed, distorted(stiffness, rng))
    copies = Basis(stiffness, _jittered(direction, rng), _jittered(vector, rng))
    pool = copies.join(fresh(shapes, hamiltonian, count // 8 + 1, rng))
    return pool.take(is_sound(pool)).normalised(hamiltonian.orbital)


def _jittered(vectors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    noise = rng.normal(size=vectors.shape) * rng.uniform(0, 1, size=(len(vectors), 1)) ** 2
    return vectors + noise * np.sqrt((vectors**2).mean(axis=1, keepdims=True))


def grow(
    integrals: Integrals,
    basis: Basis,
    shapes: list[Packet],
    hamiltonian: Hamiltonian,
    levels: int,
    rng: np.random.Generator,
) -> Basis:
    """Grow by a quarter. The best candidates go in one at a time, so that each is judged beside those before it."""
    additions = max(2, basis.size // 4)
    pool = _candidates(basis, shapes, hamiltonian, additions, rng)
    matrices, kept = integrals.within(both := basis.join(pool)), list(range(basis.size))
    own = matrices.diagonal(axis1=1, axis2=2)
    for _ in range(additions):
        rows = matrices[:, kept]
        gains = _predicted_lowering(diagonalise(rows[:, :, kept]), rows, own, levels)
        gains[kept] = -np.inf
        kept.append(int(np.argmax(gains)))
    return both.take(kept)


def grown(
    integrals: Integrals,
    basis: Basis,
    shapes: list[Packet],
    hamiltonian: Hamiltonian,
    levels: int,
    size: int,
    rng: np.random.Generator,
    iterations: int = ITERATIONS,
) -> Iterator[Basis]:
    """Each basis on the way to exactly this size. Only the last is optimised in full."""
    while basis.size < size:
        yield (basis := refine(integrals, basis, levels, iterations // 3))
        basis = grow(integrals, basis, shapes, hamiltonian, levels, rng)
        basis = basis.take(np.arange(min(basis.size, size)))
    yield refine(integrals, basis, levels, iterations)


def _predicted_lowering(
    spectrum: Spectrum, cross: Matrices, own: np.ndarray, levels: int
) -> Float[np.ndarray, " pool"]:
    """How far each candidate, made orthogonal to the basis, would lower the levels (its secular equation).

    A level's μ and the candidate's form a 2 × 2 problem, in which the higher levels shift the candidate's in second
    order. Since E = shift + 1/μ, a rise δμ lowers the energy by δμ/μ².
    """
    mu = spectrum.inverses[:, None]
    overlap, along = (spectrum.vectors.T @ cross[1], spectrum.vectors.T @ (cross[0] - spectrum.shift * cross[1]))
    norm = np.maximum(own[0] + PENALTY - spectrum.shift * own[1] - (along**2).sum(axis=0), PENALTY)
    diagonal = (own[1] - (2 * overlap * along - mu * along**2).sum(axis=0)) / norm
    couplings = (overlap - mu * along) ** 2 / norm
    gains = np.zeros(len(norm))
    for level in range(levels):
        screening = (couplings[levels:] / (mu[level] - mu[levels:] + 1e-12)).sum(axis=0)
        half_gap = (mu[level] - diagonal - screening) / 2
        gains += (np.sqrt(half_gap**2 + couplings[level]) - half_gap) / mu[level] ** 2
    return gains


def _widened(basis: Basis, hamiltonian: Hamiltonian, factor: float) -> Basis:
    """Every function with its longest gap wider by this factor, and the clusters themselves unchanged."""
    gaps = np.array([form / np.linalg.norm(form) for form in hamiltonian.gap_forms])
    longest = gaps[np.einsum("ga,kab,gb->kg", gaps, np.linalg.inv(basis.stiffness), gaps).argmax(axis=1)]
    dilation = np.eye(gaps.shape[1]) - (1 - 1 / factor) * longest[:, :, None] * longest[:, None]
    direction = (dilation @ basis.direction[..., None])[..., 0]
    return Basis(dilation @ basis.stiffness @ dilation, direction, basis.vector).normalised(hamiltonian.orbital)


def stretch(integrals: Integrals, basis: Basis, hamiltonian: Hamiltonian, levels: int) -> Basis:
    """Widen the whole basis for as long as that lowers the levels.

    Clusters that drift apart need all functions to widen at once, which refinement finds very slowly.
    """
    energy = diagonalise(integrals.within(basis), levels).energies(levels).sum()
    while is_sound(wider := _widened(basis, hamiltonian, 1.4), margin=30).all():
        if (lowered := diagonalise(integrals.within(wider), levels).energies(levels).sum()) >= energy:
            break
        basis, energy = wider, lowered
    return basis


def with_tail(basis: Basis, hamiltonian: Hamiltonian) -> Basis:
    """With wider copies of the wider half. A molecule's tail is worth little energy, but much of its radius."""
    sizes = np.einsum("kaa->k", np.linalg.inv(basis.stiffness))
    copies = _widened(basis.take(np.argsort(sizes)[basis.size // 2 :]), hamiltonian, 2.0)
    return basis.join(copies.take(is_sound(copies)))

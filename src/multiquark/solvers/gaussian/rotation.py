"""The matrices of one basis at several angles, and their eigenvalues."""

from collections.abc import Callable, Sequence

import numpy as np
from jaxtyping import Complex
from scipy.linalg import eig, lu_factor, lu_solve
from scipy.sparse.linalg import eigs

from multiquark.hamiltonian import Hamiltonian
from multiquark.solution import Rotation
from multiquark.solvers.gaussian.blocks import Block, block_elements, symmetric_matrix
from multiquark.solvers.gaussian.operators import rotated_parts, summands
from multiquark.solvers.gaussian.projection import projected
from multiquark.solvers.gaussian.spectrum import PENALTY, diagonalise, orthonormal

LEVELS = 12
"""The real levels that are kept."""


class Spectra:
    """The first angle is zero. `thresholds` has each channel's at each angle, and `report` gets the percent done.

    `owners` has the channel that each function serves, or −1. A channel's own functions have combinations at each
    angle.
    """

    def __init__(
        self,
        hamiltonian: Hamiltonian,
        blocks: Sequence[Block],
        owners: np.ndarray,
        angles: Sequence[float],
        thresholds: Complex[np.ndarray, "angles channels"],
        report: Callable[[int], None],
    ) -> None:
        self.angles, self.thresholds, self.owners = angles, thresholds, owners
        self.asymptotic = np.concatenate([np.full(b.combinations.shape[-1], b.combinations.ndim > 2) for b in blocks])
        self.matrices = self._assembled(hamiltonian, blocks, report)

    def _assembled(
        self, hamiltonian: Hamiltonian, blocks: Sequence[Block], report: Callable[[int], None]
    ) -> Complex[np.ndarray, "angles 2 functions functions"]:
        operator = summands(hamiltonian, rotated_parts(hamiltonian, self.angles))
        matrices = symmetric_matrix(
            blocks, lambda a, b: block_elements(operator, blocks[a], blocks[b], is_rotated=True), report
        )
        # An optimised function has norm 1 before it is projected. A channel function gets that of its asymptotic part.
        norms = np.abs(np.diag(matrices[0, 1])) * len(hamiltonian.group)
        scales = np.where(self.asymptotic, np.maximum(norms, 0.1), 1) ** -0.5
        matrices *= np.outer(scales, scales)
        return matrices

    def rotated(self, place: int, centre: complex, radius: float) -> Rotation:
        """The eigenvalues in a disc."""
        energy, overlap = self.matrices[place]
        factors = lu_factor(energy - centre * overlap + PENALTY * np.eye(len(overlap)))
        inverses, vectors = _largest(lu_solve(factors, overlap), 1 / radius)
        return self._rotation(place, centre + 1 / inverses, vectors, overlap)

    def without(self, open_channels: Sequence[int]) -> Rotation:
        """The real levels, with these channels and their molecules left out."""
        matrices, is_open = self.matrices[0].real, np.isin(self.owners, open_channels)
        out, kept = is_open & self.asymptotic, ~is_open
        mixing = orthonormal(matrices[1][out][:, out])
        closed = projected(
            matrices[:, kept][:, :, kept],
            matrices[:, kept][:, :, out] @ mixing,
            mixing.T @ matrices[0][out][:, out] @ mixing,
        )
        levels = min(LEVELS, int(kept.sum()))
        spectrum, vectors = diagonalise(closed, levels), np.zeros((len(kept), levels))
        vectors[kept] = spectrum.coefficients(levels)
        vectors[out] = -mixing @ (mixing.T @ (matrices[1][out] @ vectors))
        return self._rotation(0, spectrum.energies(levels), vectors, matrices[1])

    def _rotation(self, place: int, energies: np.ndarray, vectors: np.ndarray, overlap: np.ndarray) -> Rotation:
        """A channel's weight is ⟨Ψ|P|Ψ⟩ without conjugation, where P projects onto that channel's functions."""
        projections, channels = overlap @ vectors, self.thresholds.shape[1]
        weights = np.zeros((len(energies), channels))
        for k in range(channels):
            own = self.asymptotic & (self.owners == k)
            inside = np.linalg.pinv(overlap[own][:, own], 1e-8) @ projections[own]
            weights[:, k] = ((projections[own] * inside).sum(axis=0) / (vectors * projections).sum(axis=0)).real
        return Rotation(len(overlap), self.angles[place], energies.astype(complex), weights, self.thresholds[place])


def _largest(matrix: Complex[np.ndarray, "size size"], least: float) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues of at least this modulus, with their vectors."""
    size = len(matrix)
    count = size // 6
    while True:
        values, vectors = eig(matrix) if count > size // 3 else eigs(matrix, count, v0=np.ones(size), tol=1e-8)
        if not (inside := np.abs(values) > least).all() or len(values) == size:
            return values[inside], vectors[:, inside]
        count = count * 3 // 2

"""The Hamiltonian with the open channels left out: Q H Q, where Q = 1 − Σ |k⟩⟨k| over their functions."""

from collections.abc import Callable

import numpy as np
from jaxtyping import Float

from multiquark.hamiltonian import Hamiltonian
from multiquark.solvers.gaussian.basis import Basis, Integrals, Matrices


def orthonormal(overlap: Float[np.ndarray, "size size"]) -> Float[np.ndarray, "size kept"]:
    """Combinations that span the functions, but for their near dependences."""
    scales = np.diag(overlap) ** -0.5
    norms, vectors = np.linalg.eigh(overlap * np.outer(scales, scales))
    return scales[:, None] * vectors[:, norms > 1e-10] / np.sqrt(norms[norms > 1e-10])


def projected(matrices: Matrices, cross: Matrices, among_open: Float[np.ndarray, "open open"]) -> Matrices:
    """From the plain matrices, the elements with the orthonormal open functions, and H among those."""
    mixed = (cross[0] - cross[1] @ among_open / 2) @ cross[1].T
    return matrices - np.array([mixed + mixed.T, cross[1] @ cross[1].T])


class Closed(Integrals):
    def __init__(self, hamiltonian: Hamiltonian, gaussians: Basis, coefficients: np.ndarray) -> None:
        super().__init__(hamiltonian)
        energy, overlap = coefficients.T @ super().differentiable(gaussians)[0] @ coefficients
        self._open, self._coefficients = self.kets(gaussians), coefficients @ (mixing := orthonormal(overlap))
        self._among_open = mixing.T @ energy @ mixing

    def differentiable(self, basis: Basis) -> tuple[Matrices, Callable[[Matrices], Basis]]:
        (matrices, plain), bras = super().differentiable(basis), self.bras(basis)
        cross = self.run(bras, self._open)[0] @ self._coefficients

        def derivatives(weights: Matrices) -> Basis:
            on_overlap = weights[0] @ (cross[1] @ self._among_open - cross[0]) - weights[1] @ cross[1]
            on_cross = 2 * np.array([-weights[0] @ cross[1], on_overlap]) @ self._coefficients.T
            return Basis(*map(np.add, plain(weights), self.run(bras, self._open, on_cross)[1], strict=True))

        return projected(matrices, cross, self._among_open), derivatives

"""The levels in a fixed basis, safe against nearly dependent functions."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.linalg import LinAlgError, eigh

from multiquark.errors import InputError

PENALTY = 2e-8
"""Added to the diagonal of H. It only raises energies, and it outweighs the rounding errors of the elements."""
DEPENDENT = 1e-7
"""A smaller μ belongs to a combination of functions that vanishes, and is no level."""

type Matrices = Float[np.ndarray, "2 bras kets"]
"""An operator's elements, then the overlaps."""


class Spectrum(NamedTuple):
    """The solutions of S v = μ (H − shift · S) v, which has no small denominators; E = shift + 1/μ."""

    shift: float
    inverses: Float[np.ndarray, " levels"]
    """μ, largest first."""
    vectors: Float[np.ndarray, "size levels"]
    """Orthonormal in H − shift · S."""

    def energies(self, levels: int) -> Float[np.ndarray, " levels"]:
        if (independent := int((self.inverses > DEPENDENT).sum())) < levels:
            raise InputError(f"This basis holds {independent} levels and not {levels}: ask for fewer.")
        return self.shift + 1 / self.inverses[:levels]

    def coefficients(self, levels: int) -> Float[np.ndarray, "size levels"]:
        """The normalised states."""
        return self.vectors[:, :levels] / np.sqrt(self.inverses[:levels])


def diagonalise(matrices: Matrices, levels: int | None = None) -> Spectrum:
    """The lowest levels, or all of them."""
    energy, overlap = matrices
    size = len(overlap)
    energy = energy + PENALTY * np.eye(size)
    best = float(np.min(np.diag(energy) / np.maximum(np.diag(overlap), 1e-12)))
    subset = None if levels is None else (max(size - levels, 0), size - 1)
    for depth in 2.0 * 4 ** np.arange(20):
        try:
            shift = best - depth
            inverses, vectors = eigh(overlap, energy - shift * overlap, subset_by_index=subset, check_finite=False)
        except LinAlgError:  # The shift is not yet below the spectrum.
            continue
        return Spectrum(shift, inverses[::-1], vectors[:, ::-1])
    raise InputError("The forces span too many scales for Gaussians, so widen or weaken the sharpest term.")


def orthonormal(overlap: Float[np.ndarray, "size size"]) -> Float[np.ndarray, "size kept"]:
    """Combinations that span the functions, but for their near dependences."""
    scales = np.diag(overlap) ** -0.5
    norms, vectors = np.linalg.eigh(overlap * np.outer(scales, scales))
    return scales[:, None] * vectors[:, norms > 1e-10] / np.sqrt(norms[norms > 1e-10])

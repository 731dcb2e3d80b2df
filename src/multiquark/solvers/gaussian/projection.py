"""The Hamiltonian with the open channels left out: Q H Q, where Q = 1 − Σ |k⟩⟨k| over their functions.

Those functions hold only a finite series of relative Gaussians. So a little of an open channel survives Q: a share δ²
of the norm of a Gaussian whose frequency lies between theirs. Large coefficients can make a false level out of that
remainder, anywhere above the open threshold. What stops them is a penalty η on the diagonal of H, which lifts such a
level by about η/δ², and a true one by about η. For a geometric series, δ² follows from the ratio of its frequencies:

    ratio   1.9     1.7     1.6     1.5     1.4
    δ²      3e-6    2e-7    2e-8    6e-10   5e-12

So each series below is dense enough that η/δ² exceeds 100, which leaves room for many functions to leak together.
"""

from collections.abc import Callable

import numpy as np
from jaxtyping import Float

from multiquark.solvers.gaussian.basis import Basis
from multiquark.solvers.gaussian.border import Bordered
from multiquark.solvers.gaussian.spectrum import Matrices

ROUGH_RATIO, ROUGH_PENALTY = 1.56, 1e-6
"""While a basis is optimised, where every open function adds to the cost of each step."""
FINE_RATIO = 1.44
"""For the final levels, which have only the usual `spectrum.PENALTY`."""
EDGE = 3.0
"""δ² grows steeply towards a series' lowest frequency, so a function's own must be higher by this factor."""


def reachable(basis: Basis, lowest_frequency: float) -> np.ndarray:
    """Which functions are narrow enough for a series to project the channels out of them."""
    return np.linalg.eigvalsh(basis.stiffness)[:, 0] > EDGE * lowest_frequency


def projected(matrices: Matrices, cross: Matrices, among_open: Float[np.ndarray, "open open"]) -> Matrices:
    """From the plain matrices, the elements with the orthonormal open functions, and H among those."""
    mixed = (cross[0] - cross[1] @ among_open / 2) @ cross[1].T
    return matrices - np.array([mixed + mixed.T, cross[1] @ cross[1].T])


class Closed(Bordered):
    """Q H Q for a basis that is being optimised. The open functions should have a series of ROUGH_RATIO."""

    def differentiable(self, basis: Basis) -> tuple[Matrices, Callable[[Matrices], Basis]]:
        (whole, bordered), size = super().differentiable(basis), basis.size
        cross, among_open = whole[:, :size, size:], whole[0, size:, size:]

        def derivatives(weights: Matrices) -> Basis:
            on_overlap = weights[0] @ (cross[1] @ among_open - cross[0]) - weights[1] @ cross[1]
            return bordered(np.concatenate([weights, [-weights[0] @ cross[1], on_overlap]], axis=2))

        closed = projected(whole[:, :size, :size], cross, among_open)
        closed[0] += ROUGH_PENALTY * np.eye(size)
        return closed, derivatives

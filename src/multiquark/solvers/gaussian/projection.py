"""The Hamiltonian with the open channels left out: Q H Q, where Q = 1 − Σ |k⟩⟨k| over their functions.

Those functions hold only a finite series of relative Gaussians. So a little of an open channel survives Q: a share δ²
of the norm of a Gaussian whose frequency lies between theirs. Large coefficients can make a false level out of that
remainder, anywhere above the open threshold. What stops them is a penalty η on the diagonal of H, which lifts such a
level by about η/δ², and a true one by about η. For a geometric series, δ² follows from the ratio of its frequencies:

    ratio   1.9     1.7     1.6     1.5     1.4
    δ²      3e-6    2e-7    2e-8    6e-10   5e-12

So each series below is dense enough that η/δ² exceeds 100, which leaves room for many functions to leak together.
"""

from collections.abc import Callable, Sequence

import numpy as np
from jaxtyping import Float

from multiquark.hamiltonian import Hamiltonian
from multiquark.solvers.gaussian.basis import Basis, Integrals, summed
from multiquark.solvers.gaussian.blocks import Block, block_elements, symmetric_matrix
from multiquark.solvers.gaussian.border import Border
from multiquark.solvers.gaussian.spectrum import Matrices, orthonormal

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


class Closed(Integrals):
    """Q H Q for a basis that is being optimised. The open functions should have a series of ROUGH_RATIO."""

    def __init__(self, hamiltonian: Hamiltonian, blocks: Sequence[Block]) -> None:
        super().__init__(hamiltonian)
        energy, overlap = symmetric_matrix(blocks, lambda a, b: block_elements(self.summands, blocks[a], blocks[b])[0])
        self._borders, self._mixing = [Border(self, block) for block in blocks], orthonormal(overlap)
        self._among_open = self._mixing.T @ energy @ self._mixing
        self._cuts = np.cumsum([block.combinations.shape[1] for block in blocks])[:-1]

    def differentiable(self, basis: Basis) -> tuple[Matrices, Callable[[Matrices], Basis]]:
        matrices, plain = self._with_images(basis, images := self.images(basis))
        elements, maps = zip(*(border(images) for border in self._borders), strict=True)
        cross = np.concatenate(elements, axis=2) @ self._mixing

        def derivatives(weights: Matrices) -> Basis:
            on_overlap = weights[0] @ (cross[1] @ self._among_open - cross[0]) - weights[1] @ cross[1]
            on_cross = np.split(2 * np.array([-weights[0] @ cross[1], on_overlap]) @ self._mixing.T, self._cuts, axis=2)
            return summed([plain(weights), *(own(part) for own, part in zip(maps, on_cross, strict=True))])

        closed = projected(matrices, cross, self._among_open)
        closed[0] += ROUGH_PENALTY * np.eye(basis.size)
        return closed, derivatives

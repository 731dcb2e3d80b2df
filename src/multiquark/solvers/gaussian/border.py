"""Gaussians that are being optimised, beside channel functions that stay as they are."""

from collections.abc import Callable

import numpy as np

from multiquark.solvers.gaussian.basis import Basis, Integrals, as_kets
from multiquark.solvers.gaussian.blocks import Block
from multiquark.solvers.gaussian.legs import Harmonics
from multiquark.solvers.gaussian.spectrum import Matrices


class Border:
    """The elements between plain Gaussians and a block's functions, on which the operator acts."""

    def __init__(self, integrals: Integrals, block: Block) -> None:
        self._integrals = integrals.between(Harmonics.single(integrals.orbital), block.harmonics, block.space)
        self._kets, self._combinations = as_kets(block.basis), block.combinations

    def __call__(self, images: Basis) -> tuple[Matrices, Callable[[Matrices], Basis]]:
        """From the Gaussians' images; with the map from weights to the derivatives of Σ weights × elements."""
        integrals, h = self._integrals, self._integrals.hamiltonian
        bras, count = integrals.bras(images), len(h.group)
        elements = integrals.elements(bras, self._kets) @ self._combinations

        def derivatives(weights: Matrices) -> Basis:
            slopes = integrals.derivatives(bras, self._kets, np.repeat(weights @ self._combinations.T, count, axis=1))
            stiffness, direction, vector = (field.reshape(-1, count, *field.shape[1:]) for field in slopes)
            return Basis(
                (h.turns @ stiffness @ h.turns.mT).sum(axis=1),
                (h.turns @ direction[..., None]).sum(axis=1)[..., 0],
                h.channel_images(vector, inverse=True).mean(axis=1),
            )

        return elements.reshape(2, -1, count, elements.shape[2]).sum(axis=2), derivatives

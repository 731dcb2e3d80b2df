"""Gaussians that are being optimised, beside channel functions that stay as they are."""

from collections.abc import Callable, Sequence

import numpy as np

from multiquark.hamiltonian import Hamiltonian
from multiquark.solvers.gaussian.basis import Basis, Integrals, as_kets
from multiquark.solvers.gaussian.blocks import Block, block_elements
from multiquark.solvers.gaussian.legs import Harmonics
from multiquark.solvers.gaussian.spectrum import Matrices, orthonormal


class Border:
    """The elements between plain Gaussians and a block's functions, on which the operator acts."""

    def __init__(self, integrals: Integrals, block: Block) -> None:
        self._integrals = integrals.between(Harmonics.single(integrals.orbital), block.harmonics, block.space)
        self._kets, self._combinations = as_kets(block.basis), block.combinations

    def __call__(self, images: Basis) -> tuple[Matrices, Callable[[Matrices], Basis]]:
        """From the Gaussians' images; with the map from weights to the derivatives of Σ weights × elements."""
        integrals, h = self._integrals, self._integrals.hamiltonian
        bras, count = integrals.bras(images), len(h.group)
        elements = integrals.run(bras, self._kets)[0] @ self._combinations

        def derivatives(weights: Matrices) -> Basis:
            slopes = integrals.run(bras, self._kets, np.repeat(weights @ self._combinations.T, count, axis=1))[1]
            stiffness, direction, vector = (field.reshape(-1, count, *field.shape[1:]) for field in slopes)
            return Basis(
                (h.turns @ stiffness @ h.turns.mT).sum(axis=1),
                (h.turns @ direction[..., None]).sum(axis=1)[..., 0],
                h.channel_images(vector, inverse=True).mean(axis=1),
            )

        return elements.reshape(2, -1, count, elements.shape[2]).sum(axis=2), derivatives


class Bordered(Integrals):
    """H in a basis that is followed by some channel functions, orthonormalised."""

    def __init__(self, hamiltonian: Hamiltonian, blocks: Sequence[Block]) -> None:
        super().__init__(hamiltonian)
        lower = {
            (a, b): block_elements(self, blocks[a], blocks[b])[0] for a in range(len(blocks)) for b in range(a + 1)
        }
        rows = [[lower[a, b] if b <= a else lower[b, a].mT for b in range(len(blocks))] for a in range(len(blocks))]
        matrices, self._borders = np.block(rows), [Border(self, block) for block in blocks]
        self._mixing = orthonormal(matrices[1])
        self._among = self._mixing.T @ matrices @ self._mixing
        self._cuts = np.cumsum([block.combinations.shape[1] for block in blocks])[:-1]

    def differentiable(self, basis: Basis) -> tuple[Matrices, Callable[[Matrices], Basis]]:
        (matrices, plain), images, size = super().differentiable(basis), self.images(basis), basis.size
        elements, maps = zip(*(border(images) for border in self._borders), strict=True)
        cross = np.concatenate(elements, axis=2) @ self._mixing

        def derivatives(weights: Matrices) -> Basis:
            on_cross = np.split(2 * weights[:, :size, size:] @ self._mixing.T, self._cuts, axis=2)
            slopes = [plain(weights[:, :size, :size]), *(own(part) for own, part in zip(maps, on_cross, strict=True))]
            return Basis(*(np.sum(fields, axis=0) for fields in zip(*slopes, strict=True)))

        return np.block([[matrices, cross], [cross.mT, self._among]]), derivatives

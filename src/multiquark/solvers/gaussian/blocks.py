"""Elements between large sets of Gaussians, of which only a few combinations are kept."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from jaxtyping import Complex, Float

from multiquark.hamiltonian import Hamiltonian
from multiquark.solvers.gaussian import kernel
from multiquark.solvers.gaussian.basis import Basis, Integrals, as_kets, share, turned
from multiquark.solvers.gaussian.lanes import WIDTH
from multiquark.solvers.gaussian.legs import Harmonics

CHUNK = 2e6
"""The numbers that one thread holds at a time."""

type Mixtures = Complex[np.ndarray, "mixtures 2+terms"]
"""As `kernel.mixed_elements` takes them."""


class Block(NamedTuple):
    """Gaussians of one angular form, whose vectors are coordinates in a space of channels."""

    basis: Basis
    harmonics: Harmonics
    space: Float[np.ndarray, "channels own"]
    combinations: Complex[np.ndarray, "*mixtures gaussians functions"]

    @classmethod
    def plain(cls, h: Hamiltonian, basis: Basis) -> Block:
        return cls(basis, Harmonics.single(h.orbital), np.eye(h.channels), np.eye(basis.size))

    @property
    def in_all_channels(self) -> Basis:
        return self.basis._replace(vector=self.basis.vector @ self.space.T)


def rotations(integrals: Integrals, angles: Sequence[float] = (0.0,)) -> Mixtures:
    """The whole operator, with x → x exp(iθ) at each angle."""
    exponents = np.array([1, -1, *integrals.operator.parameters[:, 2]])
    mixtures = np.exp(2j * np.outer(angles, exponents))
    mixtures[:, 1] *= integrals.operator.kinetic
    return mixtures


def named_parts(integrals: Integrals) -> tuple[list[str], Mixtures]:
    """The kinetic energy, and the terms of each name."""
    names = [term.name for term in integrals.terms]
    rows = [[1, 0, *(name == other for other in names)] for name in dict.fromkeys(names)]
    return ["kinetic", *dict.fromkeys(names)], np.array([[1, 1, *[0] * len(names)], *rows], dtype=complex)


def block_elements(
    integrals: Integrals,
    left: Block,
    right: Block,
    mixtures: Mixtures | None = None,
    permutations: Sequence[int] | None = None,
    overlaps: bool = True,
) -> Complex[np.ndarray, "mixtures 2 left right"]:
    """Each mixture's elements and the overlaps, from these of the group's permutations alone; by default, from all.

    The operator acts on `right`. A block with itself must give a symmetric matrix, since only half is computed.
    Without `overlaps`, those are incomplete, and an operator with no kinetic part may cost nothing.
    """
    h, own = integrals.hamiltonian, integrals.between(left.harmonics, right.harmonics, right.space)
    mixtures = rotations(integrals) if mixtures is None else mixtures
    chosen = np.arange(len(h.group)) if permutations is None else np.array(permutations, dtype=int)
    is_plain, is_complex = left.space.shape[1] == h.channels, bool(mixtures.imag.any())
    shape = (len(mixtures), 2, left.basis.size, right.combinations.shape[-1])
    half = np.zeros(shape, dtype=np.result_type(right.combinations, 1j if is_complex else 1.0))

    def images(vectors: np.ndarray) -> Float[np.ndarray, "vectors images matrices own"]:
        return np.tensordot(h.channel_images(vectors)[:, chosen], own.matrices, 1) / len(h.group)

    if not is_plain:  # Colour alone makes most of these vanish between hadrons.
        factors = images(left.space.T)
        lasting = (
            np.abs(factors[:, :, np.unique([0] * overlaps + [*own.operator.places[:, 1]]).astype(int)]).max(
                axis=(0, 2, 3), initial=0
            )
            > 1e-13
        )
        chosen, factors = chosen[lasting], factors[:, lasting]
    kets, size = as_kets(right.basis), left.basis.size
    spans = np.arange(1, size + 1) if left is right else np.full(size, kets.size)
    parts = 1 + len(mixtures) * (1 + is_complex)

    def work(span: slice) -> None:
        every = np.arange(size)[span]
        numbers = len(every) * (parts * kets.size + len(chosen) * (own.matrices[0].size + is_plain * h.channels))
        for rows in np.array_split(every, min(len(every), ceil(numbers / CHUNK))) if len(every) else ():
            basis, out = left.basis.take(rows), np.zeros((len(rows), parts, len(kets.vector), WIDTH))
            vectors = images(basis.vector @ left.space.T) if is_plain else np.tensordot(basis.vector, factors, 1)
            stiffness, direction = turned(basis, h.turns[chosen])
            legs = np.ascontiguousarray(direction.reshape(len(stiffness), -1, stiffness.shape[1]))
            bras = kernel.Bras(stiffness, legs, vectors.reshape(len(stiffness), *vectors.shape[2:]))
            kernel.mixed_elements(own.operator, bras, kets, spans[rows], mixtures, out)
            flat = out.reshape(len(rows), parts, -1)[..., : kets.size].swapaxes(0, 1)
            if left is right:
                flat = flat * ((1 + np.sign(rows[:, None] - np.arange(size))) / 2)
            real, imaginary = np.split(flat[1:], [len(mixtures)])
            half[:, 0, rows] = (real + 1j * imaginary if is_complex else real) @ right.combinations
            half[:, 1, rows] = flat[0] @ right.combinations

    if len(chosen) and len(own.operator.weights):
        share(work, spans * len(chosen))
    whole = left.combinations.mT[..., None, :, :] @ half
    return whole + whole.mT if left is right else whole

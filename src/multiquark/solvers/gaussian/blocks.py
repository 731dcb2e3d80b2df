"""Elements between large sets of Gaussians, of which only a few combinations are kept."""

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement
from math import ceil
from typing import NamedTuple

import numpy as np
from jaxtyping import Complex, Float

from multiquark.hamiltonian import Hamiltonian
from multiquark.solvers.gaussian import kernel
from multiquark.solvers.gaussian.basis import Basis, Stage, as_kets, share, stages, turned
from multiquark.solvers.gaussian.lanes import WIDTH
from multiquark.solvers.gaussian.legs import Harmonics
from multiquark.solvers.gaussian.operators import Summand

CHUNK = 2e6
"""The numbers that one thread holds at a time."""


class Block(NamedTuple):
    """Gaussians of one angular form, whose vectors are coordinates in a space of channels."""

    basis: Basis
    harmonics: Harmonics
    space: Float[np.ndarray, "channels own"]
    combinations: Complex[np.ndarray, "*angles gaussians functions"]

    @classmethod
    def plain(cls, h: Hamiltonian, basis: Basis) -> Block:
        return cls(basis, Harmonics.single(h.orbital), np.eye(h.channels), np.eye(basis.size))

    @property
    def in_all_channels(self) -> Basis:
        return self.basis._replace(vector=self.basis.vector @ self.space.T)


def block_elements(
    operator: Sequence[Summand],
    left: Block,
    right: Block,
    permutations: Sequence[int] | None = None,
    overlaps: bool = True,
    is_rotated: bool = False,
) -> Complex[np.ndarray, "parts 2 left right"]:
    """Each part's elements and the overlaps, from these of the group's permutations alone; by default, from all.

    The operator acts on `right`. A block with itself must give a symmetric matrix, since only half is computed.
    Without `overlaps`, those are incomplete, and an operator with no kinetic part may cost nothing. With `is_rotated`
    the parts are those of `rotated_parts`, and each two give one complex matrix.
    """
    h, parts = operator[0].hamiltonian, len(operator[0].parts)
    chosen = np.arange(len(h.group)) if permutations is None else np.array(permutations, dtype=int)
    own = stages(operator, left.harmonics, right.harmonics, right.space)
    rows = [_Rows(stage, left, chosen, overlaps and not stage.summand.exchanged) for stage in own]
    kets, size = as_kets(right.basis), left.basis.size
    spans = np.arange(1, size + 1) if left is right else np.full(size, kets.size)
    shape = (parts // (1 + is_rotated), 2, size, right.combinations.shape[-1])
    half = np.zeros(shape, dtype=complex if is_rotated else float)

    def work(span: slice) -> None:
        every = np.arange(size)[span]
        numbers = len(every) * (2 * (1 + parts) * kets.size + rows[0].numbers)
        for places in np.array_split(every, min(len(every), ceil(numbers / CHUNK))) if len(every) else ():
            flat = rows[0].elements(places, kets, spans[places])
            for exchange in rows[1:]:
                flat[1:] += exchange.elements(places, kets, spans[places])[1:]
            if left is right:
                flat = flat * ((1 + np.sign(places[:, None] - np.arange(size))) / 2)
            half[:, 0, places] = (flat[1::2] + 1j * flat[2::2] if is_rotated else flat[1:]) @ right.combinations
            half[:, 1, places] = flat[0] @ right.combinations

    if (images := sum(len(each.chosen) for each in rows)) and len(own[0].operator.weights):
        share(work, spans * images)
    whole = left.combinations.mT[..., None, :, :] @ half
    return whole + whole.mT if left is right else whole


class _Rows:
    """The images of a block's Gaussians, as the bras of one summand."""

    def __init__(self, stage: Stage, block: Block, chosen: np.ndarray, overlaps: bool) -> None:
        self.stage, self.block, self.chosen, self.h = stage, block, chosen, stage.summand.hamiltonian
        self._factors = None
        if block.space.shape[1] < self.h.channels:  # Colour alone makes most images vanish between hadrons.
            factors = self._images(block.space.T)
            used = np.unique([0] * overlaps + [*stage.operator.places[:, 1]]).astype(int)
            lasting = np.abs(factors[:, :, used]).max(axis=(0, 2, 3), initial=0) > 1e-13
            self.chosen, self._factors = chosen[lasting], factors[:, lasting]
        self.numbers = len(self.chosen) * (stage.matrices[0].size + (self._factors is None) * self.h.channels)

    def _images(self, vectors: np.ndarray) -> Float[np.ndarray, "vectors images matrices own"]:
        return np.tensordot(self.h.channel_images(vectors)[:, self.chosen], self.stage.matrices, 1) / len(self.h.group)

    def elements(
        self, places: np.ndarray, kets: kernel.Kets, spans: np.ndarray
    ) -> Float[np.ndarray, "1+parts places kets"]:
        basis, operator = self.block.basis.take(places), self.stage.operator
        out = np.zeros((len(places), 1 + len(operator.kinetic), len(kets.vector), WIDTH))
        if len(self.chosen):
            if self._factors is None:
                vectors = self._images(basis.vector @ self.block.space.T)
            else:
                vectors = np.tensordot(basis.vector, self._factors, 1)
            stiffness, direction = turned(basis, self.h.turns[self.chosen] @ self.stage.summand.turn)
            legs = np.ascontiguousarray(direction.reshape(len(stiffness), -1, stiffness.shape[1]))
            bras = kernel.Bras(stiffness, legs, vectors.reshape(len(stiffness), *vectors.shape[2:]))
            kernel.part_elements(operator, bras, kets, spans, out)
        return out.reshape(*out.shape[:2], -1)[..., : kets.size].swapaxes(0, 1)


def symmetric_matrix(
    blocks: Sequence[Block],
    between: Callable[[int, int], np.ndarray],
    report: Callable[[int], None] = lambda percent: None,
) -> Complex[np.ndarray, "*stack functions functions"]:
    """From the elements between each block and itself or a later one. `report` is told the percent done."""
    edges = np.cumsum([0, *(block.combinations.shape[-1] for block in blocks)])
    pairs, matrix = list(combinations_with_replacement(range(len(blocks)), 2)), np.empty(0)
    done = np.cumsum([blocks[a].basis.size * blocks[b].basis.size for a, b in pairs])
    for (a, b), percent in zip(pairs, 100 * done // done[-1], strict=True):
        elements, rows, columns = between(a, b), slice(*edges[a : a + 2]), slice(*edges[b : b + 2])
        if not matrix.size:
            matrix = np.zeros((*elements.shape[:-2], edges[-1], edges[-1]), dtype=elements.dtype)
        matrix[..., rows, columns], matrix[..., columns, rows] = elements, elements.mT
        report(int(percent))
    return matrix

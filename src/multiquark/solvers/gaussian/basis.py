"""A basis of antisymmetrised correlated Gaussians, and an operator's matrices in it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, Self

import numba
import numpy as np
from jaxtyping import Float, Int

from multiquark.hamiltonian import Hamiltonian, Term
from multiquark.solvers.gaussian import kernel
from multiquark.solvers.gaussian.expansion import closed_forms, cloud_mean
from multiquark.solvers.gaussian.lanes import WIDTH, tiled
from multiquark.solvers.gaussian.legs import Harmonics, pairings
from multiquark.solvers.gaussian.spectrum import Matrices
from multiquark.threads import usable

ELEMENTS_PER_THREAD = 5000
"""Fewer would not repay a thread's start."""


class Basis(NamedTuple):
    """Functions exp(−½ xᵀAx) 𝒴_LM(u·x) χ, each projected onto the group's symmetry."""

    stiffness: Float[np.ndarray, "size n n"]
    direction: Float[np.ndarray, "size *vectors n"]
    """A channel's Gaussians have several vectors u, and `Harmonics` of their own."""
    vector: Float[np.ndarray, "size channels"]

    @property
    def size(self) -> int:
        return len(self.vector)

    def take(self, places: Sequence[int] | np.ndarray) -> Basis:
        return Basis(*(field[places] for field in self))

    def join(self, other: Basis) -> Basis:
        return Basis(*map(np.concatenate, zip(self, other, strict=True)))

    def dilated(self, factor: float) -> Basis:
        """Wider by this factor."""
        return self._replace(stiffness=self.stiffness / factor**2)

    def normalised(self, orbital: int) -> Basis:
        """With χ scaled so that each function has norm 1 before it is projected."""
        scales = np.linalg.det(2 * self.stiffness) ** 0.75 / np.linalg.norm(self.vector, axis=1)
        if orbital:
            pulled = np.linalg.solve(2 * self.stiffness, self.direction[..., None])[..., 0]
            scales /= (self.direction * pulled).sum(axis=1) ** (orbital / 2)
        return self._replace(vector=self.vector * scales[:, None])


class Integrals:
    """The elements of kinetic × (−½∇²) + Σ terms; by default, of the Hamiltonian itself."""

    def __init__(self, hamiltonian: Hamiltonian, terms: Sequence[Term] | None = None, kinetic: float = 1.0):
        whole = hamiltonian.potential if terms is None else terms
        distinct = {(one := np.eye(hamiltonian.channels)).tobytes(): one}  # Terms that share one share its products.
        terms = [replace(term, radial=radial) for term in whole for radial in closed_forms(hamiltonian, term)]
        terms.sort(key=lambda term: (term.pair, cloud_mean(term.radial)[1]))
        keys = [term.matrix.tobytes() for term in terms]
        distinct |= {key: term.matrix for key, term in zip(keys, terms, strict=True)}
        numbers = {key: number for number, key in enumerate(distinct)}
        places = [(hamiltonian.pairs.index(term.pair), numbers[key]) for key, term in zip(keys, terms, strict=True)]
        self.hamiltonian, self.orbital, self.terms = hamiltonian, hamiltonian.orbital, terms
        self.matrices = np.stack(list(distinct.values()), axis=1)
        self.operator = kernel.Operator(
            kinetic,
            hamiltonian.pair_forms,
            np.array(places, dtype=np.int64).reshape(-1, 2),
            np.array([cloud_mean(term.radial) for term in terms], dtype=float).reshape(-1, 3),
            *pairings(*[Harmonics.single(self.orbital)] * 2),
        )

    def between(self, bra: Harmonics, ket: Harmonics, space: np.ndarray | None = None) -> Self:
        """For functions with these harmonics. The kets' vectors may be coordinates in a space of a few channels."""
        other = copy(self)
        weights, edges = pairings(bra, ket)
        other.operator = self.operator._replace(weights=weights, edges=edges)
        other.matrices = self.matrices if space is None else self.matrices @ space
        return other

    def bras(self, basis: Basis) -> kernel.Bras:
        vectors = (basis.vector @ self.matrices.reshape(len(self.matrices), -1)).reshape(-1, *self.matrices.shape[1:])
        return kernel.Bras(*map(np.ascontiguousarray, (basis.stiffness, _as_legs(basis.direction), vectors)))

    def images(self, basis: Basis) -> Basis:
        """U_P φ(Px) / |group|, function by function: A → PᵀAP, u → Pᵀu, χ → U_P χ."""
        h = self.hamiltonian
        return Basis(*turned(basis, h.turns), h.channel_images(basis.vector).reshape(-1, h.channels) / len(h.group))

    def kets(self, basis: Basis) -> kernel.Kets:
        return as_kets(self.images(basis), len(self.hamiltonian.group))

    def run(
        self, bras: kernel.Bras, kets: kernel.Kets, weights: Matrices | None = None, triangle: bool = False
    ) -> tuple[Matrices, Basis]:
        """The elements, or their lower triangle; and with `weights`, the derivatives of their sum in the bras."""
        count = len(bras.vectors)
        spans = np.arange(1, count + 1) if triangle else np.full(count, kets.size)
        out, slopes = np.zeros((count, 2, kets.size)), kernel.Bras(*(np.zeros(field.shape) for field in bras))
        by_bra = np.empty((count, 2, 0)) if weights is None else weights.swapaxes(0, 1).copy()

        def work(part: slice) -> None:
            row = np.zeros((4 + (weights is not None) * bras.vectors.shape[1], len(kets.vector), WIDTH))
            own, gradient = (kernel.Bras(*(field[part] for field in fields)) for fields in (bras, slopes))
            kernel.elements(self.operator, own, kets, spans[part], by_bra[part], out[part], gradient, row)

        share(work, spans * kets.images)
        by_vector = (
            slopes.vectors.reshape(count, -1) @ self.matrices.reshape(len(self.matrices), -1).T
            if by_bra.size
            else slopes.vectors[:, 0]
        )
        by_stiffness = (slopes.stiffness + slopes.stiffness.mT) / 2
        return out.swapaxes(0, 1), Basis(by_stiffness, slopes.direction[:, 0], by_vector)

    def within(self, basis: Basis) -> Matrices:
        return self.differentiable(basis)[0]

    def differentiable(self, basis: Basis) -> tuple[Matrices, Callable[[Matrices], Basis]]:
        """The matrices, and the map from symmetric weights to the derivatives of Σ weights × elements."""
        bras, kets = self.bras(basis), self.kets(basis)
        lower = self.run(bras, kets, triangle=True)[0]
        return lower + np.tril(lower, -1).mT, lambda weights: self.run(bras, kets, 2 * weights)[1]


def turned(basis: Basis, turns: Float[np.ndarray, "images n n"]) -> tuple[np.ndarray, np.ndarray]:
    """PᵀAP and Pᵀu, function by function."""
    n = turns.shape[1]
    columns = turns.swapaxes(0, 1).reshape(n, -1)
    direction = (_as_legs(basis.direction) @ columns).reshape(basis.size, -1, len(turns), n).swapaxes(1, 2)
    rows = turns.transpose(1, 0, 2)
    congruences = (rows[:, None, :, :, None] * rows[None, :, :, None, :]).reshape(n * n, -1)
    stiffness = basis.stiffness.reshape(basis.size, -1) @ congruences
    return stiffness.reshape(-1, n, n), direction.reshape(-1, *basis.direction.shape[1:])


def as_kets(basis: Basis, images: int = 1) -> kernel.Kets:
    """Each function is the sum of so many neighbours."""
    fields = basis._replace(direction=_as_legs(basis.direction))
    padded = [np.concatenate([field, np.zeros((-basis.size % WIDTH, *field.shape[1:]))]) for field in fields]
    stiffness, direction, vector = map(tiled, padded)
    return kernel.Kets(stiffness, direction, vector, padded[2], images, basis.size // images)


def _as_legs(direction: np.ndarray) -> Float[np.ndarray, "size vectors n"]:
    return direction.reshape(len(direction), -1, direction.shape[-1])


def share(work: Callable[[slice], None], costs: Int[np.ndarray, " bras"]) -> None:
    """Divide the bras among the cores, if that pays. Each is computed alone, so no result depends on their number."""
    threads = usable(min(numba.config.NUMBA_NUM_THREADS, int(costs.sum()) // ELEMENTS_PER_THREAD))  # type: ignore[attr-defined]
    if threads < 2:
        work(slice(None))
        return
    cuts = [0, *np.searchsorted(np.cumsum(costs), np.arange(1, threads) * costs.sum() / threads), len(costs)]
    with ThreadPoolExecutor(threads - 1) as pool:
        others = [pool.submit(work, slice(a, b)) for a, b in pairwise(cuts[1:])]
        work(slice(0, cuts[1]))
        for other in others:
            other.result()

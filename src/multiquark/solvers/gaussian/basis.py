"""A basis of antisymmetrised correlated Gaussians, and an operator's matrices in it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numba
import numpy as np
from jaxtyping import Float, Int

from multiquark.hamiltonian import Hamiltonian, Term
from multiquark.solvers.gaussian import kernel
from multiquark.solvers.gaussian.expansion import closed_forms, cloud_mean
from multiquark.solvers.gaussian.lanes import WIDTH, tiled
from multiquark.solvers.gaussian.spectrum import Matrices
from multiquark.threads import usable

ELEMENTS_PER_THREAD = 5000
"""Fewer would not repay a thread's start."""


class Basis(NamedTuple):
    """Functions exp(−½ xᵀAx) 𝒴_LM(u·x) χ, each projected onto the group's symmetry."""

    stiffness: Float[np.ndarray, "size n n"]
    direction: Float[np.ndarray, "size n"]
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
        terms = [replace(term, radial=radial) for term in whole for radial in closed_forms(hamiltonian, term)]
        terms.sort(key=lambda term: (term.pair, cloud_mean(term.radial)[1]))
        # Terms that share a matrix share their channel products.
        distinct = {term.matrix.tobytes(): term.matrix for term in terms}
        distinct = {(one := np.eye(hamiltonian.channels)).tobytes(): one} | distinct
        places = [(hamiltonian.pairs.index(term.pair), list(distinct).index(term.matrix.tobytes())) for term in terms]
        self.orbital = hamiltonian.orbital
        self._matrices = np.hstack(list(distinct.values()))
        self._turns = np.array([hamiltonian.rearrangement(p.order) for p in hamiltonian.group])
        self._signs = np.hstack([p.matrix.T for p in hamiltonian.group]) / len(hamiltonian.group)
        self._congruences = np.einsum("gca,gdb->cdgab", self._turns, self._turns).reshape(self._turns[0].size, -1)
        self._operator = kernel.Operator(
            hamiltonian.orbital,
            kinetic,
            hamiltonian.pair_forms,
            np.array(places, dtype=np.int64).reshape(-1, 2),
            np.array([cloud_mean(term.radial) for term in terms], dtype=float).reshape(-1, 3),
        )

    def bras(self, basis: Basis) -> kernel.Bras:
        vectors = (basis.vector @ self._matrices).reshape(basis.size, -1, basis.vector.shape[1])
        return kernel.Bras(*map(np.ascontiguousarray, (basis.stiffness, basis.direction, vectors)))

    def images(self, basis: Basis) -> Basis:
        """U_P φ(Px) / |group|, function by function: A → PᵀAP, u → Pᵀu, χ → U_P χ."""
        n = basis.direction.shape[1]
        return Basis(
            (basis.stiffness.reshape(basis.size, -1) @ self._congruences).reshape(-1, n, n),
            (basis.direction @ self._turns).swapaxes(0, 1).reshape(-1, n),
            (basis.vector @ self._signs).reshape(-1, basis.vector.shape[1]),
        )

    def kets(self, basis: Basis) -> kernel.Kets:
        images = self.images(basis)
        padded = [np.concatenate([field, np.zeros((-images.size % WIDTH, *field.shape[1:]))]) for field in images]
        stiffness, direction, vector = map(tiled, padded)
        return kernel.Kets(stiffness, direction, vector, padded[2], len(self._turns), basis.size)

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
            kernel.elements(self._operator, own, kets, spans[part], by_bra[part], out[part], gradient, row)

        _share(work, spans * kets.images)
        by_vector = slopes.vectors.reshape(count, -1) @ self._matrices.T if by_bra.size else slopes.vectors[:, 0]
        return out.swapaxes(0, 1), Basis((slopes.stiffness + slopes.stiffness.mT) / 2, slopes.direction, by_vector)

    def within(self, basis: Basis) -> Matrices:
        return self.differentiable(basis)[0]

    def differentiable(self, basis: Basis) -> tuple[Matrices, Callable[[Matrices], Basis]]:
        """The matrices, and the map from symmetric weights to the derivatives of Σ weights × elements."""
        bras, kets = self.bras(basis), self.kets(basis)
        lower = self.run(bras, kets, triangle=True)[0]
        return lower + np.tril(lower, -1).mT, lambda weights: self.run(bras, kets, 2 * weights)[1]

    def rotated(self, left: Basis, right: Basis, angles: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
        """For L = 0: the elements at each angle θ, where x → x exp(iθ), and the overlaps."""
        exponents = np.array([1, -1, *self._operator.parameters[:, 2]])
        phases = np.exp(2j * np.outer(angles, exponents)) * np.array([1, self._operator.kinetic, *exponents[2:] ** 0])
        bras, kets, out = self.bras(left), self.kets(right), np.zeros((left.size, 1 + 2 * len(angles), right.size))

        def work(part: slice) -> None:
            own, row = kernel.Bras(*(field[part] for field in bras)), np.zeros((out.shape[1], len(kets.vector), WIDTH))
            kernel.rotated_elements(self._operator, own, kets, phases, out[part], row)

        _share(work, np.full(left.size, right.size * kets.images))
        return (out[:, 1::2] + 1j * out[:, 2::2]).swapaxes(0, 1), out[:, 0]


def _share(work: Callable[[slice], None], costs: Int[np.ndarray, " bras"]) -> None:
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

"""A basis of antisymmetrised correlated Gaussians, and an operator's matrices in it."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from functools import reduce
from itertools import pairwise
from typing import NamedTuple, Self

import numba
import numpy as np
from jaxtyping import Float, Int

from multiquark.hamiltonian import Hamiltonian, Term
from multiquark.solvers.gaussian import kernel
from multiquark.solvers.gaussian.lanes import WIDTH, tiled
from multiquark.solvers.gaussian.legs import Harmonics
from multiquark.solvers.gaussian.operators import Part, Summand, summands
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


class Stage(NamedTuple):
    """A summand of an operator, ready for functions of given harmonics."""

    summand: Summand
    operator: kernel.Operator
    matrices: Float[np.ndarray, "channels matrices own"]

    def bras(self, basis: Basis) -> kernel.Bras:
        vectors = (basis.vector @ self.matrices.reshape(len(self.matrices), -1)).reshape(-1, *self.matrices.shape[1:])
        stiffness, direction = turned(basis, self.summand.turn[None]) if self.summand.exchanged else basis[:2]
        return kernel.Bras(*map(np.ascontiguousarray, (stiffness, _as_legs(direction), vectors)))

    def gradient(self, slopes: kernel.Bras) -> Basis:
        """In the functions that `bras` was given."""
        stiffness, direction = (slopes.stiffness + slopes.stiffness.mT) / 2, slopes.direction[:, 0]
        if self.summand.exchanged:
            stiffness, direction = self.summand.turn @ stiffness @ self.summand.turn.T, direction @ self.summand.turn.T
        vector = slopes.vectors.reshape(len(stiffness), -1) @ self.matrices.reshape(len(self.matrices), -1).T
        return Basis(stiffness, direction, vector)


class Integrals:
    """The elements of kinetic × (−½∇²) + Σ terms; by default, of the Hamiltonian itself."""

    def __init__(self, hamiltonian: Hamiltonian, terms: Sequence[Term] | None = None, kinetic: float = 1.0):
        self.hamiltonian, self.orbital = hamiltonian, hamiltonian.orbital
        self.summands = summands(hamiltonian, [Part(kinetic, hamiltonian.potential if terms is None else terms)])
        self.stages = stages(self.summands, own := Harmonics.single(self.orbital), own, None)

    def between(self, bra: Harmonics, ket: Harmonics, space: np.ndarray | None = None) -> Self:
        """For functions with these harmonics. The kets' vectors may be coordinates in a space of a few channels."""
        other = copy(self)
        other.stages = stages(self.summands, bra, ket, space)
        return other

    def bras(self, basis: Basis) -> list[kernel.Bras]:
        return [stage.bras(basis) for stage in self.stages]

    def images(self, basis: Basis) -> Basis:
        """U_P φ(Px) / |group|, function by function: A → PᵀAP, u → Pᵀu, χ → U_P χ."""
        h = self.hamiltonian
        return Basis(*turned(basis, h.turns), h.channel_images(basis.vector).reshape(-1, h.channels) / len(h.group))

    def elements(self, bras: list[kernel.Bras], kets: kernel.Kets, triangle: bool = False) -> Matrices:
        """All of them, or their lower triangle."""
        count = len(bras[0].vectors)
        spans = np.arange(1, count + 1) if triangle else np.full(count, kets.size)
        out = self._run(bras, kets, spans, np.empty((len(bras), count, 2, 0)))[0]
        out[0, :, 0] += out[1:, :, 0].sum(axis=0)
        return out[0].swapaxes(0, 1)

    def derivatives(self, bras: list[kernel.Bras], kets: kernel.Kets, weights: Matrices) -> Basis:
        """Of Σ weights × elements, in the bras."""
        by_bra = np.repeat(weights.swapaxes(0, 1)[None], len(bras), axis=0)
        by_bra[1:, :, 1] = 0  # Only the first summand gives the overlap.
        slopes = self._run(bras, kets, np.full(by_bra.shape[1], kets.size), by_bra)[1]
        return summed(stage.gradient(own) for stage, own in zip(self.stages, slopes, strict=True))

    def _run(
        self, bras: list[kernel.Bras], kets: kernel.Kets, spans: np.ndarray, weights: np.ndarray
    ) -> tuple[Float[np.ndarray, "summands bras 2 kets"], list[kernel.Bras]]:
        out = np.zeros((len(bras), len(spans), 2, kets.size))
        slopes = [kernel.Bras(*(np.zeros(field.shape) for field in own)) for own in bras]

        def work(part: slice) -> None:
            for k, stage in enumerate(self.stages):
                row = np.zeros((4 + bool(weights.size) * bras[k].vectors.shape[1], len(kets.vector), WIDTH))
                own, gradient = (kernel.Bras(*(field[part] for field in fields[k])) for fields in (bras, slopes))
                kernel.elements(stage.operator, own, kets, spans[part], weights[k, part], out[k, part], gradient, row)

        share(work, spans * kets.images)
        return out, slopes

    def within(self, basis: Basis) -> Matrices:
        return self.differentiable(basis)[0]

    def differentiable(self, basis: Basis) -> tuple[Matrices, Callable[[Matrices], Basis]]:
        """The matrices, and the map from symmetric weights to the derivatives of Σ weights × elements."""
        return self._with_images(basis, self.images(basis))

    def _with_images(self, basis: Basis, images: Basis) -> tuple[Matrices, Callable[[Matrices], Basis]]:
        bras, kets = self.bras(basis), as_kets(images, len(self.hamiltonian.group))
        lower = self.elements(bras, kets, triangle=True)
        return lower + np.tril(lower, -1).mT, lambda weights: self.derivatives(bras, kets, 2 * weights)


def stages(every: Sequence[Summand], bra: Harmonics, ket: Harmonics, space: np.ndarray | None) -> list[Stage]:
    return [Stage(s, s.operator(bra, ket), s.matrices if space is None else s.matrices @ space) for s in every]


def summed(gradients: Iterable[Basis]) -> Basis:
    return Basis(*(reduce(np.add, fields) for fields in zip(*gradients, strict=True)))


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

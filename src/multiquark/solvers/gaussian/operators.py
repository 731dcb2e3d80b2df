"""Operators as the kernel takes them: the terms that share a pair and a matrix become one table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from multiquark.hamiltonian import Hamiltonian, Pair, Term
from multiquark.models import Radial
from multiquark.solvers.gaussian import kernel
from multiquark.solvers.gaussian.lanes import COEFFICIENTS, PIECES, aligned
from multiquark.solvers.gaussian.legs import Harmonics, pairings
from multiquark.solvers.gaussian.means import mean_table, samples


class Part(NamedTuple):
    """kinetic × (−½∇²) + Σ terms."""

    kinetic: float
    terms: Sequence[Term]


class _Rotated(NamedTuple):
    """The real part of phase × V(r exp(iθ))."""

    radial: Radial
    angle: float
    phase: complex

    def __call__(self, r: np.ndarray) -> np.ndarray:
        return np.asarray((self.phase * self.radial(r * np.exp(1j * self.angle))).real)


def rotated_parts(h: Hamiltonian, angles: Sequence[float]) -> list[Part]:
    """The real and the imaginary part of H with x → x exp(iθ), at each angle in turn."""

    def part(angle: float, phase: complex) -> Part:
        if not angle:
            return Part(1.0, h.potential) if phase == 1 else Part(0.0, ())
        terms = [replace(term, radial=_Rotated(term.radial, angle, phase)) for term in h.potential]  # type: ignore[arg-type]
        return Part(float((phase * np.exp(-2j * angle)).real), terms)

    return [part(angle, phase) for angle in angles for phase in (1, -1j)]


def named_parts(terms: Sequence[Term]) -> dict[str, Part]:
    """The kinetic energy, and the terms of each name."""
    names = dict.fromkeys(term.name for term in terms)
    return {"kinetic": Part(1.0, ())} | {name: Part(0.0, [t for t in terms if t.name == name]) for name in names}


@dataclass(frozen=True, eq=False)
class Summand:
    """All of some parts' terms that exchange one pair's positions; or else all that is local."""

    hamiltonian: Hamiltonian
    parts: Sequence[Part]
    exchanged: Pair | None

    @cached_property
    def turn(self) -> Float[np.ndarray, "n n"]:
        """The map of x that it applies to a function."""
        return self.hamiltonian.exchange(self.exchanged) if self.exchanged else np.eye(len(self.hamiltonian.jacobi))

    @cached_property
    def _matrices(self) -> dict[bytes, np.ndarray]:
        """The identity comes first. Terms that share a matrix share its products."""
        every = [np.eye(self.hamiltonian.channels), *(term.matrix for part in self.parts for term in part.terms)]
        return {matrix.tobytes(): matrix for matrix in every}

    @cached_property
    def matrices(self) -> Float[np.ndarray, "channels matrices channels"]:
        return np.stack(list(self._matrices.values()), axis=1)

    @cached_property
    def _pairs(self) -> list[Pair]:
        return sorted({term.pair for part in self.parts for term in part.terms})

    @cached_property
    def _sums(self) -> dict[tuple[int, int, int], bytes]:
        """The samples of the potential, for each pair, matrix and part."""
        numbers, sums = {key: n for n, key in enumerate(self._matrices)}, dict[tuple[int, int, int], np.ndarray]()
        for number, part in enumerate(self.parts):
            for term in part.terms:
                key = self._pairs.index(term.pair), numbers[term.matrix.tobytes()], number
                sums[key] = sums.get(key, 0) + samples(term)
        return {key: sums[key].tobytes() for key in sorted(sums)}

    @cached_property
    def _operators(self) -> dict[int, kernel.Operator]:
        return {}

    def operator(self, bra: Harmonics, ket: Harmonics) -> kernel.Operator:
        weights, edges = pairings(bra, ket)
        if (orders := edges.shape[1] + 1) not in self._operators:
            h, distinct = self.hamiltonian, {each: k for k, each in enumerate(dict.fromkeys(self._sums.values()))}
            tables = np.array([mean_table(each, order) for each in distinct for order in range(orders)])
            places = [(*key, orders * distinct[each]) for key, each in self._sums.items()]
            self._operators[orders] = kernel.Operator(
                np.array([part.kinetic for part in self.parts], dtype=float),
                h.pair_forms[list(map(h.pairs.index, self._pairs))],
                np.array(places, dtype=np.int64).reshape(-1, 4),
                aligned(tables.reshape(-1, PIECES, COEFFICIENTS)),
                weights,
                edges,
            )
        return self._operators[orders]._replace(weights=weights, edges=edges)


def summands(h: Hamiltonian, parts: Sequence[Part]) -> list[Summand]:
    """The local one first, which alone gives the overlap."""

    def only(pair: Pair | None) -> list[Part]:
        return [
            Part(0.0 if pair else kinetic, [term for term in terms if (term.pair if term.exchanges else None) == pair])
            for kinetic, terms in parts
        ]

    exchanged = sorted({term.pair for part in parts for term in part.terms if term.exchanges})
    return [Summand(h, only(pair), pair) for pair in (None, *exchanged)]

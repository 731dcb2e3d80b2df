"""Orbital momentum in a Gaussian: solid harmonics of a few vectors u·x, coupled to a total L.

Such a polynomial is a constant Cartesian tensor times one *leg* (u·x)_a for each quantum. The tensors are found from
the rotations alone, so no coupling coefficient is typed in.
"""

from collections.abc import Iterator
from functools import cache, reduce
from itertools import count
from math import factorial, prod
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

type Generators = Float[np.ndarray, "3 components components"]


class Harmonics(NamedTuple):
    """The order of each vector's harmonic, and the total after each has been added."""

    orders: tuple[int, ...]
    totals: tuple[int, ...]

    @classmethod
    def single(cls, orbital: int) -> Harmonics:
        return cls((orbital,), (orbital,))


@cache
def tensor(harmonics: Harmonics) -> Float[np.ndarray, "components ..."]:
    """For each of the 2L + 1 components, with one axis for each leg. A single harmonic has the overlap ρ^L."""
    coupled, total = np.ones((1, 1)), 0
    for order, following in zip(*harmonics, strict=True):
        own = _multiplet(order)[0] / factorial(order) ** 0.5
        coupled, total = _coupling(total, order, following) @ np.kron(coupled, own), following
    return coupled.reshape(-1, *[3] * sum(harmonics.orders))


def polynomial(
    harmonics: Harmonics, vectors: Float[np.ndarray, "... vectors 3"]
) -> Float[np.ndarray, "... components"]:
    """Its values, where u·x has these."""
    legs = np.ones((*vectors.shape[:-2], 1))
    for place in np.repeat(np.arange(len(harmonics.orders)), harmonics.orders):
        legs = (legs[..., None] * vectors[..., place, None, :]).reshape(*legs.shape[:-1], -1)
    return legs @ tensor(harmonics).reshape(-1, legs.shape[-1]).T


@cache
def pairings(
    bra: Harmonics, ket: Harmonics
) -> tuple[Float[np.ndarray, " pairings"], Int[np.ndarray, "pairings edges 2"]]:
    """The ways to join all legs in twos, as edges between their vectors, each with its weight.

    That is the contraction of the two tensors, averaged over the components, times the number of ways that give those
    edges. A harmonic is traceless, so no edge joins a vector to itself.
    """
    orders, found = bra.orders + ket.orders, {}
    for edges in _edges(orders):
        labels: list[list[int]] = [[] for _ in orders]
        for label, (u, v) in zip(count(1), edges):
            labels[u].append(label)
            labels[v].append(label)
        left, right = ([0, *(label for own in side for label in own)] for side in _halves(labels, len(bra.orders)))
        contraction = np.einsum(tensor(bra), left, tensor(ket), right, [], optimize=True) / len(tensor(bra))
        if abs(contraction) > 1e-13:
            ways = prod(map(factorial, orders)) / prod(factorial(edges.count(edge)) for edge in set(edges))
            found[edges] = ways * contraction
    return np.array([*found.values()]), np.array([*found], dtype=np.int64).reshape(len(found), sum(orders) // 2, 2)


def _halves[Item](items: list[Item], first: int) -> tuple[list[Item], list[Item]]:
    return items[:first], items[first:]


def _edges(left: tuple[int, ...], least: tuple[int, int] = (0, 0)) -> Iterator[tuple[tuple[int, int], ...]]:
    """Every sorted list of edges that uses up the legs left on each vector."""
    if not any(left):
        yield ()
        return
    u = next(place for place, legs in enumerate(left) if legs)
    for v in range(u + 1, len(left)):
        if left[v] and (u, v) >= least:
            rest = tuple(legs - (place in (u, v)) for place, legs in enumerate(left))
            yield from (((u, v), *others) for others in _edges(rest, (u, v)))


def _summed(first: Generators, second: Generators) -> Generators:
    pairs = zip(first, second, strict=True)
    return np.array([np.kron(a, np.eye(len(b))) + np.kron(np.eye(len(a)), b) for a, b in pairs])


def _by_total(generators: Generators) -> Float[np.ndarray, "components components"]:
    """Orthonormal columns, from the lowest total to the highest."""
    return np.linalg.eigh(-(generators @ generators).sum(axis=0))[1]


@cache
def _multiplet(order: int) -> tuple[Float[np.ndarray, "components legs"], Generators]:
    """The symmetric traceless tensors of this rank, which are the highest multiplet among all."""
    if not order:
        return np.ones((1, 1)), np.zeros((3, 1, 1))
    (lower, own), vector = _multiplet(order - 1), np.cross(np.eye(3)[:, None], np.eye(3))
    highest = _by_total(both := _summed(own, vector))[:, -2 * order - 1 :]
    return highest.T @ np.kron(lower, np.eye(3)), highest.T @ both @ highest


def _coupling(a: int, b: int, total: int) -> Float[np.ndarray, "total a*b"]:
    """The Clebsch–Gordan coefficients, which are the one invariant of the three multiplets."""
    invariant = _by_total(reduce(_summed, (_multiplet(order)[1] for order in (total, a, b))))[:, 0]
    sign = np.sign(invariant[np.abs(invariant) > 1e-6][0])
    return np.asarray(sign * (2 * total + 1) ** 0.5 * invariant.reshape(2 * total + 1, -1))

"""Matrix elements between correlated Gaussians, and their gradient, compiled by Numba.

A function is exp(−½ xᵀAx) χ times a polynomial in some vectors u·x (see `legs.py`), and χ is a channel vector. For a
bra A and a ket A′, let C = (A + A′)⁻¹ and K = C A′. By Wick's theorem an element is a weighted sum over the pairings
of the vectors. In units of det(C)^(3/2), and with products over a pairing's edges (i, j), each pairing gives

    overlap   Π ρ                              ρ = u_iᵀ C u_j
    −½∇²      ((3/2) tr(A K) + ∂_ε) Π (ρ + εκ)   κ = −y_i·y_j,  y = Kᵀu for a bra and Kᵀu − u for a ket
    V(|w·x|)  Π (ρ + γ_i γ_j D)                 γ = wᵀ C u

Here Dⁿ stands for f_n = (d/dc)ⁿ ⟨V⟩ / (3/2)_n, and ⟨V⟩ is the mean over a Gaussian cloud of variance c = wᵀC w, which
`means.py` tabulates. One bra meets a tile of kets at a time, one in each lane.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

import numba
import numpy as np
from jaxtyping import Float, Int

from multiquark.solvers.gaussian.lanes import (
    COEFFICIENTS,
    PIECES,
    WIDTH,
    Lanes,
    coefficient_pair,
    compiled,
    from_centre,
    full,
    piece,
    scratch,
    sqrt,
    total,
    view,
)


def _part[Function: Callable[..., object]](function: Function) -> Function:
    """Of a compiled function. As a separate one, its fresh and its cached build could round differently."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))  # type: ignore[call-overload]


class Operator(NamedTuple):
    """Parts, each kinetic × (−½∇²) + Σ_t matrix[t] × V_t(|forms[pair[t]]·x|), where matrix 0 is the identity."""

    kinetic: Float[np.ndarray, " parts"]
    forms: Float[np.ndarray, "pairs n"]
    places: Int[np.ndarray, "terms 4"]
    """A term's pair, matrix and part, and its table of f_0. Those of the higher f_n follow it."""
    tables: Float[np.ndarray, "tables PIECES COEFFICIENTS"]
    weights: Float[np.ndarray, " pairings"]
    edges: Int[np.ndarray, "pairings edges 2"]
    """The bra's vectors are numbered first, and then the ket's."""


class Bras(NamedTuple):
    stiffness: Float[np.ndarray, "bras n n"]
    direction: Float[np.ndarray, "bras vectors n"]
    vectors: Float[np.ndarray, "bras matrices channels"]
    """χ times each of the operator's matrices."""


class Kets(NamedTuple):
    """Every image of every function under the group, function by function."""

    stiffness: Float[np.ndarray, "tiles n n WIDTH"]
    direction: Float[np.ndarray, "tiles vectors n WIDTH"]
    vector: Float[np.ndarray, "tiles channels WIDTH"]
    vector_rows: Float[np.ndarray, "tiles*WIDTH channels"]
    """The same, for a matrix product."""
    images: int
    size: int
    """The number of functions. Zeros fill the last tile."""


class Tile(NamedTuple):
    """Work space, for one bra and a tile of kets."""

    inverse: Lanes  # C
    share: Lanes  # K
    pulled: Lanes  # C w, for each pair
    variance: Lanes  # c
    pieces: Lanes  # its place in a table, and its distance from that piece's centre
    offsets: Lanes
    channel: Lanes  # χ M χ′, for each matrix
    spatial: Lanes  # what multiplies it
    means: Lanes  # Σ channel × f_n over a pair's terms
    ends: Lanes  # C u and y, for each vector
    links: Lanes  # ρ and κ
    gammas: Lanes  # γ
    product: Lanes  # the coefficients of Dⁿ in one pairing
    polynomials: Lanes  # their sum over the pairings, for each pair
    on_links: Lanes  # the slopes in ρ and κ, and in γ
    on_gammas: Lanes
    pushed: Lanes  # the slope in one u through its ρ, and in its y
    by_matrix: Lanes  # the slopes in A and u so far
    by_direction: Lanes


@numba.njit(inline="always")
def _new_tile(operator: Operator, bras: Bras, kets: Kets) -> Tile:
    (pairs, n), orders, matrices = operator.forms.shape, operator.edges.shape[1] + 1, bras.vectors.shape[1]
    v = bras.direction.shape[1] + kets.direction.shape[1]
    return Tile(
        scratch((n, n)), scratch((n, n)), scratch((pairs, n)), scratch((pairs,)), scratch((pairs,)), scratch((pairs,)),
        scratch((matrices,)),
        scratch((matrices,)), scratch((orders + 1, pairs)), scratch((2, v, n)), scratch((2, v, v)), scratch((v, pairs)),
        scratch((orders,)), scratch((orders, pairs)), scratch((2, v, v)), scratch((v, pairs)), scratch((2, n)),
        scratch((n, n)), scratch((v, n)),
    )  # fmt: skip


@compiled
def elements(
    operator: Operator,
    bras: Bras,
    kets: Kets,
    spans: Int[np.ndarray, " bras"],
    weights: Float[np.ndarray, "bras 2 functions"],
    out: Float[np.ndarray, "bras 2 functions"],
    slopes: Bras,
    row: Float[np.ndarray, "4+matrices tiles WIDTH"],
) -> None:
    """Put the elements of an operator of one part, and the overlap's, in `out`, for each bra's first `spans` functions.

    Unless `weights` is empty, also set `slopes` to the derivative of Σ weights × elements in each bra. `row` is
    zeroed work space: for each ket two elements, two weights, and the slope in each χ M χ′.
    """
    matrices, graded = bras.vectors.shape[1], weights.shape[2] > 0
    t, cells, flat = _new_tile(operator, bras, kets), view(row), row.reshape(len(row), -1)
    stiffness, direction, vector = view(kets.stiffness), view(kets.direction), view(kets.vector)
    needs_shares = operator.kinetic[0] != 0
    _clear(t.share)
    for i in range(len(spans)):
        _clear(t.by_matrix)
        _clear(t.by_direction)
        for j in range(weights.shape[2]):
            for k in range(j * kets.images, (j + 1) * kets.images):
                flat[2, k], flat[3, k] = weights[i, 0, j], weights[i, 1, j]
        for k in range((spans[i] * kets.images + WIDTH - 1) // WIDTH):
            norm = _geometry(operator.forms, bras.stiffness, i, stiffness, k, t)
            trace = _shares(bras.stiffness, i, stiffness, k, t) if needs_shares else full(0)
            angular, twist = _angular(operator, bras.direction, i, direction, k, t)
            _channels(bras.vectors, i, vector, k, t.channel)
            energy, overlap = _spatial(operator, trace * angular + twist, graded, t), t.channel[0] * angular
            cells[0, k], cells[1, k] = norm * energy, norm * overlap
            if graded:
                on_energy, on_overlap = norm * cells[2, k], norm * cells[3, k]
                for matrix in range(matrices):
                    cells[4 + matrix, k] = on_energy * t.spatial[matrix]
                cells[4, k] += on_overlap * angular
                _differentiate(operator, on_energy, on_energy * energy + on_overlap * overlap, angular, t)
                if operator.edges.shape[1]:
                    _differentiate_pairings(operator, on_energy, on_overlap, trace, t)
                    _differentiate_vectors(t)
        _sum_images(flat, spans[i], kets.images, out, i)
        if graded:
            np.dot(flat[4:], kets.vector_rows, slopes.vectors[i])
            for a in range(len(t.by_matrix)):
                for u in range(slopes.direction.shape[1]):
                    slopes.direction[i, u, a] = total(t.by_direction[u, a])
                for b in range(len(t.by_matrix)):
                    slopes.stiffness[i, a, b] = total(t.by_matrix[a, b])


@compiled
def part_elements(
    operator: Operator,
    bras: Bras,
    kets: Kets,
    spans: Int[np.ndarray, " rows"],
    out: Float[np.ndarray, "rows 1+parts tiles WIDTH"],
) -> None:
    """Add to `out` the overlap, and each of the operator's parts.

    Here the images are among the bras, and those of one row are added up, for its first `spans` kets.
    """
    t, cells, images = _new_tile(operator, bras, kets), view(out), len(bras.vectors) // len(out)
    stiffness, direction, vector = view(kets.stiffness), view(kets.direction), view(kets.vector)
    sums, needs_shares = scratch((len(operator.kinetic),)), operator.kinetic.any()
    _clear(t.share)
    for i in range(len(bras.vectors)):
        row = i // images
        for k in range((spans[row] + WIDTH - 1) // WIDTH):
            norm = _geometry(operator.forms, bras.stiffness, i, stiffness, k, t)
            trace = _shares(bras.stiffness, i, stiffness, k, t) if needs_shares else full(0)
            angular, twist = _angular(operator, bras.direction, i, direction, k, t)
            _channels(bras.vectors, i, vector, k, t.channel)
            for part in range(len(sums)):
                sums[part] = operator.kinetic[part] * t.channel[0] * (trace * angular + twist)
            for term in range(len(operator.places)):
                sums[operator.places[term, 2]] += _with_legs(operator, term, t) * t.channel[operator.places[term, 1]]
            cells[row, 0, k] += norm * t.channel[0] * angular
            for part in range(len(sums)):
                cells[row, 1 + part, k] += norm * sums[part]


@_part
def _clear(array: Lanes) -> None:
    for place in range(array.size):
        array.flat[place] = full(0)


@_part
def _sum_images(row: np.ndarray, functions: int, images: int, out: np.ndarray, i: int) -> None:
    for part in range(out.shape[1]):
        for j in range(functions):
            element = 0.0
            for k in range(j * images, (j + 1) * images):
                element += row[part, k]
            out[i, part, j] = element


@_part
def _geometry(forms: np.ndarray, bra: np.ndarray, i: int, ket: Lanes, k: int, t: Tile) -> Lanes:
    """C, and each pair's C w and c. Returns det(C)^(3/2)."""
    n, inverse = len(t.inverse), t.inverse
    for a in range(n):
        for b in range(n):
            inverse[a, b] = bra[i, a, b] + ket[k, a, b]
    determinant = _invert(inverse)
    for p in range(len(forms)):
        variance = full(0)
        for a in range(n):
            entry = forms[p, 0] * inverse[a, 0]
            for b in range(1, n):
                entry += forms[p, b] * inverse[a, b]
            t.pulled[p, a] = entry
            variance += forms[p, a] * entry
        t.variance[p], t.pieces[p], t.offsets[p] = variance, piece(variance), from_centre(variance)
    return determinant * sqrt(determinant)


@_part
def _shares(bra: np.ndarray, i: int, ket: Lanes, k: int, t: Tile) -> Lanes:
    """K, which only the kinetic energy needs. Returns (3/2) tr(A K)."""
    n, trace = len(t.inverse), full(0)
    for a in range(n):
        for b in range(n):
            entry = t.inverse[a, 0] * ket[k, 0, b]
            for c in range(1, n):
                entry += t.inverse[a, c] * ket[k, c, b]
            t.share[a, b] = entry
            trace += bra[i, b, a] * entry
    return 1.5 * trace


@_part
def _invert(matrix: Lanes) -> Lanes:
    """Gauss–Jordan in place, which needs no pivoting for positive matrices. Returns the inverse's determinant."""
    n, determinant = len(matrix), full(1)
    for p in range(n):
        pivot = 1 / matrix[p, p]
        determinant *= pivot
        matrix[p, p] = full(1)
        for b in range(n):
            matrix[p, b] *= pivot
        for a in range(n):
            if a != p:
                factor, matrix[a, p] = matrix[a, p], full(0)
                for b in range(n):
                    matrix[a, b] -= factor * matrix[p, b]
    return determinant


@_part
def _angular(operator: Operator, bra: np.ndarray, i: int, ket: Lanes, k: int, t: Tile) -> tuple[Lanes, Lanes]:
    """Each pair's polynomial in D. Returns the sums over the pairings of Π ρ, and of its slope along κ."""
    if not operator.edges.shape[1]:
        for p in range(len(t.variance)):
            t.polynomials[0, p] = full(1)
        return full(1), full(0)
    _link_vectors(bra, i, ket, k, t)
    _clear(t.polynomials)
    angular, twist = full(0), full(0)
    for m in range(len(operator.weights)):
        plain, slope = _link_product(operator, m, -1, t)
        angular, twist = angular + plain, twist + slope
        for p in range(len(t.variance)):
            _pair_product(operator, m, -1, p, t)
            for order in range(len(t.product)):
                t.polynomials[order, p] += t.product[order]
    return angular, twist


@_part
def _link_vectors(bra: np.ndarray, i: int, ket: Lanes, k: int, t: Tile) -> None:
    """C u, y and γ for each vector, and ρ and κ for each two."""
    n, own = len(t.inverse), bra.shape[1]
    _clear(t.ends)
    _clear(t.links)
    _clear(t.gammas)
    for u in range(len(t.gammas)):
        for b in range(n):
            entry = full(bra[i, u, b]) if u < own else ket[k, u - own, b]
            for a in range(n):
                t.ends[0, u, a] += t.inverse[a, b] * entry
                t.ends[1, u, a] += (t.share[b, a] - (a == b and u >= own)) * entry
            for p in range(len(t.variance)):
                t.gammas[u, p] += t.pulled[p, b] * entry
            for v in range(u):
                t.links[0, v, u] += t.ends[0, v, b] * entry
        for v in range(u):
            for a in range(n):
                t.links[1, v, u] -= t.ends[1, v, a] * t.ends[1, u, a]


@_part
def _link_product(operator: Operator, m: int, skipped: int, t: Tile) -> tuple[Lanes, Lanes]:
    """weight × Π ρ over a pairing's edges but one, and its slope along κ."""
    plain, slope = full(operator.weights[m]), full(0)
    for edge in range(operator.edges.shape[1]):
        if edge != skipped:
            u, v = operator.edges[m, edge, 0], operator.edges[m, edge, 1]
            plain, slope = plain * t.links[0, u, v], slope * t.links[0, u, v] + plain * t.links[1, u, v]
    return plain, slope


@_part
def _pair_product(operator: Operator, m: int, skipped: int, p: int, t: Tile) -> None:
    """Set `product` to weight × Π (ρ + γγ′D) over those edges."""
    t.product[0], degree = full(operator.weights[m]), 0
    for edge in range(operator.edges.shape[1]):
        if edge != skipped:
            u, v = operator.edges[m, edge, 0], operator.edges[m, edge, 1]
            rho, tau, lower = t.links[0, u, v], t.gammas[u, p] * t.gammas[v, p], full(0)
            degree += 1
            for order in range(degree):
                t.product[order], lower = t.product[order] * rho + lower, t.product[order] * tau
            t.product[degree] = lower


@_part
def _channels(bra: np.ndarray, i: int, ket: Lanes, k: int, channel: Lanes) -> None:
    """χ M χ′, for two matrices at a time, which keeps the multipliers busy."""
    for matrix in range(0, len(channel), 2):
        second, one, other = min(matrix + 1, len(channel) - 1), full(0), full(0)
        for d in range(ket.shape[1]):
            one += bra[i, matrix, d] * ket[k, d]
            other += bra[i, second, d] * ket[k, d]
        channel[matrix], channel[second] = one, other


@_part
def _mean(operator: Operator, term: int, order: int, t: Tile) -> tuple[Lanes, Lanes]:
    """f_n and its slope in c, by Horner's rule."""
    p, start = operator.places[term, 0], (operator.places[term, 3] + order) * PIECES * COEFFICIENTS
    low, slope = coefficient_pair(operator.tables, start + COEFFICIENTS - 2, t.pieces, p)
    offset = t.offsets[p]
    value = slope * offset + low
    for power in range(COEFFICIENTS - 4, -1, -2):
        low, high = coefficient_pair(operator.tables, start + power, t.pieces, p)
        value, slope = value * offset + high, slope * offset + value
        value, slope = value * offset + low, slope * offset + value
    return value, slope


@_part
def _with_legs(operator: Operator, term: int, t: Tile) -> Lanes:
    """The pair's polynomial, with this term's f_n in place of each power of D."""
    value = full(0)
    for order in range(len(t.polynomials)):
        value += t.polynomials[order, operator.places[term, 0]] * _mean(operator, term, order, t)[0]
    return value


@_part
def _spatial(operator: Operator, kinetic: Lanes, graded: bool, t: Tile) -> Lanes:
    """The spatial factor of each channel matrix, and for a gradient each pair's `means`. Returns the element."""
    element, orders = full(0), len(t.polynomials)
    _clear(t.spatial)
    if graded:
        _clear(t.means)
    t.spatial[0] = operator.kinetic[0] * kinetic
    for term in range(len(operator.places)):
        p, matrix = operator.places[term, 0], operator.places[term, 1]
        if not graded:
            t.spatial[matrix] += _with_legs(operator, term, t)
            continue
        for order in range(orders):
            mean, slope = _mean(operator, term, order, t)
            t.spatial[matrix] += t.polynomials[order, p] * mean
            t.means[order + 1, p] += t.channel[matrix] * slope * (1 / (order + 1.5))
            if not order and orders > 1:
                t.means[0, p] += t.channel[matrix] * mean
    for matrix in range(len(t.spatial)):
        element += t.channel[matrix] * t.spatial[matrix]
    return element


@_part
def _differentiate(operator: Operator, on_energy: Lanes, weighted: Lanes, angular: Lanes, t: Tile) -> None:
    """In A, through the norm (−(3/2) C), the trace ((3/2) K Kᵀ) and each c (−C w wᵀC). Overwrites `variance`."""
    n, pairs, on_trace = len(t.share), len(t.variance), operator.kinetic[0] * on_energy * t.channel[0] * angular
    for p in range(pairs):
        slope = full(0)
        for order in range(len(t.polynomials)):
            slope += (order + 1.5) * t.polynomials[order, p] * t.means[order + 1, p]
        t.variance[p] = on_energy * slope
    for a in range(n):
        for b in range(a + 1):
            products, by_pairs = full(0), full(0)
            for c in range(n):
                products += t.share[a, c] * t.share[b, c]
            for p in range(pairs):
                by_pairs += t.variance[p] * t.pulled[p, a] * t.pulled[p, b]
            slope = 1.5 * (on_trace * products - weighted * t.inverse[a, b]) - by_pairs
            t.by_matrix[a, b] += (1 if a == b else 2) * slope


@_part
def _differentiate_pairings(operator: Operator, on_energy: Lanes, on_overlap: Lanes, trace: Lanes, t: Tile) -> None:
    """In each ρ, κ and γ, by the product rule."""
    on_twist = operator.kinetic[0] * on_energy * t.channel[0]
    on_angular = on_twist * trace + on_overlap * t.channel[0]
    _clear(t.on_links)
    _clear(t.on_gammas)
    for m in range(len(operator.weights)):
        for edge in range(operator.edges.shape[1]):
            u, v = operator.edges[m, edge, 0], operator.edges[m, edge, 1]
            plain, slope = _link_product(operator, m, edge, t)
            on_rho = on_angular * plain + on_twist * slope
            for p in range(len(t.variance)):
                _pair_product(operator, m, edge, p, t)
                on_tau = full(0)
                for order in range(operator.edges.shape[1]):
                    common = on_energy * t.product[order]
                    on_rho += common * t.means[order, p]
                    on_tau += common * t.means[order + 1, p]
                t.on_gammas[u, p] += on_tau * t.gammas[v, p]
                t.on_gammas[v, p] += on_tau * t.gammas[u, p]
            t.on_links[0, u, v] += on_rho
            t.on_links[1, u, v] += on_twist * plain


@_part
def _differentiate_vectors(t: Tile) -> None:
    """From those, in u and A. A slope z in a vector u gives A the slope −z (Cu)ᵀ; but two vectors share each ρ."""
    n, z = len(t.share), t.pushed
    for u in range(len(t.gammas)):
        _clear(z)
        for a in range(n):
            for v in range(len(t.gammas)):
                z[0, a] += t.on_links[0, min(u, v), max(u, v)] * t.ends[0, v, a]
                z[1, a] -= t.on_links[1, min(u, v), max(u, v)] * t.ends[1, v, a]
        for a in range(n):
            own = full(0)
            for p in range(len(t.variance)):
                own += t.on_gammas[u, p] * t.pulled[p, a]
            for b in range(n):
                own += t.share[a, b] * z[1, b]
            t.by_direction[u, a] += own + z[0, a]
            for b in range(n):
                t.by_matrix[a, b] -= (own + 0.5 * z[0, a]) * t.ends[0, u, b]

"""Matrix elements between correlated Gaussians, and their gradient, compiled by Numba.

A function is exp(−½ xᵀAx) 𝒴_LM(u·x) χ, with 𝒴 a solid harmonic and χ a channel vector. For a bra (A, u) and
a ket (A′, u′), with C = (A + A′)⁻¹, K = C A′ and ρ = uᵀC u′, and in units of det(C)^(3/2):

    overlap   ρ^L
    −½∇²      (3/2) tr(A K) ρ^L + L ρ^(L−1) (Kᵀu)·(u′ − Kᵀu′)
    V(|w·x|)  Σ_n binom(L, n) ρ^(L−n) (γγ′)^n f_n,   γ = wᵀC u,  γ′ = wᵀC u′

Here f_n = (d/dc)^n ⟨V⟩ / (3/2)_n, and ⟨V⟩ is the mean over a Gaussian cloud of variance c = wᵀC w. For a power and
for a Gaussian alike, ⟨V⟩ = scale × (c + offset)^exponent. One bra meets a tile of kets at a time, one in each lane.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

import numba
import numpy as np
from jaxtyping import Complex, Float, Int

from multiquark.solvers.gaussian.lanes import WIDTH, Lanes, compiled, full, power, scratch, sqrt, total, view


def _part[Function: Callable[..., object]](function: Function) -> Function:
    """Of a compiled function. As a separate one, its fresh and its cached build could round differently."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))  # type: ignore[call-overload]


class Operator(NamedTuple):
    """kinetic × (−½∇²) + Σ_t matrix[t] × V_t(|forms[pair[t]]·x|), where matrix 0 is the identity."""

    orbital: int
    kinetic: float
    forms: Float[np.ndarray, "pairs n"]
    places: Int[np.ndarray, "terms 2"]
    """A term's pair and matrix."""
    parameters: Float[np.ndarray, "terms 3"]
    """Its scale, offset and exponent. Neighbours with one pair and offset share a square root."""


class Bras(NamedTuple):
    stiffness: Float[np.ndarray, "bras n n"]
    direction: Float[np.ndarray, "bras n"]
    vectors: Float[np.ndarray, "bras matrices channels"]
    """χ times each of the operator's matrices."""


class Kets(NamedTuple):
    """Every image of every function under the group, function by function."""

    stiffness: Float[np.ndarray, "tiles n n WIDTH"]
    direction: Float[np.ndarray, "tiles n WIDTH"]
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
    channel: Lanes  # χ M χ′, for each matrix
    spatial: Lanes  # what multiplies it
    ends: Lanes  # C u, C u′, Kᵀu, u′ − Kᵀu′
    rho: Lanes  # the powers of ρ
    gammas: Lanes  # γ, γ′
    taus: Lanes  # the powers of γγ′
    means: Lanes  # Σ channel × f_n over a pair's terms
    pushed: Lanes  # the slopes in u and u′, at fixed C
    by_matrix: Lanes  # the slopes in A and u so far
    by_direction: Lanes


@numba.njit(inline="always")
def _new_tile(operator: Operator, matrices: int) -> Tile:
    (pairs, n), orders = operator.forms.shape, operator.orbital + 1
    return Tile(
        scratch((n, n)), scratch((n, n)), scratch((pairs, n)), scratch((pairs,)), scratch((matrices,)),
        scratch((matrices,)), scratch((4, n)), scratch((orders + 1,)), scratch((2, pairs)), scratch((orders, pairs)),
        scratch((orders + 1, pairs)), scratch((2, n)), scratch((n, n)), scratch((n,)),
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
    """Put the operator's and the overlap's elements in `out`, for each bra and its first `spans` functions.

    Unless `weights` is empty, also set `slopes` to the derivative of Σ weights × elements in each bra. `row` is
    zeroed work space: for each ket two elements, two weights, and the slope in each χ M χ′.
    """
    orbital, matrices, graded = operator.orbital, bras.vectors.shape[1], weights.shape[2] > 0
    t, cells, flat = _new_tile(operator, matrices), view(row), row.reshape(len(row), -1)
    stiffness, direction, vector = view(kets.stiffness), view(kets.direction), view(kets.vector)
    for i in range(len(spans)):
        _clear(t.by_matrix)
        _clear(t.by_direction)
        for j in range(weights.shape[2]):
            for k in range(j * kets.images, (j + 1) * kets.images):
                flat[2, k], flat[3, k] = weights[i, 0, j], weights[i, 1, j]
        for k in range((spans[i] * kets.images + WIDTH - 1) // WIDTH):
            norm, trace = _geometry(operator.forms, bras.stiffness, i, stiffness, k, t)
            twist = _angular(orbital, bras.direction, i, direction, k, t)
            _channels(bras.vectors, i, vector, k, t.channel)
            energy, overlap = _spatial(operator, trace, twist, graded, t), t.channel[0] * t.rho[orbital]
            cells[0, k], cells[1, k] = norm * energy, norm * overlap
            if graded:
                on_energy, on_overlap = norm * cells[2, k], norm * cells[3, k]
                for matrix in range(matrices):
                    cells[4 + matrix, k] = on_energy * t.spatial[matrix]
                cells[4, k] += on_overlap * t.rho[orbital]
                _differentiate(operator, on_energy, on_energy * energy + on_overlap * overlap, t)
                if orbital:
                    _differentiate_angular(operator, on_energy, on_overlap, trace, twist, t)
        _sum_images(flat, spans[i], kets.images, out, i)
        if graded:
            np.dot(flat[4:], kets.vector_rows, slopes.vectors[i])
            for a in range(len(t.by_matrix)):
                slopes.direction[i, a] = total(t.by_direction[a])
                for b in range(len(t.by_matrix)):
                    slopes.stiffness[i, a, b] = total(t.by_matrix[a, b])


@compiled
def rotated_elements(
    operator: Operator,
    bras: Bras,
    kets: Kets,
    phases: Complex[np.ndarray, "angles 2+terms"],
    out: Float[np.ndarray, "bras 1+2*angles functions"],
    row: Float[np.ndarray, "1+2*angles tiles WIDTH"],
) -> None:
    """For L = 0 and x → x exp(iθ): the overlap, then the operator's real and imaginary parts at each angle.

    `phases` holds exp(2iθ), the kinetic energy's factor, and that of each power.
    """
    t, cells, flat = _new_tile(operator, bras.vectors.shape[1]), view(row), row.reshape(len(row), -1)
    stiffness, vector, powers = view(kets.stiffness), view(kets.vector), scratch((len(operator.places),))
    for i in range(len(out)):
        for k in range(len(vector)):
            norm, trace = _geometry(operator.forms, bras.stiffness, i, stiffness, k, t)
            _channels(bras.vectors, i, vector, k, t.channel)
            roots = (full(0), full(0))
            for term in range(len(powers)):
                if not operator.parameters[term, 1]:
                    mean, roots = _mean(operator, term, t.variance, roots)
                    powers[term] = mean * t.channel[operator.places[term, 1]]
            cells[0, k] = norm * t.channel[0]
            for angle in range(len(phases)):
                real, imaginary = _rotated(operator, phases, angle, trace * t.channel[0], powers, t)
                cells[1 + 2 * angle, k], cells[2 + 2 * angle, k] = norm * real, norm * imaginary
        _sum_images(flat, out.shape[2], kets.images, out, i)


@_part
def _rotated(
    operator: Operator, phases: np.ndarray, angle: int, kinetic: Lanes, powers: Lanes, t: Tile
) -> tuple[Lanes, Lanes]:
    """A Gaussian's mean becomes scale × z^(−3/2), with z = c exp(2iθ) + offset = u + iv."""
    turn, factor = phases[angle, 0], phases[angle, 1]
    real, imaginary = kinetic * factor.real, kinetic * factor.imag
    for term in range(len(powers)):
        offset = operator.parameters[term, 1]
        if offset:
            variance = t.variance[operator.places[term, 0]]
            u, v = variance * turn.real + offset, variance * turn.imag
            square = u * u + v * v
            modulus = sqrt(square)
            weight = operator.parameters[term, 0] * t.channel[operator.places[term, 1]]
            weight = weight / (square * modulus * sqrt(2 * (modulus + u)))
            real += weight * (u * (modulus + u) - v * v)
            imaginary -= weight * v * (modulus + 2 * u)
        else:
            factor = phases[angle, 2 + term]
            real, imaginary = real + powers[term] * factor.real, imaginary + powers[term] * factor.imag
    return real, imaginary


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
def _geometry(forms: np.ndarray, bra: np.ndarray, i: int, ket: Lanes, k: int, t: Tile) -> tuple[Lanes, Lanes]:
    """C, K, and each pair's C w and c. Returns det(C)^(3/2) and (3/2) tr(A K)."""
    n, inverse, trace = len(t.inverse), t.inverse, full(0)
    for a in range(n):
        for b in range(n):
            inverse[a, b] = bra[i, a, b] + ket[k, a, b]
    determinant = _invert(inverse)
    for a in range(n):
        for b in range(n):
            entry = inverse[a, 0] * ket[k, 0, b]
            for c in range(1, n):
                entry += inverse[a, c] * ket[k, c, b]
            t.share[a, b] = entry
            trace += bra[i, b, a] * entry
    for p in range(len(forms)):
        variance = full(0)
        for a in range(n):
            entry = forms[p, 0] * inverse[a, 0]
            for b in range(1, n):
                entry += forms[p, b] * inverse[a, b]
            t.pulled[p, a] = entry
            variance += forms[p, a] * entry
        t.variance[p] = variance
    return determinant * sqrt(determinant), 1.5 * trace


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
def _angular(orbital: int, bra: np.ndarray, i: int, ket: Lanes, k: int, t: Tile) -> Lanes:
    """Everything that depends on the directions u and u′. Returns the twist, (Kᵀu)·(u′ − Kᵀu′)."""
    n, pairs, twist, rho = len(t.inverse), len(t.variance), full(0), full(0)
    t.rho[0] = full(1)
    for p in range(pairs):
        t.taus[0, p] = full(1)
    if not orbital:
        return twist
    _clear(t.ends)
    _clear(t.gammas)
    for a in range(n):
        for b in range(n):
            t.ends[0, a] += t.inverse[a, b] * bra[i, b]
            t.ends[1, a] += t.inverse[a, b] * ket[k, b]
            t.ends[2, a] += t.share[b, a] * bra[i, b]
            t.ends[3, a] += ((a == b) - t.share[b, a]) * ket[k, b]
        rho += bra[i, a] * t.ends[1, a]
        twist += t.ends[2, a] * t.ends[3, a]
        for p in range(pairs):
            t.gammas[0, p] += t.pulled[p, a] * bra[i, a]
            t.gammas[1, p] += t.pulled[p, a] * ket[k, a]
    for order in range(1, orbital + 1):
        t.rho[order] = t.rho[order - 1] * rho
        for p in range(pairs):
            t.taus[order, p] = t.taus[order - 1, p] * t.gammas[0, p] * t.gammas[1, p]
    return twist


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
def _mean(operator: Operator, term: int, variances: Lanes, roots: tuple[Lanes, Lanes]) -> tuple[Lanes, Lanes]:
    """⟨V⟩, and `roots` for the next term: √s and 1/s, with s = c + offset."""
    places, parameters = operator.places, operator.parameters
    scale, offset, exponent = parameters[term, 0], parameters[term, 1], parameters[term, 2]
    shifted = variances[places[term, 0]] + offset
    if term == 0 or places[term, 0] != places[term - 1, 0] or offset != parameters[term - 1, 1]:
        roots = (sqrt(shifted), 1 / shifted)
    root, reciprocal = roots
    if exponent == 0.5:
        return scale * root, roots
    if exponent == -0.5:
        return scale * root * reciprocal, roots
    if exponent == -1.5:
        return scale * root * reciprocal * reciprocal, roots
    if exponent == 0:
        return full(scale), roots
    return scale * (shifted if exponent == 1 else power(shifted, exponent)), roots


@_part
def _binomial(top: int, bottom: int) -> float:
    ways = 1.0
    for count in range(bottom):
        ways *= (top - count) / (count + 1)
    return ways


@_part
def _spatial(operator: Operator, trace: Lanes, twist: Lanes, graded: bool, t: Tile) -> Lanes:
    """The spatial factor of each channel matrix, and for a gradient each pair's `means`. Returns the element."""
    orbital, roots, element = operator.orbital, (full(0), full(0)), full(0)
    _clear(t.spatial)
    if graded:
        _clear(t.means)
    t.spatial[0] = operator.kinetic * (trace * t.rho[orbital] + orbital * t.rho[max(orbital - 1, 0)] * twist)
    for term in range(len(operator.places)):
        p, matrix, exponent = operator.places[term, 0], operator.places[term, 1], operator.parameters[term, 2]
        mean, roots = _mean(operator, term, t.variance, roots)
        if not orbital:
            t.spatial[matrix] += mean
            if graded:
                t.means[1, p] += exponent * (2 / 3) * t.channel[matrix] * mean * roots[1]
            continue
        for order in range(orbital + 2):
            if order <= orbital:
                t.spatial[matrix] += _binomial(orbital, order) * t.rho[orbital - order] * t.taus[order, p] * mean
            if graded:
                t.means[order, p] += t.channel[matrix] * mean
            mean *= (exponent - order) / (order + 1.5) * roots[1]
    for matrix in range(len(t.spatial)):
        element += t.channel[matrix] * t.spatial[matrix]
    return element


@_part
def _differentiate(operator: Operator, on_energy: Lanes, weighted: Lanes, t: Tile) -> None:
    """In A, through the norm (−(3/2) C), the trace ((3/2) K Kᵀ) and each c (−C w wᵀC). Overwrites `variance`."""
    orbital, n, pairs = operator.orbital, len(t.share), len(t.variance)
    on_trace = operator.kinetic * on_energy * t.channel[0] * t.rho[orbital]
    for p in range(pairs):
        slope = full(0)
        for order in range(orbital + 1):
            factor = _binomial(orbital, order) * (order + 1.5)
            slope += factor * t.rho[orbital - order] * t.taus[order, p] * t.means[order + 1, p]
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
def _differentiate_angular(
    operator: Operator, on_energy: Lanes, on_overlap: Lanes, trace: Lanes, twist: Lanes, t: Tile
) -> None:
    """In u and A, through ρ, γ, γ′ and the twist. With z the slope in u, A gains −z (Cu)ᵀ − z′ (Cu′)ᵀ."""
    orbital, n, z = operator.orbital, len(t.share), t.pushed
    kinetic = operator.kinetic * on_energy * t.channel[0] * orbital
    on_twist = kinetic * t.rho[orbital - 1]
    on_rho = on_twist * trace + orbital * t.channel[0] * on_overlap * t.rho[orbital - 1]
    on_rho += kinetic * (orbital - 1) * t.rho[max(orbital - 2, 0)] * twist
    _clear(z)
    for a in range(n):
        for b in range(n):
            z[0, a] += on_twist * t.share[a, b] * t.ends[3, b]
            z[1, a] -= on_twist * t.share[a, b] * t.ends[2, b]
    for p in range(len(t.variance)):
        on_tau = full(0)
        for order in range(orbital):
            factor = _binomial(orbital, order) * (orbital - order)
            common = factor * on_energy * t.rho[orbital - order - 1] * t.taus[order, p]
            on_rho += common * t.means[order, p]
            on_tau += common * t.means[order + 1, p]
        for a in range(n):
            z[0, a] += on_tau * t.gammas[1, p] * t.pulled[p, a]
            z[1, a] += on_tau * t.gammas[0, p] * t.pulled[p, a]
    for a in range(n):
        z[0, a] += on_rho * t.ends[1, a]
        t.by_direction[a] += z[0, a]
        for b in range(n):
            t.by_matrix[a, b] -= z[0, a] * t.ends[0, b] + z[1, a] * t.ends[1, b]

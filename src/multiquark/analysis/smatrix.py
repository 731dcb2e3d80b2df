"""The S matrix from an R matrix, on any sheet.

Outside the sphere each channel's function is exactly I − S·O, with the outgoing and incoming Riccati–Hankel functions.
Kohn's principle with that trial function gives S = I/O + 2i √k O⁻¹ G O⁻¹ √k, where G = (1 − R O′/O)⁻¹ R.
"""

from math import comb, factorial
from typing import NamedTuple

import numpy as np
from jaxtyping import Complex, Float

from multiquark.solution import Reaction

type Momenta = Complex[np.ndarray, "points channels"]
type Energies = Complex[np.ndarray, " points"]
type Matrices = Complex[np.ndarray, "points channels channels"]


class Outgoing(NamedTuple):
    """k^l O(kX) = value × exp(ikX), and its slope in X likewise. Both are polynomials in k."""

    value: Momenta
    slope: Momenta

    @classmethod
    def at(cls, momenta: Momenta, waves: np.ndarray, radii: np.ndarray) -> Outgoing:
        value, slope = np.zeros((2, *momenta.shape), dtype=complex)
        for order in range(waves.max() + 1):
            ways = np.array([comb(wave + order, 2 * order) for wave in waves]) * factorial(2 * order) / factorial(order)
            term = ways * (-1j * momenta) ** np.maximum(waves - order, 0) / (2 * radii) ** order
            value, slope = value + term, slope + term * (1j * momenta - order / radii)
        return cls(value, slope)


def physical_momenta(reaction: Reaction, energies: np.ndarray) -> Momenta:
    """Real above a threshold, and positive imaginary under it."""
    return np.sqrt(2 * (np.asarray(energies)[:, None] - reaction.thresholds) + 0j)


def r_matrix(reaction: Reaction, energies: Energies) -> Matrices:
    gamma, inverses = reaction.amplitudes, 0.5 / (reaction.levels - energies[:, None])
    products = (gamma[:, :, None] * gamma[:, None]).reshape(len(gamma), -1)
    return (inverses.real @ products + 1j * (inverses.imag @ products)).reshape(len(energies), gamma.shape[1], -1)


def jost_matrix(reaction: Reaction, energies: Energies, momenta: Momenta) -> tuple[Matrices, Matrices, Outgoing]:
    """O − R O′ without its factors exp(ikX), which is singular at a pole of S; and R and O."""
    r, wave = r_matrix(reaction, energies), Outgoing.at(momenta, reaction.waves, reaction.radii)
    return wave.value[:, None] * np.eye(r.shape[1]) - r * wave.slope[:, None], r, wave


def log_jost(reaction: Reaction, energies: Energies, momenta: Momenta) -> Energies:
    """The logarithm of the Jost function, up to a constant. That is finite everywhere, and vanishes at each pole."""
    sign, size = np.linalg.slogdet(jost_matrix(reaction, energies, momenta)[0])
    gaps = reaction.levels - energies[:, None]
    cancelled = np.log(np.abs(gaps)).sum(axis=1) + 1j * np.arctan2(gaps.imag, gaps.real).sum(axis=1)
    return np.asarray(size + 1j * np.angle(sign) + cancelled + 1j * momenta @ reaction.radii)


def s_matrix(reaction: Reaction, energies: Float[np.ndarray, " points"]) -> Matrices:
    """At real energies. The rows and columns of closed channels are zero."""
    momenta = physical_momenta(reaction, energies)
    jost, r, wave = jost_matrix(reaction, energies + 0j, momenta)
    is_open = momenta.real > 0
    phases = np.where(is_open, np.exp(-1j * momenta.real * reaction.radii), 0)
    factors = phases * momenta ** (reaction.waves + 0.5)
    value = np.where(is_open, wave.value, 1)
    scattered = 2j * factors[..., None] * np.linalg.solve(jost, r) * (factors / value)[:, None]
    return np.asarray((phases**2 * value.conj() / value)[:, None] * np.eye(r.shape[1]) + scattered)


def unitarity_error(matrices: Matrices) -> float:
    """The largest entry of S†S − 1, among the open channels."""
    products = matrices.conj().mT @ matrices
    return float(np.abs(products - matrices.any(axis=1)[:, None] * np.eye(matrices.shape[1])).max(initial=0))


def inside_values(reaction: Reaction, energy: complex, slopes: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """The levels' coefficients, and each channel's u(x) √dx, in the solution that has these slopes on the radii."""
    coefficients = reaction.amplitudes @ slopes / (2 * (reaction.levels - energy))
    return coefficients, [own @ coefficients.real + 1j * (own @ coefficients.imag) for own in reaction.inside]


class Residue(NamedTuple):
    """Near a pole S − 1 = −i √k g gᵀ √k / (E − pole)."""

    squares: Complex[np.ndarray, " channels"]
    """g²."""
    weights: Complex[np.ndarray, " channels"]
    """Each channel's share of ∫ Ψ², without conjugation. The rest is distortion and hidden colour."""


def residue(reaction: Reaction, energy: complex, momenta: Complex[np.ndarray, " channels"]) -> Residue:
    (jost,), _, wave = jost_matrix(reaction, np.array([energy]), momenta[None])
    vector, waves, radii = np.linalg.svd(jost)[2][-1].conj(), reaction.waves, reaction.radii
    values, slopes = wave.value[0] * vector, wave.slope[0] * vector
    coefficients, inside = inside_values(reaction, energy, slopes)
    # ∫ u² beyond the radius, from the free equation alone.
    outside = (values * slopes - radii * slopes**2 + (waves * (waves + 1) / radii - radii * momenta**2) * values**2) / (
        2 * momenta**2
    )
    norm = coefficients @ coefficients + outside.sum()
    # A closed channel's wave has died away long before the radius, so its tail there is only rounding.
    growth = np.where(momenta.imag < 2 * reaction.depths, -2j * momenta * radii, -np.inf)
    squares = (vector * momenta**waves) ** 2 * np.exp(growth) / norm
    return Residue(squares, (np.array([own @ own for own in inside]) + outside) / norm)

"""What is measured when one channel's clusters collide: phases, the scattering length, cross sections, correlations."""

from math import pi

import numpy as np
from jaxtyping import Complex, Float
from scipy.special import roots_legendre, spherical_jn

from multiquark.analysis.smatrix import Outgoing, inside_values, jost_matrix, physical_momenta, s_matrix
from multiquark.solution import Reaction

type Curve = Float[np.ndarray, " points"]

UNWRAPPING = 2000
"""A phase is followed from its threshold through so many momenta, so as not to lose a turn at a narrow resonance."""
SOURCE_REACH = 9.0
"""The source has fallen to 1e-9 at so many of its radii."""


def phase_shifts(reaction: Reaction, channel: int, energies: Curve) -> Curve:
    """δ in S = η exp(2iδ). It is zero at the channel's threshold, and continuous from there."""
    threshold = reaction.thresholds[channel]
    grid = np.union1d(energies, threshold + (energies.max() - threshold) * np.linspace(0, 1, UNWRAPPING)[1:] ** 2)
    phases = np.unwrap(np.angle(s_matrix(reaction, grid)[:, channel, channel])) / 2
    return phases[np.searchsorted(grid, energies)]


def effective_range(reaction: Reaction, channel: int, mass: float) -> Complex[np.ndarray, " 2"]:
    """a and r of p^(2l+1) cot δ = −1/a + r p²/2, for this reduced mass. They are complex where other
    channels are open."""
    wave, radius = reaction.waves[channel], reaction.radii[channel]
    gaps = np.abs(reaction.thresholds - reaction.thresholds[channel])
    # Well within the radius of convergence, and for a higher wave not so low that S − 1 is lost in rounding.
    step = min((0.2 + 0.5 * wave) / radius, (gaps[gaps > 1e-9].min(initial=np.inf) / 100) ** 0.5)
    steps = np.arange(1.0, 5.0)
    s = s_matrix(reaction, reaction.thresholds[channel] + (step * steps) ** 2 / 2)[:, channel, channel]
    momentum = mass**0.5 * step
    tangents = (s - 1) / (1j * (s + 1)) / (momentum * steps) ** (2 * wave + 1)
    # Whichever of tan δ and cot δ is far from its pole makes the better polynomial.
    if abs(tangents[0]) * (mass**0.5 * 10 / radius) ** (2 * wave + 1) > 1:
        inverse, slope = np.polynomial.polynomial.polyfit(steps**2, 1 / tangents, 3)[:2]
        return np.array([-1 / inverse, 2 * slope / momentum**2])
    tangent, slope = np.polynomial.polynomial.polyfit(steps**2, tangents, 3)[:2]
    return np.array([-tangent, -2 * slope / (tangent * momentum) ** 2 if tangent else 0])


def cross_sections(matrices: np.ndarray, channel: int, momenta: Curve) -> Float[np.ndarray, "points channels"]:
    """π |S − 1|²/p² into each channel, from one S wave of distinct particles with these true momenta."""
    return np.asarray(
        pi * np.abs(matrices[:, :, channel] - np.eye(matrices.shape[1])[channel]) ** 2 / momenta[:, None] ** 2
    )


def source_overlaps(reaction: Reaction, channel: int, energy: float, masses: np.ndarray, source: float) -> Curve:
    """∫ d³r S(r) |ψ|² of each channel's part in one partial wave, less that of the free wave.

    This is the Koonin–Pratt formula, for pairs that leave in `channel`. Two particles from a Gaussian source of the
    radius R have S(r) = exp(−r²/4R²)/(4πR²)^(3/2). `masses` are the channels' reduced masses.
    """
    momenta = physical_momenta(reaction, np.array([energy]))
    (jost,), (r,), wave = jost_matrix(reaction, np.array([energy + 0j]), momenta)
    k, order, radii = momenta[0, channel].real, reaction.waves[channel], reaction.radii
    # u = (i/2) I − O × amplitudes, where I is in the one channel alone. Without a force that is kx j(kx).
    own = np.eye(len(radii))[channel] * 0.5j * np.exp(-1j * k * radii[channel]) / k**order
    value, slope = own * wave.value[0].conj(), own * wave.slope[0].conj()
    amplitudes = np.linalg.solve(jost, value - r @ slope)
    inside, overlaps = inside_values(reaction, energy, slope - wave.slope[0] * amplitudes)[1], []
    for c, (x, dx) in enumerate(reaction.points):
        far, weights = _outside(radii[c], SOURCE_REACH * source * masses[c] ** 0.5, max(momenta[0].real))
        shape = Outgoing.at(np.full(len(far), momenta[0, c]), reaction.waves[c : c + 1], far).value
        shape = shape * np.exp(1j * momenta[0, c] * (far - radii[c]))
        x, dx = np.concatenate([x, far]), np.concatenate([dx, weights])
        squares = (
            np.abs(np.concatenate([inside[c], (own[c] * shape.conj() - amplitudes[c] * shape) * weights**0.5])) ** 2
        )
        squares -= (c == channel) * dx * (k * x * spherical_jn(order, k * x)) ** 2
        overlaps.append(np.exp(-(x**2) / (4 * masses[c] * source**2)) @ squares)
    return np.array(overlaps) * 4 * pi / ((4 * pi * source**2) ** 1.5 * masses[channel] ** 1.5 * k**2)


def _outside(radius: float, reach: float, momentum: float) -> tuple[Curve, Curve]:
    """A Gauss rule from the sphere to the end of the source."""
    length = max(reach - radius, 0.0)
    nodes, weights = roots_legendre(24 + int(length * momentum))
    return radius + (nodes + 1) * length / 2, weights * length / 2

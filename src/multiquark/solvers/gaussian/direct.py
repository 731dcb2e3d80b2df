"""The local potential between frozen clusters, as a function of their mass-weighted distance x.

A boson's tail reaches further than the channels' Gaussians can oscillate, so it is integrated on the mesh.
"""

from itertools import product
from math import gamma, inf, log
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from multiquark.solvers.gaussian.continuum import Family
from multiquark.solvers.gaussian.coupling import Coupling
from multiquark.solvers.gaussian.radial import geometric_series

NEGLIGIBLE = 2e-5
"""Of 2μ ∫ r |V| dr beyond the sphere, which bounds the phase that a tail can add, in radians."""
RATIO, EDGE = 1.55, 5.0
"""The potential is a sum of exp(−a x²), with this ratio between the a. The widest has a x² = EDGE where the
force ends."""


class Tail(NamedTuple):
    reach: float
    """The x at which the force has become negligible."""
    decay: float
    """There it falls as exp(−decay × x)."""
    shortest: float
    """The least x on which it varies."""


def tail(families: list[Family]) -> Tail:
    """Among families of the same clusters. Powers are left out: they cancel between neutral clusters."""
    h, first, mass = families[0].hamiltonian, families[0].first, families[0].reduced_mass
    space = np.hstack([family.first.products.reshape(h.channels, -1) for family in families])
    r = np.geomspace(1e-3, 1e4, 2000)
    strength, ranges = np.zeros(len(r)), [inf]
    for term in first.terms_between(h.local_terms):
        if (factor := np.linalg.norm(space.T @ term.matrix @ space, 2)) > 1e-12:
            strength += factor * np.abs(term.radial(r) - (term.radial.tail(r) if term.radial.tail else 0))
            ranges.append(term.radial.range)
    beyond = np.cumsum((2 * mass * r * strength * np.gradient(r))[::-1])[::-1]
    if beyond[0] < NEGLIGIBLE:
        return Tail(0.0, inf, inf)
    middle, end = (r[beyond > min(limit, beyond[0] / 2)][-1] * mass**0.5 for limit in (1e3 * NEGLIGIBLE, NEGLIGIBLE))
    return Tail(end, log(1e3) / max(end - middle, 1e-3 * end), min(ranges) * mass**0.5)


class LocalPotential:
    def __init__(self, coupling: Coupling, reach: float) -> None:
        """`reach` is the largest of the spheres' radii."""
        self.coupling, self.is_between_points = coupling, len(coupling.hamiltonian.masses) == 2
        self.vanishes = not (self.is_between_points or coupling.direct.any())
        if not (self.vanishes or self.is_between_points):
            self.exponents = geometric_series(EDGE / reach**2, max(map(max, coupling.series)), RATIO)
            blocks = [coupling.normalised_block(family, self.exponents) for family in coupling.families]
            shape = (len(coupling.channels), len(self.exponents)) * 2
            self.means = np.einsum("awbw->abw", coupling.potential_among(blocks).reshape(shape))

    def __call__(self, a: int, b: int, x: Float[np.ndarray, " points"]) -> Float[np.ndarray, " points"]:
        """Between two channels."""
        first, second = self.coupling.channels[a], self.coupling.channels[b]
        if self.is_between_points:
            h, left, right = self.coupling.hamiltonian, first.products.ravel(), second.products.ravel()
            distance = x / h.reduced_mass(*first.clusters) ** 0.5
            constant = np.full(len(x), -self.coupling.thresholds[a] * (a == b))
            return sum((left @ term.matrix @ right * term.radial(distance) for term in h.local_terms), constant)
        # The elements in Gaussians of one frequency are ∫ x^(l+l′+2) exp(−a x²) U dx. They fix the best sum for U.
        f, power = self.exponents, (first.wave + second.wave + 3) / 2
        overlaps = (2 * np.sqrt(np.outer(f, f)) / (f[:, None] + f)) ** power
        norms = np.prod([gamma(wave + 1.5) ** 0.5 for wave in (first.wave, second.wave)]) / gamma(power)
        weights = np.linalg.lstsq(overlaps, self.means[a, b] * norms * (2 / f) ** (power / 2), rcond=1e-12)[0]
        return np.asarray(np.exp(-np.outer(x**2, f)) @ (weights * (2 * f) ** (power / 2)))

    def pairs(self) -> list[tuple[int, int]]:
        """The channels that it joins."""
        places = [] if self.vanishes else product(range(len(self.coupling.channels)), repeat=2)
        return [(a, b) for a, b in places if self.is_between_points or self.means[a, b].any()]

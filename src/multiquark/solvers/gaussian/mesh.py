"""Radial functions u(x) inside a sphere, as orthonormal polynomials that vanish at its centre."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, gamma, sqrt

import numpy as np
from jaxtyping import Float
from numpy.polynomial import legendre
from scipy.special import roots_legendre

from multiquark.solvers.gaussian.continuum import Frequencies

type Square = Float[np.ndarray, "size size"]


@dataclass(frozen=True)
class Mesh:
    radius: float
    size: int

    @classmethod
    def resolving(cls, radius: float, momentum: float, frequency: float) -> Mesh:
        """Waves up to this k, which need π polynomials for each wavelength, and Gaussians up to this frequency."""
        return cls(radius, ceil(max(0.55 * radius * momentum + 22, 6 * sqrt(radius * sqrt(frequency)))))

    @cached_property
    def points(self) -> Float[np.ndarray, "2 points"]:
        """x and dx of a Gauss rule, with enough to spare for a smooth potential."""
        nodes, weights = roots_legendre(2 * self.size)
        return np.array([nodes + 1, weights]) * self.radius / 2

    @property
    def x(self) -> Float[np.ndarray, " points"]:
        return np.asarray(self.points[0])

    @cached_property
    def _series(self) -> Float[np.ndarray, "size+1 size"]:
        """In Legendre polynomials: the sums P_n + P_(n+1), orthonormalised."""
        norms = np.sqrt(self.radius / (2 * np.arange(self.size + 1) + 1))[:, None]
        sums = np.eye(self.size + 1, self.size) + np.eye(self.size + 1, self.size, -1)
        return np.linalg.qr(norms * sums)[0] / norms

    def _sampled(self, series: np.ndarray) -> Float[np.ndarray, "points size"]:
        x, dx = self.points
        return legendre.legvander(2 * x / self.radius - 1, len(series) - 1) @ series * np.sqrt(dx)[:, None]

    @cached_property
    def values(self) -> Float[np.ndarray, "points size"]:
        """u(x) √dx."""
        return self._sampled(self._series)

    @property
    def on_radius(self) -> Float[np.ndarray, " size"]:
        return self._series.sum(axis=0)

    def well(self, trap: float) -> Square:
        """½ ω² x², and a wall on the radius. A free end there would let a level sink under the true one."""
        wall = np.outer(self.on_radius, self.on_radius) * 10 * self.size**2 / self.radius
        return self.potential(trap**2 * self.x**2 / 2) + wall

    def potential(self, values: Float[np.ndarray, " points"]) -> Square:
        return self.values.T @ (values[:, None] * self.values)

    def kinetic(self, wave: int) -> Square:
        """½ ∫ u′v′ with the barrier. Unlike −½ ∫ u v″, it is symmetric whatever the slopes on the radius."""
        slopes = self._sampled(legendre.legder(self._series, scl=2 / self.radius))
        return slopes.T @ slopes / 2 + self.potential(wave * (wave + 1) / (2 * self.x**2))

    def gaussians(self, frequencies: Frequencies, wave: int) -> Float[np.ndarray, "size widths"]:
        """The coefficients of each normalised x^(l+1) exp(−½ f x²)."""
        x, dx = self.points[..., None]
        norms = np.sqrt(2 * frequencies ** (wave + 1.5) / gamma(wave + 1.5))
        return self.values.T @ (norms * x ** (wave + 1) * np.exp(-frequencies * x**2 / 2) * np.sqrt(dx))

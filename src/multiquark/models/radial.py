"""Radial forms V(r). Each is written once, for NumPy and JAX arrays alike, and states its own properties:

- `cusp`: κ, where V → −κ/r at the origin;
- `range`: the length on which it varies, or infinity;
- `tail`: the power that remains at long distance, or None.

A number in a field may be an array when a form is evaluated, to stand for many terms at once.
"""

from math import inf, pi
from typing import Any, NamedTuple

NEGLIGIBLE = 1e-12
"""A table that ends with less than this ends with zero, but for rounding."""

type Distances = Any
"""A NumPy or JAX array."""


def _exp(values: Distances) -> Distances:
    return values.__array_namespace__().exp(values)


class Power(NamedTuple):
    """V = strength · r^exponent: Coulomb (−1), a constant (0), linear confinement (1), a well (2)."""

    strength: float
    exponent: float

    def __call__(self, r: Distances) -> Distances:
        return self.strength * r**self.exponent

    @property
    def cusp(self) -> float:
        return -self.strength if self.exponent == -1 else 0.0

    @property
    def range(self) -> float:
        return inf

    @property
    def tail(self) -> Power:
        return self


class Gaussian(NamedTuple):
    """V = strength · exp(−r²/range²)."""

    strength: float
    range: float

    def __call__(self, r: Distances) -> Distances:
        return self.strength * _exp(-((r / self.range) ** 2))

    @property
    def cusp(self) -> float:
        return 0.0

    @property
    def tail(self) -> None:
        return None


class Exponential(NamedTuple):
    """V = strength · r^exponent · exp(−r/range). The exponent −1 makes it Yukawa's."""

    strength: float
    range: float
    exponent: float = 0.0

    def __call__(self, r: Distances) -> Distances:
        return Power(self.strength, self.exponent)(r) * _exp(-r / self.range)

    @property
    def cusp(self) -> float:
        return Power(self.strength, self.exponent).cusp

    @property
    def tail(self) -> None:
        return None


class Screened(NamedTuple):
    """V = strength · (1 − exp(−r/range)): confinement that levels off."""

    strength: float
    range: float

    def __call__(self, r: Distances) -> Distances:
        return -self.strength * r.__array_namespace__().expm1(-r / self.range)

    @property
    def cusp(self) -> float:
        return 0.0

    @property
    def tail(self) -> Power:
        return Power(self.strength, 0)


class CutYukawa(NamedTuple):
    """V = strength · (exp(−mass r) − weight · exp(−cutoff r))/r: a boson's exchange, with a form factor."""

    strength: float
    mass: float
    cutoff: float
    weight: float

    def __call__(self, r: Distances) -> Distances:
        """With the weight 1 the two cancel at the origin, so their difference is taken exactly."""
        difference = r.__array_namespace__().expm1((self.mass - self.cutoff) * r)
        return self.strength * _exp(-self.mass * r) * (1 - self.weight - self.weight * difference) / r

    @property
    def cusp(self) -> float:
        return self.strength * (self.weight - 1)

    @property
    def range(self) -> float:
        return 1 / self.mass

    @property
    def tail(self) -> None:
        return None


class Table(NamedTuple):
    """V = strength × straight lines between points, level before the first and after the last."""

    strength: float
    r: Distances
    values: Distances

    def __call__(self, r: Distances) -> Distances:
        return self.strength * r.__array_namespace__().interp(r, self.r, self.values)

    @property
    def cusp(self) -> float:
        return 0.0

    @property
    def range(self) -> float:
        return inf

    @property
    def tail(self) -> Power | None:
        return Power(self.strength * float(self.values[-1]), 0) if abs(self.values[-1]) > NEGLIGIBLE else None


type Plain = Power | Gaussian | Exponential | Screened | CutYukawa | Table


class Cored(NamedTuple):
    """V = (1 − exp(−r/core)) · inner(r), which has no singularity."""

    inner: Plain
    core: float

    def __call__(self, r: Distances) -> Distances:
        return -r.__array_namespace__().expm1(-r / self.core) * self.inner(r)

    @property
    def cusp(self) -> float:
        return 0.0

    @property
    def range(self) -> float:
        return self.inner.range

    @property
    def tail(self) -> Power | None:
        return self.inner.tail


type Radial = Plain | Cored


def confines(radial: Radial) -> bool:
    """Whether it grows without limit, or would but for screening."""
    plain = radial.inner if isinstance(radial, Cored) else radial
    return isinstance(plain, Screened) or bool(radial.tail and radial.tail.exponent > 0)


def is_users_form(radial: Radial) -> bool:
    """Nothing is known of such a one, and it may give other values the next time."""
    return type(radial.inner if isinstance(radial, Cored) else radial).__module__ != __name__


def smeared_delta(strength: float, width: float) -> Gaussian:
    """strength · exp(−r²/r₀²) / (π^(3/2) r₀³), which tends to strength · δ³(r)."""
    return Gaussian(strength / (pi**1.5 * width**3), width)

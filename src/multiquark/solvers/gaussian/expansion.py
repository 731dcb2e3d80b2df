"""Any radial form as a power and a sum of Gaussians, whose elements have closed forms.

How good a sum must be depends on the states that a pair can have, and so on its mass and all its forces. Each sum is
therefore tried on that pair alone, against direct integration of the forms themselves.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from math import ceil, gamma, log
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from multiquark.errors import InputError
from multiquark.hamiltonian import Hamiltonian, Pair, Term
from multiquark.models import Gaussian, Power, Radial
from multiquark.solvers.gaussian.radial import Values, corners, grid, radial_levels
from multiquark.solvers.gaussian.spectrum import diagonalise
from multiquark.units import MEV

TOLERANCE = 2e-6
"""On a sum's mean in any Gaussian cloud at least NARROWEST_CLOUD wide (narrower than the Υ), and on a pair's level."""
NARROWEST_CLOUD = 0.5
COUNTS = (6, 8, 10, 12, 14, 16, 19, 22, 26, 30, 36, 44)
"""The first try is the fewest Gaussians that meet the tolerance in those clouds."""
FINER = ((1e-1, 1.5), (1e-2, 1.4), (1e-3, 1.3), (1e-1, 1.2), (1e-4, 1.2))
"""The later tries: the shortest range as a share of the form's own, and the ratio of neighbouring ranges. A singular
form needs the first to be small, and a table the second."""
HARD = 20.0
"""Of 2μb²|V(0)|. A Gaussian force has exact elements, but above this it is a wall, whose edge a basis may miss."""
LEVEL_WEIGHTS = (1.0, 0.2, 0.1)
"""Of the errors of a pair's first levels. Nodes take large coefficients, whose penalty alone is over the tolerance."""
SHORTFALL = 10.0
"""A grown basis is sparser than a trial's. In separable three-body problems it stalls about this many errors short."""
LOOSE_TRAP = 0.01
"""ω of a well that holds a pair where nothing else does."""


class Expansion(NamedTuple):
    forms: list[list[Radial]]
    """For each of a pair's terms, its tail and Gaussians for the rest."""
    error: float
    """How far these, in the best basis of Gaussians, miss the pair's level or their means in a cloud."""


def closed_forms(hamiltonian: Hamiltonian, term: Term) -> list[Radial]:
    if isinstance(term.radial, Power | Gaussian):
        return [term.radial]
    own = [other for other in hamiltonian.terms if other.pair == term.pair]
    return _expansion(_Forces.of(hamiltonian, term.pair)).forms[own.index(term)]


def expansion_error(h: Hamiltonian, precision: float = np.inf) -> float:
    """What Gaussians may miss of a level, however many there are, beyond the tolerance for each pair."""
    doubtful = [term for term in h.terms if _needs_a_trial(h, term)]
    pairs = dict.fromkeys(term.pair for term in doubtful)
    error = sum((max(_expansion(_Forces.of(h, pair)).error - TOLERANCE, 0.0) for pair in pairs), 0.0)
    if SHORTFALL * error > precision:
        names = " or ".join(dict.fromkeys(term.name for term in doubtful))
        raise InputError(
            f"The term {names} varies too sharply for Gaussians to do better than {SHORTFALL * error / MEV:.2g} MeV, "
            "so smooth it or widen its range."
        )
    return error


def _needs_a_trial(h: Hamiltonian, term: Term) -> bool:
    if isinstance(term.radial, Gaussian):
        height = abs(term.radial.strength) * np.abs(term.matrix).max()
        return bool(2 * h.reduced_mass(term.pair[:1], term.pair[1:]) * term.radial.range**2 * height > HARD)
    return not isinstance(term.radial, Power)


def cloud_mean(radial: Radial) -> tuple[float, float, float]:
    """The mean in a Gaussian cloud of variance c is scale × (c + offset)^exponent. These are the three, from

    ⟨r^p⟩ = (2c)^(p/2) Γ((p + 3)/2) / Γ(3/2), and ⟨exp(−r²/b²)⟩ = (1 + 2c/b²)^(−3/2).
    """
    if isinstance(radial, Power):
        half = radial.exponent / 2
        return radial.strength * 2**half * gamma(half + 1.5) / gamma(1.5), 0.0, half
    assert isinstance(radial, Gaussian)
    offset = radial.range**2 / 2
    return radial.strength * offset**1.5, offset, -1.5


def geometric_series(low: float, high: float, ratio: float) -> Float[np.ndarray, " steps"]:
    """From low to high, with at most this ratio between neighbours."""
    return np.geomspace(low, high, 1 + ceil(log(high / low, ratio)))


@dataclass(frozen=True)
class _Forces:
    """Within one pair. They are remembered by their values, since a user's form may give others the next time."""

    mass: float
    factors: tuple[tuple[float, ...], ...]
    """Of each term, in each of the pair's own channels."""
    separable: bool
    values: bytes
    radials: list[Radial] = field(compare=False)

    @classmethod
    def of(cls, h: Hamiltonian, pair: Pair) -> _Forces:
        radials, matrices = zip(*((term.radial, term.matrix) for term in h.terms if term.pair == pair), strict=True)
        # A pair's operators commute, so a sum with unrelated weights has the eigenvectors of them all.
        axes = np.linalg.eigh(np.tensordot(np.exp(-np.arange(len(matrices)) / 7), matrices, 1))[1]
        factors = {tuple(row) for row in (axes * (np.array(matrices) @ axes)).sum(axis=1).T.round(9).tolist()}
        r, separable = grid(radials), bool(h.splits) and any(len(corners(radial)) for radial in radials)
        values = np.array([r, *(radial(r) for radial in radials)]).tobytes()
        return cls(h.reduced_mass(pair[:1], pair[1:]), tuple(sorted(factors)), separable, values, list(radials))

    def trials(self) -> Iterator[tuple[np.ndarray, Power]]:
        """Each term's factor, and a well to add. Colours that repel are held by the other quarks, so turn those round.

        Between two hadrons nothing confines, and a table may hold them in a well far out.
        """
        grows = np.array([bool(radial.tail and radial.tail.exponent > 0) for radial in self.radials])
        for factors in map(np.array, self.factors):
            well = Power(self.mass * LOOSE_TRAP**2 / 2, 2)
            yield np.where(grows, np.abs(factors), factors), well
            if self.separable:
                yield np.where(grows, 0, factors), well


@lru_cache(maxsize=256)
def _expansion(forces: _Forces) -> Expansion:
    """The first sums that meet the tolerance, or else the best."""
    trials, tried = [_Trial(forces, *trial) for trial in forces.trials()], []
    for finer in (None, *FINER):
        forms, errors = zip(*(_fit(radial, finer) for radial in forces.radials), strict=True)
        tried.append(Expansion(list(forms), max(*errors, *(trial.error(list(forms)) for trial in trials))))
        if tried[-1].error <= TOLERANCE:
            break
    best = min(tried, key=lambda expansion: expansion.error)
    if best.error <= TOLERANCE:
        return best
    # What a trial misses with the powers alone, in a stiff well, is no fault of the other terms.
    powers = np.array([isinstance(radial, Power) for radial in forces.radials])
    floor = max(_Trial(forces, factors * powers, well).error(best.forms) for factors, well in forces.trials())
    return best._replace(error=max(best.error - floor, 0.0))


class _Trial:
    """The lowest levels of a pair in one channel."""

    def __init__(self, forces: _Forces, factors: np.ndarray, well: Power) -> None:
        self.mass, self.factors, self.well = forces.mass, factors, well

        def potential(r: Values) -> Values:
            return np.asarray(well(r) + factors @ [radial(r) for radial in forces.radials])

        self.exact = radial_levels(self.mass, potential, forces.radials, len(LEVEL_WEIGHTS))

    def error(self, forms: list[list[Radial]]) -> float:
        """Of the levels in a dense series of Gaussians exp(−a r²/2), which spans all but the ends of the states."""
        inner, outer = self.exact.r[np.searchsorted(np.cumsum((self.exact.shares**2).mean(axis=1)), [1e-9, 1 - 1e-9])]
        a = geometric_series(inner / 3, outer, 1.2) ** -2
        variance = 1 / (a[:, None] + a)
        overlap, energy = (2 * np.sqrt(np.outer(a, a)) * variance) ** 1.5, 1.5 * np.outer(a, a) * variance / self.mass
        terms: list[list[Radial]] = [[self.well], *forms]
        for factor, radials in zip([1, *self.factors], terms, strict=True):
            for scale, offset, exponent in map(cloud_mean, radials):
                energy += factor * scale * (variance + offset) ** exponent
        spectrum = diagonalise(np.array([energy * overlap, overlap]), len(LEVEL_WEIGHTS))
        return float(np.abs((spectrum.shift + 1 / spectrum.inverses - self.exact.energies) * LEVEL_WEIGHTS).max())


def _fit(radial: Radial, finer: tuple[float, float] | None) -> tuple[list[Radial], float]:
    """By least squares with the weight r² dr, and the largest error of its mean in a cloud.

    With that weight the mean is exact in every cloud as wide as one of the Gaussians.
    """
    if isinstance(radial, Power | Gaussian):
        return [radial], 0.0
    r = grid([radial], 3) if finer else np.geomspace(1e-4, 2e3, 2000)
    tail, volumes = [radial.tail] if radial.tail else [], r**2 * np.gradient(r) if finer else r**3
    rest = np.asarray(radial(r) - sum(power(r) for power in tail), dtype=float)
    clouds = np.exp(-((r / np.geomspace(NARROWEST_CLOUD, 100, 80)[:, None]) ** 2) / 2) * volumes
    clouds /= clouds.sum(axis=1, keepdims=True)
    mass = np.cumsum(np.abs(rest) * volumes * (np.abs(rest) > 1e-3 * TOLERANCE))
    if not mass[-1]:
        return [*tail], 0.0
    inner, outer = r[np.searchsorted(mass, mass[-1] * np.array([0.05, 0.99]))]
    inner, singular = min(inner, NARROWEST_CLOUD), abs(rest[0]) > 2 * np.abs(rest[r > 1e-3]).max()
    # More Gaussians reach further both ways, and fastest towards a singularity.
    series = [np.geomspace(inner * (3 / n) ** (1.5 if singular else 0.5), outer * (0.3 + n / 25), n) for n in COUNTS]
    for ranges in [geometric_series(inner * finer[0], 3 * outer, finer[1])] if finer else series:
        shapes = np.exp(-((r[:, None] / ranges) ** 2)) / ranges**1.5
        weights = np.linalg.lstsq(shapes * np.sqrt(volumes)[:, None], rest * np.sqrt(volumes), rcond=1e-9)[0]
        if (error := float(np.abs(clouds @ (shapes @ weights - rest)).max())) < TOLERANCE:
            break
    return [*tail, *map(Gaussian, (weights / ranges**1.5).tolist(), ranges.tolist(), strict=True)], error

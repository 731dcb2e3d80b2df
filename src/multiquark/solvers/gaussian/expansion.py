"""Any radial form as a power and a sum of Gaussians, whose elements have closed forms."""

from functools import cache, lru_cache

import numpy as np
from jaxtyping import Float

from multiquark.errors import InputError
from multiquark.hamiltonian import Term
from multiquark.models import Gaussian, Power, Radial

TOLERANCE = 2e-6
"""On the fit's mean over any Gaussian cloud at least NARROWEST_CLOUD wide, which is narrower than the Υ."""
NARROWEST_CLOUD = 0.5
COUNTS = (6, 8, 10, 12, 14, 16, 19, 22, 26, 30, 36, 44)
"""The fewest Gaussians that meet the tolerance are used."""


def closed_forms(term: Term) -> list[Radial]:
    """The tail, and Gaussians for the rest."""
    if isinstance(term.radial, Power | Gaussian):
        return [term.radial]
    tail, r = term.radial.tail, _distances()
    rest = np.asarray(term.radial(r) - (tail(r) if tail else 0), dtype=float)
    if (gaussians := _fitted(rest.tobytes())) is None:
        raise InputError(f"The term {term.name} varies too sharply to be integrated, so smooth it or widen its range.")
    return [tail, *gaussians] if tail else [*gaussians]


@cache
def _distances() -> Float[np.ndarray, " points"]:
    return np.geomspace(1e-4, 2e3, 2000)


@lru_cache(maxsize=256)
def _fitted(values: bytes) -> list[Gaussian] | None:
    """A least-squares fit with the weight r² dr, or None if none meets the tolerance.

    With that weight the fit's mean is exact in every cloud as wide as one of its Gaussians. A fit is remembered by
    the values alone, since a user's form may give others the next time.
    """
    rest, r = np.frombuffer(values), _distances()
    volumes = r**3
    clouds = np.exp(-((r / np.geomspace(NARROWEST_CLOUD, 100, 80)[:, None]) ** 2) / 2) * volumes
    clouds /= clouds.sum(axis=1, keepdims=True)
    if np.abs(clouds @ np.abs(rest)).max() < TOLERANCE:
        return []
    mass = np.cumsum(np.abs(rest) * volumes * (np.abs(rest) > 1e-3 * TOLERANCE))
    inner, outer = r[np.searchsorted(mass, mass[-1] * np.array([0.05, 0.99]))]
    singular = abs(rest[0]) > 2 * np.abs(rest[r > 1e-3]).max()
    for count in COUNTS:
        ranges = np.geomspace(
            min(inner, NARROWEST_CLOUD) * (3 / count) ** (1.5 if singular else 0.5), outer * (0.3 + count / 25), count
        )
        shapes = np.exp(-((r[:, None] / ranges) ** 2)) / ranges**1.5
        weights = np.linalg.lstsq(shapes * np.sqrt(volumes)[:, None], rest * np.sqrt(volumes), rcond=1e-9)[0]
        if np.abs(clouds @ (shapes @ weights - rest)).max() < TOLERANCE:
            return list(map(Gaussian, (weights / ranges**1.5).tolist(), ranges.tolist(), strict=True))
    return None

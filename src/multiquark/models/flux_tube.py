"""Confinement of a baryon by a Y-shaped string."""

from typing import Any, NamedTuple


def excess_energy(tension: float, share: float, positions: Any) -> Any:
    """σ L_Y − (λ/2) Σ r_ij, with σ = share × λ: what turns pairwise confinement into the flux tube.

    L_Y² = Σ r_ij²/2 + 2√3 × area. If an angle reaches 120°, the junction sits on that quark, and L_Y is the sum of
    the two shorter sides.
    """
    xp = positions.__array_namespace__()
    edges = positions - xp.roll(positions, 1, axis=0)
    a, b, c = sides = xp.sort(xp.linalg.norm(edges, axis=1))
    area = xp.linalg.norm(xp.cross(edges[0], edges[1])) / 2
    length = xp.where(c**2 >= a**2 + b**2 + a * b, a + b, xp.sqrt((sides**2).sum() / 2 + 2 * 3**0.5 * area))
    return tension * (share * length - sides.sum() / 2)


class FluxTube(NamedTuple):
    """`excess_energy` as a function of the positions. Its numbers are data, like those of a radial form."""

    tension: float
    share: float

    def __call__(self, positions: Any) -> Any:
        return excess_energy(self.tension, self.share, positions)

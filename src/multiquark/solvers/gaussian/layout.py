"""How far each channel's Gaussians and its mesh reach, and how dense they are.

Frequencies are in units of 1/μr², where μ is a channel's reduced mass and r the size of its largest cluster.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import isfinite, sqrt

import numpy as np

from multiquark.solvers.gaussian.continuum import Family
from multiquark.solvers.gaussian.coupling import Coupling
from multiquark.solvers.gaussian.direct import LocalPotential, tail
from multiquark.solvers.gaussian.mesh import Mesh
from multiquark.solvers.gaussian.radial import geometric_series
from multiquark.solvers.gaussian.reaction import Sphere

LOWEST, HIGHEST, RATIO = 0.15, 40.0, 1.55
"""Of a series. It must span the interior Gaussians so closely that no false level is made of the rest: see
`projection.py`."""
MAX_PHASE, DENSE_RATIO = 7.0, 1.42
"""A series of ratio q follows a wave for about π/ln q radians. Where the fastest wave gains more than that across the
largest cluster, the series is as dense as rounding allows. So it is beside a local potential, which would otherwise
act a second time on what the series leaves of an interior Gaussian."""
RADIUS, FALLOFF = 4.8, 3.0
"""The widest Gaussian has fallen to 1e-5 at so many of its widths. The fit's weight falls this much faster than it."""
EXCHANGE_RANGES = 1.5
"""A force that exchanges two particles acts through the Gaussians, so r is at least so many of its ranges."""
WELL_RADIUS = 5.0
"""A trapped level needs a sphere of so many of the well's widths."""
GROWTH = 12.0
"""Of |Im k| × radius. Under the real axis rounding errors grow by the square of its exponential."""
CUT = 0.4
"""A tail exp(−decay × x) ends the continuation at Im k = −decay/2. The search keeps within this share of the decay."""


class Layout:
    def __init__(
        self,
        families: Sequence[Family],
        top: float,
        ratio: float | None = None,
        report: Callable[[int], None] = lambda done: None,
    ) -> None:
        """`top` is the highest energy that the meshes must resolve."""
        self.top, groupings = top, dict.fromkeys(family.first.clusters for family in families)
        self.tails = {key: tail([f for f in families if f.first.clusters == key]) for key in groupings}
        # Exchange joins the groupings, so the largest cluster that is not excited sets the range in them all.
        self.size = max((f.ground_extent for f in families if not any(f.first.orbitals)), default=families[0].extent)
        ranges = [term.radial.range for term in families[0].hamiltonian.terms if term.exchanges]
        self.size = max(self.size, EXCHANGE_RANGES * max(filter(isfinite, ranges), default=0.0))
        momentum = sqrt(2 * max(top - min(family.thresholds().real.min() for family in families), 0))
        phase = momentum * max(sqrt(family.reduced_mass) * family.extent for family in families)
        has_force = bool(self.size) and any(own.reach for own in self.tails.values())
        ratio = ratio or (DENSE_RATIO if phase > MAX_PHASE or has_force else RATIO)
        series = [geometric_series(*self._span(family), ratio) for family in families]
        self.coupling = Coupling(families, series, report)

    def unit(self, family: Family) -> float:
        return 1 / (family.reduced_mass * max(self.size, family.extent) ** 2)

    def _span(self, family: Family) -> tuple[float, float]:
        if self.size:
            return LOWEST * self.unit(family), HIGHEST / (family.reduced_mass * self.size**2)
        reach = self.tails[family.first.clusters].reach or 1 / sqrt(abs(self.top) or 1)  # Two points exchange nothing.
        return (RADIUS / reach) ** 2, 2 * (RADIUS / reach) ** 2

    @cached_property
    def radii(self) -> np.ndarray:
        """Channels that a local potential joins have the same."""
        channels, own = self.coupling.channels, np.array([RADIUS / sqrt(series[0]) for series in self.coupling.series])
        reaches = [self.tails[channel.clusters].reach for channel in channels]
        return self._shared(np.maximum(own, reaches))

    def _shared(self, values: np.ndarray) -> np.ndarray:
        channels = self.coupling.channels
        if self.size and not self.coupling.direct.any():
            return values
        return np.array([values[[other.clusters == c.clusters for other in channels]].max() for c in channels])

    @property
    def depths(self) -> np.ndarray:
        decays = np.array([self.tails[channel.clusters].decay for channel in self.coupling.channels])
        return np.minimum(GROWTH / self.radii, CUT * decays)

    @cached_property
    def _local(self) -> LocalPotential:
        return LocalPotential(self.coupling, float(self.radii.max()))

    def sphere(self, stretch: float = 1.0, least_radius: float = 0.0) -> Sphere:
        """`stretch` changes the radii and the weight, for a check."""
        coupling = self.coupling
        momenta = self._shared(np.sqrt(2 * np.maximum(self.top - coupling.thresholds, 0)))
        shortest = [self.tails[channel.clusters].shortest for channel in coupling.channels]
        narrowest = self._shared(np.maximum([series[-1] for series in coupling.series], 2 * np.power(shortest, -2.0)))
        # A closed channel's function falls as exp(−κx), so it needs no more room than its Gaussians.
        decays = np.sqrt(2 * np.maximum(coupling.thresholds - self.top, 1e-12))
        radii = self._shared(np.maximum(stretch * self.radii, np.minimum(least_radius, GROWTH / decays)))
        meshes = list(map(Mesh.resolving, radii.tolist(), momenta, narrowest, strict=True))
        return Sphere(coupling, meshes, self._local, FALLOFF / stretch**4)

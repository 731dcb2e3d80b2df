"""Two bodies by direct integration of the radial equation, which checks the Gaussians and stands in where they fail."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import ceil, log
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.linalg import eigh_tridiagonal

from multiquark.hamiltonian import Hamiltonian
from multiquark.models.radial import Cored, Radial, Table
from multiquark.solution import Amplitudes, Arrays, Estimate, Goal, Progress, Solution, Status
from multiquark.solvers.harmonics import solid_harmonics

SHORTEST, LONGEST, POINTS = 1e-11, 1e5, 600
"""Of the coarsest grid. Its inner wall raises a level by 2π |ψ(0)|² SHORTEST / μ, under 1 keV for two top quarks."""
PRECISION, MAX_HALVINGS = 1e-6, 8
"""Whatever is asked for, since grids too coarse for a narrow state can agree roughly."""

type Values = Float[np.ndarray, " points"]


class RadialLevels(NamedTuple):
    energies: Float[np.ndarray, " levels"]
    errors: Float[np.ndarray, " levels"]
    r: Values
    shares: Float[np.ndarray, "points levels"]
    """r ψ(r) √dr, whose squares add up to 1."""


def geometric_series(low: float, high: float, ratio: float) -> Float[np.ndarray, " steps"]:
    """From low to high, with at most this ratio between neighbours."""
    return np.geomspace(low, high, 1 + ceil(log(high / low, ratio)))


def corners(radial: Radial) -> Values:
    """The distances at which a table bends."""
    plain = radial.inner if isinstance(radial, Cored) else radial
    return np.asarray(plain.r if isinstance(plain, Table) else [], dtype=float)


def grid(radials: Iterable[Radial], halvings: int = 0) -> Values:
    """Geometric, and with a point on each corner, so that no spike can slip between two points."""
    bends = np.concatenate([np.empty(0), *map(corners, radials)])
    logs = np.union1d(np.linspace(np.log(SHORTEST), np.log(LONGEST), POINTS), np.log(bends[bends > SHORTEST]))
    logs = logs[np.diff(logs, prepend=-np.inf) > 1e-7]  # Nearer points would cost the differences their digits.
    return np.exp(np.interp(np.arange((len(logs) - 1) * 2**halvings + 1) / 2**halvings, np.arange(len(logs)), logs))


def radial_levels(
    mass: float, potential: Callable[[Values], Values], radials: list[Radial], count: int, precision: float = PRECISION
) -> RadialLevels:
    """Of −u″/2μ + V u = E u, by differences on ever finer grids, extrapolated in the square of the spacing."""
    energies, extrapolated = [], [np.full(count, np.inf)]
    for halvings in range(MAX_HALVINGS + 1):
        walls = grid(radials, halvings)
        r, hops, lengths = walls[1:-1], 1 / (2 * mass * np.diff(walls)), (walls[2:] - walls[:-2]) / 2
        matrix = (hops[1:] + hops[:-1]) / lengths + potential(r), -hops[1:-1] / np.sqrt(lengths[1:] * lengths[:-1])
        values, shares = eigh_tridiagonal(*matrix, select="i", select_range=(0, count - 1), tol=1e-10)
        energies.append(values)
        if halvings:
            extrapolated.append((4 * energies[-1] - energies[-2]) / 3)
            if (errors := np.abs(extrapolated[-1] - extrapolated[-2])).max() < min(precision, PRECISION):
                break
    return RadialLevels(extrapolated[-1], errors, r, shares)


@dataclass(frozen=True, eq=False)
class RadialState:
    """values(r) × 𝒴_LM(r/|r|), on a grid."""

    hamiltonian: Hamiltonian
    r: Values
    values: Values

    def __call__(self, x: Float[np.ndarray, "points 1 3"]) -> Amplitudes:
        gap, orbital = self.hamiltonian.pair_forms[0] @ x, self.hamiltonian.orbital
        distance = np.maximum(np.linalg.norm(gap, axis=-1), 1e3 * SHORTEST)
        angular = np.array(solid_harmonics(orbital, *gap.T / distance) if orbital else [[1.0]])
        return np.asarray((np.interp(distance, self.r, self.values) * angular).T[..., None])

    def arrays(self) -> Arrays:
        return {"kind": np.array("radial"), "r": self.r, "values": self.values}


def integrated_levels(h: Hamiltonian, goal: Goal) -> list[Solution]:
    """For two confined particles in one channel."""
    mass, names = h.reduced_mass((0,), (1,)), dict.fromkeys(term.name for term in h.potential)

    def part(name: str, r: Values) -> Values:
        terms = [term for term in h.potential if term.name == name]
        return np.sum([(-1) ** (h.orbital * t.exchanges) * t.matrix[0, 0] * t.radial(r) for t in terms], axis=0)

    def potential(r: Values) -> Values:
        return np.asarray(h.orbital * (h.orbital + 1) / (2 * mass * r**2) + sum(part(name, r) for name in names))

    levels = radial_levels(mass, potential, [term.radial for term in h.terms], goal.levels, goal.precision)
    r, solutions = levels.r, []
    for energy, error, shares in zip(levels.energies.tolist(), levels.errors.tolist(), levels.shares.T, strict=True):
        means = {name: float(shares**2 @ part(name, r)) for name in names}
        parts = {
            name: Estimate(mean, 0.0) for name, mean in ({"kinetic": energy - sum(means.values())} | means).items()
        }
        status = Status.CONVERGED if levels.errors.max() < goal.precision else Status.OUT_OF_STEPS
        state = RadialState(h, r, shares / (r * np.sqrt(np.gradient(r))))
        history = (Progress("integrating", h.trap, len(r), float(levels.energies[0]), 0.0, error),)
        observables = parts, np.array([shares**2 @ r**2]), np.eye(1)
        solutions.append(Solution(Estimate(energy, 0.0), error, status, *observables, state, history))
    return solutions

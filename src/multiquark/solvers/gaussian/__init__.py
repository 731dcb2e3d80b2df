"""The Gaussian solver: explicitly correlated Gaussians, deterministic for a given seed."""

from multiquark.solvers.gaussian.solver import GaussianSolver
from multiquark.solvers.gaussian.state import GaussianState, restore

__all__ = ["GaussianSolver", "GaussianState", "restore"]

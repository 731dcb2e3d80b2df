"""Neural-network variational Monte Carlo, in JAX."""

from multiquark.solvers.neural.recipe import Recipe
from multiquark.solvers.neural.solver import NeuralSolver
from multiquark.solvers.neural.state import NeuralState

__all__ = ["NeuralSolver", "NeuralState", "Recipe"]

"""Optimise every function of a basis at once, by L-BFGS with the analytic gradient."""

from collections.abc import Callable

import numpy as np
from jaxtyping import Float
from scipy.optimize import minimize

from multiquark.solvers.gaussian.basis import Basis, Integrals
from multiquark.solvers.gaussian.spectrum import diagonalise

REACH = 2.0
"""The bound on each entry of M (on the logarithm, for its diagonal) in one refinement."""
MAX_CONDITION = 1e8
"""Of A; beyond it the elements lose digits."""

type Variables = Float[np.ndarray, " variables"]


class Chart:
    """Coordinates around a basis: A = L₀ M Mᵀ L₀ᵀ with M triangular, u = u₀ + L₀ δ, χ = χ₀ + δ."""

    def __init__(self, basis: Basis, steps: Float[np.ndarray, " size"], orbital: int) -> None:
        self.factor = np.linalg.cholesky(basis.stiffness)
        whitened = np.linalg.solve(self.factor, basis.direction[..., None])[..., 0]
        self.direction = whitened / np.linalg.norm(whitened, axis=1, keepdims=True)
        self.vector = basis.vector / np.linalg.norm(basis.vector, axis=1, keepdims=True)
        self.steps, self.orbital = steps[:, None], orbital
        self.rows, self.columns = np.tril_indices(self.direction.shape[1])
        self.diagonal = self.rows == self.columns
        self.turning = self.direction.shape[1] if orbital else 0
        self.origin = np.zeros(basis.size * (len(self.rows) + self.turning + self.vector.shape[1]))

    def at(self, variables: Variables) -> tuple[Basis, Callable[[Basis], Variables]]:
        """The basis, and the map from a gradient in its functions to one in the variables."""
        table = variables.reshape(len(self.steps), -1) * self.steps
        shape, turn, change = np.split(table, [len(self.rows), len(self.rows) + self.turning], axis=1)
        bounded = np.tanh(shape / REACH)
        entries = np.where(self.diagonal, np.exp(REACH * bounded), REACH * bounded)
        triangle = np.zeros_like(self.factor)
        triangle[:, self.rows, self.columns] = entries
        factor, vector = self.factor @ triangle, self.vector + change
        direction = self.factor @ (self.direction + turn if self.turning else self.direction)[..., None]
        basis = Basis(factor @ factor.mT, direction[..., 0], vector).normalised(self.orbital)

        def pull_back(gradient: Basis) -> Variables:
            """A level does not depend on the functions' norms, so those count as constants."""
            by_shape = (2 * self.factor.mT @ gradient.stiffness @ factor)[:, self.rows, self.columns]
            by_shape *= (1 - bounded**2) * np.where(self.diagonal, entries, 1)
            by_turn = (gradient.direction[:, None] @ self.factor)[:, 0, : self.turning]
            scales = np.sqrt((basis.vector**2).sum(axis=1) / (vector**2).sum(axis=1))
            return np.asarray(np.hstack([by_shape, by_turn, gradient.vector * scales[:, None]]) * self.steps).ravel()

        return basis, pull_back


def is_sound(basis: Basis, margin: float = 1.0) -> np.ndarray:
    """Which functions are well enough conditioned."""
    # The product of the traces of A and its inverse is its condition number, within a small factor.
    traces = np.einsum("kaa->k", basis.stiffness) * np.einsum("kaa->k", np.linalg.inv(basis.stiffness))
    return (traces > 0) & (margin * traces < MAX_CONDITION)


def refine(integrals: Integrals, basis: Basis, levels: int, iterations: int) -> Basis:
    """Lower the sum of the lowest levels. Its gradient is cᵀ (dH − E dS) c for each."""
    start = diagonalise(integrals.within(basis), levels)
    shares = (start.coefficients(levels) ** 2).sum(axis=1).reshape(-1, basis.size).sum(axis=0)
    chart = Chart(basis, 1 / np.sqrt(shares + 0.01 * np.median(shares) + 1e-12), integrals.orbital)
    reference, unit = start.energies(levels).sum(), 0.03

    def objective(scaled: Variables) -> tuple[float, Variables]:
        trial, pull_back = chart.at(unit * scaled)
        if not is_sound(trial).all():
            return 1.0, chart.origin  # Higher than the start, so that the line search backs off.
        matrices, derivatives = integrals.differentiable(trial)
        spectrum = diagonalise(matrices, levels)
        energies, states = spectrum.energies(levels), spectrum.coefficients(levels)
        gradient = derivatives(np.array([states @ states.T, -energies * states @ states.T]))
        return float(energies.sum() - reference), unit * pull_back(gradient)

    options = {"maxiter": iterations, "maxcor": 30, "ftol": 0.0, "gtol": 0.0}
    result = minimize(objective, chart.origin, jac=True, method="L-BFGS-B", options=options)  # type: ignore[call-overload]
    return chart.at(unit * result.x)[0] if result.fun < 0 else basis

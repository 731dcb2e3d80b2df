"""One level of a finished basis: its wave function and its observables."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Float

from multiquark.hamiltonian import Hamiltonian, Pair, Term
from multiquark.models import Power
from multiquark.solution import Amplitudes, Arrays, Estimate, Progress, Solution, Status
from multiquark.solvers.gaussian.basis import Basis, Integrals
from multiquark.solvers.gaussian.molecule import MolecularState
from multiquark.solvers.gaussian.radial import RadialState
from multiquark.solvers.harmonics import solid_harmonics
from multiquark.symmetry.space import Matrix


@dataclass(frozen=True, eq=False)
class GaussianState:
    """Σ c_k φ_k."""

    hamiltonian: Hamiltonian
    basis: Basis
    coefficients: Float[np.ndarray, " size"]

    def __call__(self, x: Float[np.ndarray, "points jacobi 3"]) -> Amplitudes:
        images, orbital = self._images, self.hamiltonian.orbital
        radial = np.exp((x @ x.mT).reshape(len(x), -1) @ images.stiffness.reshape(images.size, -1).T / -2)
        if not orbital:
            return (radial @ images.vector)[:, None]
        angular = solid_harmonics(orbital, *np.moveaxis(x, 2, 0) @ images.direction.T)
        return np.stack([radial * component @ images.vector for component in angular], axis=1)

    def arrays(self) -> Arrays:
        return {"kind": np.array("gaussian"), "coefficients": self.coefficients, **self.basis._asdict()}

    def solution(self, status: Status, history: tuple[Progress, ...], energy: float) -> Solution:
        observables = self.parts(), self.square_distances(), self.channel_density()
        return Solution(Estimate(energy, 0.0), history[-1].remaining, status, *observables, self, history)

    @cached_property
    def _images(self) -> Basis:
        weighted = self.basis._replace(vector=self.basis.vector * self.coefficients[:, None])
        return Integrals(self.hamiltonian, []).images(weighted)

    def _mean(self, terms: list[Term], kinetic: float = 0.0) -> float:
        """Of an operator that commutes with the group."""
        elements = Integrals(self.hamiltonian, terms, kinetic).within(self.basis)[0]
        return float(self.coefficients @ elements @ self.coefficients)

    def parts(self) -> dict[str, Estimate]:
        terms = self.hamiltonian.potential
        means = {"kinetic": self._mean([], kinetic=1.0)}
        for name in dict.fromkeys(term.name for term in terms):
            means[name] = self._mean([term for term in terms if term.name == name])
        return {name: Estimate(mean, 0.0) for name, mean in means.items()}

    def square_distances(self) -> Float[np.ndarray, " pairs"]:
        h, identity = self.hamiltonian, np.eye(self.hamiltonian.channels)
        means: dict[Pair, float] = {}
        for orbit in h.pair_orbits:
            mean = self._mean([Term("r²", pair, identity, Power(1 / len(orbit), 2)) for pair in orbit])
            means |= dict.fromkeys(orbit, mean)
        return np.array([means[pair] for pair in h.pairs])

    def channel_density(self) -> Matrix:
        """The slope of the norm in each χ is twice the state's projection on that function."""
        products = np.outer(self.coefficients, self.coefficients)
        slopes = Integrals(self.hamiltonian, []).differentiable(self.basis)[1](np.array([0 * products, products]))
        density = self.basis.vector.T @ slopes.vector / 2
        return self.hamiltonian.symmetrised((density + density.T) / 2)


def restore(hamiltonian: Hamiltonian, arrays: Arrays) -> GaussianState | MolecularState | RadialState:
    """This solver's wave function, from its `arrays()`."""
    if arrays["kind"] == "molecular":
        return MolecularState.restore(hamiltonian, arrays)
    if arrays["kind"] == "radial":
        return RadialState(hamiltonian, arrays["r"], arrays["values"])
    return GaussianState(hamiltonian, Basis(*(arrays[name] for name in Basis._fields)), arrays["coefficients"])

"""A wave function from its arrays. Its solver is imported only when it is first evaluated."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from multiquark.hamiltonian import quark_hamiltonian
from multiquark.models import Model
from multiquark.solution import Amplitudes, Arrays, WaveFunction
from multiquark.symmetry.sector import Sector
lazy from multiquark.solvers.gaussian.state import restore
lazy from multiquark.solvers.neural import NeuralState
lazy from multiquark.solvers.neural.ansatz import Ansatz
lazy from multiquark.solvers.neural.contact import ContactAnsatz
lazy from multiquark.solvers.papers.residual import ResidualAnsatz
lazy from multiquark.solvers.papers.sigmoids import SigmoidAnsatz


@dataclass(frozen=True, eq=False)
class StoredWaveFunction:
    stored: Arrays
    sector: Sector
    model: Model
    trap: float = 0.0
    device: str | None = None

    def __call__(self, x: np.ndarray) -> Amplitudes:
        return self.restored(x)

    def arrays(self) -> Arrays:
        return self.stored

    @cached_property
    def restored(self) -> WaveFunction:
        """As its solver's own type, from which that solver can go on."""
        if str(self.stored["kind"]) in ("gaussian", "molecular", "radial"):
            return restore(quark_hamiltonian(self.sector, self.model).trapped(self.trap), self.stored)
        networks = {network.kind: network for network in (Ansatz, ContactAnsatz, ResidualAnsatz, SigmoidAnsatz)}
        return NeuralState.restore(networks[str(self.stored["kind"])], self.stored, self.device)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.stored, self.sector, self.model, self.trap, self.device)

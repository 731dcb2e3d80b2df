"""The lowest split's clusters, each solved alone, and spread far apart.

That is an unbound system's ground level. A freely grown basis needs hundreds of functions to drift there.
"""

import numpy as np

from multiquark.hamiltonian import Hamiltonian
from multiquark.solution import Goal, Progress, Solution, Status
from multiquark.solvers.gaussian.basis import Integrals
from multiquark.solvers.gaussian.clusters import Clusters, Sizes
from multiquark.solvers.gaussian.continuum import contracted, families
from multiquark.solvers.gaussian.expansion import expansion_error
from multiquark.solvers.gaussian.state import GaussianState
from multiquark.solvers.packet import drift_energy
from multiquark.threads import one_blas_thread

SIZES = Sizes(8, 28), Sizes(11, 56)
"""Tried in turn, for a cluster whose wave function the split does not hold."""


def separated_level(hamiltonian: Hamiltonian, goal: Goal) -> Solution | None:
    """With its variational energy; or None unless that comes within the precision of the goal's threshold."""
    h, split, frequency = hamiltonian, hamiltonian.splits[0], drift_energy(goal.precision)
    # A channel function has L = 0, and at most one of its two clusters is a baryon.
    if h.orbital or len(split.clusters) != 2 or len(h.masses) > 5 or expansion_error(h):
        return None
    with one_blas_thread():
        for sizes in SIZES:
            basis, mixture = contracted(list(families(Clusters(h), [split], sizes, np.array([frequency]))))
            energy, norm = mixture[:, 0] @ Integrals(h).within(basis) @ mixture[:, 0]
            if 0 <= (above := float(energy / norm) - goal.threshold) < goal.precision:
                goal.report(row := Progress("growing", 0.0, basis.size, float(energy / norm), 0.0, above))
                state = GaussianState(h, basis, mixture[:, 0] / norm**0.5)
                return state.solution(Status.AT_THRESHOLD, (row,), row.energy)
    return None

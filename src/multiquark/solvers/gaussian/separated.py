"""The lowest split's clusters, each solved alone, and spread far apart.

That is an unbound system's ground level. A freely grown basis needs hundreds of functions to drift there.
"""

import numpy as np

from multiquark.hamiltonian import Hamiltonian
from multiquark.solution import Estimate, Goal, Progress, Solution, Status
from multiquark.solvers.gaussian.clusters import Clusters, Sizes
from multiquark.solvers.gaussian.continuum import Family
from multiquark.solvers.gaussian.molecule import MolecularState
from multiquark.solvers.gaussian.resolution import unresolved_energy
from multiquark.solvers.packet import drift_energy
from multiquark.threads import one_blas_thread

SIZES = Sizes(8, 28), Sizes(11, 56)
"""Tried in turn, for a cluster whose wave function the split does not hold."""


def separated_level(hamiltonian: Hamiltonian, goal: Goal) -> Solution | None:
    """With its variational energy; or None unless that comes within the precision of the goal's threshold."""
    h, split, frequency = hamiltonian, hamiltonian.splits[0], drift_energy(goal.precision)
    # Two precise baryons have too many products, and a split does not say how its quanta couple to a total L.
    if h.orbital or len(split.clusters) != 2 or len(h.masses) > 5 or unresolved_energy(h):
        return None
    with one_blas_thread():
        for sizes in SIZES:
            state = MolecularState(
                h, [Family.of(Clusters(h), [split], sizes).piece(np.array([frequency]), np.ones((1, 1)))]
            )
            parts, distances = state.observables()
            energy = sum(part.value for part in parts.values())
            if 0 <= (above := energy - goal.threshold) < goal.precision:
                goal.report(row := Progress("growing", 0.0, len(state.pieces[0].vector), energy, 0.0, above))
                return Solution(
                    Estimate(energy, 0.0), above, Status.AT_THRESHOLD, parts, distances, None, state, (row,)
                )
    return None

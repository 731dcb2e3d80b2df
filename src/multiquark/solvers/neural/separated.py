"""The network for the lowest split's clusters, held far apart, so that only their insides are left to learn.

That is an unbound system's ground level. A free network needs thousands of steps to drift there.
"""

from dataclasses import dataclass, replace
from math import inf

import jax
import numpy as np

from multiquark.hamiltonian import Hamiltonian
from multiquark.solution import Goal, Solution, Status
from multiquark.solvers.neural.ansatz import Heads
from multiquark.solvers.neural.devices import solving
from multiquark.solvers.neural.network import Constraints, signs
from multiquark.solvers.neural.recipe import Recipe
from multiquark.solvers.neural.solver import NeuralSolver, TrainedLevel, conclude
from multiquark.solvers.neural.start import Head, HeadLayout
from multiquark.solvers.neural.stopping import MARGIN
from multiquark.solvers.neural.training import FIRST_TEST, Trainer
from multiquark.solvers.packet import drift_energy, inner_pairs

TIGHTER = 0.3
"""Each further head's clusters start with an envelope that is steeper by this share."""
PATIENCE = 0.2
"""The most steps, times the precision: 2,000 at 0.1 MeV, which is several times the need."""


@dataclass(frozen=True, eq=False)
class SeparatedLayout(HeadLayout):
    """Every head has the lowest split. The tables keep their shapes, so the compiled code is that of `HeadLayout`."""

    drift: float

    def binding(self, head: Head) -> float:
        return self.drift

    def ansatz(self) -> Heads:
        """It sees only the distances inside the clusters, and cannot leave their channels."""
        h, usual = self.hamiltonian, super().ansatz()
        inside = np.resize([h.pairs.index(pair) for pair in inner_pairs(h.splits[0])], len(self.distances))
        return replace(
            usual,
            images=jax.device_put(np.asarray(usual.images)[inside]),
            signs=signs(p.matrix @ h.splits[0].projector for p in h.group),
            operators=0 * usual.operators,
        )

    def envelope(self, head: Head) -> tuple[np.ndarray, np.ndarray, float]:
        """The decay between the clusters is fixed."""
        (weights, free, bias), pairs = super().envelope(head), len(self.hamiltonian.pairs)
        weights[:pairs] *= 1 + head.excess
        free[3 * pairs :] = 0
        return weights, free, bias

    def constraints(self) -> Constraints:
        free, ceiling = super().constraints()
        return Constraints(free, np.where(free, ceiling, np.inf))


def separated_level(recipe: Recipe, hamiltonian: Hamiltonian, goal: Goal) -> Solution | None:
    """With its variational energy; or None unless that settles on the goal's threshold."""
    h, drift = hamiltonian, drift_energy(goal.precision)
    steps = min(recipe.max_steps, max(10 * FIRST_TEST, round(PATIENCE / goal.precision)))
    solver = NeuralSolver(replace(recipe, size_rate=0.0, stiff_size=inf, tail_steps=0, max_steps=steps))
    usual = HeadLayout.of(h, 2)
    lowest = usual.heads[0].packet
    if h.orbital or lowest.split is not h.splits[0] or drift > MARGIN * goal.precision:
        return None
    layout = SeparatedLayout(h, [Head(lowest, TIGHTER * k) for k in range(len(usual.heads))], usual.gaps, drift)
    with solving(recipe.device):
        trainer = Trainer(solver.walk(layout, np.random.default_rng(goal.seed)), solver.recipe, [])
        if trainer.run(goal) not in (Status.CONVERGED, Status.AT_THRESHOLD):
            return None
        trained = TrainedLevel(trainer.state.mean, trainer.remaining, Status.AT_THRESHOLD, tuple(trainer.history))
        (level,) = conclude(trainer.walk, [trained], goal)
    settled = abs(level.energy.value - goal.threshold) < goal.precision + 3 * level.energy.error
    return level if settled and level.status is Status.AT_THRESHOLD else None

"""The training loop: it steps, watches for divergence, and asks the stopping rule."""

from collections.abc import Sequence
from dataclasses import replace

import jax
import numpy as np

from multiquark.solution import Goal, Progress, Status
from multiquark.solvers.neural import optimiser
from multiquark.solvers.neural.measurement import balance
from multiquark.solvers.neural.network import Parameters
from multiquark.solvers.neural.recipe import Recipe
from multiquark.solvers.neural.stopping import MARGIN, compare, excess, remaining_gain
from multiquark.solvers.neural.walk import Batch, Walk

BLOCK = 25
"""Steps between checks for divergence."""
FIRST_TEST = 200
"""The stopping rule compares with half the steps, and by then the rates have ramped up and the start is forgotten."""
TEST_RATIO = 1.2
"""The stopping rule is asked whenever the steps have grown by this factor."""
BURN_IN = 15
"""Sweeps before training: a few autocorrelation times, since the walkers start near their density."""
SHALLOW = 0.010
"""A state that is bound by less than this, in GeV, has a long tail."""
SLOW_TAIL, LONGEST_TAIL = 0.004, 4
"""A tail relaxes in a time of 1/binding. So under this binding its steps grow in that proportion, up to this factor."""


class Trainer:
    """Trains one level, above the `lower` ones. It can be run again, to a finer precision."""

    def __init__(
        self, walk: Walk, recipe: Recipe, lower: Sequence[Parameters], start: Parameters | None = None
    ) -> None:
        self.walk, self.recipe, self.lower = walk, recipe, list(lower)
        self.state = jax.device_put(optimiser.init(start or walk.layout.parameters(recipe.width, len(lower), walk.rng)))
        self.constraints = jax.device_put(walk.layout.constraints())
        self.step, self.next_test, self.remaining, self.recoveries = 0, FIRST_TEST, float("inf"), 0
        self.history: list[Progress] = []
        self.fidelity: float | None = None
        self.means = {0: self.state.mean}
        walk.advance([self.state.parameters], BURN_IN)
        self.checkpoint = (self.state.mean, walk.x)
        self.best_residual, self.best_energy = float("inf"), float("inf")

    def in_trap(self, frequency: float) -> Trainer:
        """This trainer; or, for another trap, a new one that starts from its network and walkers."""
        old = self.walk
        if frequency == old.hamiltonian.trap:
            return self
        walk = type(old)(replace(old.layout, hamiltonian=old.hamiltonian.trapped(frequency)), self.recipe, old.rng)
        walk.x, walk.proposal = old.x, old.proposal
        return self.warm(walk, self.recipe, self.lower, self.state.mean)

    @classmethod
    def warm(cls, walk: Walk, recipe: Recipe, lower: Sequence[Parameters], trained: Parameters) -> Trainer:
        trainer = cls(walk, recipe, lower, trained)
        trainer.step, trainer.next_test = FIRST_TEST, 2 * FIRST_TEST
        return trainer

    def run(self, goal: Goal) -> Status:
        while not self.remaining < goal.precision or self._is_spreading(goal):
            if self.step >= self.recipe.max_steps:
                return Status.OUT_OF_STEPS
            if not self._accept(self._block(goal)):
                return Status.DIVERGED
            if goal.is_late:
                return Status.OUT_OF_TIME
            if self.step >= self.next_test and self._test(goal):
                return Status.AT_THRESHOLD
        return Status.CONVERGED

    def _is_spreading(self, goal: Goal) -> bool:
        """A shallow state's tail costs almost no energy, so it is still growing when the energy has settled."""
        binding = goal.threshold - self._recent(4 * BLOCK)[0]
        if self.walk.hamiltonian.trap or not binding < SHALLOW:
            return False
        slowness = float(np.clip(SLOW_TAIL / binding, 1, LONGEST_TAIL)) if binding > 0 else 1
        return self.step < min(slowness * self.recipe.tail_steps, self.recipe.max_steps)

    def _block(self, goal: Goal) -> float:
        """Take BLOCK steps, and return the median size of the residual."""
        residuals = []
        if self.lower:  # The norm drifts in training.
            self.lower = balance(self.walk, [self.state.parameters, *self.lower], rounds=2)[1:]
        for _ in range(BLOCK):
            residuals.append(self.take_step())
            if np.isnan(residuals[-1]):
                return float("nan")
        goal.report(Progress("training", self.walk.hamiltonian.trap, self.step, *self._recent(BLOCK), self.remaining))
        return float(np.median(residuals))

    def take_step(self) -> float:
        """Returns the size of the residual (H − E)Ψ; or NaN, with no step taken, if that is not finite."""
        walk = self.walk
        batch = walk.sample(self.state.parameters, self.lower)
        if not np.isfinite(batch.parts).all():
            return float("nan")
        energy, residual = self._descend(batch)
        self.step += 1
        self.history.append(Progress("training", walk.hamiltonian.trap, self.step, *energy, self.remaining))
        return residual

    def _descend(self, batch: Batch) -> tuple[tuple[float, float], float]:
        """Change the parameters. Returns the energy with its error, and the size of the residual."""
        fit, energy, residual = optimiser.pose(batch, self.recipe, self.step, self.walk.hamiltonian.channels)
        self.state = optimiser.step(self.state, self.walk, self.constraints, fit)
        return energy, residual

    def _accept(self, residual: float) -> bool:
        """Keep a block, unless it diverged. Then go back to the checkpoint and slow down; False once that has failed
        too often.

        A run has diverged if its residual has tripled while its energy rose, or if the residual stays so large that
        every step overshoots the radius.
        """
        finite = all(np.isfinite(weights).all() for weights in self.state.mean.values())
        overshoots = self.recipe.rate * self.recipe.schedule(self.step) * residual > self.recipe.radius
        energy = self._recent(BLOCK)[0] if np.isfinite(residual) else residual
        improving = residual < 3 * self.best_residual or energy < self.best_energy
        if finite and improving and not (overshoots and self.step > 3 * BLOCK):
            if residual < 1.5 * self.best_residual and not overshoots:
                self.checkpoint = (self.state.mean, self.walk.x)
            self.best_residual, self.best_energy = min((self.best_residual, self.best_energy), (residual, energy))
            self.means[self.step] = self.state.mean
            return True
        parameters, self.walk.x = self.checkpoint
        self.state, self.recoveries = jax.device_put(optimiser.init(parameters)), self.recoveries + 1
        self.recipe = replace(self.recipe, rate=self.recipe.rate / 3)
        self.best_residual, self.remaining = float("inf"), float("inf")
        self.next_test = max(self.next_test, self.step + FIRST_TEST)
        return self.recoveries <= self.recipe.recoveries

    def _test(self, goal: Goal) -> bool:
        """Update the remaining gain. True if the energy has settled on the threshold, or in haste is not below it."""
        half = max(step for step in self.means if step <= self.step / 2)
        self.means = {step: mean for step, mean in self.means.items() if step >= half}
        self.remaining = remaining_gain(*compare(self.walk, self.state.mean, self.means[half], self.lower))
        self.next_test = round(self.step * TEST_RATIO)
        energy, error = self._recent(4 * BLOCK)
        if energy + 3 * error < goal.threshold:
            return False
        above = excess(self.walk, self.state.mean, self.lower, goal)
        if above.value < -2 * above.error:
            return False
        if goal.give_up_early:
            return True
        if max(above.value, above.error) > MARGIN * goal.precision:
            self.remaining = max(self.remaining, above.value, goal.precision)
            return False
        # A shallow state passes the threshold on its way down, so it gets some time.
        return self.remaining > goal.precision and self.step >= 2 * FIRST_TEST

    def _recent(self, steps: int) -> tuple[float, float]:
        """The mean energy of the last steps, with a rough error."""
        energy, error = np.mean([(row.energy, row.error) for row in self.history[-steps:]], axis=0)
        return energy, error / steps**0.5

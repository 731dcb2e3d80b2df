"""Train each level, then measure them together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

import jax
import numpy as np

from multiquark.errors import SolverError
from multiquark.hamiltonian import Hamiltonian
from multiquark.solution import Goal, Progress, Solution, Start, Status, Trial
from multiquark.solvers.neural import fidelity
from multiquark.solvers.neural.devices import solving
from multiquark.solvers.neural.measurement import balance, diagonalise, measure
from multiquark.solvers.neural.network import Layout, Parameters
from multiquark.solvers.neural.recipe import Recipe
from multiquark.solvers.neural.start import HeadLayout
from multiquark.solvers.neural.state import NeuralState
from multiquark.solvers.neural.training import Trainer
from multiquark.solvers.neural.walk import Walk

SETTLED = (Status.CONVERGED, Status.AT_THRESHOLD)


class TrainedLevel(NamedTuple):
    parameters: Parameters
    remaining: float
    status: Status
    history: tuple[Progress, ...]


@dataclass(frozen=True)
class NeuralSolver:
    recipe: Recipe = field(default_factory=Recipe)
    guide: Callable[[Hamiltonian, Goal], Trial | None] | None = None
    """Gives a wave function to which a new ground state is fitted before it is trained."""
    trainer: ClassVar[type[Trainer]] = Trainer

    def __call__(self, hamiltonian: Hamiltonian, goal: Goal, start: Start | None = None) -> list[Solution]:
        with solving(self.recipe.device):
            trainers, levels = self._resumed(hamiltonian, goal, start), []
            layout = trainers[0].walk.layout if trainers else self.layout(hamiltonian, goal.levels)
            for level in range(goal.levels):
                lower = [trainer.state.mean for trainer in trainers[:level]]
                if level == len(trainers):
                    trainers.append(self._fresh(layout, hamiltonian, goal, lower))
                trainer = trainers[level]
                trainer.lower = lower
                status = trainer.run(goal)
                levels.append(TrainedLevel(trainer.state.mean, trainer.remaining, status, tuple(trainer.history)))
            if goal.give_up_early and status is Status.AT_THRESHOLD:  # An energy that was given up needs only a glance.
                (rough,) = conclude(trainer.walk, levels, replace(goal, deadline=-np.inf), trainers)
                return [replace(rough, status=status)]
            solutions = conclude(trainer.walk, levels, goal, trainers[: goal.levels])
        return [replace(solution, fidelity=trainers[0].fidelity) for solution in solutions]

    def layout(self, hamiltonian: Hamiltonian, levels: int) -> Layout:
        return HeadLayout.of(hamiltonian, 1 + levels + hamiltonian.orbital)

    def walk(self, layout: Layout, rng: np.random.Generator) -> Walk:
        return Walk(layout, self.recipe, rng)

    def _walk(self, layout: Layout, goal: Goal, level: int) -> Walk:
        walk = self.walk(layout, np.random.default_rng([goal.seed, level]))
        if level:  # Steps that suit a wide level would seldom leave the peak of a narrow one.
            walk.proposal = walk.proposal.with_nudges()
        return walk

    def _fresh(self, layout: Layout, hamiltonian: Hamiltonian, goal: Goal, lower: list[Parameters]) -> Trainer:
        walk = self._walk(layout, goal, len(lower))
        if lower or not self.guide or not (target := self.guide(hamiltonian, goal)):
            return self.trainer(walk, self.recipe, lower)
        start = layout.parameters(self.recipe.width, 0, walk.rng)
        parameters, reached = fidelity.fit(walk, start, target, goal)
        trainer = self.trainer(walk, self.recipe, lower, parameters)
        trainer.fidelity = reached
        return trainer

    def _resumed(self, hamiltonian: Hamiltonian, goal: Goal, start: Start | None) -> list[Trainer]:
        """The trainers of an earlier result; for a stored one, new trainers with its networks, if they fit."""
        if not (start and isinstance(earlier := start.wave_function, NeuralState)):
            return []
        if earlier.trainers:
            return [trainer.in_trap(hamiltonian.trap) for trainer in earlier.trainers]
        layout = self.layout(hamiltonian, goal.levels)
        shapes = jax.tree.map(np.shape, [layout.parameters(self.recipe.width, 0, np.random.default_rng(0))])
        fits = shapes == jax.tree.map(np.shape, earlier.networks[:1])
        own, stored = layout.ansatz(), earlier.ansatz
        if not (
            fits
            and own.kind == stored.kind
            and np.allclose(own.forms, stored.forms)
            and np.array_equal(own.images, stored.images)
        ):
            return []
        trainers = [
            self.trainer.warm(self._walk(layout, goal, level), self.recipe, earlier.networks[:level], network)
            for level, network in enumerate(earlier.networks)
        ]
        trainers[0].history = list(start.history)
        return trainers


def conclude(
    walk: Walk, levels: Sequence[TrainedLevel], goal: Goal, trainers: Sequence[Trainer] = ()
) -> list[Solution]:
    """Measure frozen networks on fresh samples."""
    # An unfinished state can come out anywhere among the levels, so none is surer than that one.
    doubt = max([0.0] + [level.remaining for level in levels if level.status not in SETTLED])
    # A measurement far finer than that would take long and say nothing.
    goal = replace(goal, precision=max(goal.precision, doubt / 4))
    networks = balance(walk, [level.parameters for level in levels])
    combinations = diagonalise(walk, networks)
    results, mixing = measure(walk, networks, combinations, goal)
    if not mixing:  # Once more, after retuning. The choice looks at the sampler alone, never at the energy.
        walk.advance(networks, sweeps=200)
        results, mixing = measure(walk, networks, combinations, goal)
    if not all(np.isfinite(result.energy[:2]).all() for result in results):
        raise SolverError("The network's energy is not finite: try another --seed, or --method gaussian.")
    # The levels are mixed, so one's failure is everyone's. Settling on the threshold is not a failure.
    shared = [level.status for level in levels if level.status is not Status.AT_THRESHOLD]
    if not mixing:
        shared.append(Status.STUCK)
    elif max(result.energy.error for result in results) > goal.precision:
        shared.append(Status.OUT_OF_TIME if goal.is_late else Status.OUT_OF_STEPS)
    return [
        Solution(
            result.energy,
            max(level.remaining, doubt),
            Status.worst([level.status, *shared]),
            result.parts,
            result.square_distances,
            result.channel_density,
            NeuralState(walk.ansatz, networks, combination, walk.device, list(trainers)),
            level.history,
            samples=result.samples,
            square_distance_errors=result.square_distance_errors,
        )
        for result, level, combination in zip(results, levels, combinations, strict=True)
    ]

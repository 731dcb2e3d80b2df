"""One system's calculation, as `solve` and a scan's workers run it."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Any

from multiquark.errors import InputError, MultiquarkError, one_of
from multiquark.models import Model
from multiquark.physics.hadrons import Hadron, Level
from multiquark.physics.inquiry import Finding, Inquiry
from multiquark.solution import Goal, Solution
from multiquark.store import Entry, Store
from multiquark.system import System
from multiquark.units import MEV
from multiquark.workflows import archive, convert
from multiquark.workflows.methods import make_solver, separator_for, solver_for
from multiquark.workflows.options import STARTS, Listener, Settings
from multiquark.workflows.problem import Problem
from multiquark.workflows.process import deferring_interrupt
from multiquark.workflows.results import Failure
from multiquark.workflows.state import State
from multiquark.workflows.summary import state_fields

PROVABLE = 0.25 * MEV
"""A second solver is asked for a fifth of any binding above this, which is precise enough for its own proof."""


@dataclass(frozen=True, eq=False)
class Job:
    system: System
    model: Model
    settings: Settings
    hadrons: Mapping[Hadron, Level] = frozendict()
    """Those already solved, so that a worker needs no shared cache."""
    guide: Entry | None = None
    """The stored result that `--start RUN` names."""
    earlier: Entry | None = None
    """This job's own result, if a time limit cut it short."""

    @property
    def slot(self) -> str:
        return f"{self.system} in {self.model.name}"

    @cached_property
    def key(self) -> str:
        guide = self.guide.record["sha256"] if self.guide else None
        return archive.key(self.system, [self.slot, self.model.digest, self.settings.identity(), guide])

    def resuming(self, earlier: Entry | None) -> Job:
        """Going on from its own unfinished result, unless that failed."""
        return replace(self, earlier=None if earlier is None or earlier.record["result"]["failed"] else earlier)

    def run(
        self, listener: Listener | None = None, started: float | None = None, interrupted: Callable[[], bool] = bool
    ) -> tuple[State, bool]:
        """The result, and whether it finished before the time limit or an interruption."""
        settings, started = self.settings, started or time.monotonic()
        problem = Problem(self.system, self.model, listener, self.hadrons)
        goal = problem.goal(
            settings.precision_mev * MEV,
            seed=settings.seed,
            levels=settings.states,
            deadline=started + (settings.max_time or inf),
            interrupted=interrupted,
        )
        finding = self._inquire(problem, goal)
        state = State(**state_fields(problem, finding, settings, time.monotonic() - started))
        if settings.method == "auto" and state.verdict == "bound" and problem.is_pairwise:
            state = replace(self._confirmed(state, goal), seconds=time.monotonic() - started)
        return state, not goal.is_late

    def _inquire(self, problem: Problem, goal: Goal) -> Finding:
        settings = self.settings
        guide = archive.as_trial(self.guide, problem.unsplit) if self.guide else None
        solver = solver_for(settings, problem.hamiltonian, guide)
        inquiry = Inquiry(solver, problem.hamiltonian, problem.thresholds, goal)
        start = archive.Track(problem, self.earlier.arrays) if self.earlier else None
        start = None if start is None or any(row.trap for row in start.history) else start
        if not settings.uses_traps:
            return inquiry.once(start)
        if settings.release and not start and (apart := separator_for(settings)):
            return inquiry.run_hastily(apart)
        finding = inquiry.run(start) if settings.release or start else inquiry.screen()
        return inquiry.sharpened(finding) if settings.method == "auto" else finding

    def _confirmed(self, state: State, goal: Goal) -> State:
        """With the network's result, from its own start. Each energy is an upper bound, a known way from converged."""
        problem, started = state.problem, time.monotonic()
        binding = (state.binding_mev or 0.0) * MEV
        goal = replace(goal, precision=min(goal.precision, binding / 5) if binding > PROVABLE else goal.precision)
        finding = Inquiry(
            make_solver("vmc", self.settings.device), problem.hamiltonian, problem.thresholds, goal
        ).once()
        settings = replace(self.settings, method="vmc", precision_mev=goal.precision / MEV)
        network = State(**state_fields(problem, finding, settings, time.monotonic() - started))
        higher = network.mass_mev - state.mass_mev
        agree = _agree(finding.levels[0], higher * MEV, state.error_mev * MEV, goal.precision)
        note = "" if agree else f" The network does not confirm this energy: its own is {higher:+.2f} MeV away."
        return replace(state, confirmation=network, solvers_agree=agree, reason=state.reason + note)

    def entry(self, state: State, finished: bool, stored: bool = True) -> Entry:
        """A stored result has its pair distributions, so that a report need not sample them."""
        distributions = state.pair_distributions() if stored and state.radii_fm else {}
        details = {"pair_distributions": {pair: curve.to_dict() for pair, curve in distributions.items()}}
        return Entry(self._record(state.to_dict(), finished and not state.failed) | details, archive.pack(state))

    def failure(self, error: BaseException) -> Entry:
        reason = str(error) if isinstance(error, MultiquarkError) else f"{type(error).__name__}: {error}"
        result = Failure(**convert.labels(self.system, self.model, self.settings), reason=" ".join(reason.split()))
        return Entry(self._record(result.to_dict(), finished=False), b"")

    def _record(self, result: dict[str, Any], finished: bool) -> dict[str, Any]:
        return archive.record(self.key, self.slot, self.model, self.settings.identity(), result, finished)


def run_stored(job: Job, store: Store, listener: Listener | None, started: float) -> State:
    """The stored result if it is finished; otherwise go on from it, or start, and store that, also after Ctrl-C."""
    store.ask({job.slot: job.key})
    earlier = store.read(job.key)
    if earlier and earlier.finished and isinstance(state := archive.unpack(earlier), State):
        return state
    with deferring_interrupt() as interrupted:
        state, finished = job.resuming(earlier).run(listener, started, interrupted)
        archive.keep(store, job.entry(state, finished), state)
    return state


def find_guides(folder: str | os.PathLike[str], systems: Sequence[System]) -> dict[System, Entry]:
    """Each system's wave function in a saved run, in whichever model was asked for last."""
    store = Store(folder)
    if not os.path.isdir(store.folder):  # noqa: PTH112 (it takes any text)
        raise InputError(f"There is no start {str(folder)[:60]!r}: choose {one_of([*STARTS, 'the folder of a run'])}.")
    keys = {slot.split(" in ")[0]: key for slot, key in store.current().items()}
    guides = {}
    for system in systems:
        if not ((entry := store.read(keys.get(str(system), ""))) and entry.arrays):
            raise InputError(
                f"{folder} holds no wave function of {system}: solve it there first, or choose another start."
            )
        guides[system] = entry
    return guides


def _agree(network: Solution, higher: float, gaussian_error: float, precision: float) -> bool:
    noise = 3 * network.energy.error
    return network.status.trustworthy and -noise - gaussian_error <= higher <= noise + min(network.remaining, precision)

"""One system's calculation, as `solve` and a scan's workers run it, in stages."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import inf

from multiquark.analysis import policy
from multiquark.analysis.driver import follow
from multiquark.analysis.evidence import Finding, Role
from multiquark.models import Model
from multiquark.problem import Problem
from multiquark.progress import Listener
from multiquark.requests.commands import Settings
from multiquark.requests.methods import ChannelFunctions, Gaussians, Method
from multiquark.results import parts
from multiquark.results.state import State
from multiquark.results.summary import summarise
from multiquark.results.track import Track
from multiquark.runs import archive, stages
from multiquark.runs.archive import Entry, Request
from multiquark.solution import Goal, Solution, Start
from multiquark.spectroscopy.library import Levels
from multiquark.symmetry.sector import Sector
from multiquark.units import MEV


@dataclass(frozen=True, eq=False)
class Job:
    sector: Sector
    model: Model
    settings: Settings
    release: bool
    """Whether the energy of an unbound system is also brought down to its threshold, without the trap."""
    hadrons: Mapping[Levels, list[Solution]] = frozendict()
    """Those already solved, so that a worker needs no shared cache."""
    guide: Entry | None = None
    """The stored result that `--start RUN` names."""
    earlier: Entry | None = None
    """This job's own result, if a time limit cut it short."""

    @property
    def device(self) -> str | None:
        return self.settings.device

    @property
    def method(self) -> Method:
        return self.settings.solving.for_sector(self.sector, self.model, self.settings.states)

    @property
    def needs_check(self) -> bool:
        """Against an independent bound. docs/validation.md has the systems that are known to do without."""
        sector, model = self.sector, self.model
        if isinstance(self.method, ChannelFunctions):  # They start from every grouping of the quarks themselves.
            return not model.is_built_in
        if not sector.is_hadron:
            return not model.is_built_in or len(sector.quarks) == 6 or sector.orbital > 0
        by_network = self.settings.solving.uses_network or not model.is_pairwise(sector.quarks)
        return by_network and (not model.is_built_in or self.settings.states > 1)

    @cached_property
    def request(self) -> Request:
        steps = {"release": self.release} | ({"checked": True} if self.needs_check else {})
        guide = self.guide.record["sha256"] if self.guide else None
        return Request(str(self.sector), self.sector, self.model, self.settings.identity() | steps, (guide,))

    def resuming(self, earlier: Entry | None) -> Job:
        """Going on from its own unfinished result, unless that failed."""
        return replace(self, earlier=None if earlier is None or earlier.record["result"]["failed"] else earlier)

    def run(
        self, listener: Listener | None = None, started: float | None = None, interrupted: Callable[[], bool] = bool
    ) -> tuple[State, bool]:
        """The result, and whether it finished before the time limit or an interruption."""
        settings, started = self.settings, started or time.monotonic()
        problem = Problem(self.sector, self.model, listener, dict(self.hadrons), settings.device)
        deadline = started + (settings.max_time or inf)
        goal = Goal(settings.precision * MEV, settings.seed, deadline=deadline, interrupted=interrupted)
        finding = self._find(goal, problem)
        problem.check_confined(finding.levels)
        if len(self.sector.charge_parities) > 1 and finding.verdict == "bound" and not goal.is_late:
            problem, finding = stages.lowest_bound_sector(problem, partial(self._find, goal)) or (problem, finding)
        state = self._summarised(problem, finding, started)
        if state.verdict == "bound" and (second := self.method.confirmation(problem.hamiltonian)):
            state = stages.confirmed(state, finding, replace(settings, method=second.name), goal)
        return replace(stages.with_charge_parity(state), seconds=time.monotonic() - started), not goal.is_late

    def _find(self, goal: Goal, problem: Problem) -> Finding:
        method, h = self.method, problem.hamiltonian
        question = problem.question(goal, self.settings.states, not method.uses_network)
        steps = method.policy(question, self.release, self._start(problem))
        if self.needs_check:
            steps = policy.cross_checked(question, steps)
        chosen = method.solver(h, archive.as_trial(self.guide, h, method.device) if self.guide else None)
        solvers = {Role.CHOSEN: chosen, Role.SEPARATED: method.separated} | problem.checking_solvers()
        return follow(steps, solvers, problem.reporting(goal))

    def _start(self, problem: Problem) -> Start | None:
        if not self.earlier or self.earlier.record.get("symmetry") != problem.sector.charge_parity:
            return None
        return Track(problem, self.earlier.arrays).resumable()

    def _summarised(self, problem: Problem, finding: Finding, started: float) -> State:
        if not (first := finding.overruled):
            return summarise(problem, finding, self.settings, started)
        missed = "no bound state" if problem.thresholds and first.verdict != "bound" else "a higher level"
        note = (
            f" The method {self.settings.method} found {missed} from its own start, "
            "so this result is from Gaussians that started from every shape."
        )
        settings = self.settings
        settings = Settings(
            method=Gaussians.name, precision=settings.precision, seed=settings.seed, states=settings.states
        )
        return summarise(problem, replace(finding, reason=finding.reason + note), settings, started)

    def entry(self, state: State, finished: bool, stored: bool = True) -> Entry:
        """A stored result has its pair distributions, so that a report need not sample them."""
        distributions = state.pair_distributions() if stored and state.is_quick_to_sample else {}
        return archive.state_entry(self.request, state, finished, distributions)

    def outcome(self, stored: bool) -> Entry:
        return self.entry(*self.run(), stored)

    def failure(self, error: BaseException) -> Entry:
        label = parts.label(self.sector, self.model, self.settings.method, self.settings.seed)
        return archive.failure_entry(self.request, label, self.settings.precision, error)

"""One system's calculation, as `solve` and a scan's workers run it, in stages."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

from multiquark.analysis import policy
from multiquark.analysis.driver import follow
from multiquark.analysis.evidence import Finding, Question, Role
from multiquark.analysis.verdict import exceeds, solvers_agree
from multiquark.errors import MultiquarkError
from multiquark.models import Model
from multiquark.problem import Problem, independent_levels
from multiquark.progress import Listener
from multiquark.records.base import composed
from multiquark.requests.commands import Settings
from multiquark.requests.methods import Gaussians, Method
from multiquark.results import parts
from multiquark.results.state import Failure, State
from multiquark.results.summary import summarise
from multiquark.results.track import Track
from multiquark.runs import archive
from multiquark.runs.archive import Entry, Request
from multiquark.solution import Goal, Solution, Solver, Start
from multiquark.spectroscopy.library import Levels
from multiquark.symmetry.sector import Sector
from multiquark.units import MEV

PROVABLE = 0.25 * MEV
"""A second solver is asked for a fifth of any binding above this, which is precise enough for its own proof."""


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
    def needs_check(self) -> bool:
        """Against an independent bound. docs/validation.md has the systems that are known to do without."""
        sector = self.sector
        is_known = self.model.is_built_in and (
            self.settings.states == 1 if sector.is_hadron else len(sector.quarks) < 6 and not sector.orbital
        )
        is_repeat = (
            sector.is_hadron and self.model.is_pairwise(sector.quarks) and not self.settings.solving.uses_network
        )
        return not is_known and not is_repeat

    @cached_property
    def request(self) -> Request:
        settings = (
            self.settings.identity() | {"release": self.release} | ({"checked": True} if self.needs_check else {})
        )
        return Request(
            str(self.sector), self.sector, self.model, settings, (self.guide and self.guide.record["sha256"],)
        )

    def resuming(self, earlier: Entry | None) -> Job:
        """Going on from its own unfinished result, unless that failed."""
        return replace(self, earlier=None if earlier is None or earlier.record["result"]["failed"] else earlier)

    def run(
        self, listener: Listener | None = None, started: float | None = None, interrupted: Callable[[], bool] = bool
    ) -> tuple[State, bool]:
        """The result, and whether it finished before the time limit or an interruption."""
        settings, started = self.settings, started or time.monotonic()
        problem = Problem(self.sector, self.model, listener, dict(self.hadrons), settings.device)
        goal = Goal(
            settings.precision * MEV,
            settings.seed,
            deadline=started + (settings.max_time or inf),
            interrupted=interrupted,
        )
        finding = self._find(problem, goal)
        if len(self.sector.charge_parities) > 1 and finding.verdict == "bound" and not goal.is_late:
            problem, finding = self._in_lower_charge_parity(problem, finding, goal)
        state = self._summarised(problem, finding, started)
        if state.verdict == "bound" and (second := settings.solving.confirmation(problem.hamiltonian)):
            state = self._confirmed(state, finding, second, goal)
        return replace(_with_charge_parity(state), seconds=time.monotonic() - started), not goal.is_late

    def _find(self, problem: Problem, goal: Goal) -> Finding:
        method, h = self.settings.solving, problem.hamiltonian
        saved = archive.as_trial(self.guide, h, method.device) if self.guide else None
        question = Question(h, goal.precision, self.settings.states)
        steps = method.policy(question, self.release, self._start(problem))
        solvers: dict[Role, Solver] = {
            Role.CHOSEN: method.solver(h, saved),
            Role.SEPARATED: method.separated,
            Role.INDEPENDENT: independent_levels,
        }
        return follow(
            policy.cross_checked(question, steps) if self.needs_check else steps, solvers, problem.reporting(goal)
        )

    def _start(self, problem: Problem) -> Start | None:
        if not self.earlier or self.earlier.record.get("symmetry") != problem.sector.charge_parity:
            return None
        return Track(problem, self.earlier.arrays).resumable()

    def _in_lower_charge_parity(self, problem: Problem, finding: Finding, goal: Goal) -> tuple[Problem, Finding]:
        """A bound state has one C, and its threshold is of that C too."""
        problems = [
            problem.in_sector(problem.sector.with_charge_parity(sign)) for sign in problem.sector.charge_parities
        ]
        found = [(each, own) for each in problems if (own := self._find(each, goal)).verdict == "bound"]
        return min(found, key=lambda pair: pair[1].levels[0].energy.value, default=(problem, finding))

    def _summarised(self, problem: Problem, finding: Finding, started: float) -> State:
        if not (first := finding.overruled):
            return summarise(problem, finding, self.settings, started)
        missed = "no bound state" if problem.thresholds and first.verdict != "bound" else "a higher level"
        note = (
            f" The method {self.settings.method} found {missed} from its own start, "
            "so this result is from Gaussians that started from every shape."
        )
        settings = Settings(
            method=Gaussians.name,
            precision=self.settings.precision,
            seed=self.settings.seed,
            states=self.settings.states,
        )
        return summarise(problem, replace(finding, reason=finding.reason + note), settings, started)

    def _confirmed(self, state: State, finding: Finding, method: Method, goal: Goal) -> State:
        """With the network's result, from its own start. Each energy is an upper bound, so the lower one stands."""
        problem, started, binding = state.problem, time.monotonic(), (state.binding_mev or 0.0) * MEV
        question = Question(
            problem.hamiltonian,
            min(goal.precision, binding / 5) if binding > PROVABLE else goal.precision,
            self.settings.states,
        )
        second = follow(
            policy.free_only(question), {Role.CHOSEN: method.solver(problem.hamiltonian)}, problem.reporting(goal)
        )
        precision = max(question.precision / MEV, min(self.settings.precision, PROVABLE / MEV / 5))
        network = summarise(problem, second, replace(self.settings, method=method.name, precision=precision), started)
        if solvers_agree(second.levels[0], finding.levels[0], question.precision):
            return replace(state, confirmation=network, solvers_agree=True)
        gap = network.mass_mev - state.mass_mev
        if not network.failed and exceeds(finding.levels[0], second.levels[0], question.precision):
            note = f" The Gaussians stopped {-gap:.2f} MeV higher, so this result is the network's."
            return replace(network, confirmation=network, solvers_agree=False, reason=network.reason + note)
        note = f" The network does not confirm this energy: its own is {gap:+.2f} MeV away."
        return replace(state, confirmation=network, solvers_agree=False, reason=state.reason + note)

    def entry(self, state: State, finished: bool, stored: bool = True) -> Entry:
        """A stored result has its pair distributions, so that a report need not sample them."""
        return archive.state_entry(
            self.request, state, finished, state.pair_distributions() if stored and state.radii_fm else {}
        )

    def failure(self, error: BaseException) -> Entry:
        reason = str(error) if isinstance(error, MultiquarkError) else f"{type(error).__name__}: {error}"
        label = parts.label(self.sector, self.model, self.settings.method, self.settings.seed)
        result = composed(Failure, label, precision_mev=self.settings.precision, reason=" ".join(reason.split()))
        return self.request.entry(result.to_dict(), finished=False)


def _with_charge_parity(state: State) -> State:
    """If both were solved together: that of the lowest threshold, and a note on what the other one holds."""
    problem = state.problem
    if len(problem.sector.charge_parities) < 2:
        return state
    signs = parts.charge_parities(problem.sector, problem.thresholds[0])
    if len(signs) > 1 or state.verdict != "unbound":
        return replace(
            state, notes=["This is the lowest state of either charge parity: choose one with -C.", *state.notes]
        )
    sign = problem.sector.charge_parities.replace(signs, "")
    other = problem.in_sector(problem.sector.with_charge_parity(sign))
    note = (
        f"This is the lowest state of either charge parity, and it has C = {signs}. The thresholds of C = {sign} "
        f"start at {other.thresholds[0].name}, and it may have a bound state of its own: ask with -C {sign}."
    )
    return replace(state, charge_parity=signs, notes=[note, *state.notes])

"""What follows a job's first verdict: a second solver's confirmation, and the state's charge parity."""

import time
from collections.abc import Callable
from dataclasses import replace

from multiquark.analysis import policy
from multiquark.analysis.driver import follow
from multiquark.analysis.evidence import Finding, Question, Role
from multiquark.analysis.verdict import exceeds, solvers_agree
from multiquark.problem import Problem
from multiquark.requests.commands import Settings
from multiquark.results import parts
from multiquark.results.state import State
from multiquark.results.summary import summarise
from multiquark.solution import Goal
from multiquark.units import MEV

PROVABLE_MEV = 0.25
"""A second solver is asked for a fifth of any binding above this, which is precise enough for its own proof."""


def confirmed(state: State, finding: Finding, settings: Settings, goal: Goal) -> State:
    """With the result of these settings' method, from its own start. Both are upper bounds, so the lower one stands."""
    problem, started, h = state.problem, time.monotonic(), state.hamiltonian
    if state.binding_mev and state.binding_mev > PROVABLE_MEV:
        settings = replace(settings, precision=min(settings.precision, state.binding_mev / 5))
    question = Question(h, settings.precision * MEV, settings.states)
    second = follow(policy.free_only(question), {Role.CHOSEN: settings.solving.solver(h)}, problem.reporting(goal))
    network = summarise(problem, second, settings, started)
    if solvers_agree(second.levels[0], finding.levels[0], question.precision):
        return replace(state, confirmation=network, solvers_agree=True)
    gap = network.mass_mev - state.mass_mev
    note = f" The network does not confirm this energy: its own is {gap:+.2f} MeV away."
    if not network.failed and exceeds(finding.levels[0], second.levels[0], question.precision):
        state, note = network, f" The Gaussians stopped {-gap:.2f} MeV higher, so this result is the network's."
    return replace(state, confirmation=network, solvers_agree=False, reason=state.reason + note)


def lowest_bound_sector(problem: Problem, find: Callable[[Problem], Finding]) -> tuple[Problem, Finding] | None:
    """Of the two charge parities. A bound state has only one, and its threshold has that one too."""
    sector = problem.sector
    problems = [problem.in_sector(sector.with_charge_parity(sign)) for sign in sector.charge_parities]
    bound = [(each, finding) for each in problems if (finding := find(each)).verdict == "bound"]
    return min(bound, key=lambda pair: pair[1].levels[0].energy.value, default=None)


def with_charge_parity(state: State) -> State:
    """If both were solved together: that of the lowest threshold, and a note on what the other one holds."""
    problem = state.problem
    if len(problem.sector.charge_parities) < 2:
        return state
    signs = parts.charge_parities(problem.sector, problem.thresholds[0])
    if len(signs) > 1 or state.verdict != "unbound":
        note = "This is the lowest state of either charge parity: choose one with -C."
        return replace(state, notes=[note, *state.notes])
    sign = problem.sector.charge_parities.replace(signs, "")
    other = problem.in_sector(problem.sector.with_charge_parity(sign))
    note = (
        f"This is the lowest state of either charge parity, and it has C = {signs}. The thresholds of C = {sign} "
        f"start at {other.thresholds[0].name}, and it may have a bound state of its own: ask with -C {sign}."
    )
    return replace(state, charge_parity=signs, notes=[note, *state.notes])

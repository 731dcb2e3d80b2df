"""Which levels a verdict needs, and what they show.

A policy is a generator. It yields the next `Calculation`, is sent that calculation's levels, and in the end returns a
`Finding`. It sees no solver and no clock, so the same levels always give the same next step. `driver.follow` runs it.
"""

from collections.abc import Generator
from dataclasses import replace

from multiquark.analysis import verdict
from multiquark.analysis.evidence import Calculation, Evidence, Finding, Question, Role
from multiquark.analysis.trap import TrappedLevel, free_epsilon, lowest_in_trap, starting_from, without_lower_splits
from multiquark.hamiltonian import Split
from multiquark.solution import Solution, Start, Status
from multiquark.units import MEV

type Policy[Answer] = Generator[Calculation, list[Solution], Answer]

ROUGH_PRECISION = 0.5 * MEV
"""For a run that only looks for a lower state. What it finds is then converged."""
STRONGEST_TRAP = 10 * MEV
"""A few percent of a hadron's excitation, so that the trap shifts the hadrons in first order only."""
WIDER_WELLS = (1, 1 / 3, 1 / 9)
BASES = 3
"""So many ever better ones are tried by `all_wells_first`."""
FINE_EPSILON, COARSE_EPSILON = 0.08, 0.15
"""A trapped level is first solved to between these multiples of ω, since `unbound` leaves ε a margin of 1/2."""
MAY_BIND, SURELY_BINDS = 0.55, 0.35
"""Zero binding has ε = 1/2. Under the first, the free level is solved; under the second, it is pursued."""
FINEST_FREE, FINEST_TRAPPED, USUAL_PRECISION = 0.025 * MEV, 0.01 * MEV, 0.1 * MEV
"""The precisions to which a verdict is pursued at the usual one; a coarser request scales them."""
SHALLOW = 10 * USUAL_PRECISION


def free_only(question: Question, start: Start | None = None) -> Policy[Finding]:
    """One free run from the lowest split and no trap, which can prove binding but not its absence."""
    evidence = yield from _free_levels(question, Evidence(), start)
    return _conclusion(question, evidence, "only a trap can show it to be unbound")


def free_first(question: Question, start: Start | None = None) -> Policy[Finding]:
    """The quicker way for a bound state."""
    evidence = yield from _released(question, Evidence(), start)
    return (yield from trap_first(question, evidence))


def trap_first(question: Question, evidence: Evidence | None = None) -> Policy[Finding]:
    """Most systems are unbound, and one trap shows that long before the free energy settles."""
    evidence = evidence or Evidence()
    for scale in WIDER_WELLS if question.can_trap else ():
        if question.why_bound(evidence) or not evidence.can_go_on:
            break
        wells = len(evidence.trapped)
        evidence = yield from _next_well(question, evidence, scale)
        if len(evidence.trapped) == wells:
            continue
        if reason := verdict.why_unbound(evidence.trapped):
            return Finding("unbound", reason, evidence)
        if question.can_freeze and not wells and not _suggests_binding(evidence, MAY_BIND):
            frozen = yield from _every_well(question, Role.FROZEN, evidence.trapped[0])
            if frozen.trapped and (reason := verdict.why_unbound(frozen.trapped)):
                return Finding("unbound", reason, replace(evidence, trapped=frozen.trapped))
        if _suggests_binding(evidence, MAY_BIND):
            evidence = yield from _released(question, evidence)
            is_missed = evidence.held and verdict.exceeds(evidence.free[0], evidence.held, question.precision)
            if is_missed or (_suggests_binding(evidence, SURELY_BINDS) and not question.why_bound(evidence)):
                evidence = yield from _pursued(question, evidence)
    evidence = yield from _released(question, evidence)
    if question.thresholds and not evidence.trapped and not question.why_bound(evidence):
        evidence = yield from _with_rivals(question, evidence)
    return _conclusion(question, evidence, _why_undecided(question, evidence))


def brief_free_first(question: Question) -> Policy[Finding]:
    """For a solver that can build an unbound system's level from its separated clusters, and so need not wait for them
    to drift apart. The traps come in as soon as the system is not plainly bound.
    """
    if not question.thresholds or question.levels > 1:
        return (yield from free_first(question))
    (first,) = yield replace(question.free(), give_up_early=True)
    evidence = Evidence(abandoned=first) if first.status is Status.AT_THRESHOLD else Evidence().with_free([first])
    if question.why_bound(evidence):
        evidence = yield from _with_rivals(question, evidence)
    finding = yield from trap_first(question, evidence)
    if finding.released:
        return finding
    # A network converges less surely, so where it needed wider wells, a whole free run gets its say too.
    if len(finding.trapped) == 1 or not first.is_sampled:
        separated = yield replace(question.free(), role=Role.SEPARATED)
        if separated:
            return replace(finding, evidence=finding.evidence.with_free(separated))
    evidence = yield from _released(question, finding.evidence)
    return _conclusion(question, evidence, "") if question.why_bound(evidence) else replace(finding, evidence=evidence)


def all_wells_first(question: Question) -> Policy[Finding]:
    """For a solver that holds every nearby channel, and to which a further well costs nothing but a better basis much.

    Each basis is tried in all the wells before the next is asked for, by giving the solver a start.
    """
    evidence = yield from _every_well(question, question.role)
    if evidence.trapped and (reason := verdict.why_unbound(evidence.trapped)):
        return Finding("unbound", reason, evidence)
    evidence = evidence.with_free((yield question.free()))
    return _conclusion(question, evidence, _why_undecided(question, evidence))


def _every_well(question: Question, role: Role, bound: TrappedLevel | None = None) -> Policy[Evidence]:
    """Until the levels show the system to be unbound, or one surely lies under the threshold.

    A basis does not count if its first level lies over that `bound`, since it has then missed something.
    """
    evidence, start = Evidence(), None
    for _ in range(BASES if question.can_trap else 0):
        evidence = Evidence()
        for scale in (*WIDER_WELLS, WIDER_WELLS[-1] / 3):
            trapped = question.hamiltonian.trapped(frequency := scale * _strongest_trap(question))
            if not (levels := (yield Calculation(trapped, COARSE_EPSILON * frequency, role, start=start))):
                return Evidence()
            held, start = levels[0], None
            level = TrappedLevel.of(trapped, lowest_in_trap(question.thresholds, frequency), held)
            if bound and scale == WIDER_WELLS[0] and verdict.lowest_epsilon(level) > bound.epsilon:
                break
            evidence = replace(evidence, trapped=(*evidence.trapped, level), held=held).after(held)
            if verdict.why_unbound(evidence.trapped):
                return evidence
            if level.epsilon < 0 or (bound and _has_fallen(evidence)):
                break
        if level.epsilon + level.remaining < 0 or not evidence.can_go_on or (bound and _has_fallen(evidence)):
            break
        start = held
    return evidence


def _has_fallen(evidence: Evidence) -> bool:
    """Under the ε of zero binding, from where no better basis could show the system to be unbound."""
    return bool(evidence.trapped) and evidence.trapped[-1].epsilon < 0.5


def sharpened(question: Question, policy: Policy[Finding]) -> Policy[Finding]:
    """With a shallow binding converged more finely, since the usual precision would be a large part of it."""
    finding = yield from policy
    if finding.verdict != "bound" or question.thresholds[0].energy - finding.levels[0].energy.value > SHALLOW:
        return finding
    finer = Calculation(question.hamiltonian, _finest(question, FINEST_FREE), question.role, levels=question.levels)
    levels = yield replace(finer, start=finding.levels[0])
    return (yield from trap_first(question, finding.evidence.with_free(levels)))


def cross_checked(question: Question, policy: Policy[Finding]) -> Policy[Finding]:
    """Against an independent upper bound. If that lies lower, the first solver missed a state, so the other goes on.

    A variational solver can settle in a local minimum: beside a narrow well, or on a threshold that hardly couples to a
    deeply bound state of another.
    """
    finding = yield from policy
    if finding.evidence.out_of_time:
        return finding
    second = replace(question, role=Role.INDEPENDENT)
    rough = replace(second.free(), precision=max(question.precision, ROUGH_PRECISION), levels=1, give_up_early=True)
    bounds = yield rough if question.thresholds else second.free()
    if not bounds or not _contradicts(question, finding, bounds):
        return finding
    found = yield from free_first(second, bounds[0] if len(bounds) == question.levels else None)
    return replace(found, overruled=finding)


def _contradicts(question: Question, finding: Finding, bounds: list[Solution]) -> bool:
    if question.thresholds and not verdict.why_bound(bounds[0], question.thresholds[0]):
        return False
    if finding.verdict not in ("bound", "confined") or not finding.levels[0].status.trustworthy:
        return True
    pairs = zip(finding.levels, bounds, strict=False)
    return any(verdict.exceeds(level, bound, question.precision) for level, bound in pairs)


def _conclusion(question: Question, evidence: Evidence, why_undecided: str) -> Finding:
    """From the free levels."""
    ground = evidence.free[0]
    if not question.thresholds:
        return Finding("confined", "A meson or baryon cannot fall apart.", evidence)
    if reason := question.why_bound(evidence):
        return Finding("bound", reason, evidence)
    if not ground.status.trustworthy:
        return Finding(
            "undecided", f"No verdict, because {ground.status}: try another seed or the other method.", evidence
        )
    where = verdict.describe_binding(ground, question.thresholds[0])
    return Finding("undecided", f"The energy lies {where}, and {why_undecided}.", evidence)


def _why_undecided(question: Question, evidence: Evidence) -> str:
    if evidence.out_of_time:
        return "the time limit came before a verdict"
    if question.thresholds and len(question.thresholds[0].clusters) > 2:
        return "the trap cannot show a system to be unbound against three hadrons"
    if not question.can_trap:
        return "the force between the hadrons has a long range, so the trap cannot rule out a bound state"
    if not evidence.trapped:
        return "no trapped level converged"
    levels = "; ".join(map(verdict.describe_level, evidence.trapped))
    return f"the trapped levels are too near zero binding to tell: {levels}"


def _finest(question: Question, usual: float) -> float:
    return min(question.precision, usual * max(1, question.precision / USUAL_PRECISION))


def _free_levels(question: Question, evidence: Evidence, start: Start | None) -> Policy[Evidence]:
    evidence = evidence.with_free((yield replace(question.free(), start=start)))
    while evidence.free[0].status is Status.AT_THRESHOLD and question.why_bound(evidence):  # It was passing through.
        evidence = evidence.with_free((yield replace(question.free(), start=evidence.free[0])))
    return evidence


def _released(question: Question, evidence: Evidence, start: Start | None = None) -> Policy[Evidence]:
    """With the free levels, and if those are bound, the rivals' too. Otherwise the rivals meet in the first trap."""
    if evidence.free:
        return evidence
    # Afresh if there is time, so that the result is that of a scan.
    evidence = yield from _free_levels(question, evidence, evidence.abandoned if evidence.out_of_time else start)
    return (yield from _with_rivals(question, evidence)) if question.why_bound(evidence) else evidence


def _with_rivals(question: Question, evidence: Evidence) -> Policy[Evidence]:
    """Start from each other threshold nearby: a weakly coupled one could hide a lower state."""
    h, usual = question.hamiltonian, question.free()
    for rival in question.rivals[1:]:
        if not evidence.can_go_on:
            break
        present = evidence.free[0].energy
        best = min(present.value, usual.threshold)
        precision = max(question.precision, ROUGH_PRECISION, (rival.energy - best) / 5)
        own = replace(usual, hamiltonian=without_lower_splits(h, rival), precision=precision, threshold=rival.energy)
        rough, *_ = yield own
        if rough.status is Status.OUT_OF_TIME:
            return replace(evidence, out_of_time=True)
        if rough.energy.value - 3 * rough.energy.error - rough.remaining > best - question.precision:
            continue
        whole = replace(usual, hamiltonian=starting_from(h, rival))
        found, *_ = yield whole
        if found.status.trustworthy and found.energy.value < present.value - question.precision - 3 * present.error:
            # Measured afresh, since the lower of two measurements is biased.
            evidence = evidence.with_free((yield replace(whole, start=found)))
    return evidence


def _strongest_trap(question: Question) -> float:
    contenders = question.thresholds_within(2 * STRONGEST_TRAP)  # Those that could be lowest in a trap.
    heaviest = max(question.hamiltonian.reduced_mass(*threshold.clusters[:2]) for threshold in contenders)
    return min(STRONGEST_TRAP, 0.999 / (heaviest * question.least_width**2))


def _next_well(question: Question, evidence: Evidence, scale: float) -> Policy[Evidence]:
    """With one more well's level, if that converges. In the first, the rivals get starts, and the lowest counts."""
    frequency = scale * _strongest_trap(question)
    if evidence.trapped and _finest(question, FINEST_TRAPPED) > FINE_EPSILON * frequency:
        return evidence
    lowest = lowest_in_trap(question.thresholds, frequency)
    start = evidence.held if evidence.trapped and evidence.trapped[-1].threshold is lowest else None
    precision = min(max(question.precision, FINE_EPSILON * frequency), COARSE_EPSILON * frequency)
    best, held = yield from _trapped_level(question, evidence, lowest, frequency, precision, start)
    if held.status is not Status.CONVERGED:
        return evidence.after(held)
    for rival in [] if evidence.trapped or best.epsilon < 0 else question.rivals:
        if rival is lowest:
            continue
        rough = max(COARSE_EPSILON * frequency, (rival.energy - lowest.energy) / 8)
        other, solution = yield from _trapped_level(question, evidence, rival, frequency, rough, None)
        if solution.status is not Status.CONVERGED:
            return evidence.after(solution)
        unproven = verdict.why_unbound([best]) and not verdict.clears_binding(other)
        if unproven or other.epsilon < best.epsilon - best.remaining - 3 * best.noise:
            best, held = other, solution
    return replace(evidence, trapped=(*evidence.trapped, best), held=held)


def _trapped_level(
    question: Question, evidence: Evidence, origin: Split, frequency: float, precision: float, start: Solution | None
) -> Policy[tuple[TrappedLevel, Solution]]:
    """From one split, ever more precisely while that could settle the verdict."""
    lowest, finest = lowest_in_trap(question.thresholds, frequency), _finest(question, FINEST_TRAPPED)
    arrange = starting_from if origin is lowest else without_lower_splits
    hamiltonian = arrange(question.hamiltonian, origin).trapped(frequency)
    while True:
        (start,) = yield Calculation(
            hamiltonian, max(precision, finest), question.role, start=start, proof_under=question.thresholds[0].energy
        )
        level = TrappedLevel.of(hamiltonian, lowest, start)
        settled = verdict.why_unbound([*evidence.trapped, level]) if origin is lowest else verdict.clears_binding(level)
        # Frozen hadrons take a close call further at less cost than a finer level would.
        settled = settled or (question.can_freeze and origin is lowest and not evidence.trapped)
        if start.status is not Status.CONVERGED or settled or precision <= finest or not _could_pass(evidence, level):
            return level, start
        precision /= 2.5


def _could_pass(evidence: Evidence, level: TrappedLevel) -> bool:
    """Whether this level would show the system to be unbound, were it more precise."""
    exact = replace(level, epsilon=level.epsilon - level.remaining / 2, remaining=0.0, noise=0.0)
    return level.epsilon > free_epsilon(level.threshold) or bool(verdict.why_unbound([*evidence.trapped, exact]))


def _suggests_binding(evidence: Evidence, epsilon: float) -> bool:
    """Whether the last trapped level lies under this ε, or under the level before it."""
    *earlier, last = evidence.trapped
    return last.epsilon < epsilon or (bool(earlier) and last.epsilon < earlier[-1].epsilon)


def _pursued(question: Question, evidence: Evidence) -> Policy[Evidence]:
    """Release the trapped level, which has not drifted apart, and converge it while it could still become bound."""
    origin, start = starting_from(question.hamiltonian, evidence.trapped[-1].threshold), evidence.held
    for factor in (8, 4, 2, 1):
        precision = factor * _finest(question, FINEST_FREE)
        levels = yield Calculation(origin, precision, question.role, levels=question.levels, start=start)
        start, energy = levels[0], levels[0].energy
        if energy.value - 3 * (start.remaining + energy.error) > question.thresholds[0].energy:
            return evidence.after(start)
    return evidence.with_free(levels)

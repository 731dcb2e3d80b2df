"""Reach a verdict with a given solver, from free and trapped levels, working harder near zero binding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from multiquark.hamiltonian import Hamiltonian
from multiquark.physics import verdict
from multiquark.physics.thresholds import Threshold
from multiquark.physics.trap import TrappedLevel, free_epsilon, lowest_in_trap, starting_from, without_lower_splits
from multiquark.solution import Goal, Solution, Solver, Start, Status
from multiquark.units import MEV

type Verdict = Literal["bound", "unbound", "undecided", "confined"]

RIVAL_WINDOW = 30 * MEV
"""A threshold this near the lowest gets a start of its own: twice the deepest binding of a molecule in AL1."""
RIVAL_PRECISION = 0.5 * MEV
STRONGEST_TRAP = 10 * MEV
WIDER_WELLS = (1, 1 / 3, 1 / 9)
FINE_EPSILON, COARSE_EPSILON = 0.08, 0.15
"""A trapped level is first solved to the goal's precision, kept between these multiples of ω."""
FINEST_FREE, FINEST_TRAPPED = 0.025 * MEV, 0.01 * MEV
"""The precisions to which a verdict is pursued at the default goal; a coarser goal scales them."""
DEFAULT_PRECISION = 0.1 * MEV
SHALLOW = 1 * MEV


@dataclass(frozen=True)
class Finding:
    levels: list[Solution]
    verdict: Verdict
    reason: str
    trapped: list[TrappedLevel] = field(default_factory=list)
    released: bool = True
    """If not, the trap alone gave the verdict, and the one level is still in it."""

    @classmethod
    def confined(cls, levels: list[Solution]) -> Finding:
        return cls(levels, "confined", "A meson or baryon cannot fall apart.")

    @property
    def converged(self) -> bool:
        """An energy that has settled on the threshold has converged only if nothing lies below it."""
        settled = self.levels[0].status is Status.AT_THRESHOLD and self.verdict == "unbound"
        return settled or self.levels[0].status is Status.CONVERGED


class Inquiry:
    """`thresholds` match the Hamiltonian's splits, lowest first."""

    def __init__(self, solver: Solver, hamiltonian: Hamiltonian, thresholds: Sequence[Threshold], goal: Goal) -> None:
        self.solver, self.hamiltonian, self.thresholds, self.goal = solver, hamiltonian, thresholds, goal
        self.held: Solution | None = None
        self.abandoned: Solution | None = None
        self.levels: list[Solution] = []
        self.trapped: list[TrappedLevel] = []

    def run(self, start: Start | None = None) -> Finding:
        """The free levels first, which is the quicker way for a bound state."""
        if not self.thresholds:
            return Finding.confined(self.solver(self.hamiltonian, self.goal, start))
        self._solve_free(start)
        return self.screen()

    def run_hastily(self, apart: Callable[[Hamiltonian, Goal], Solution | None]) -> Finding:
        """Like `run`, for a solver that can build an unbound system's level from its clusters, and so need not wait
        for them to drift `apart`. The traps come in as soon as the system is not plainly bound.
        """
        if not self.thresholds or self.goal.levels > 1:
            return self.run()
        goal = replace(self.goal, threshold=self.thresholds[0].energy)
        levels = self.solver(self.hamiltonian, replace(goal, give_up_early=True))
        if levels[0].status is Status.AT_THRESHOLD:
            self.abandoned = levels[0]
        else:
            self.levels = levels
        if self._bound():
            self._try_rivals()
        if (finding := self.screen()).released:
            return finding
        # A network converges less surely, so where it needed wider wells, a whole free run gets its say too.
        plain = len(self.trapped) == 1 or not levels[0].energy.error
        if plain and (level := apart(self.hamiltonian, goal)):
            return replace(finding, levels=[level], released=True)
        if self._release():
            return self.screen()
        return replace(finding, levels=self.levels, released=True)

    def screen(self) -> Finding:
        """The traps first. Most systems are unbound, and one trap shows that long before the free energy settles."""
        if not self.thresholds:
            return self.run()
        for scale in WIDER_WELLS:
            if self._bound() or not self._can_go_on() or len(self.thresholds[0].hadrons) > 2:
                break
            wells = len(self.trapped)
            if (reason := self._trap(scale)) and self.held:
                return Finding(self.levels or [self.held], "unbound", reason, self.trapped, released=bool(self.levels))
            if len(self.trapped) > wells and self._lies_under(0.55) and not self._release() and self._lies_under(0.35):
                self._press_for_binding()
        if not self._release() and not self.trapped:
            self._try_rivals()
        if reason := self._bound():
            return Finding(self.levels, "bound", reason, self.trapped)
        return Finding(self.levels, "undecided", self._why_undecided(), self.trapped)

    def once(self, start: Start | None = None) -> Finding:
        """One free run from the lowest split and no trap, which can prove binding but not its absence."""
        if not self.thresholds:
            return self.run(start)
        self._solve_free(start, rivals=False)
        if reason := self._bound():
            return Finding(self.levels, "bound", reason)
        return Finding(self.levels, "undecided", self._why_undecided(trapping=False))

    def sharpened(self, finding: Finding) -> Finding:
        """With a shallow binding converged more finely, since the goal's precision would be a large part of it."""
        if finding.verdict != "bound" or self.thresholds[0].energy - self.levels[0].energy.value > SHALLOW:
            return finding
        self.levels = self.solver(
            self.hamiltonian, replace(self.goal, precision=self._finest(FINEST_FREE)), self.levels[0]
        )
        return self.screen()

    def _bound(self) -> str | None:
        return verdict.why_bound(self.levels[0], self.thresholds[0]) if self.levels else None

    def _release(self) -> bool:
        """Whether the system is bound, after solving without the trap unless that has been done."""
        if not self.levels:  # Afresh if there is time, so that the result is that of a scan.
            self._solve_free(self.abandoned if self.goal.is_late else None)
        return bool(self._bound())

    def _can_go_on(self) -> bool:
        return all(level.status.trustworthy for level in self.levels[:1]) and not self.goal.is_late

    def _finest(self, default: float) -> float:
        return min(self.goal.precision, default * max(1, self.goal.precision / DEFAULT_PRECISION))

    def _solve_free(self, start: Start | None = None, rivals: bool = True) -> None:
        """From the lowest split, and if that is bound, from its rivals too. Otherwise they meet in the first trap."""
        goal = replace(self.goal, threshold=self.thresholds[0].energy)
        self.levels = self.solver(self.hamiltonian, goal, start)
        while self.levels[0].status is Status.AT_THRESHOLD and self._bound():  # It was only passing through.
            self.levels = self.solver(self.hamiltonian, goal, self.levels[0])
        if rivals and self._bound():
            self._try_rivals()

    def _try_rivals(self) -> None:
        """Start from each other threshold nearby: a weakly coupled one could hide a lower state."""
        lowest = self.thresholds[0].energy
        goal = replace(self.goal, threshold=lowest)
        for place in range(1, len(self._within(RIVAL_WINDOW))):
            if not self._can_go_on():
                break
            present = self.levels[0].energy
            gap = self.thresholds[place].energy - min(present.value, lowest)
            precision = max(goal.precision, RIVAL_PRECISION, gap / 5)
            rough = replace(goal, precision=precision, threshold=self.thresholds[place].energy)
            rival = self.solver(without_lower_splits(self.hamiltonian, place), rough)
            energy = rival[0].energy
            if energy.value - 3 * energy.error - rival[0].remaining > min(present.value, lowest) - goal.precision:
                continue
            origin = starting_from(self.hamiltonian, place)
            rival = self.solver(origin, goal)
            margin = goal.precision + 3 * present.error
            if rival[0].status.trustworthy and rival[0].energy.value < present.value - margin:
                # Measured afresh, since the lower of two measurements is biased.
                self.levels = self.solver(origin, goal, rival[0])

    def _trap(self, scale: float) -> str | None:
        """Solve in one more well. In the first, the rivals get their starts too, and the lowest level counts."""
        contenders = self._within(2 * STRONGEST_TRAP)  # Those that could be lowest in a trap.
        heaviest = max(self.hamiltonian.reduced_mass(*t.clusters[:2]) for t in contenders)
        frequency = scale * min(STRONGEST_TRAP, 0.999 / (heaviest * verdict.MIN_WIDTH**2))
        if self.trapped and self._finest(FINEST_TRAPPED) > FINE_EPSILON * frequency:
            return None
        lowest = self.thresholds[lowest_in_trap(self.thresholds, frequency)]
        start = self.held if self.held and self.trapped[-1].threshold == lowest else None
        precision = min(max(self.goal.precision, FINE_EPSILON * frequency), COARSE_EPSILON * frequency)
        if not (best := self._hold(lowest, lowest, frequency, precision, start)):
            return None
        for rival in [] if self.trapped or best[0].epsilon < 0 else self._within(RIVAL_WINDOW):
            if rival != lowest:
                rough = max(COARSE_EPSILON * frequency, (rival.energy - lowest.energy) / 8)
                if not (found := self._hold(rival, lowest, frequency, rough, None)):
                    return None
                level, other = best[0], found[0]
                unproven = verdict.why_unbound([level]) and not verdict.clears_binding(other)
                if unproven or other.epsilon < level.epsilon - level.remaining - 3 * level.noise:
                    best = found
        self.trapped.append(best[0])
        self.held = best[1]
        return verdict.why_unbound(self.trapped)

    def _hold(
        self, origin: Threshold, lowest: Threshold, frequency: float, precision: float, start: Solution | None
    ) -> tuple[TrappedLevel, Solution] | None:
        """The trapped level from one split, ever more precisely while that could settle the verdict."""
        arrange = starting_from if origin == lowest else without_lower_splits
        hamiltonian = arrange(self.hamiltonian, self.thresholds.index(origin)).trapped(frequency)
        finest = self._finest(FINEST_TRAPPED)
        while True:
            goal = replace(self.goal, precision=max(precision, finest), levels=1)
            (start,) = self.solver(hamiltonian, goal, start)
            if start.status is not Status.CONVERGED:
                return None
            level = TrappedLevel.of(hamiltonian, lowest, start)
            settled = verdict.why_unbound([*self.trapped, level]) if origin == lowest else verdict.clears_binding(level)
            if settled or precision <= finest or not self._could_pass(level):
                return level, start
            precision /= 2.5

    def _within(self, window: float) -> list[Threshold]:
        return [t for t in self.thresholds if t.energy < self.thresholds[0].energy + window]

    def _could_pass(self, level: TrappedLevel) -> bool:
        """Whether this level would show the system to be unbound, were it more precise."""
        exact = replace(level, epsilon=level.epsilon - level.remaining / 2, remaining=0.0, noise=0.0)
        return level.epsilon > free_epsilon(level.threshold) or bool(verdict.why_unbound([*self.trapped, exact]))

    def _lies_under(self, epsilon: float) -> bool:
        """Whether the last trapped level does, or lies under the one before it: the signs of binding."""
        falling = len(self.trapped) > 1 and self.trapped[-1].epsilon < self.trapped[-2].epsilon
        return falling or self.trapped[-1].epsilon < epsilon

    def _press_for_binding(self) -> None:
        """Release the trapped level, which has not drifted apart, and converge it ever more finely while it could
        still reach the threshold.
        """
        origin = starting_from(self.hamiltonian, self.thresholds.index(self.trapped[-1].threshold))
        start = self.held
        for factor in (8, 4, 2, 1):
            levels = self.solver(origin, replace(self.goal, precision=factor * self._finest(FINEST_FREE)), start)
            start, energy = levels[0], levels[0].energy
            if energy.value - 3 * (start.remaining + energy.error) > self.thresholds[0].energy:
                return
        self.levels = levels

    def _why_undecided(self, trapping: bool = True) -> str:
        ground, threshold = self.levels[0], self.thresholds[0]
        if not ground.status.trustworthy:
            return f"No verdict, because {ground.status}: try another seed or the other method."
        opening = f"The energy lies {verdict.describe_binding(ground, threshold)}"
        if not trapping:
            return f"{opening}, and only a trap can show it to be unbound."
        if self.goal.is_late:
            return f"{opening}, and the time limit came before a verdict."
        if len(threshold.hadrons) > 2:
            return f"{opening}, and the trap cannot show a system to be unbound against three hadrons."
        if not self.trapped:
            return f"{opening}, and no trapped level converged."
        levels = "; ".join(map(verdict.describe_level, self.trapped))
        return f"{opening}, and the trapped levels are too near zero binding to tell: {levels}."

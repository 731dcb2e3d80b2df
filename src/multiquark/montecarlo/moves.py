"""Metropolis proposals x → T x + shift, drawn on the host so that one seed gives one stream on any device."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from multiquark.hamiltonian import Hamiltonian

STEP, SLIDE, SWAP, NUDGE = range(4)
STEP_ACCEPTANCE, SLIDE_ACCEPTANCE = 1 / 3, 0.45
"""A random walk mixes fastest at an acceptance of about 1/4 in many dimensions, and of nearly 1/2 in very few."""
NUDGES, SHORTEST_NUDGE = 3, 0.01
"""A nudge is a step that is shortened by a random factor, which is log-uniform between this and 1."""


class Moves(NamedTuple):
    maps: Float[np.ndarray, "moves jacobi jacobi"]
    shifts: Float[np.ndarray, "moves jacobi 3 walkers"]
    barriers: Float[np.ndarray, "moves walkers"]
    """A move is accepted where ln(density) gains more than this."""


def attempt(move: Moves, x: Any, density: Any, log_density: Callable[[Any], Any]) -> tuple[Any, Any, Any]:
    """One move, for NumPy or JAX arrays: the walkers, their ln(density), and which of them accepted."""
    arrays = x.__array_namespace__()
    trial = arrays.tensordot(move.maps, x, 1) + move.shifts
    trial_density = log_density(trial)
    accepted = trial_density > density + move.barriers
    return arrays.where(accepted, trial, x), arrays.where(accepted, trial_density, density), accepted


@dataclass(frozen=True, eq=False)
class Proposal:
    """One sweep: isotropic steps, slides of one cluster against the rest, and a swap of two unlike particles.

    The slide is the slow direction, and the swap jumps between splits. Each move is symmetric: a swap is its
    own inverse and keeps volumes.
    """

    kinds: Int[np.ndarray, " moves"]
    slides: Float[np.ndarray, "gaps jacobi"]
    """Directions in x that change one gap by a unit length, and nothing inside the clusters."""
    swaps: Float[np.ndarray, "swaps jacobi jacobi"]
    step: float
    slide: float = 4.0

    @classmethod
    def of(cls, hamiltonian: Hamiltonian, moves: int, step: float | None = None) -> Proposal:
        slides, swaps = [form / (form @ form) for form in hamiltonian.gap_forms], _swaps(hamiltonian)
        kinds = np.full(moves, STEP)
        if slides:
            kinds[1::3] = SLIDE
            kinds[-1] = SWAP if swaps else STEP
        step = step or 1.4 / len(hamiltonian.jacobi) ** 0.5
        return cls(kinds, np.array(slides, dtype=np.float32), np.array(swaps), step)

    def mostly_sliding(self) -> Proposal:
        """For sampling the size, with a slide in place of every step but the first."""
        later_steps = (self.kinds == STEP) & (np.arange(len(self.kinds)) > 0)
        return replace(self, kinds=np.where(later_steps, SLIDE, self.kinds)) if len(self.slides) else self

    def with_nudges(self) -> Proposal:
        """For a density with peaks that are far narrower than a step."""
        return replace(self, kinds=np.append(self.kinds, [NUDGE] * NUDGES))

    def draw(self, shape: tuple[int, ...], rng: np.random.Generator) -> Moves:
        """For walkers of this shape."""
        maps = np.tile(np.eye(shape[0], dtype=np.float32), (len(self.kinds), 1, 1))
        shifts = np.zeros((len(self.kinds), *shape), dtype=np.float32)
        steps, slides, swaps, nudges = (np.flatnonzero(self.kinds == kind) for kind in (STEP, SLIDE, SWAP, NUDGE))
        shifts[steps] = self.step * rng.standard_normal((len(steps), *shape), dtype=np.float32)
        for move in nudges:
            shifts[move] = self.step * SHORTEST_NUDGE ** rng.random(shape[-1]) * rng.standard_normal(shape)
        if len(slides):
            along = self.slide * self.slides[rng.integers(len(self.slides), size=(len(slides), shape[-1]))].mT
            shifts[slides] = along[:, :, None] * rng.standard_normal((len(slides), 1, *shape[1:]), dtype=np.float32)
        for move in swaps:
            maps[move] = self.swaps[rng.integers(len(self.swaps))]
        return Moves(maps, shifts, -rng.standard_exponential((len(self.kinds), shape[-1]), dtype=np.float32))

    def acceptance(self, accepted: Float[np.ndarray, "moves walkers"], kind: int = STEP) -> float:
        return float(accepted[self.kinds == kind].mean())

    def tuned(self, accepted: Float[np.ndarray, "moves walkers"]) -> Proposal:
        """With lengths nearer to the target acceptances. Only one of the slides is a walker's own gap."""
        step = self.step * float(np.exp(self.acceptance(accepted) - STEP_ACCEPTANCE))
        if not len(self.slides):
            return replace(self, step=step)
        surplus = self.acceptance(accepted, SLIDE) * len(self.slides) - SLIDE_ACCEPTANCE
        return replace(self, step=step, slide=self.slide * float(np.exp(0.2 * min(surplus, 1))))


def _swaps(h: Hamiltonian) -> list[np.ndarray]:
    finite = [(i, j) for i, j in h.pairs if np.isfinite(h.masses[i])]
    orders = [tuple({i: j, j: i}.get(k, k) for k in range(len(h.masses))) for i, j in finite]
    return [h.rearrangement(order) for order in orders if all(order != p.order for p in h.group)]

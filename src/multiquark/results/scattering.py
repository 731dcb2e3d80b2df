"""The result of `scatter`, and the way to it through a trap."""

import time
from dataclasses import dataclass, replace

import numpy as np
lazy from matplotlib.figure import Figure

from multiquark.analysis.scattering import Expansion, NotOneChannel, fit_expansion, trapped_levels
from multiquark.analysis.trap import TrappedLevel
from multiquark.errors import InputError
from multiquark.hamiltonian import Split
from multiquark.problem import Problem
from multiquark.records.base import composed
from multiquark.records.scattering import NearbyPole, PhaseShift, ScatteringRecord
from multiquark.requests.commands import Numerics
from multiquark.results import parts
from multiquark.units import HBAR_C, MEV
lazy from multiquark.views.scattering import curves

PHASE_SHIFTS = 8


@dataclass(frozen=True, kw_only=True)
class Scattering(parts.Printable, ScatteringRecord):
    """p^(2l+1) cot δ = −1/a + r p²/2, for one channel, and from the S matrix much more."""

    def plot(self) -> Figure:
        """The phase shift; and from the S matrix, the inelasticity, cross sections, Argand plot and any correlation."""
        if not self.phase_shifts:
            raise InputError(f"There is no phase shift to draw. {self.reason}")
        return curves(self)


def in_own_charge_parity(problem: Problem, channel: Split) -> tuple[Problem, list[str]]:
    """A system with two charge parities is solved in that of the channel. If that has both, a note says so."""
    signs = parts.charge_parities(problem.sector, channel)
    own = problem.in_sector(problem.sector.with_charge_parity(signs if len(signs) == 1 else None))
    return own, ["Each charge parity scatters differently: choose one with -C."] * (len(signs) > 1)


def without_numbers(problem: Problem, channel: Split, numerics: Numerics, notes: list[str]) -> Scattering:
    left_side = f"p^{2 * channel.wave + 1} cot δ" if channel.wave else "p cot δ"
    return composed(
        Scattering,
        parts.label(problem.sector, problem.model, numerics.method, numerics.seed),
        precision_mev=numerics.precision,
        threshold=parts.threshold(problem, channel),
        channel=channel.name,
        convention=f"{left_side} = -1/a + r p²/2, so a > 0 for repulsion or a bound state",
        reduced_mass_mev=problem.unsplit.reduced_mass(*channel.clusters[:2]) / MEV,
        notes=parts.notes(problem, [channel]) + notes,
        reason="",
        trapped_levels=[],
        seconds=0.0,
    )


def find_scattering(problem: Problem, numerics: Numerics) -> Scattering:
    """Of the lowest channel, from levels in traps."""
    started, (problem, notes) = time.monotonic(), in_own_charge_parity(problem, problem.thresholds[0])
    h, empty, levels = problem.hamiltonian, without_numbers(problem, problem.thresholds[0], numerics, notes), []
    goal = problem.goal(numerics.precision * MEV, seed=numerics.seed, deadline=started + (numerics.max_time or np.inf))
    try:
        levels = trapped_levels(numerics.solving.solver(h), h, goal)
        result = _with_numbers(empty, fit_expansion(levels, h), levels)
    except NotOneChannel as why:
        result = replace(empty, reason=str(why))
    trapped = [parts.trapped_level(problem, level) for level in levels]
    return replace(result, trapped_levels=trapped, seconds=time.monotonic() - started)


def _with_numbers(result: Scattering, expansion: Expansion, levels: list[TrappedLevel]) -> Scattering:
    momenta = np.sqrt([level.momentum_squared for level in levels if level.epsilon > 0])
    length = parts.value(expansion.length, HBAR_C ** -(2 * expansion.wave + 1))
    effective_range = parts.value(expansion.effective_range, HBAR_C ** (2 * expansion.wave - 1))
    shifts = [
        PhaseShift(
            p / MEV, p**2 / (2 * expansion.reduced_mass) / MEV, *parts.value(expansion.phase_shift(p), np.pi / 180)
        )
        for p in np.linspace(0, momenta.max(), PHASE_SHIFTS + 1)[1:].tolist()
    ]
    pole, kappa = None, expansion.pole()
    if kappa:
        slope = abs(kappa.value) / expansion.reduced_mass / MEV
        pole = NearbyPole("bound" if kappa.value > 0 else "virtual", -slope * abs(kappa.value) / 2, slope * kappa.error)
    low, high = float(momenta.min()) / MEV, float(momenta.max()) / MEV
    return replace(
        result,
        reason=f"Fitted to {len(levels)} trapped levels, with real momenta from {low:.0f} to {high:.0f} MeV.",
        scattering_length_fm=length.value,
        scattering_length_error_fm=length.error,
        effective_range_fm=effective_range.value,
        effective_range_error_fm=effective_range.error,
        momenta_mev=[low, high],
        phase_shifts=shifts,
        pole=pole,
        compositeness=parts.value(expansion.compositeness(kappa.value)) if kappa and kappa.value > 0 else None,
    )

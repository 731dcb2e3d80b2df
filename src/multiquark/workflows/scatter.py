"""The scattering of a system's lowest channel, in users' units."""

import time
from dataclasses import replace

import numpy as np

from multiquark.physics.scattering import Expansion, NotOneChannel, fit_expansion, trapped_levels
from multiquark.physics.trap import TrappedLevel
from multiquark.units import HBAR_C, MEV
from multiquark.workflows import convert
from multiquark.workflows.methods import solver_for
from multiquark.workflows.options import Settings
from multiquark.workflows.problem import Problem
from multiquark.workflows.results import PhaseShift, Pole, Scattering

PHASE_SHIFTS = 8


def find_scattering(problem: Problem, settings: Settings) -> Scattering:
    started = time.monotonic()
    goal = problem.goal(
        settings.precision_mev * MEV, seed=settings.seed, deadline=started + (settings.max_time or np.inf)
    )
    lowest, levels = problem.thresholds[0], []
    empty = Scattering(
        **convert.labels(problem.system, problem.model, settings),
        threshold=convert.threshold(problem, lowest),
        reason="",
        trapped_levels=[],
        seconds=0.0,
    )
    try:
        levels = trapped_levels(
            solver_for(settings, problem.hamiltonian), problem.hamiltonian, problem.thresholds, goal
        )
        result = _with_numbers(empty, fit_expansion(levels), levels)
    except NotOneChannel as why:
        result = replace(empty, reason=str(why))
    trapped = [convert.trapped_level(problem, level) for level in levels]
    return replace(result, trapped_levels=trapped, seconds=time.monotonic() - started)


def _with_numbers(result: Scattering, expansion: Expansion, levels: list[TrappedLevel]) -> Scattering:
    momenta = np.sqrt([level.momentum_squared for level in levels if level.epsilon > 0])
    length = convert.value(expansion.length, HBAR_C ** -(2 * expansion.wave + 1))
    effective_range = convert.value(expansion.effective_range, HBAR_C ** (2 * expansion.wave - 1))
    shifts = [
        PhaseShift(
            p / MEV, p**2 / (2 * expansion.reduced_mass) / MEV, *convert.value(expansion.phase_shift(p), np.pi / 180)
        )
        for p in np.linspace(0, momenta.max(), PHASE_SHIFTS + 1)[1:].tolist()
    ]
    pole, kappa = None, expansion.pole()
    if kappa:
        slope = abs(kappa.value) / expansion.reduced_mass / MEV
        pole = Pole("bound" if kappa.value > 0 else "virtual", -slope * abs(kappa.value) / 2, slope * kappa.error)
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
        compositeness=convert.value(expansion.compositeness()) if pole and pole.kind == "bound" else None,
    )

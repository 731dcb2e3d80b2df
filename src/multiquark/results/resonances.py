"""A system's poles, in users' units."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf

lazy from matplotlib.figure import Figure

from multiquark.analysis.force_range import force_range
from multiquark.errors import InputError
from multiquark.problem import Problem
from multiquark.records.base import composed
from multiquark.records.poles import Resonance, ResonancesRecord
from multiquark.requests.commands import ResonancesRequest
from multiquark.results import parts
from multiquark.solution import Goal
from multiquark.units import MEV
lazy from multiquark.results.channels import CoupledChannels, highest_top, left_out_notes
lazy from multiquark.results.comparison import compare
lazy from multiquark.results.scaled_poles import ScaledPoles, confined_levels
lazy from multiquark.results.smatrix_poles import SMatrixPoles
lazy from multiquark.views.plane import plane

BORDER = 20 * MEV
"""The default window reaches this far past the thresholds."""

type Window = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Resonances(parts.Printable, ResonancesRecord):
    """The poles in a window, and where they were looked for."""

    def plot(self) -> Figure:
        """The complex plane, with the thresholds, the poles, and the regions searched or the rotated continua."""
        if not self.has_plane:
            raise InputError("Nothing was rotated, so there is no complex plane to draw: read the levels in `poles`.")
        return plane(self)


def find_resonances(search: ResonancesRequest, problem: Problem | None = None) -> Resonances:
    """`problem` may hold hadrons that are solved already."""
    started = time.monotonic()
    problem = (problem or Problem(search.sector, search.potential, search.progress)).in_sector(
        replace(search.sector, charge_parity=None)
    )
    goal, method = Goal(0.0, search.seed, deadline=started + (search.max_time or inf)), search.searching
    if search.window:
        problem.check_window(search.window[1] * MEV - problem.rest_mass)
    if problem.sector.is_hadron:
        reason = "A meson or baryon cannot fall apart, so its levels have no width."
        result = replace(
            _result(problem, search, "gaussian", confined_levels(problem, search, goal), (-problem.rest_mass, inf)),
            reason=reason,
        )
    elif not method.uses_smatrix:
        result = _by_scaling(problem, search, _window(problem, search), goal)
    elif force_range(problem.hamiltonian) == inf:
        replace(search, method="scaling").check()
        result = _by_scaling(problem, search, _window(problem, search), goal)
        result.notes.append(
            "The force between the hadrons never ends, so they have no S matrix: this is complex scaling."
        )
    else:
        result, window = _by_smatrix(problem, search, goal)
        if method.uses_scaling:
            scaled = _by_scaling(problem, search, window, goal)
            result = replace(result, spectra=scaled.spectra, comparison=list(compare(result, scaled)))
    return replace(result, seconds=time.monotonic() - started)


def _window(problem: Problem, search: ResonancesRequest) -> Window:
    """Without the rest masses. A bound state is found wherever it lies, so this need not reach far under."""
    lowest = problem.thresholds[0].energy
    if search.window:
        low, high = (edge * MEV - problem.rest_mass for edge in search.window)
        return max(low, lowest - BORDER), max(high, lowest + BORDER)
    grounds = [t.energy for t in problem.thresholds if not t.wave and not any(h.sector.orbital for h in t.hadrons)]
    return lowest - BORDER, min(max([lowest, *grounds]) + BORDER, problem.freeing_energy)


def _parities(search: ResonancesRequest) -> Sequence[str | None]:
    return [*search.sector.charge_parities] or [None]


def _result(
    problem: Problem, search: ResonancesRequest, method: str, poles: list[Resonance], window: Window
) -> Resonances:
    """With the poles that lie in the window asked for."""
    low, high = search.window or (-inf, problem.mass_mev(window[1]))
    poles = sorted((pole for pole in poles if low <= pole.mass_mev <= high), key=lambda pole: pole.mass_mev)
    low = low if search.window else min([problem.mass_mev(window[0])] + [p.mass_mev - BORDER / MEV for p in poles])
    found, noun = (
        [p for p in poles if p.kind != "candidate"],
        "closed-channel level" if search.closed else "stable pole",
    )
    return composed(
        Resonances,
        parts.label(search.sector, problem.model, method, search.seed),
        closed=search.closed,
        window_mev=[low, high],
        poles=found,
        candidates=[pole for pole in poles if pole.kind == "candidate"],
        reason=f"{len(found) or 'No'} {noun}{'s' * (len(found) > 1)} from {low:.0f} to {high:.0f} MeV.",
        thresholds=[],
        spectra=[],
        seconds=0.0,
    )


def _by_scaling(problem: Problem, search: ResonancesRequest, window: Window, goal: Goal) -> Resonances:
    searches = [ScaledPoles(problem, search, window, sign, goal) for sign in _parities(search)]
    result = _result(
        problem, search, "gaussian" if search.closed else "scaling", [*s.poles() for s in searches], window
    )
    return replace(
        result,
        reason=result.reason + " Complex scaling cannot see virtual states or broad poles." * (not search.closed),
        notes=parts.notes(problem, [*each.thresholds for each in searches]),
        thresholds=sorted((*each.continua() for each in searches), key=lambda t: t.mass_mev),
        spectra=[*each.spectra() for each in searches],
    )


def _by_smatrix(problem: Problem, search: ResonancesRequest, goal: Goal) -> tuple[Resonances, Window]:
    """With the window searched. The default one is lowered where it would hold too many channels."""
    low, wanted = _window(problem, search)
    top, searches = wanted if search.window else min(wanted, highest_top(problem)), []
    floor = search.window[0] * MEV - problem.rest_mass if search.window else -inf
    for sign in _parities(search):
        if coupled := CoupledChannels.solve(problem, sign, (low, top), search.basis_size, goal, not search.window):
            searches.append(SMatrixPoles(coupled, (floor, top), sign))
            top = min(top, coupled.reactions.top)
    result = _result(problem, search, search.method, [*each.poles() for each in searches], (low, top))
    searched, checks = [*each.searched() for each in searches], [each.checks() for each in searches]
    thresholds = [*each.continua() for each in searches]
    notes = parts.notes(problem, [t for each in searches for t in each.thresholds if t.energy < top])
    lowered = "The window ends under the highest pair of ground states, since more channels would take too long."
    reaches = [t.virtual_within_mev for t in thresholds if t.virtual_within_mev is not None]
    where = " No pair of mesons or baryons opens there."
    if searched:
        widest = min(part.width_mev for part in searched)
        where = f" Every sheet next to the real axis was searched to a width of {widest:.0f} MeV or more"
        where += f", and every threshold to {min(reaches):.2g} MeV for virtual states." if reaches else "."
    return replace(
        result,
        reason=result.reason + where,
        notes=notes + left_out_notes(problem, top) + [lowered] * (top < wanted),
        thresholds=thresholds,
        searched=searched,
        unitarity_error=max((unitarity for unitarity, _ in checks), default=None),
        s_matrix_error=max((change for _, change in checks), default=None),
    ), (low, top)

"""The complete list of a system's thresholds."""

from dataclasses import replace

from multiquark.errors import InputError
from multiquark.problem import Problem
from multiquark.records.base import Threshold
from multiquark.results import parts
from multiquark.spectroscopy.thresholds import ROUNDING, all_thresholds
from multiquark.units import MEV


def find_thresholds(problem: Problem, up_to_mev: float | None) -> list[Threshold]:
    """Up to a mass; by default, up to the last of a solver's thresholds that has no P-wave baryon.

    If the list cannot be complete that far, the pairs of ground states still follow.
    """
    if not problem.thresholds:
        return []
    usual = [t for t in problem.thresholds if all(len(cluster) == 2 for cluster in t.excited)] or problem.thresholds
    if any(len(t.clusters) > 2 for t in problem.thresholds):  # Their tetraquarks' excited levels would take minutes.
        usual = problem.thresholds[:1]
    offset = problem.rest_mass + min(map(problem.threshold_shift, problem.thresholds))  # No mass lies further down.
    wanted = min(usual[-1].energy, problem.freeing_energy) if up_to_mev is None else up_to_mev * MEV - offset
    problem.check_window(wanted)
    least = problem.by_mass(problem.thresholds)[0].energy
    found, reached = all_thresholds(problem.sector, problem.library, max(wanted, least))
    complete_mev = (reached + offset) / MEV
    if up_to_mev is not None and reached < wanted:
        raise InputError(
            f"Above {complete_mev:.0f} MeV come hadrons that are not solved, such as baryons of unnatural "
            "parity, so the list would have gaps: give a lower mass."
        )
    beyond = [t for t in problem.thresholds if up_to_mev is None and t.energy > reached + ROUNDING and not t.is_excited]
    splits = problem.by_mass(found + beyond)
    lowest, *others = (replace(parts.threshold(problem, t), complete_to_mev=complete_mev) for t in splits)
    return [replace(lowest, notes=parts.notes(problem, splits[:1]) or None), *others]

"""The complete list of a system's thresholds."""

from dataclasses import replace

from multiquark.errors import InputError
from multiquark.problem import Problem
from multiquark.records.base import Threshold
from multiquark.results import parts
from multiquark.spectroscopy.thresholds import all_thresholds
from multiquark.units import MEV


def find_thresholds(problem: Problem, up_to_mev: float | None) -> list[Threshold]:
    """Up to a mass; by default, as far as those that a solver needs, if the hadrons under that can be listed."""
    if not problem.thresholds:
        return []
    wanted = problem.thresholds[-1].energy if up_to_mev is None else up_to_mev * MEV - problem.rest_mass - problem.shift
    found, reached = all_thresholds(problem.sector, problem.library, max(wanted, problem.thresholds[0].energy))
    if up_to_mev is not None and reached < wanted:
        raise InputError(
            f"Above {problem.mass_mev(reached):.0f} MeV come hadrons that are not solved, such as those with L = 3, "
            "so the list would have gaps: give a lower mass."
        )
    lowest, *others = (parts.threshold(problem, split) for split in problem.by_mass(found))
    note = " ".join(filter(None, [lowest.note, *parts.annihilation_notes(problem.sector)]))
    return [replace(lowest, note=note or None), *others]

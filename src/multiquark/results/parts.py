"""The records that several results share, from the package's own objects and units."""

from collections.abc import Iterable, Sequence
from html import escape

from multiquark.analysis.trap import TrappedLevel, free_epsilon, trapped_energy
from multiquark.hamiltonian import Split
from multiquark.models import Model
from multiquark.problem import Problem
from multiquark.records import base
from multiquark.solution import Estimate
from multiquark.spectroscopy.decays import hidden_flavours
from multiquark.spectroscopy.measured import nearest_measured_mev
from multiquark.symmetry.hadron import Hadron
from multiquark.symmetry.sector import Sector
from multiquark.symmetry.selection import threshold_wave
from multiquark.units import HBAR_C, MEV
lazy from multiquark.views.text import as_text  # Rich is slow to import.

FAR_MEV = 100.0
"""A hadron this far from its measured mass gets a note."""
LEAST_WEIGHT = 0.005
"""A pole's smaller weight in a channel is not listed."""


class Printable:
    def __str__(self) -> str:
        """What the command prints."""
        return as_text(self)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


def label(sector: Sector, model: Model, method: str, seed: int) -> base.Label:
    return base.Label(
        system=sector.name,
        isospin=str(sector.isospin),
        spin=str(sector.spin),
        orbital=sector.orbital,
        parity=sector.parity,
        charge_parity=sector.charge_parities if len(sector.charge_parities) == 1 else None,
        model=model.label,
        method=method,
        seed=seed,
    )


def value(estimate: Estimate, unit: float = 1.0) -> base.Value:
    return base.Value(estimate.value / unit, estimate.error / unit)


def largest_first(names: Sequence[str], values: Iterable[float], least: float = 0.0) -> dict[str, float]:
    pairs = sorted(zip(names, map(float, values), strict=True), key=lambda pair: -pair[1])
    return {name: number for name, number in pairs if abs(number) > least}


def threshold(problem: Problem, split: Split) -> base.Threshold:
    signs = charge_parities(problem.sector, split)
    return base.Threshold(
        [hadron.name for hadron in split.hadrons],
        problem.threshold_mev(split),
        split.wave_letter,
        split.error / MEV,
        charge_parity="both" if len(signs) > 1 else signs or None,
        notes=far_hadrons(problem, split.hadrons) or None,
    )


def charge_parities(sector: Sector, split: Split) -> str:
    """Those that this channel can have, in this wave."""
    allowed = {sign: threshold_wave(sector.with_charge_parity(sign), split.hadrons) for sign in sector.charge_parities}
    return "".join(sign for sign, wave in allowed.items() if wave is not None and wave <= split.wave)


def notes(problem: Problem, splits: list[Split]) -> list[str]:
    """Where the model is far from nature, for a result that rests on these thresholds."""
    found = [*far_hadrons(problem, split.hadrons) for split in splits]
    return list(dict.fromkeys(found + annihilation_notes(problem.sector)))


def annihilation_notes(sector: Sector) -> list[str]:
    return [
        f"A {flavour}{flavour}~ pair can annihilate, so the content can turn into "
        f"{'an ordinary hadron' if len(sector.quarks) < 6 else 'fewer quarks'}. The model leaves out that mixing."
        for flavour in ([] if sector.is_hadron else hidden_flavours(sector))
    ]


def far_hadrons(problem: Problem, hadrons: Sequence[Hadron]) -> list[str]:
    return [*far_note(hadron, problem.library.mass(hadron) / MEV) for hadron in dict.fromkeys(hadrons)]


def far_note(hadron: Hadron, mass_mev: float) -> list[str]:
    if (measured := nearest_measured_mev(hadron)) is None or abs(mass_mev - measured) <= FAR_MEV:
        return []
    return [f"The model has {hadron.name} at {mass_mev:.0f} MeV, far from the measured {measured:.0f} MeV."]


def trapped_level(problem: Problem, level: TrappedLevel) -> base.TrappedLevel:
    return base.TrappedLevel(
        [hadron.name for hadron in level.threshold.hadrons],
        level.frequency / MEV,
        level.width * HBAR_C,
        level.epsilon,
        level.noise,
        level.remaining,
        free_epsilon(level.threshold),
        problem.mass_mev(trapped_energy(level.threshold, level.frequency)),
    )

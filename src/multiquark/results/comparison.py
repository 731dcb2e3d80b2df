"""Where the S matrix and complex scaling agree about a system's poles, where they differ, and why."""

from collections.abc import Iterator
from math import atan2, hypot

from multiquark.records.base import with_error
from multiquark.records.poles import Resonance, ResonancesRecord

SAME_MEV = 3.0
"""Two poles are one if they lie within this, three errors, and a quarter of their width of each other."""
CLEARANCE = 0.7
"""Of the angle 2θ by which a continuum turns. A pole under that is hidden, or too near the continuum to stand still."""


def compare(smatrix: ResonancesRecord, scaling: ResonancesRecord) -> Iterator[str]:
    left = list(scaling.everything)
    for pole in smatrix.everything:
        twin = min((other for other in left if _could_be(pole, other)), key=lambda o: _distance(pole, o), default=None)
        if twin is None:
            yield f"Complex scaling does not show the pole at {pole.mass_mev:.1f} MeV: {_why_hidden(pole, scaling)}."
            continue
        left.remove(twin)
        is_within = abs(pole.mass_mev - twin.mass_mev) <= hypot(pole.error_mev, twin.error_mev) and (
            abs((pole.width_mev or 0) - (twin.width_mev or 0))
            <= hypot(pole.width_error_mev or 0, twin.width_error_mev or 0)
            or pole.width_is_limit
            or twin.width_is_limit
        )
        verdict = "agrees within the errors" if is_within else "differs by more than the errors, so enlarge the basis"
        yield f"Complex scaling has the pole at {pole.mass_mev:.1f} MeV too, {_numbers(twin)}. That {verdict}."
    for other in left:
        noun = "candidate" if other.kind == "candidate" else "pole"
        yield f"Only complex scaling has a {noun} {_numbers(other)}: {_why_missed(other, smatrix)}."
    if not (smatrix.everything or left):
        yield "Complex scaling finds no pole either."


def _distance(a: Resonance, b: Resonance) -> float:
    return hypot(a.mass_mev - b.mass_mev, ((a.width_mev or 0) - (b.width_mev or 0)) / 2)


def _could_be(pole: Resonance, other: Resonance) -> bool:
    room = SAME_MEV + 3 * hypot(pole.error_mev, other.error_mev) + (pole.width_mev or 0) / 4
    return pole.kind != "virtual" and pole.charge_parity == other.charge_parity and _distance(pole, other) < room


def _numbers(pole: Resonance) -> str:
    return f"at {with_error(pole.mass_mev, pole.error_mev)} MeV with the width {pole.cells()[2]} MeV"


def _why_hidden(pole: Resonance, scaling: ResonancesRecord) -> str:
    if pole.kind == "virtual":
        return "a rotation cannot reach a virtual state"
    own = [t for t in scaling.thresholds if t.charge_parity == pole.charge_parity]
    turn = 2 * min((spectrum.angle for spectrum in scaling.spectra), default=0)
    for threshold in own[::-1]:
        if (above := pole.mass_mev - threshold.mass_mev) > 0 and atan2(
            (pole.width_mev or 0) / 2, above
        ) > CLEARANCE * turn:
            return f"it lies only {above:.0f} MeV above {threshold.name}, at or under that rotated continuum"
    return "no eigenvalue near it stands still as the angle and the basis change"


def _why_missed(pole: Resonance, smatrix: ResonancesRecord) -> str:
    for part in smatrix.searched:
        is_here = part.charge_parity == pole.charge_parity and part.low_mev <= pole.mass_mev <= part.high_mev
        if is_here and (pole.width_mev or 0) > part.width_mev:
            return f"the S matrix was searched there only up to the width {part.width_mev:.0f} MeV"
    return "the S matrix has none there, so it may be a piece of a rotated continuum, or need a larger basis"

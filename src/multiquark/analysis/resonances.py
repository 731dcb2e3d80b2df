"""Which zeros of the Jost function are poles worth listing, of what kind, and how well they are known."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from jaxtyping import Bool, Complex

from multiquark.analysis.sheets import SAME, Search, Strip, search
from multiquark.analysis.smatrix import Residue, residue
from multiquark.solution import Reaction, Reactions

SAFETY = 2.0
"""An error is this multiple of the largest shift to a smaller basis, which is what remains if the error falls as
the size to the power −1.4."""
NUMERICAL, STABLE = 0.04, 1 / 3
"""Shares of a pole's own scale. A zero that another sphere moves by more than the first, or a smaller basis by more
than the second, is only a candidate. One that fails both belongs to the numerics."""
SHADOW = 0.25
"""A pole that hardly couples to a channel has a copy on that channel's other sheet. It is left out if it lies within
this share of its distance from that threshold."""
ON_AXIS = 1e-7
"""A momentum or an energy whose imaginary part is smaller, beside its size, is real."""


class Pole(NamedTuple):
    kind: Literal["bound", "resonance", "virtual"]
    is_stable: bool
    energy: complex
    """Under the real axis. Its mirror image above is a pole too."""
    errors: tuple[float, float]
    """Of the real part, and of the width."""
    momenta: Complex[np.ndarray, " channels"]
    residue: Residue
    smaller: list[Residue]
    """In the smaller bases."""

    @property
    def width(self) -> float:
        return -2 * self.energy.imag + 0.0

    @property
    def sheet(self) -> Bool[np.ndarray, " channels"]:
        """Where Im k is positive. On the real axis an open channel counts as on the side of a resonance."""
        return _sheet(self.momenta)


class Coverage(NamedTuple):
    """On the sheet next to the real axis, no pole up to this width is missing between these energies."""

    low: float
    high: float
    open_channels: int
    widest: float


class Poles(NamedTuple):
    poles: list[Pole]
    coverage: list[Coverage]
    virtual_reach: list[float | None]
    """For each channel, how far from its threshold every virtual state was looked for."""


def find_poles(reactions: Reactions, window: tuple[float, float], widest: float, nearby: float) -> Poles:
    """A pole on another sheet counts as virtual if it lies `nearby` the thresholds whose cuts hide it."""
    best = reactions.best
    # No bound state lies under the lowest level of the sphere.
    window = max(window[0], min(best.levels[0], best.thresholds[0]) - nearby), window[1]
    searches = list(search(best, window, widest))
    zeros = {(each.strip, k): _pole(reactions, each.strip, k, nearby) for each in searches for k in each.zeros}
    found = [pole for pole in zeros.values() if pole]
    doubts = [_below_axis(strip, best, k) for (strip, k), pole in zeros.items() if not pole]
    doubts = [zero for zero in doubts if not len(_hiding(best, *zero))]
    poles: list[Pole] = []
    for pole in sorted(found, key=lambda pole: len(_hiding(best, pole.energy, pole.momenta))):
        if window[0] <= pole.energy.real <= window[1] and not any(_repeats(best, pole, other) for other in poles):
            poles.append(pole)
    plain = [each for each in searches if each.strip.flipped is None]
    reaches = [_virtual_reach(searches, threshold, nearby) for threshold in best.thresholds]
    # A true pole could hide among the zeros that the numerics make, so the search counts only down to the first of
    # them.
    coverage = [
        part._replace(widest=min([part.widest, *(-2 * e.imag for e, _ in doubts if part.low <= e.real <= part.high)]))
        for part in _coverage(best, plain, window)
    ]
    return Poles(sorted(poles, key=lambda pole: pole.energy.real), coverage, reaches)


def _sheet(momenta: np.ndarray) -> Bool[np.ndarray, " channels"]:
    return np.asarray(momenta.imag > ON_AXIS * np.abs(momenta))


def _hiding(reaction: Reaction, energy: complex, momenta: np.ndarray) -> np.ndarray:
    """The thresholds whose momenta have another sign than on the real axis above the pole."""
    return reaction.thresholds[_sheet(momenta) == (reaction.thresholds < energy.real)]


def _repeats(reaction: Reaction, pole: Pole, other: Pole) -> bool:
    """Whether it is the other's mirror image, or its shadow."""
    distance = np.abs(pole.energy - reaction.thresholds)
    differs = pole.sheet != other.sheet
    return bool(
        abs(pole.energy - other.energy) < (SHADOW * distance[differs].min() if differs.any() else 1e-4 * distance.min())
    )


def _pole(reactions: Reactions, strip: Strip, k: complex, nearby: float) -> Pole | None:
    best, followed = reactions.best, [strip.followed(other, k) for other in reactions.others]
    energy, momenta = _below_axis(strip, best, k)
    shifts = np.array([np.inf if own is None else _below_axis(strip, best, own)[0] - energy for own in followed])
    # A pole at a threshold moves by much of its distance from there, and is no less sure for that.
    scale = max(np.abs(energy - best.thresholds).min(), nearby / 4)
    is_numerical, hiding = abs(shifts[0]) > NUMERICAL * scale, _hiding(best, energy, momenta)
    is_under_threshold = (
        np.abs(energy.real - best.thresholds).min() < -energy.imag
    )  # The sphere's own zeros gather there.
    if is_numerical and (len(hiding) or is_under_threshold or np.abs(shifts).max() > STABLE * scale):
        return None
    finite = np.where(np.isfinite(shifts), shifts, scale * (1 + 1j))
    errors = SAFETY * float(np.abs(finite.real).max()), 2 * SAFETY * float(np.abs(finite.imag).max())
    smaller = [
        residue(other, *_below_axis(strip, other, own))
        for other, own in zip(reactions.smaller, followed[1:], strict=True)
        if own is not None
    ]
    is_stable = bool(np.abs(shifts).max() < STABLE * max(scale, nearby)) and not is_numerical
    pole = Pole("resonance", is_stable, energy, errors, momenta, residue(best, energy, momenta), smaller)
    if len(hiding):
        return pole._replace(kind="virtual") if np.abs(energy - hiding).max() < nearby else None
    if energy.real < best.thresholds[0]:
        return pole._replace(kind="bound", is_stable=True, errors=(errors[0] + reactions.remaining, 0.0))
    return pole


def _below_axis(strip: Strip, reaction: Reaction, k: complex) -> tuple[complex, np.ndarray]:
    """A zero's energy and momenta, or those of its mirror image."""
    is_imaginary = strip.threshold < reaction.thresholds[0] + SAME and abs(k.real) < 1e3 * ON_AXIS * abs(k)
    (energy,), (momenta,) = strip.continued(reaction, np.array([1j * k.imag if is_imaginary else k]))
    if is_imaginary or abs(energy.imag) < ON_AXIS * abs(k) ** 2:
        return complex(energy.real), momenta
    return (complex(energy), momenta) if energy.imag < 0 else (complex(energy).conjugate(), -momenta.conj())


def _coverage(reaction: Reaction, searches: list[Search], window: tuple[float, float]) -> Iterator[Coverage]:
    """One for each stretch between two thresholds. Its width is zero if a zero there was counted but not found."""
    pieces: dict[int, list[tuple[float, float, float]]] = {}
    for strip, _, is_complete in searches:
        sides = (
            (strip.low, strip.threshold, strip.narrowest),
            (strip.threshold, strip.high, min(float(strip.half_width(np.array(strip.threshold))), strip.depth**2)),
        )
        for start, end, half in sides:
            if (low := max(start, window[0])) < (high := min(end, window[1])):
                opened = int((reaction.thresholds < (low + high) / 2).sum())
                pieces.setdefault(opened, []).append((low, high, 2 * half * is_complete))
    for opened, own in pieces.items():
        yield Coverage(own[0][0], own[-1][1], opened, min(widest for *_, widest in own))


def _virtual_reach(searches: list[Search], threshold: float, nearby: float) -> float | None:
    own = [
        s
        for s in searches
        if abs((s.strip.threshold if s.strip.flipped is None else s.strip.flipped) - threshold) < SAME
    ]
    reaches = [(s.strip.virtual_reach if s.strip.flipped is None else s.strip.narrowest) * s.is_complete for s in own]
    return min([nearby, *reaches]) if any(s.strip.flipped is None for s in own) else None

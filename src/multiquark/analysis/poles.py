"""Which eigenvalues of a complex-scaled Hamiltonian are poles.

Each continuum lies on a ray that turns by −2θ about its threshold. A pole lies off every ray, and stays where it is
as the angle and the basis change.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from jaxtyping import Complex, Float

from multiquark.solution import Rotation, ScaledSpectra

STABLE, DOUBTFUL = 1 / 3, 0.75
"""A pole's drift is under the first share of its distance from the nearest continuum; a candidate's, the second."""
STILL, TURNING, NEAR = 1 / 3, 0.5, 0.1
"""Shares of a continuum's motion with the angle: under the first an eigenvalue stands still, and over the second it
turns. One that stands still is a pole even beside a continuum, if it drifts by under the third share of its distance
from that continuum's threshold, and lies clear of every other."""


class Pole(NamedTuple):
    kind: Literal["bound", "resonance", "closed", "candidate"]
    energy: float
    error: float
    width: float
    width_error: float
    weights: Float[np.ndarray, " channels"]
    track: list[complex]
    """Its place in each basis, at each angle."""

    @property
    def is_resolved(self) -> bool:
        """Whether the width is more than an upper limit."""
        return self.width > 2 * self.width_error or not self.width_error


def find_poles(scaled: ScaledSpectra, thresholds: Sequence[float]) -> list[Pole]:
    """The bound states, the resonances, and the candidates that drift too much to count. `thresholds` are exact."""
    poles = list(_levels("bound", scaled.unrotated, -np.inf, min(thresholds)))
    spectra = [*basis for basis in scaled.rotations]
    reference = scaled.rotations[-1][len(scaled.rotations[-1]) // 2]
    may_miss = any(len(cluster) > 2 for channel in scaled.channels for cluster in channel.clusters)
    for place, energy in enumerate(reference.energies):
        track = _follow(energy, reference, spectra) if energy.real > min(thresholds) else None
        if track and (pole := _pole_from_track(track, spectra, thresholds, reference.weights[place], may_miss)):
            poles.append(pole)
    return sorted(poles, key=lambda pole: pole.energy)


def closed_levels(scaled: ScaledSpectra, thresholds: Sequence[float]) -> list[Pole]:
    """Between each S-wave threshold and the one before it, the levels with all lower channels left out."""
    places = sorted(scaled.closed[0], key=lambda place: thresholds[place])
    floors = [-np.inf, *(thresholds[place] for place in places)]
    return [
        level
        for place, floor in zip(places, floors, strict=False)
        for level in _levels("closed", [basis[place] for basis in scaled.closed], floor, thresholds[place])
    ]


def _levels(kind: Literal["bound", "closed"], bases: Sequence[Rotation], low: float, high: float) -> Iterator[Pole]:
    """The larger basis's real levels, with their distance from the smaller one's as the error."""
    for rough, energy, weights in zip(bases[0].energies.real, bases[1].energies.real, bases[1].weights, strict=False):
        if low < energy < high:
            yield Pole(kind, float(energy), float(abs(rough - energy)), 0.0, 0.0, weights, [rough, energy])


def _follow(energy: complex, reference: Rotation, spectra: Sequence[Rotation]) -> list[complex] | None:
    """The nearest eigenvalue of each spectrum, unless one of those is nearer to another of the reference."""
    if not all(len(spectrum.energies) for spectrum in spectra):
        return None
    track = [_nearest(spectrum.energies, energy) for spectrum in spectra]
    return track if all(_nearest(reference.energies, other) == energy for other in track) else None


def _nearest(energies: Complex[np.ndarray, " levels"], energy: complex) -> complex:
    return complex(energies[np.argmin(np.abs(energies - energy))])


def _distances_from_rays(energy: complex, angle: float, starts: np.ndarray) -> Float[np.ndarray, " starts"]:
    turned = (energy - starts) * np.exp(2j * angle)
    return np.where(turned.real > 0, np.abs(turned.imag), np.abs(turned))


def _pole_from_track(
    track: list[complex], spectra: Sequence[Rotation], thresholds: Sequence[float], weights: np.ndarray, may_miss: bool
) -> Pole | None:
    """The value is the mean of the two neighbouring angles that agree best, in the larger basis.

    With `may_miss` the list may lack a continuum, as it does those of baryons of unnatural parity.
    """
    bases, angles = np.reshape(track, (2, -1)), [spectrum.angle for spectrum in spectra]
    best = complex(sum(min(pairwise(bases[1]), key=lambda pair: abs(pair[0] - pair[1]))) / 2)
    offsets = bases - best
    drift, error, half_error = (float(np.abs(part).max()) for part in (offsets, offsets.real, offsets.imag))
    starts = np.array([np.r_[thresholds, spectrum.thresholds] for spectrum in spectra])  # Exact, or the basis's own.
    gaps = np.array(list(map(_distances_from_rays, track, angles, starts, strict=True)))
    gap = float(gaps.min())
    # A point of a continuum, at a distance z from its threshold, moves by −2iz δθ.
    radii = best - starts[gaps <= max(gap, drift)]  # From the start of each continuum to which it could belong.
    motions, turn = bases[:, -1] - bases[:, 0], -2j * (angles[-1] - angles[0])
    stands = (motions[:, None] / (turn * radii)).real.max() < STILL and drift < NEAR * np.abs(radii).min()
    stands = stands and drift < STABLE * np.abs(starts - best).min()
    # A continuum that is not in the list is off the known rays, but its depth follows the angle.
    turns = -best.imag > NEAR * gap and motions[1].imag / best.imag > TURNING * (angles[-1] - angles[0]) / np.mean(
        angles
    )
    # No pole lies above the real axis, beyond its error.
    if (turns and may_miss) or best.imag > 2 * half_error + 1e-3 * gap or not (stands or drift < DOUBTFUL * gap):
        return None
    kind: Literal["resonance", "candidate"] = "resonance" if stands or drift < STABLE * gap else "candidate"
    # What lies outside its largest channel is held by the interior functions. If their error falls as 1/size, three
    # times the shift from a basis of three quarters the size is still to come.
    error += 3 * abs(np.diff(bases.real.mean(axis=1)).item()) * float(np.clip(1 - weights.max(), 0, 1))
    return Pole(kind, best.real, error, max(-2 * best.imag, 0.0), 2 * half_error, weights, track)

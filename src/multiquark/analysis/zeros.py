"""Every zero of an analytic function inside a contour. Its winding number says how many there must be."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Complex

type Points = Complex[np.ndarray, " points"]
type Logarithm = Callable[[Points], Points]
"""Of the function, on any branch."""

STEP, HALVINGS, MAX_POINTS = 0.4, 24, 6000
"""A side is halved, so many times at most, until the logarithm changes by less than this along it."""


class Zeros(NamedTuple):
    points: list[complex]
    is_complete: bool
    """Whether they are as many as the winding number."""


def zeros_inside(logarithm: Logarithm, corners: Points) -> Zeros:
    """The polygon runs anticlockwise, with sides so short that none can hide a whole turn."""
    z, changes = _traced(logarithm, np.append(corners, corners[0]))
    count = round(changes.sum().imag / (2 * np.pi))
    is_smooth = bool(np.abs(changes).max() < 2 * STEP)
    if count <= 0:
        return Zeros([], is_smooth and not count)
    middles, centre, size = (z[1:] + z[:-1]) / 2, corners.mean(), float(np.abs(corners - corners.mean()).max())
    # ∮ zⁿ d ln f / 2πi is the sum of the zeros' nth powers, from which Newton's identities give their polynomial.
    sums = [((middles - centre) / size) ** n @ changes / (2j * np.pi) for n in range(1, count + 1)]
    coefficients = [1.0 + 0j]
    for n in range(1, count + 1):
        coefficients.append(-np.dot(coefficients[::-1], sums[:n]) / n)
    steepest = middles[np.argsort(-np.abs(changes / np.diff(z)))]
    guesses = [*(centre + size * np.roots(coefficients)), *steepest[:: max(1, len(z) // 16)]]
    found: list[complex] = []
    for guess in guesses:
        zero = polished(logarithm, guess, found, centre, size) if len(found) < count else None
        is_new = zero is not None and all(abs(zero - other) > 1e-6 * size for other in found)
        if zero is not None and is_new and np.angle((z[1:] - zero) / (z[:-1] - zero)).sum() > np.pi:
            found.append(zero)
    return Zeros(found, is_smooth and len(found) == count)


def _change(difference: Points) -> Points:
    return difference.real + 1j * np.angle(np.exp(1j * difference.imag))


def _traced(logarithm: Logarithm, z: Points) -> tuple[Points, Points]:
    """Points along the contour, and the logarithm's change from each to the next."""
    z = z[np.diff(z, prepend=np.inf) != 0]
    values = logarithm(z)
    for _ in range(HALVINGS):
        steep = np.flatnonzero(np.abs(_change(np.diff(values))) > STEP)
        if not len(steep) or len(z) > MAX_POINTS:
            break
        middles = (z[steep] + z[steep + 1]) / 2
        z, values = np.insert(z, steep + 1, middles), np.insert(values, steep + 1, logarithm(middles))
    return z, _change(np.diff(values))


def polished(
    logarithm: Logarithm, guess: complex, known: list[complex], centre: complex, size: float
) -> complex | None:
    """By secants, on the function divided by its known zeros."""

    def deflated(point: complex) -> complex:
        return complex(logarithm(np.array([point]))[0] - np.log(point - np.array(known, dtype=complex)).sum())

    earlier, point, least = guess + 1e-4 * size, guess, (np.inf, guess)
    before = deflated(earlier)
    with np.errstate(all="ignore"):
        for _ in range(60):
            now = deflated(point)
            step = complex((point - earlier) / (np.exp(before - now) - 1)) if now.real > -np.inf else 0j
            if not np.isfinite(step) or abs(point - centre) > 1.5 * size:
                break
            least = min(least, (abs(step), point + step), key=lambda pair: pair[0])
            if abs(step) < 1e-11 * size:
                break
            earlier, before, point = point, now, point + step * min(1, 0.2 * size / abs(step))
    return least[1] if least[0] < 1e-6 * size else None  # Rounding may stop it short of the last digits.

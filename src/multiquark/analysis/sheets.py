"""The zeros of the Jost function, on every sheet that touches a window.

A sheet is a choice of the sign of each channel's momentum. The energies are cut into strips, one around each threshold.
In that threshold's own momentum k a strip has no cut, and holds the sheets next to the real axis on both sides of it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from math import ceil, inf
from typing import NamedTuple

import numpy as np

from multiquark.analysis.smatrix import Energies, Momenta, log_jost
from multiquark.analysis.zeros import Points, polished, zeros_inside
from multiquark.solution import Reaction

SAME = 1e-9
"""Thresholds this near are one."""
RETREATS = (1.0, 0.8, 0.6, 0.4, 0.2)
"""A strip in which the zeros cannot all be found is searched again, to these shares of its depth."""


@dataclass(frozen=True)
class Strip:
    """The energies from `low` to `high` up to the full width `widest`, where no channel's Im k is under its −depth."""

    threshold: float
    low: float
    high: float
    widest: float
    depth: float
    lower: tuple[tuple[float, float], ...]
    """The threshold and the depth of each channel that is open throughout."""
    flipped: float | None = None
    """A neighbouring threshold whose momentum takes the other sign, so that its virtual states are followed here."""

    def continued(self, reaction: Reaction, k: Points) -> tuple[Energies, Momenta]:
        """The other channels' momenta are continued from the real axis, where they are physical."""
        gaps = reaction.thresholds - self.threshold
        squares = k[:, None] ** 2 - 2 * gaps
        momenta = np.where(gaps < 0, np.sqrt(squares), 1j * np.sqrt(-squares))
        if self.flipped is not None:
            momenta *= np.where(np.abs(reaction.thresholds - self.flipped) < SAME, -1, 1)
        return self.threshold + k**2 / 2, np.where(np.abs(gaps) < SAME, k[:, None], momenta)

    def log_jost(self, reaction: Reaction, k: Points) -> Points:
        return log_jost(reaction, *self.continued(reaction, k))

    def half_width(self, energies: np.ndarray) -> np.ndarray:
        """A lower channel's Im k = −d is the parabola Im E = −d √(2 (E − its threshold) + d²)."""
        limits = [depth * np.sqrt(2 * (energies - lower) + depth**2) for lower, depth in self.lower]
        return np.min([self.widest / 2 + 0 * energies, *limits], axis=0)

    def shallower(self, share: float) -> Strip:
        lower = tuple((threshold, share**0.5 * depth) for threshold, depth in self.lower)
        return replace(self, widest=share * self.widest, depth=share**0.5 * self.depth, lower=lower)

    @property
    def narrowest(self) -> float:
        """Its least half width."""
        return float(self.half_width(np.array(self.low)))

    @property
    def contour(self) -> Points:
        """The rim is gone round twice, which is once in k."""
        along = np.linspace(self.high, self.low, 4 + min(ceil(2 * (self.high - self.low) / self.narrowest), 400))
        top, steps = along - self.threshold + 1j * self.half_width(along), 1j * np.arange(5) / 5
        upper = np.concatenate([top[0].real + steps * top[0].imag, top, top[-1].real + steps[:0:-1] * top[-1].imag])
        rim = np.concatenate([upper, [top[-1].real], upper[:0:-1].conj()])
        k = np.sqrt(2 * np.abs(rim)) * np.exp(0.5j * (np.angle(rim) % (2 * np.pi)))
        return np.concatenate([k, -k.real - 1j * np.minimum(k.imag, self.depth)])

    @property
    def virtual_reach(self) -> float:
        """Every pole this near the threshold lies within the strip's depth and width."""
        return min(self.depth**2 / 4, self.narrowest)

    def followed(self, reaction: Reaction, k: complex) -> complex | None:
        """The zero to which one of another basis has moved."""
        return polished(partial(self.log_jost, reaction), k, [], k, max(abs(k), self.depth))


class Search(NamedTuple):
    strip: Strip
    zeros: list[complex]
    """In its k."""
    is_complete: bool


def search(reaction: Reaction, window: tuple[float, float], widest: float) -> Iterator[Search]:
    """Each strip as deep as its open channels allow, up to the full width `widest`."""
    for strip in _strips(reaction, window, widest):
        for share in RETREATS:
            own = strip.shallower(share)
            zeros = zeros_inside(partial(own.log_jost, reaction), own.contour)
            if zeros.is_complete:
                break
        yield Search(own, *zeros)


def _strips(reaction: Reaction, window: tuple[float, float], widest: float) -> Iterator[Strip]:
    edges = reaction.thresholds[np.diff(reaction.thresholds, prepend=-inf) > SAME].tolist()
    depths = {edge: float(reaction.depths[np.abs(reaction.thresholds - edge) < SAME].min()) for edge in edges}
    for edge, (start, end) in zip(edges, pairwise([-inf, *map(np.mean, pairwise(edges)), inf]), strict=True):
        if max(start, window[0]) >= min(end, window[1]):
            continue
        room = depths[edge] ** 2 / 40  # A strip holds its own threshold, even where the window does not.
        low, high = float(max(start, min(window[0], edge - room))), float(min(end, max(window[1], edge + room)))
        lower = tuple((threshold, depth) for threshold, depth in depths.items() if threshold < edge)
        yield (strip := Strip(edge, low, high, widest, depths[edge], lower))
        for other, depth in depths.items():
            reach = depth**2 / 4
            if 0 < abs(other - edge) < 2 * reach:
                span = max(low, min(edge - room, other - reach)), min(high, max(edge + room, other + reach))
                yield replace(strip, low=span[0], high=span[1], widest=2 * reach, flipped=other)

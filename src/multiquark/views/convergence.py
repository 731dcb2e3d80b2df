"""A solver's history against the threshold, ready to be drawn on the page or in a figure."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from multiquark.records.state import StateRecord

WINDOW = 41
MAX_POINTS = 600
SOLVERS = {"growing": "Gaussians", "integrating": "grid", "collocating": "collocation"}

type Series = Float[np.ndarray, " points"]


class Convergence(NamedTuple):
    """In MeV above the lowest threshold, or above the final mass of a meson or baryon."""

    title: str
    x_label: str
    y_label: str
    x: list[int]
    y: list[float]
    error: list[float]
    average: list[float]
    lines: list[tuple[str, float]]
    """Levels to mark; the first is the zero."""
    limits: tuple[float, float]


def moving_average(values: Series, window: int = WINDOW) -> Series:
    """Centred, over as many of the window's points as there are."""
    sums, places = np.concatenate([[0.0], np.cumsum(values)]), np.arange(len(values))
    first, stop = np.maximum(places - window // 2, 0), np.minimum(places + window // 2 + 1, len(values))
    return (sums[stop] - sums[first]) / (stop - first)


def convergence(state: StateRecord) -> Convergence | None:
    history = [row for row in state.history if np.isfinite([row.mass_mev, row.error_mev]).all()]
    if not history:
        return None
    trap, growing = history[-1].trap_mev, history[-1].stage == "growing"
    zero, lines = _reference(state, trap)
    y, error = np.array([(row.mass_mev - zero, row.error_mev) for row in history]).T
    x = np.array([row.step for row in history]) if growing else np.arange(1, len(y) + 1)
    average = y if growing else moving_average(y)
    late, noise = average[0 if growing else len(y) // 6 :], 2.5 * float(np.median(error))
    marked = [0.0, lines[1][1]] if trap else [0.0]
    low, high = min(late.min() - noise, *marked), max(late.max() + noise, *marked)
    margin = 0.12 * (high - low) + 0.01
    shown = slice(None, None, -(-len(y) // MAX_POINTS))
    solver = SOLVERS.get(history[-1].stage, "network")
    return Convergence(
        solver + (f", in a {trap:.2g} MeV trap" if trap else ""),
        "basis functions" if growing else "step",
        "E − threshold, MeV" if state.threshold else "E − mass, MeV",
        x[shown].tolist(),
        y[shown].round(3).tolist(),
        error[shown].round(3).tolist(),
        average[shown].round(3).tolist(),
        lines=[(name, level) for name, level in lines if level < high + margin][:3],
        limits=(float(low - margin), float(high + margin)),
    )


def _reference(state: StateRecord, trap_mev: float) -> tuple[float, list[tuple[str, float]]]:
    if trap_mev and state.trapped_levels:
        level = state.trapped_levels[-1]
        return level.threshold_mev, [(" ".join(level.hadrons), 0.0), ("no force", level.free_epsilon * trap_mev)]
    if not state.threshold:
        return state.mass_mev, [("mass", 0.0)]
    zero = state.threshold.mass_mev
    return zero, [(" ".join(threshold.hadrons), threshold.mass_mev - zero) for threshold in state.thresholds]

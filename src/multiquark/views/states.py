"""A state's convergence and structure."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes

from multiquark.records.base import Label
from multiquark.records.state import StateRecord
from multiquark.views import latex
from multiquark.views.convergence import convergence
from multiquark.views.picture import Picture

ROWS, COLUMNS = 3, 4


def title(result: Label, with_model: bool = True) -> str:
    name = f"${latex.quarks(result.system)}$" + result.label.removeprefix(result.system)
    return name + f", {result.model}".replace("$", r"\$") * with_model


def overview(state: StateRecord) -> Picture:
    drawings = [draw_convergence, draw_structure] if state.radii_fm else [draw_convergence]
    figure = Picture((4.5 * len(drawings), 3.4), layout="constrained")
    figure.suptitle(f"{title(state)}: {state.outcome}")
    for place, draw in enumerate(drawings):
        draw(figure.add_subplot(1, len(drawings), place + 1), state)
    return figure


def grids(states: Sequence[StateRecord], draw: Callable[[Axes, StateRecord], None]) -> list[Picture]:
    figures, several = [], len({state.model for state in states}) > 1
    for first in range(0, len(states), ROWS * COLUMNS):
        shown = states[first : first + ROWS * COLUMNS]
        rows, columns = -(-len(shown) // COLUMNS), min(len(shown), COLUMNS)
        width, height = 3.3 * columns, 2.7 * rows
        figures.append(figure := Picture((width, height)))
        figure.subplots_adjust(0.65 / width, 0.5 / height, 1 - 0.15 / width, 1 - 0.35 / height, 0.32, 0.46)
        for place, state in enumerate(shown):
            axes = figure.add_subplot(rows, columns, place + 1)
            axes.set_title(title(state, several), fontsize=10, y=1.0)
            axes.tick_params(labelsize=8)
            axes.locator_params(nbins=4)
            draw(axes, state)
    return figures


def draw_convergence(axes: Axes, state: StateRecord) -> None:
    """The network's, where both solvers ran."""
    if not (curve := convergence(state.confirmation or state)):
        return
    if any(curve.error):
        axes.vlines(curve.x, np.subtract(curve.y, curve.error), np.add(curve.y, curve.error), "#9ecae1", linewidth=0.4)
        axes.plot(curve.x, curve.y, ".", color="#6baed6", markersize=1.5)
    axes.plot(
        curve.x, curve.average, "-" if any(curve.error) else "o-", color="#08519c", markersize=3, label=curve.title
    )
    for (name, level), colour in zip(curve.lines, ("black", "#808080", "#b8b8b8"), strict=False):
        axes.axhline(level, color=colour, linestyle="--", linewidth=0.9, label=name)
    axes.set_ylim(curve.limits)
    axes.set_xlabel(curve.x_label, fontsize=8)
    axes.set_ylabel(curve.y_label, fontsize=8)
    axes.legend(fontsize=6.5, loc="best" if len(curve.x) < 50 else "upper right", framealpha=0.85, edgecolor="none")


def draw_structure(axes: Axes, state: StateRecord) -> None:
    for pair, distribution in state.pair_distributions().items():
        axes.plot(distribution.r_fm, distribution.density, linewidth=1.1, label=f"${latex.quarks(pair)}$")
    colours = "\n".join(f"{name}: {abs(share):.0%}" for name, share in (state.colour_fractions or {}).items())
    axes.set(xlim=(0, 2 * max((state.radii_fm or {}).values())), ylim=(0, None))
    axes.set_xlabel("r, fm", fontsize=8)
    axes.set_ylabel("probability per fm", fontsize=8)
    axes.legend(fontsize=7, ncols=2, loc="upper right", frameon=False, title=colours, title_fontsize=7)

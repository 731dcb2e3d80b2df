"""The complex energy plane: the thresholds, the poles, and the regions searched or the rotated continua."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from multiquark.records.poles import Resonance, ResonancesRecord
from multiquark.views import latex
from multiquark.views.picture import Picture
from multiquark.views.states import title

COLOURS = ("#0072b2", "#009e73", "#cc79a7")
"""One for each angle."""
CLOSE_UP_MEV = 25.0


def plane(result: ResonancesRecord) -> Picture:
    """For each charge parity, the whole window, and under it a close-up of each pole."""
    parities = list(dict.fromkeys(part.charge_parity for part in result.searched or result.spectra))
    poles = [[pole for pole in result.everything if pole.charge_parity == parity] for parity in parities]
    heights = [4.6 + 2.7 * -(-len(own) // 3) for own in poles]
    figure = Picture((10, sum(heights)), layout="constrained")
    parts = figure.subfigures(len(poles), squeeze=False, height_ratios=heights)
    for part, parity, own in zip(parts.flat, parities, poles, strict=True):
        _sector(part, result, parity, own)
    return figure


def _sector(figure: SubFigure, result: ResonancesRecord, parity: str | None, poles: list[Resonance]) -> None:
    rows, (low, high) = -(-len(poles) // 3), result.window_mev
    grid = figure.add_gridspec(1 + rows, 3, height_ratios=[1.7] + [1] * rows)
    depth = max([min((high - low) / 4, 100), *(0.7 * (pole.width_mev or 0) for pole in poles)])
    _draw(axes := figure.add_subplot(grid[0, :]), result, parity, (low, high), depth, 60)
    figure.suptitle(title(result) + f", C = {parity}" * bool(parity))
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=6, fontsize=8, frameon=False)
    for place, pole in enumerate(poles):
        reach = max(CLOSE_UP_MEV, pole.width_mev or 0)
        limits = (pole.mass_mev - reach, pole.mass_mev + reach)
        _draw(figure.add_subplot(grid[1 + place // 3, place % 3]), result, parity, limits, 0.8 * reach, 18)


def _draw(
    axes: Axes, result: ResonancesRecord, parity: str | None, limits: tuple[float, float], depth: float, room: int
) -> None:
    """`room` is the number of thresholds whose names fit side by side."""
    spectra = [spectrum for spectrum in result.spectra if spectrum.charge_parity == parity]
    thresholds = [t for t in result.thresholds if t.charge_parity == parity]
    angles, largest = sorted({spectrum.angle for spectrum in spectra}), max((s.size for s in spectra), default=0)
    for place, part in enumerate(part for part in result.searched if part.charge_parity == parity):
        label = None if place else "searched"
        axes.fill_between([part.low_mev, part.high_mev], -part.width_mev / 2, color="#e8f1f8", linewidth=0, label=label)
    for spectrum in spectra:
        colour, (x, y) = COLOURS[angles.index(spectrum.angle)], np.reshape(spectrum.energies_mev, (-1, 2)).T
        if spectrum.size < largest:
            label = "smaller basis" if spectrum.angle == angles[0] else None
            axes.plot(x, y, "x", color=colour, markersize=3.5, markeredgewidth=0.7, label=label)
            continue
        axes.plot(x, y, ".", color=colour, markersize=5, label=f"θ = {spectrum.angle:g}")
        for start in (threshold.mass_mev for threshold in thresholds):
            axes.plot([start, start + depth / np.tan(2 * spectrum.angle)], [0, -depth], color=colour, linewidth=0.4)
    for name, marker, style in (("pole", "o", "-"), ("virtual", "D", "-"), ("candidate", "o", ":")):
        kinds = ("bound", "resonance") if name == "pole" else (name,)
        own = [pole for pole in result.everything if pole.charge_parity == parity and pole.kind in kinds]
        depths = [0.0 if pole.width_is_limit else -(pole.width_mev or 0) / 2 for pole in own]
        if own:
            masses = [pole.mass_mev for pole in own]
            axes.scatter(
                masses,
                depths,
                170,
                marker=marker,
                facecolors="none",
                edgecolors="#d55e00",
                linestyles=style,
                label=name,
            )
    shown = [t for t in thresholds if limits[0] <= t.mass_mev <= limits[1]]
    _name_thresholds(axes, [(t.mass_mev, latex.hadrons(t.hadrons)) for t in shown], (limits[1] - limits[0]) / room)
    axes.axhline(0, color="black", linewidth=0.6)
    axes.set(xlim=limits, ylim=(-depth, 0.15 * depth))
    axes.set_xlabel("Re E, MeV", fontsize=9)
    axes.set_ylabel("Im E, MeV", fontsize=9)
    axes.tick_params(labelsize=8)


def _name_thresholds(axes: Axes, thresholds: list[tuple[float, str]], spacing: float) -> None:
    """Above the frame. Names that would overlap move to the right."""
    position, frame = -np.inf, axes.get_xaxis_transform()
    for mass, name in dict.fromkeys(thresholds):
        position = max(mass, position + spacing)
        axes.axvline(mass, color="#999999", linewidth=0.5, linestyle="--")
        axes.text(position, 1.02, name, transform=frame, rotation=90, ha="center", va="bottom", fontsize=8)

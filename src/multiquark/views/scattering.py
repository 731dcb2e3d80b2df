"""A channel's phase shift, inelasticity, cross sections, Argand plot and correlation."""

import numpy as np
from matplotlib.axes import Axes

from multiquark.records.scattering import Correlation, PhaseShift, ScatteringRecord
from multiquark.views.picture import Picture
from multiquark.views.states import title

MOMENTUM = "p, MeV"


def curves(result: ScatteringRecord) -> Picture:
    shifts = result.phase_shifts or []
    drawings = [_phases, _inelasticity, _cross_sections, _argand] if result.s_matrix else [_phases]
    count = len(drawings) + bool(result.correlation)
    columns = count if count < 3 else (count + 1) // 2
    rows = -(-count // columns)
    figure = Picture((4.5 * columns, 3.4 * rows), layout="constrained")
    figure.suptitle(f"{title(result)}: {result.threshold.name}")
    for place, draw in enumerate(drawings, start=1):
        draw(figure.add_subplot(rows, columns, place), shifts)
    if result.correlation:
        _correlation(figure.add_subplot(rows, columns, count), result.correlation)
    return figure


def _band(axes: Axes, x: list[float], y: list[float], errors: list[float], label: str | None = None) -> None:
    axes.plot(x, y, label=label)
    axes.fill_between(x, np.subtract(y, errors), np.add(y, errors), alpha=0.25, linewidth=0)


def _phases(axes: Axes, shifts: list[PhaseShift]) -> None:
    _band(axes, [s.momentum_mev for s in shifts], [s.degrees for s in shifts], [s.error_degrees for s in shifts])
    axes.set(xlabel=MOMENTUM, ylabel="phase shift, degrees")


def _inelasticity(axes: Axes, shifts: list[PhaseShift]) -> None:
    values, errors = [s.inelasticity or 0 for s in shifts], [s.inelasticity_error or 0 for s in shifts]
    _band(axes, [s.momentum_mev for s in shifts], values, errors)
    axes.set(xlabel=MOMENTUM, ylabel="inelasticity η", ylim=(0, 1.05))


def _cross_sections(axes: Axes, shifts: list[PhaseShift]) -> None:
    for name in shifts[-1].cross_sections_mb or {}:
        values = [(s.cross_sections_mb or {}).get(name, np.nan) for s in shifts]
        axes.semilogy([s.momentum_mev for s in shifts], values, label=name)
    axes.set(xlabel=MOMENTUM, ylabel="cross section, mb")
    axes.legend(fontsize=7, frameon=False)


def _argand(axes: Axes, shifts: list[PhaseShift]) -> None:
    """T = (S − 1)/2i, which stays on the dashed circle while nothing leaves the channel."""
    amplitude = np.array([((s.inelasticity or 0) * np.exp(2j * np.radians(s.degrees)) - 1) / 2j for s in shifts])
    circle = (np.exp(2j * np.linspace(0, np.pi, 100)) - 1) / 2j
    axes.plot(circle.real, circle.imag, "--", color="#999999", linewidth=0.8)
    axes.plot(amplitude.real, amplitude.imag, ".-", markersize=3)
    axes.annotate(f"p = {shifts[-1].momentum_mev:.0f} MeV", (amplitude[-1].real, amplitude[-1].imag), fontsize=7)
    axes.set(xlabel="Re T", ylabel="Im T", aspect="equal")


def _correlation(axes: Axes, correlation: Correlation) -> None:
    _band(axes, correlation.momenta_mev, correlation.values, correlation.errors, "this channel")
    axes.plot(correlation.momenta_mev, correlation.with_other_channels, "--", label="with the coupled channels")
    axes.axhline(1, color="#999999", linewidth=0.6)
    axes.set(xlabel=MOMENTUM, ylabel=f"C(p), for R = {correlation.source_radius_fm:g} fm")
    axes.legend(fontsize=7, frameon=False)

"""The landscape of a run, as a figure."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.patches import Patch, Rectangle

from multiquark.records.state import Outcome
from multiquark.views import landscape, latex
from multiquark.views.picture import Picture

CELL, MAP_WIDTH, LABEL_WIDTH, HEADING_HEIGHT = 0.19, 80, 3.5, 4
"""A cell's side in inches, and then lengths in cells."""


def draw_map(run: Sequence[Outcome]) -> Picture:
    places, left, top, bottom, width = [], 0.0, 0.0, 0.0, 36.0
    for panel in landscape.panels(run):
        span = LABEL_WIDTH + max(len(panel.columns), 4) + 1
        left, top = (0.0, bottom + 1) if left + span > MAP_WIDTH else (left, top)
        places.append((panel, left + LABEL_WIDTH, top + HEADING_HEIGHT))
        left, bottom = left + span, max(bottom, top + HEADING_HEIGHT + len(panel.rows))
        width = max(width, left)
    height = bottom + 6
    figure = Picture((width * CELL, height * CELL))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    for place in places:
        _draw_panel(axes, *place)
    scales = [
        (landscape.BINDING, "bound: binding, MeV", [0.1, 1, 10]),
        (landscape.ATTRACTION, "unbound: attraction in the trap", [-0.5, 0, 0.5, 1]),
    ]
    for number, (scale, label, ticks) in enumerate(scales):
        bar = axes.inset_axes((LABEL_WIDTH + 13 * number, bottom + 1.5, 11, 0.7), transform=axes.transData)
        figure.colorbar(scale, bar, orientation="horizontal", ticks=ticks, format="%g").set_label(label, fontsize=8)
        bar.tick_params(labelsize=7)
    outcomes = {result.outcome for result in run}
    if keys := [Patch(color=colour, label=name) for name, colour in landscape.OTHER.items() if name in outcomes]:
        corner = (LABEL_WIDTH + 25, bottom + 1)
        axes.legend(
            handles=keys,
            loc="upper left",
            bbox_to_anchor=corner,
            bbox_transform=axes.transData,
            fontsize=8,
            frameon=False,
        )
    return figure


def _draw_panel(axes: Axes, panel: landscape.Panel, left: float, top: float) -> None:
    def write(x: float, y: float, text: str, size: float = 7, align: str = "center", colour: str = "black") -> None:
        axes.text(left + x, top + y, text, fontsize=size, ha=align, va="center", color=colour)

    title = f"with ${latex.quarks(panel.antiquarks)}$" if panel.antiquarks else "no antiquark"
    write(0, -3, title + f", {panel.note}".replace("$", r"\$") * bool(panel.note), 10, "left")
    write(-0.4, -1.6, "I", align="right")
    write(-0.4, -0.6, "S", align="right")
    first = 0
    for isospin, count in panel.isospins:
        write(first + count / 2, -1.6, isospin)
        axes.plot([left + first + 0.15, left + first + count - 0.15], [top - 1.12] * 2, color="#999999", linewidth=0.5)
        first += count
    for place, (_, spin) in enumerate(panel.columns):
        write(place + 0.5, -0.6, spin, 5.5)
    for place, row in enumerate(panel.rows):
        write(-0.4, place + 0.5, f"${row}$" if row else "", 7.5, "right")
    corners = [(panel.columns.index(column), panel.rows.index(row)) for row, column in panel.cells]
    squares = [Rectangle((left + x, top + y), 1, 1) for x, y in corners]
    fills = [cell.colour for cell in panel.cells.values()]
    axes.add_collection(PatchCollection(squares, facecolors=fills, edgecolors="white", linewidths=0.8))
    for (x, y), cell in zip(corners, panel.cells.values(), strict=True):
        if cell.mark:
            write(x + 0.5, y + 0.55, cell.mark, 6, colour=cell.ink)

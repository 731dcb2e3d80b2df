"""The figures, as PDF files."""

import io
from collections.abc import Sequence
from fractions import Fraction

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from multiquark.results.run import Run
from multiquark.results.state import State
from multiquark.views.map import draw_map
from multiquark.views.plane import plane
from multiquark.views.states import draw_convergence, draw_structure, grids

UNDATED = {"CreationDate": None}


def files(run: Run) -> dict[str, bytes]:
    localised = [state for state in run.states if state.radii_fm]
    others = [state for state in run.states if not state.radii_fm]
    lowest: dict[tuple[str, str, int], State] = {}
    for state in sorted(others, key=lambda state: (Fraction(state.isospin), Fraction(state.spin))):
        lowest.setdefault((state.model, state.system, state.orbital), state)
    simplest = [state for state in others if lowest[state.model, state.system, state.orbital] is state]
    higher_waves = [state for state in others if state.threshold and state.threshold.wave != "S"]
    pages = {
        "landscape": [draw_map(run)] if run else [],
        "figure1": grids(higher_waves, draw_convergence),
        "figure2": grids(localised, draw_convergence),
        "figure3": grids([state for state in simplest if "b" not in state.system], draw_convergence),
        "figure4": grids([state for state in simplest if "b" in state.system], draw_convergence),
        "structure": grids([s for s in localised if s.is_quick_to_sample or s.distributions], draw_structure),
        "resonances": [plane(result) for result in run.resonances if result.has_plane],
    }
    return {f"{name}.pdf": _as_pdf(figures) for name, figures in pages.items() if figures}


def _as_pdf(figures: Sequence[Figure]) -> bytes:
    with PdfPages(file := io.BytesIO(), metadata=UNDATED) as pdf:
        for figure in figures:
            pdf.savefig(figure)
    return file.getvalue()

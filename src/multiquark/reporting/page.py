"""One HTML file that needs no network. Python computes every number and colour; the script only draws them."""

import base64
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from multiquark.records.base import with_error
from multiquark.records.poles import POLE_HEADINGS
from multiquark.results.resonances import Resonances
from multiquark.results.run import Run, table_row
from multiquark.results.state import Failure, State
from multiquark.views import landscape
from multiquark.views.convergence import convergence
from multiquark.views.plane import plane
from multiquark.views.text import predictions, radii


def render(run: Run, files: Sequence[str]) -> str:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates.get_template("index.html").render(
        rows=[table_row(result) | {"isospin": result.isospin, "spin": result.spin} for result in run],
        missing=run.missing,
        counts=sorted(Counter(result.outcome for result in run).items()),
        settings=list(dict.fromkeys(f"{r.model}, {r.method}, precision {r.precision_mev:g} MeV" for r in run)),
        several=len({result.model for result in run}) > 1,
        panels=landscape.panels(run),
        gradients={
            "binding": landscape.gradient(landscape.BINDING),
            "attraction": landscape.gradient(landscape.ATTRACTION),
        },
        other=landscape.OTHER,
        details=list(map(_details, run)),
        resonances=[(result, _picture(result)) for result in run.resonances],
        pole_headings=POLE_HEADINGS,
        files=files,
        release=version("multiquark"),
        with_error=with_error,
    )


def _picture(result: Resonances) -> str:
    return base64.b64encode(plane(result).png()).decode() if result.has_plane else ""


def _details(result: State | Failure) -> dict[str, Any]:
    facts = [("verdict", f"{result.outcome}. {result.reason}"), ("model", f"{result.model}, {result.method}")]
    if isinstance(result, Failure):
        return {"title": result.label, "facts": facts}
    facts.append(("mass", f"{with_error(result.mass_mev, result.error_mev)} MeV"))
    if not result.converged:
        facts.append(("not converged", result.status))
    for name, state in (("binding", result), ("by the network", result.confirmation)):
        if state and state.binding_mev is not None and result.verdict == "bound":
            facts.append((name, f"{with_error(state.binding_mev, state.error_mev)} MeV"))
    facts += [*predictions(result), *(("note", note) for note in result.notes)]
    if result.radii_fm:
        facts.append(("radii, fm", radii(result)))
    curves = [convergence(state) for state in (result.confirmation, result) if state]
    distributions = result.pair_distributions() if result.is_quick_to_sample or result.distributions else {}
    return {
        "title": result.label,
        "facts": facts,
        "thresholds": [
            (t.name, t.wave, f"{t.mass_mev:.2f}", f"{t.mass_mev - result.mass_mev:.2f}") for t in result.thresholds
        ],
        "decays": [
            (decay.kind, str(decay), f"{decay.release_mev:.1f}" if decay.release_mev else "")
            for decay in result.decays or []
        ],
        "curves": [curve._asdict() for curve in curves if curve],
        "pairs": {
            pair: [[round(number, 4) for number in series] for series in (curve.r_fm, curve.density)]
            for pair, curve in distributions.items()
        },
        "reach": 2 * max((result.radii_fm or {"": 0}).values()),
        "colours": {name: round(100 * abs(share), 1) for name, share in (result.colour_fractions or {}).items()},
    }

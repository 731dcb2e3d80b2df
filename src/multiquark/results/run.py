"""The results of a scan, or of a stored run."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

lazy import pandas as pd
lazy from matplotlib.figure import Figure

from multiquark.errors import InputError
from multiquark.records.base import Label
from multiquark.results.state import Failure, State
from multiquark.symmetry.parsing import QuantumNumber, read_number, read_sign, sectors_named
lazy from multiquark.results.resonances import Resonances
lazy from multiquark.views.map import draw_map

LABELS = ("system", "isospin", "spin", "orbital", "parity", "charge_parity", "model")


class Run(list[State | Failure]):
    """A list of results. `missing` names the systems that were asked for, and are unfinished or damaged.

    `resonances` holds the results of that command and of a scan for them, which are not in the list itself.
    """

    def __init__(
        self,
        results: Iterable[State | Failure] = (),
        missing: Iterable[str] = (),
        resonances: Iterable[Resonances] = (),
    ) -> None:
        super().__init__(results)
        self.missing, self.resonances = list(missing), list(resonances)

    @classmethod
    def of(cls, results: Sequence[State | Failure | Resonances], missing: Iterable[str] = ()) -> Run:
        listed = [result for result in results if isinstance(result, State | Failure)]
        return cls(listed, missing, [result for result in results if not isinstance(result, State | Failure)])

    @property
    def states(self) -> list[State]:
        """Without the failures that left no result."""
        return [result for result in self if isinstance(result, State)]

    def find(
        self,
        system: str,
        isospin: QuantumNumber | None = None,
        spin: QuantumNumber | None = None,
        charge_parity: str | int | None = None,
    ) -> State:
        """The one result for a system, in any spelling."""
        name = sectors_named(system, {letter for state in self for letter in state.system} - {"~"})[0].name
        wanted = {"isospin": isospin, "spin": spin}
        numbers = {kind: str(read_number(value)) for kind, value in wanted.items() if value is not None}
        numbers |= {} if charge_parity is None else {"charge_parity": read_sign(charge_parity)}
        found = [s for s in self.states if s.system == name and numbers.items() <= vars(s).items()]
        if len(found) != 1:
            remedy = "give its isospin and spin, or filter the list" if found else "see to_pandas() for what it holds"
            raise InputError(f"This run has {len(found)} results for that {name}: {remedy}.")
        return found[0]

    def to_pandas(self) -> pd.DataFrame:
        """One row for each system, with the fields that are single values."""
        return pd.DataFrame(list(map(table_row, self)))

    def plot(self) -> Figure:
        """The map of quark content against isospin and spin."""
        return draw_map(self)

    def _repr_html_(self) -> str:
        return self.to_pandas().to_html(max_rows=60)


def table_row(result: State | Failure) -> dict[str, Any]:
    fields = result.to_dict()
    threshold, network = fields["threshold"] or {}, fields["confirmation"] or {}
    return (
        label_cells(result)
        | {
            key: fields[key]
            for key in ("method", "precision_mev", "seed", "verdict", "mass_mev", "error_mev", "binding_mev")
        }
        | {
            "threshold": " ".join(threshold["hadrons"]) if threshold else None,
            "threshold_mev": threshold.get("mass_mev"),
            "wave": threshold.get("wave"),
            "attraction": result.attraction,
            "network_binding_mev": network.get("binding_mev"),
            "network_error_mev": network.get("error_mev"),
        }
        | {
            key: fields[key]
            for key in ("solvers_agree", "predicted_mass_mev", "converged", "failed", "reason", "seconds")
        }
        | {"notes": " ".join(fields["notes"] or []) or None}
    )


def label_cells(result: Label) -> dict[str, Any]:
    """With isospin and spin as numbers, since a spreadsheet takes 1/2 for a date."""
    numbers = {name: float(Fraction(getattr(result, name))) for name in ("isospin", "spin")}
    return {name: numbers.get(name, getattr(result, name)) for name in LABELS}

"""One system's search for poles, as `resonances` and a scan's workers run it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

from multiquark.models import Model
from multiquark.problem import Problem
from multiquark.requests.commands import ResonancesRequest
from multiquark.results import parts
from multiquark.runs.archive import RESONANCES, Entry, Request, failure_entry
from multiquark.solution import Solution
from multiquark.spectroscopy.library import Levels
from multiquark.symmetry.sector import Sector
lazy from multiquark.results.resonances import Resonances, find_resonances


@dataclass(frozen=True, eq=False)
class PoleJob:
    search: ResonancesRequest
    hadrons: Mapping[Levels, list[Solution]] = frozendict()
    """Those already solved, so that a worker needs no shared cache."""
    device: ClassVar[None] = None

    @property
    def sector(self) -> Sector:
        return replace(self.search.sector, charge_parity=None)

    @property
    def model(self) -> Model:
        return self.search.potential

    @cached_property
    def request(self) -> Request:
        return Request(
            f"{self.search} of {self.sector}", self.sector, self.model, self.search.identity(), prefix="poles_"
        )

    def resuming(self, earlier: Entry | None) -> PoleJob:
        """A search that was cut short leaves nothing to go on from."""
        return self

    def run(self) -> Resonances:
        return find_resonances(self.search, Problem(self.sector, self.model, self.search.progress, dict(self.hadrons)))

    def entry(self, result: Resonances) -> Entry:
        return self.request.entry(result.to_dict(), finished=True, kind=RESONANCES)

    def outcome(self, stored: bool) -> Entry:
        return self.entry(self.run())

    def failure(self, error: BaseException) -> Entry:
        label = parts.label(self.search.sector, self.model, self.search.method, self.search.seed)
        return failure_entry(self.request, label, 0.0, error)

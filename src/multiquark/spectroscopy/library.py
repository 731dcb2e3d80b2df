"""A model's hadrons with their wave functions. Each is solved once, and then read from memory or the cache."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import hypot
from typing import Any, NamedTuple

import numpy as np

from multiquark import cache
from multiquark.hamiltonian import Hamiltonian
from multiquark.models import Model
from multiquark.solution import Estimate, Solution, Status
from multiquark.solvers.stored import StoredWaveFunction
from multiquark.symmetry.hadron import Hadron, low_levels
from multiquark.symmetry.sector import Sector


class Levels(NamedTuple):
    """What is solved together: the lowest levels of a sector."""

    sector: Sector
    number: int
    rough: bool
    """Whether a coarse precision will do. A meson costs too little for that to pay."""

    @classmethod
    def holding(cls, hadron: Hadron, rough: bool = False) -> Levels:
        """The same for a hadron and its antiparticle, and for Ξc and Ξc′."""
        twins = (hadron.sector, hadron.sector.conjugate())
        sector = min(twins, key=lambda sector: [quark.rank for quark in sector.quarks])
        together = low_levels(sector) if sector.is_hadron and not hadron.is_excited else 1
        return cls(sector, max(hadron.level + 1, together), rough and len(sector.quarks) > 2)


@dataclass(frozen=True, eq=False)
class Library:
    model: Model
    solve: Callable[[Levels], list[Solution]]
    known: dict[Levels, list[Solution]] = field(default_factory=dict)
    device: str | None = None
    rough_baryons: bool = False
    """Whether excited baryons are only solved roughly, which a list can afford and a verdict cannot."""

    def solution(self, hadron: Hadron, rough: bool = False) -> Solution:
        rough = rough or (self.rough_baryons and len(hadron.sector.quarks) == 3 and hadron.is_excited)
        return self.solutions(Levels.holding(hadron, rough))[hadron.level]

    def energy(self, hadron: Hadron) -> float:
        """An upper bound, without the rest masses."""
        return self.solution(hadron).energy.value

    def error(self, hadron: Hadron, rough: bool = False) -> float:
        """Its distance from convergence."""
        solution = self.solution(hadron, rough)
        return hypot(solution.remaining, solution.energy.error)

    def may_lie_under(self, hadron: Hadron, energy: float) -> bool:
        """Judged from a rough solution, which costs a small part of the precise one."""
        return self.solution(hadron, rough=True).energy.value - 3 * self.error(hadron, rough=True) < energy

    def mass(self, hadron: Hadron) -> float:
        quarks = hadron.sector.quarks
        return self.model.rest_mass(quarks) + self.energy(hadron) + self.model.three_body_shift(quarks)

    def size(self, hadron: Hadron) -> float:
        """⟨x²⟩."""
        masses = tuple(self.model.masses[quark.flavour] for quark in Levels.holding(hadron).sector.quarks)
        return float(Hamiltonian(masses, (), ()).pair_weights @ self.solution(hadron).square_distances)

    def solutions(self, levels: Levels) -> list[Solution]:
        if levels not in self.known:
            self.known[levels] = [self._restored(levels.sector, record) for record in self._records(levels)]
        return self.known[levels]

    def _records(self, levels: Levels) -> list[dict[str, Any]]:
        if self.model.has_users_code:
            return list(map(_record, self.solve(levels)))
        name = f"hadrons/{self.model.digest}/{levels.sector.file_name}_{levels.number}{'_rough' * levels.rough}.json"
        if (records := cache.read(name)) is None:
            cache.write(name, records := list(map(_record, self.solve(levels))))
        return records

    def _restored(self, sector: Sector, record: dict[str, Any]) -> Solution:
        arrays = {name: np.array(values, dtype) for name, (dtype, values) in record["arrays"].items()}
        return Solution(
            Estimate(*record["energy"]),
            record["remaining"],
            Status[record["status"]],
            {name: Estimate(*part) for name, part in record["parts"].items()},
            np.array(record["square_distances"]),
            record["channel_density"] and np.array(record["channel_density"]),
            StoredWaveFunction(arrays, sector, self.model, device=self.device),
        )


def _record(solution: Solution) -> dict[str, Any]:
    return {
        "energy": solution.energy[:2],
        "remaining": solution.remaining,
        "status": solution.status.name,
        "parts": {name: part[:2] for name, part in solution.parts.items()},
        "square_distances": solution.square_distances.tolist(),
        "channel_density": None if solution.channel_density is None else solution.channel_density.tolist(),
        "arrays": {name: (array.dtype.str, array.tolist()) for name, array in solution.wave_function.arrays().items()},
    }

"""The poles of one charge parity from the S matrix."""

from dataclasses import replace

import numpy as np

from multiquark.analysis.resonances import Pole
from multiquark.records.base import composed
from multiquark.records.poles import Resonance, RotatedThreshold, Searched
from multiquark.results import parts
from multiquark.results.channels import CoupledChannels, own_epsilon
from multiquark.units import MEV

CHECKED_ENERGIES = 60


class SMatrixPoles:
    def __init__(self, coupled: CoupledChannels, window: tuple[float, float], parity: str | None) -> None:
        self.coupled, self.problem, self.parity, self.thresholds = coupled, coupled.problem, parity, coupled.channels
        self.window = window[0], min(window[1], coupled.reactions.top)
        self.found = coupled.poles(self.window)

    def poles(self) -> list[Resonance]:
        return list(map(self._pole, self.found.poles))

    def _pole(self, pole: Pole) -> Resonance:
        coupled, (energy, error), width_error = self.coupled, self.coupled.energy(pole), pole.errors[1]
        nearest = min(self.thresholds, key=lambda threshold: abs(threshold.energy - energy))
        is_limit = pole.kind == "resonance" and pole.width < 2 * width_error
        width = (pole.width + width_error * is_limit) / MEV
        rates = np.abs(pole.momenta * pole.residue.squares) * ~pole.sheet * (pole.kind == "resonance")
        return Resonance(
            pole.kind if pole.is_stable else "candidate",
            self.problem.mass_mev(energy),
            error / MEV,
            width,
            width_error / MEV,
            is_limit,
            self.parity,
            replace(parts.threshold(self.problem, nearest), charge_parity=None),
            (energy - nearest.energy) / MEV,
            parts.largest_first(coupled.names, pole.residue.weights.real, parts.LEAST_WEIGHT),
            [],
            "".join("+" if is_physical else "-" for is_physical in pole.sheet),
            parts.largest_first(coupled.names, width * rates / (rates.sum() or 1)),
            parts.largest_first(coupled.names, np.abs(pole.residue.squares) / coupled.masses**0.5),
        )

    def continua(self) -> list[RotatedThreshold]:
        """In the order of a pole's `sheet`."""
        reactions, found = self.coupled.reactions, []
        for place, (threshold, reach) in enumerate(zip(self.thresholds, self.found.virtual_reach, strict=True)):
            found.append(
                composed(
                    RotatedThreshold,
                    replace(parts.threshold(self.problem, threshold), charge_parity=self.parity),
                    epsilon=own_epsilon(reactions.trapped.get(place), reactions.trap, threshold, self.thresholds),
                    omega_mev=reactions.trap / MEV,
                    drift_mev=None,
                    virtual_within_mev=reach and reach / MEV,
                )
            )
        return found

    def searched(self) -> list[Searched]:
        mass_mev, count = self.problem.mass_mev, len(self.thresholds)
        return [
            Searched(self.parity, "-" * opened + "+" * (count - opened), mass_mev(low), mass_mev(high), widest / MEV)
            for low, high, opened, widest in self.found.coverage
        ]

    def checks(self) -> tuple[float, float]:
        low = max(self.window[0], self.coupled.reactions.best.thresholds[0])
        return self.coupled.checks(np.linspace(low, max(low, self.window[1]), CHECKED_ENERGIES + 1)[1:])

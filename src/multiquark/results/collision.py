"""The scattering of any channel from the S matrix, in users' units."""

import time
from collections.abc import Callable
from dataclasses import replace
from math import inf, pi

import numpy as np

from multiquark.analysis import collision
from multiquark.analysis.force_range import force_range
from multiquark.analysis.resonances import SAFETY
from multiquark.analysis.scattering import NO_LENGTH
from multiquark.analysis.smatrix import s_matrix
from multiquark.errors import InputError
from multiquark.hamiltonian import Split
from multiquark.problem import Problem
from multiquark.records.base import Value
from multiquark.records.scattering import Correlation, NearbyPole, PhaseShift
from multiquark.requests.channel_names import read_channel
from multiquark.requests.commands import MAX_ENERGY_MEV, ScatterRequest
from multiquark.results import parts
from multiquark.results.channels import CoupledChannels, is_two_hadrons, left_out_notes
from multiquark.results.scattering import Scattering, in_own_charge_parity, without_numbers
from multiquark.solution import Goal, OutOfTime, Reaction
from multiquark.spectroscopy.thresholds import with_hadrons
from multiquark.symmetry.sector import coupled as totals
from multiquark.symmetry.selection import exchange_sign, threshold_wave
from multiquark.units import HBAR_C, MEV

POINTS, USUAL_ENERGY, POLE_REACH = 48, 50 * MEV, 60 * MEV
"""The energies in a window; its default height over the threshold; and how far under that a pole is still its own."""
MILLIBARN = 0.1 / HBAR_C**2


def find_collision(problem: Problem, request: ScatterRequest) -> Scattering:
    started, channel = time.monotonic(), _channel(problem, request.channel)
    problem, notes = in_own_charge_parity(problem, channel)
    result, window = without_numbers(problem, channel, request, notes), _window(problem, channel, request)
    problem.check_window(window[1])
    goal = Goal(0.0, request.seed, deadline=started + (request.max_time or inf))
    if request.source_radius and any(channel.orbitals):
        raise InputError(
            f"A correlation is given for S-wave hadrons, and {channel.name} has another: choose a channel."
        )
    try:
        if not is_two_hadrons(channel):
            result = replace(result, reason=f"The lowest channel, {channel.name}, is no pair of mesons or baryons.")
        elif force_range(problem.hamiltonian) == inf:
            result = replace(result, reason=NO_LENGTH)
        else:
            coupled = CoupledChannels.solve(
                problem, problem.sector.charge_parity, window, request.basis_size, goal, False
            )
            result = _Collision(coupled, channel).filled(result, window, request.source_radius)
    except OutOfTime as error:
        result = replace(result, reason=str(error))
    return replace(result, seconds=time.monotonic() - started)


def _channel(problem: Problem, typed: str | None) -> Split:
    if typed is None:
        return problem.thresholds[0]
    both = problem.in_sector(replace(problem.sector, charge_parity=None))
    if not (splits := list(filter(is_two_hadrons, both.thresholds))):
        raise InputError(f"No pair of mesons or baryons has the quantum numbers of {problem.sector}: choose others.")
    place, hadrons = read_channel(typed, [split.hadrons for split in splits])
    if (wave := threshold_wave(problem.sector, hadrons)) is None:
        raise InputError(
            f"The channel {typed[:40]!r} cannot have the quantum numbers of {problem.sector}: choose another."
        )
    return with_hadrons(replace(splits[place], wave=wave), hadrons, problem.library)


def _window(problem: Problem, channel: Split, request: ScatterRequest) -> tuple[float, float]:
    if not request.window:
        return channel.energy, channel.energy + USUAL_ENERGY
    start = problem.threshold_mev(channel)
    if not start < request.window[1] <= np.ceil(start) + MAX_ENERGY_MEV:
        raise InputError(
            f"{channel.name} opens at {start:.1f} MeV, and the window ends at {request.window[1]:g}: "
            f"end it between {np.ceil(start):.0f} and {np.ceil(start) + MAX_ENERGY_MEV:.0f} MeV."
        )
    low, high = (channel.energy + (edge - start) * MEV for edge in request.window)
    return max(low, problem.thresholds[0].energy), high


class _Collision:
    """Energies here are from the library's thresholds. Adding `excess` gives those of the frozen hadrons."""

    def __init__(self, coupled: CoupledChannels | None, channel: Split) -> None:
        names = {
            tuple(sorted(h.name for h in own)) for own in (channel.hadrons, [h.conjugate() for h in channel.hadrons])
        }
        own = tuple(sorted(hadron.name for hadron in channel.hadrons))
        places = [
            (key != own, each.wave, place)
            for place, each in enumerate(coupled.channels if coupled else [])
            if (key := tuple(sorted(hadron.name for hadron in each.hadrons))) in names
        ]
        if not (coupled and places):
            raise InputError(f"The symmetry leaves nothing of the channel {channel.name}: choose another.")
        self.coupled, self.channel, self.place, self.best = coupled, channel, min(places)[2], coupled.reactions.best
        self.mass, self.excess = float(coupled.masses[self.place]), coupled.excesses[self.place]

    def _with_errors(self, function: Callable[[Reaction], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The errors of a complex value's two parts are again a complex number."""
        best, *others = (function(each) for each in (self.best, *self.coupled.reactions.others))
        real, imaginary = (SAFETY * np.abs(part(np.array(others) - best)).max(axis=0) for part in (np.real, np.imag))
        return best, real + 1j * imaginary if np.iscomplexobj(best) else real

    def filled(self, result: Scattering, window: tuple[float, float], source_fm: float | None) -> Scattering:
        coupled, wave, start = self.coupled, self.channel.wave, self.channel.energy
        # From the threshold they are even in the momentum, in which S is smooth.
        steps = np.linspace(0, 1, POINTS + 1)[1:] ** 2 if window[0] == start else np.linspace(1e-6, 1, POINTS)
        energies = window[0] + (window[1] - window[0]) * steps
        matrices, above = s_matrix(self.best, energies + self.excess), energies[energies > start]
        opened = [int(matrix.any(axis=0).sum()) for matrix in matrices]
        units = np.array([HBAR_C ** (2 * wave + 1), HBAR_C ** (1 - 2 * wave)])
        (length, reach), errors = self._with_errors(
            lambda each: collision.effective_range(each, self.place, self.mass) * units
        )
        is_lowest, shifts = (
            not (self.best.thresholds < self.best.thresholds[self.place] + 1e-9).sum() > 1,
            self._phase_shifts(above),
        )
        unitarity, change = coupled.checks(energies + self.excess)
        pole, compositeness = self._pole()
        return replace(
            result,
            reason=f"From the S matrix of {len(coupled.names)} coupled channel{'s' * (len(coupled.names) > 1)}.",
            notes=result.notes
            + left_out_notes(coupled.problem, window[1])
            + ["The correlation leaves out the Coulomb force, which charged pairs feel."] * bool(source_fm),
            scattering_length_fm=float(length.real),
            scattering_length_error_fm=float(errors[0].real),
            scattering_length_imaginary_fm=0.0 if is_lowest else float(length.imag),
            scattering_length_imaginary_error_fm=0.0 if is_lowest else float(errors[0].imag),
            effective_range_fm=float(reach.real),
            effective_range_error_fm=float(errors[1].real),
            momenta_mev=[shifts[0].momentum_mev, shifts[-1].momentum_mev],
            phase_shifts=shifts,
            pole=pole,
            compositeness=compositeness,
            channels=coupled.names[: max(opened)],
            energies_mev=(result.threshold.mass_mev + (energies - start) / MEV).tolist(),
            s_matrix=[
                np.stack([s.real, s.imag], axis=-1)[:n, :n].tolist() for s, n in zip(matrices, opened, strict=True)
            ],
            s_matrix_error=change,
            unitarity_error=unitarity,
            correlation=self._correlation(above, source_fm) if source_fm else None,
        )

    def _momenta(self, energies: np.ndarray) -> np.ndarray:
        return np.sqrt(2 * self.mass * (energies - self.channel.energy))

    @property
    def _multiplicity(self) -> float:
        """This wave's share of a plane wave; twice that for identical hadrons."""
        (a, b), (first, second) = self.channel.orbitals, self.channel.hadrons
        return (2 * self.coupled.problem.sector.orbital + 1) / ((2 * a + 1) * (2 * b + 1)) * (1 + (first == second))

    def _phase_shifts(self, energies: np.ndarray) -> list[PhaseShift]:
        frozen, place, momenta = energies + self.excess, self.place, self._momenta(energies)
        phases = collision.phase_shifts(self.best, place, frozen)
        matrices = s_matrix(self.best, frozen)

        def polar(reaction: Reaction) -> np.ndarray:
            elastic = (matrices if reaction is self.best else s_matrix(reaction, frozen))[:, place, place]
            return np.array([np.abs(elastic), np.angle(elastic / matrices[:, place, place]) / 2])

        (moduli, _), (errors, turns) = self._with_errors(polar)
        sections = collision.cross_sections(matrices, place, momenta) * self._multiplicity / MILLIBARN
        rows = np.transpose(
            [momenta / MEV, (energies - self.channel.energy) / MEV, phases * 180 / pi, turns * 180 / pi, moduli, errors]
        )
        return [
            replace(PhaseShift(*row), cross_sections_mb=parts.largest_first(self.coupled.names, own))
            for row, own in zip(rows.tolist(), sections, strict=True)
        ]

    def _pole(self) -> tuple[NearbyPole | None, Value | None]:
        """The nearest under the threshold that is made mostly of this channel, or else any bound one; and
        its weight."""
        threshold, place = self.best.thresholds[self.place], self.place
        poles = self.coupled.poles((threshold - POLE_REACH, threshold)).poles
        own = [p for p in poles if p.is_stable and (p.kind == "bound" or np.abs(p.residue.weights).argmax() == place)]
        if not (pole := min(own, key=lambda pole: abs(pole.energy - threshold), default=None)):
            return None, None
        (energy, error), is_bound = self.coupled.energy(pole), bool(pole.sheet[place])
        nearby = NearbyPole(
            "bound" if is_bound else "virtual", (energy - self.channel.energy) / MEV, error / MEV, pole.width / MEV
        )
        weight, *others = (float(each.weights[place].real) for each in (pole.residue, *pole.smaller))
        spread = SAFETY * max((abs(other - weight) for other in others), default=0.0)
        return nearby, Value(weight, spread) if pole.kind == "bound" else None

    def _correlation(self, energies: np.ndarray, source_fm: float) -> Correlation:
        sector, (first, second), source = self.coupled.problem.sector, self.channel.hadrons, source_fm / HBAR_C
        place, masses, momenta = self.place, self.coupled.masses, self._momenta(energies)
        overlaps, errors = self._with_errors(
            lambda each: (
                self._multiplicity
                * np.array([collision.source_overlaps(each, place, e + self.excess, masses, source) for e in energies])
            )
        )
        spins = totals(first.sector.spin, second.sector.spin)
        shares = {spin: float((2 * spin + 1) / sum(2 * each + 1 for each in spins)) for spin in spins}
        # Identical hadrons interfere, with the sign that each total spin leaves to their places.
        signs = {spin: exchange_sign(first, sector.isospin, spin) * (first == second) for spin in spins}
        interference, share = np.exp(-4 * (momenta * source) ** 2), shares[sector.spin]
        free = 1 + sum(shares[spin] * signs[spin] for spin in spins) * interference
        return Correlation(
            source_fm,
            (momenta / MEV).tolist(),
            (free + share * overlaps[:, place]).tolist(),
            (share * errors[:, place]).tolist(),
            (1 + signs[sector.spin] * interference + overlaps[:, place]).tolist(),
            (free + share * overlaps.sum(axis=1)).tolist(),
        )

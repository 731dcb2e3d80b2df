"""Low-energy scattering from trapped levels: p^(2l+1) cot δ = −1/a + r p²/2."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Float
from scipy.special import chdtrc, rgamma

from multiquark.analysis.force_range import force_range
from multiquark.analysis.trap import TrappedLevel, free_epsilon
from multiquark.hamiltonian import Hamiltonian
from multiquark.solution import Estimate, Goal, Solver, Status
from multiquark.units import HBAR_C, MEV

NARROWEST_WELL = 1.7 / HBAR_C
WELLS = (1, 0.65, 0.42, 0.27)
"""The trap strengths, as shares of the strongest."""
NEARLY_BOUND = 0.75
"""An ε below this belongs to a bound state, or nearly one."""
MAX_LEVELS = 4
WEAKEST_TRAP = 0.25 * MEV
FORCE_RANGE = 1.0 / HBAR_C
"""About a usual hadron's size. Momenta far beyond the inverse of a force's range are beyond the expansion."""
NO_LENGTH = "The force between the hadrons never ends, so they have no scattering length."


class NotOneChannel(Exception):
    """One channel does not describe the levels; the message says why."""


def strongest_trap(hamiltonian: Hamiltonian) -> float:
    """Wider than the force, and so weak that the second level stays well under the next threshold."""
    lowest, thresholds = hamiltonian.splits[0], hamiltonian.splits
    if len(lowest.clusters) > 2:
        raise NotOneChannel(f"The lowest channel, {lowest.name}, has three hadrons.")
    if (width := max(NARROWEST_WELL, force_range(hamiltonian))) == np.inf:
        raise NotOneChannel(NO_LENGTH)
    frequency = 1 / (hamiltonian.reduced_mass(*lowest.clusters) * width**2)
    if len(thresholds) > 1:
        gap = thresholds[1].energy - lowest.energy
        room = gap / (2 * (free_epsilon(lowest) + 2))
        if room < min(frequency, 4 * WEAKEST_TRAP):
            raise NotOneChannel(
                f"{thresholds[1].name} opens only {gap / MEV:.1f} MeV above {lowest.name}, "
                "so one channel does not describe the trapped levels."
            )
        frequency = min(frequency, room)
    return frequency


def trapped_levels(solver: Solver, hamiltonian: Hamiltonian, goal: Goal) -> list[TrappedLevel]:
    """In each well, the levels up to the first that is not a bound state, since those hardly move.

    The goal's precision is that of the weakest well, and the others get the same precision in ε.
    """
    strongest, thresholds, levels = strongest_trap(hamiltonian), hamiltonian.splits, []
    for count in range(1, MAX_LEVELS + 1):
        highest = solver(hamiltonian.trapped(strongest), replace(goal, precision=0.1 * strongest, levels=count))[-1]
        if TrappedLevel.of(hamiltonian.trapped(strongest), thresholds[0], highest).epsilon > NEARLY_BOUND:
            break
    else:
        raise NotOneChannel(f"{MAX_LEVELS} or more levels are bound, which hides the scattering levels.")
    for share in WELLS:
        trapped = hamiltonian.trapped(share * strongest)
        solutions = solver(trapped, replace(goal, precision=goal.precision * share / WELLS[-1], levels=count))
        if solutions[0].status not in (Status.CONVERGED, Status.OUT_OF_STEPS):
            raise NotOneChannel(f"No result, because {solutions[0].status}.")
        levels += [TrappedLevel.of(trapped, thresholds[0], solution) for solution in solutions]
    return levels


@dataclass(frozen=True, eq=False)
class Expansion:
    """The fitted 1/a and r."""

    wave: int
    reduced_mass: float
    parameters: Float[np.ndarray, " 2"]
    covariance: Float[np.ndarray, "2 2"]
    binds: bool
    """Whether a fitted level is low enough for a bound state. A repulsive core has a > 0 too."""
    reach: float
    """The force's range."""

    def _derived(self, function: Callable[[float, float], float]) -> Estimate:
        """A function of (1/a, r), with the error from the covariance's principal axes."""
        values, axes = np.linalg.eigh(self.covariance)
        steps = 1e-3 * (axes * np.sqrt(np.abs(values))).T
        changes = [(function(*self.parameters + step) - function(*self.parameters - step)) / 2e-3 for step in steps]
        return Estimate(float(function(*self.parameters)), float(np.linalg.norm(changes)))

    @property
    def length(self) -> Estimate:
        return self._derived(lambda inverse, _: 1 / inverse)

    @property
    def effective_range(self) -> Estimate:
        return self._derived(lambda _, effective_range: effective_range)

    def phase_shift(self, momentum: float) -> Estimate:
        """δ, between −π/2 and π/2 at threshold, and continuous from there."""
        sign = -np.sign(self.parameters[0])
        power = momentum ** (2 * self.wave + 1)
        return self._derived(lambda inverse, r: sign * np.arctan2(power, sign * (r * momentum**2 / 2 - inverse)))

    def pole(self) -> Estimate | None:
        """κ of the S-wave pole p = iκ nearest threshold, if that is nearby: bound if positive, else virtual."""
        inverse, effective_range = self.parameters
        if self.wave or 2 * effective_range * inverse > 0.99:
            return None
        kappa = self._derived(lambda inverse, r: 2 * inverse / (1 + np.sqrt(1 - 2 * r * inverse)))
        nearby = self.binds and kappa.value < 2 / self.reach if kappa.value > 0 else kappa.value > -0.5 / self.reach
        return kappa if nearby else None

    def compositeness(self, kappa: float) -> Estimate:
        """Weinberg's X = 1/√(1 − 2r/a), for a bound pole. It holds up to terms of order κ × range, which are in the
        error. They alone can take the formula above 1, and X is a probability, so it stops there.
        """
        value, error, *_ = self._derived(lambda inverse, r: (1 - 2 * r * inverse) ** -0.5)
        return Estimate(min(value, 1.0), min(float(np.hypot(error, kappa * self.reach)), 1.0))


def fit_expansion(levels: Sequence[TrappedLevel], hamiltonian: Hamiltonian) -> Expansion:
    """Least squares in ε, with each level at its estimated converged value; lengths are in units of the force's range.

    So that the errors cover what the expansion leaves out, two more parameters have priors of their natural size:
    a term in p⁴, and one in (μω)² for what the trap does within the force's range. The next order counts as noise.
    """
    unit = FORCE_RANGE * max(1, force_range(hamiltonian) / NARROWEST_WELL)
    levels = [level for level in levels if level.momentum_squared > -((2 / unit) ** 2)]  # Not deep states.
    wave, mass = levels[0].threshold.wave, levels[0].reduced_mass
    epsilon = np.array([level.epsilon - 0.8 * level.remaining for level in levels])
    errors = np.array([np.hypot(level.noise, level.remaining / 2) for level in levels])
    stiffness = np.array([mass * level.frequency for level in levels]) * unit**2

    def equations(epsilon: np.ndarray) -> np.ndarray:
        """Rows that vanish on (1/a, r, shape, distortion, 1), multiplied through so that none has a pole."""
        numerator, denominator = quantisation(epsilon, stiffness, wave)
        square = 2 * epsilon * stiffness
        return np.column_stack(
            [*(term * denominator for term in (-1, square / 2, square**2, stiffness**2)), -numerator]
        )

    rows, slopes = equations(epsilon), (equations(epsilon + 1e-5) - equations(epsilon - 1e-5)) / 2e-5
    reach = np.maximum(np.abs(2 * epsilon), 1) * stiffness
    parameters = np.zeros(4)
    for _ in range(30):  # The weights depend on the parameters.
        size = max(1.0, abs(parameters[0]), abs(parameters[1]) / 2)
        spread = np.hypot(slopes @ [*parameters, 1] * errors, 0.03 * size * reach**3 * rows[:, 0])
        weighted = np.vstack([rows / spread[:, None], np.eye(5)[2:4] / (size * np.array([[0.1], [0.5]]))])
        parameters = np.linalg.lstsq(weighted[:, :4], -weighted[:, 4])[0]
    misfit, freedom = float(((weighted @ [*parameters, 1]) ** 2).sum()), len(levels) - 2
    if chdtrc(freedom, misfit) < 1e-4:
        raise NotOneChannel(
            f"One channel with an effective range does not describe the trapped levels (χ² = {misfit:.0f} "
            f"for {freedom} degrees of freedom)."
        )
    scales = unit ** -np.array([2 * wave + 1.0, 2 * wave - 1.0])
    inverse = np.linalg.pinv(weighted[:, :4])[:2] * scales[:, None]
    covariance = inverse @ inverse.T * max(1.0, misfit / freedom)
    return Expansion(wave, mass, parameters[:2] * scales, covariance, bool(epsilon.min() < NEARLY_BOUND), unit)


def quantisation(epsilon: np.ndarray, stiffness: np.ndarray, wave: int) -> tuple[np.ndarray, np.ndarray]:
    """The numerator and denominator of

        p^(2l+1) cot δ = (−1)^(l+1) (4μω)^(l+½) Γ((3 + 2l)/4 − ε/2) / Γ((1 − 2l)/4 − ε/2),

    neither of which has a pole. `stiffness` is μω.
    """
    numerator = (-1) ** (wave + 1) * (4 * stiffness) ** (wave + 0.5) * rgamma((1 - 2 * wave) / 4 - epsilon / 2)
    return numerator, rgamma((3 + 2 * wave) / 4 - epsilon / 2)

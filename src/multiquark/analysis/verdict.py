"""The three verdicts, as rules on numbers. Each gives its reason as a sentence, or None if it does not hold."""

from collections.abc import Sequence
from math import hypot

from multiquark.analysis.trap import TrappedLevel, free_epsilon
from multiquark.hamiltonian import Split
from multiquark.solution import Solution
from multiquark.units import HBAR_C, MEV

MAX_REPULSION = 1.0
"""An ε further above the free value means that the solver has not found the lowest channel."""


def binding_error(solution: Solution, threshold: Split) -> float:
    """A variational energy is an upper bound as it stands, so its distance from convergence does not count."""
    return hypot(solution.energy.error, threshold.error)


def describe_binding(solution: Solution, threshold: Split) -> str:
    """Only a Monte Carlo energy has standard errors to count."""
    binding, error = threshold.energy - solution.energy.value, binding_error(solution, threshold)
    count = f" ({abs(binding) / error:.0f} standard errors)" if solution.is_sampled else ""
    return f"{abs(binding) / MEV:.2f} MeV{count} {'below' if binding > 0 else 'above'} {threshold.name}"


def why_bound(solution: Solution, threshold: Split) -> str | None:
    """More than three errors below the lowest threshold: by the variational principle, a proof."""
    below = threshold.energy - solution.energy.value > 3 * binding_error(solution, threshold)
    if not (below and solution.status.trustworthy):
        return None
    return f"The energy, which is an upper bound, lies {describe_binding(solution, threshold)}."


def exceeds(solution: Solution, bound: Solution, precision: float) -> bool:
    """Whether another solver's upper bound lies further under this level than its claimed precision allows."""
    return (
        solution.energy.value - bound.energy.value
        > 3 * hypot(solution.energy.error, bound.energy.error) + 2 * precision
    )


def solvers_agree(network: Solution, gaussian: Solution, precision: float) -> bool:
    """Within the network's noise, and the estimated remaining gain of whichever energy is higher."""
    higher, noise = network.energy.value - gaussian.energy.value, 3 * network.energy.error
    return network.status.trustworthy and -noise - gaussian.remaining <= higher <= noise + min(
        network.remaining, precision
    )


def lowest_epsilon(level: TrappedLevel) -> float:
    """Poor convergence raises ε and so favours `unbound`; hence twice the estimated remaining gain."""
    return level.epsilon - 2 * level.remaining - 3 * level.noise


def clears_binding(level: TrappedLevel) -> bool:
    """Whether ε is surely within 1/2 of the free value, or above it."""
    return lowest_epsilon(level) >= free_epsilon(level.threshold) - 0.5


def describe_level(level: TrappedLevel) -> str:
    return (
        f"ε = {level.epsilon:.2f} (at least {lowest_epsilon(level):.2f}) at ω = {level.frequency / MEV:.2g} MeV, "
        f"a well {level.width * HBAR_C:.1f} fm wide"
    )


def why_unbound(levels: Sequence[TrappedLevel]) -> str | None:
    """From converged levels in ever wider wells, all wider than the force. A bound state's ε falls without limit, and
    one at zero binding tends to 1/2 from above.
    """
    level, threshold = levels[-1], levels[-1].threshold
    free, lowest = free_epsilon(threshold), lowest_epsilon(level)
    if len(threshold.clusters) > 2 or level.epsilon > free + MAX_REPULSION:
        return None
    if any(narrower.epsilon + 3 * narrower.noise < 0 for narrower in levels):  # That level lay under the threshold.
        return None
    opening = f"Trapped above {threshold.name} ({threshold.wave_letter} wave), the level has {describe_level(level)}"
    if clears_binding(level):
        return f"{opening}; free hadrons have {free}, and a bound state would tend to 0.5 or less."
    for narrower in levels[:-1]:
        if narrower.threshold == threshold and lowest > max(0.5, narrower.epsilon + 3 * narrower.noise):
            return (
                f"{opening}, up from {narrower.epsilon:.2f} at ω = {narrower.frequency / MEV:.2g} MeV; "
                "a bound state's ε would fall."
            )
    return None

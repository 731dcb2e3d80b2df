"""The settings of the neural solver. The defaults are the `fast` recipe, and serve every system."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    width: int = 32
    walkers: int | None = None
    """By default, one batch for each device."""
    device: str | None = None
    """`cpu` or `gpu`; by default JAX's own choice."""
    moves: int = 7
    """Metropolis moves in a sweep; there is one sweep for each training step and each measurement."""
    step: float | None = None
    """A fixed Metropolis step, in place of the tuned one."""

    rate: float = 0.23
    """The step in imaginary time, in 1/GeV."""
    size_rate: float = 0.02
    """The share of a Newton step that the state's overall size gets on top."""
    stiff_size: float = 15.0
    """Hidden colour costs an energy that grows with the size, so beyond this |x| its steps shrink, to stay stable."""
    ramp: int = 12
    decay: int = 250
    """Both rates grow over `ramp` steps, and fall as 1/(1 + step/decay)."""
    first_damping: float = 1.2e-3
    damping: float = 5e-3
    """It rises to this over twice `decay` steps: a low one is quick at first, and noisy near the end."""
    memory: float = 0.99
    """The share of the last step that is kept where the samples say nothing about it."""
    friction: float = 0.33
    """What is taken off that where they do."""
    radius: float = 0.04
    """The longest step, in the wave function's own norm."""
    clip: float = 5.0
    """In mean deviations, for training only."""
    averaging: float = 10.0
    """The parameters' running mean gives a step the weight averaging/step."""

    tail_steps: int = 400
    """The fewest steps for a shallow state."""
    max_steps: int = 20_000
    recoveries: int = 5

    def schedule(self, step: int) -> float:
        """The factor on both rates."""
        return min(1, (step + 1) / self.ramp) / (1 + step / self.decay)

    def mean_weight(self, step: int) -> float:
        return min(1, self.averaging / (step + 1))

    def damping_at(self, step: int) -> float:
        return self.first_damping + (self.damping - self.first_damping) * min(1, step / (2 * self.decay))

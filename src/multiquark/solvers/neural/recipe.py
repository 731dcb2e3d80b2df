"""The settings of the neural solver. The defaults are the `fast` recipe, and serve every system."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    residual_network: bool = False
    """The paper's network, in place of the fast one."""
    width: int = 32
    walkers: int | None = None
    """By default, one batch for each device."""
    device: str | None = None
    """`cpu` or `gpu`; by default JAX's own choice."""
    moves: int = 7
    """Metropolis moves in a sweep; there is one sweep for each training step and each measurement."""
    step: float | None = None
    """A fixed Metropolis step, in place of the tuned one."""
    channel_moves: int = 0
    """Unless this is zero, training samples the channels too, with so many of the paper's moves for each step."""

    conjugate_gradients: int = 0
    """Unless this is zero, a step is solved for in parameter space with at most so many iterations, with no momentum
    and with `damping` times the squared residual, in GeV², as its damping."""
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

    def damping_at(self, step: int) -> float:
        return self.first_damping + (self.damping - self.first_damping) * min(1, step / (2 * self.decay))


RECIPES = {
    "fast": Recipe(),
    "paper": Recipe(
        residual_network=True,
        walkers=512,
        channel_moves=20,
        conjugate_gradients=60,
        rate=0.1,
        size_rate=0.0,
        ramp=25,
        decay=2000,
        damping=0.1,
        radius=0.1,
        averaging=16.0,
        max_steps=6000,
    ),
}

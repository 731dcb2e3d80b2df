"""Metropolis sampling of Σ Ψ², summed over channels, orbital components and, if there are several, states."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float

from multiquark.montecarlo.moves import Moves, attempt
from multiquark.solvers.neural.compilation import Program
from multiquark.solvers.neural.network import Network, Parameters, Vectors, Walkers, amplitudes

type Chain = tuple[Walkers, Float[Array, " walkers"]]
type Swept = tuple[Walkers, Float[Array, " walkers"], Bool[Array, "moves walkers"]]
"""The walkers after the moves, their ln(density), and which moves each accepted."""


def log_square(values: Vectors, scale: Float[Array, " walkers"]) -> Array:
    """ln Σ Ψ², given Ψ / exp(scale)."""
    return 2 * scale + jnp.log((values**2).sum(axis=(0, 1)) + 1e-36)


def log_density(ansatz: Network, states: list[Parameters], x: Walkers) -> Array:
    logs = [log_square(*amplitudes(ansatz, parameters, x)) for parameters in states]
    return logs[0] if len(logs) == 1 else jax.nn.logsumexp(jnp.stack(logs), axis=0)


@Program
def sweep(ansatz: Network, states: list[Parameters], x: Walkers, moves: Moves) -> Swept:
    return metropolis(lambda trial, _: log_density(ansatz, states, trial), x, moves)


def metropolis(sampled: Callable[[Walkers, Any], Array], x: Walkers, moves: Moves, labels: Any = None) -> Swept:
    """`sampled` is ln(density) at some points with a discrete label. `labels` has the present one, then each move's."""

    def step(chain: Chain, proposal: tuple[Moves, Any]) -> tuple[Chain, Array]:
        move, label = proposal
        x, density, accepted = attempt(move, *chain, lambda trial: sampled(trial, label))
        return (x, density), accepted

    # A first move that stays put and is always accepted finds the present density, so Ψ is compiled only once.
    stay = (jnp.eye(len(x), dtype=x.dtype), jnp.zeros_like(x), jnp.zeros_like(x[0, 0]))
    moves = Moves(*(jnp.concatenate([first[None], rest]) for first, rest in zip(stay, moves, strict=True)))  # type: ignore[arg-type]
    (x, density), accepted = jax.lax.scan(step, (x, jnp.full_like(x[0, 0], -jnp.inf)), (moves, labels))
    return x, density, accepted[1:]

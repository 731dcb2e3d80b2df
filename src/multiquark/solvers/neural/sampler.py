"""Metropolis sampling of Σ Ψ², summed over channels, orbital components and, if there are several, states."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from multiquark.montecarlo.moves import Moves, attempt
from multiquark.solvers.neural.compilation import Program
from multiquark.solvers.neural.network import Network, Parameters, Walkers, amplitudes

type Chain = tuple[Walkers, Float[Array, " walkers"]]


def log_density(ansatz: Network, states: list[Parameters], x: Walkers, channels: Array | None = None) -> Array:
    """Of one channel for each walker, if `channels` are given."""
    logs = []
    for parameters in states:
        values, scale = amplitudes(ansatz, parameters, x)
        if channels is not None:
            values = values * (jnp.arange(len(values))[:, None, None] == channels)
        logs.append(2 * scale + jnp.log((values**2).sum(axis=(0, 1)) + 1e-36))
    return logs[0] if len(logs) == 1 else jax.nn.logsumexp(jnp.stack(logs), axis=0)


def closeness(pair_forms: Any, x: Any) -> Any:
    """Σ 1/r_ij for each walker, in NumPy or JAX."""
    squares = (x.__array_namespace__().tensordot(pair_forms, x, 1) ** 2).sum(axis=1)
    return ((squares + 1e-12) ** -0.5).sum(axis=0)


@Program
def sweep(
    ansatz: Network,
    states: list[Parameters],
    x: Walkers,
    moves: Moves,
    channels: Int[Array, "1+moves walkers"] | None = None,
    close_pairs: Float[Array, "pairs jacobi"] | None = None,
) -> tuple[Walkers, Float[Array, " walkers"], Bool[Array, "moves walkers"]]:
    """The walkers after the moves, their ln(density), and which moves each accepted.

    `channels` are the present ones, then each move's. With `close_pairs`, the density has the factor `closeness`.
    """

    def sampled(trial: Walkers, channel: Array | None) -> Array:
        density = log_density(ansatz, states, trial, channel)
        return density if close_pairs is None else density + jnp.log(closeness(close_pairs, trial))

    def step(chain: Chain, proposal: tuple[Moves, Array | None]) -> tuple[Chain, Array]:
        move, channel = proposal
        x, density, accepted = attempt(move, *chain, lambda trial: sampled(trial, channel))
        return (x, density), accepted

    # A first move that stays put and is always accepted finds the present density, so Ψ is compiled only once.
    stay = (jnp.eye(len(x), dtype=x.dtype), jnp.zeros_like(x), jnp.zeros_like(x[0, 0]))
    moves = Moves(*(jnp.concatenate([first[None], rest]) for first, rest in zip(stay, moves, strict=True)))  # type: ignore[arg-type]
    (x, density), accepted = jax.lax.scan(step, (x, jnp.full_like(x[0, 0], -jnp.inf)), (moves, channels))
    return x, density, accepted[1:]

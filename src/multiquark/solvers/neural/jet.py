"""Values that carry their gradient and Laplacian, so that one forward pass gives the kinetic energy.

The walker axis is last, and the gradient has its axis of coordinates just before it. A jet without
derivatives is a plain value, so the ansatz is written once for the sampler and the local energy.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import jax.numpy as jnp
from jax import Array
from jaxtyping import Float


@dataclass(frozen=True)
class Jet:
    value: Float[Array, "*shape walkers"]
    derivatives: tuple[Float[Array, "*shape coordinates walkers"], Float[Array, "*shape walkers"]] | tuple[()] = ()
    """The gradient and the Laplacian."""

    def linear(self, operation: Callable[[Array], Array]) -> Jet:
        """Apply a linear map that touches only the leading axes."""
        if not self.derivatives:
            return Jet(operation(self.value))
        return Jet(operation(self.value), (operation(self.derivatives[0]), operation(self.derivatives[1])))

    def __getitem__(self, index: Any) -> Jet:
        return self.linear(lambda part: part[index])

    def __add__(self, other: Jet | Array | float) -> Jet:
        if not isinstance(other, Jet):
            return Jet(self.value + other, self.derivatives)
        return combine(lambda parts: parts[0] + parts[1], [self, other])

    def __mul__(self, other: Jet | float) -> Jet:
        """∇²(ab) = a ∇²b + 2 ∇a·∇b + b ∇²a."""
        if not isinstance(other, Jet):
            return self.linear(lambda part: part * other)
        a, b = self.value, other.value
        if not (self.derivatives and other.derivatives):
            return Jet(a * b)
        (da, dda), (db, ddb) = self.derivatives, other.derivatives
        gradient = a[..., None, :] * db + b[..., None, :] * da
        return Jet(a * b, (gradient, a * ddb + 2 * _dot(da, db) + b * dda))

    def scaled(self, factors: Array) -> Jet:
        """Times constants that broadcast over the leading axes."""
        return self.linear(lambda part: part * jnp.expand_dims(factors, tuple(range(factors.ndim, part.ndim))))

    def merged(self) -> Jet:
        """With the first two axes as one."""
        return self.linear(lambda part: part.reshape(-1, *part.shape[2:]))

    def chain(self, value: Array, slope: Array, curvature: Array) -> Jet:
        """f(self), given f, f′ and f″ there: ∇²f = f′ ∇²u + f″ |∇u|²."""
        if not self.derivatives:
            return Jet(value)
        gradient, laplacian = self.derivatives
        return Jet(value, (slope[..., None, :] * gradient, slope * laplacian + curvature * _dot(gradient, gradient)))

    def of(self, distances: Jet) -> Jet:
        """This function of one `variable` each, at the distances that those variables are."""
        if not self.derivatives:
            return self
        return distances.chain(self.value, self.derivatives[0][..., 0, :], self.derivatives[1])

    def power(self, exponent: Array | float) -> Jet:
        value = jnp.exp(exponent * jnp.log(self.value))
        slope = exponent * value / self.value
        return self.chain(value, slope, (exponent - 1) * slope / self.value)

    def log(self) -> Jet:
        return self.chain(jnp.log(self.value), 1 / self.value, -1 / self.value**2)

    def tanh(self) -> Jet:
        value = jnp.tanh(self.value)
        slope = 1 - value**2
        return self.chain(value, slope, -2 * value * slope)

    def exp(self) -> Jet:
        value = jnp.exp(self.value)
        return self.chain(value, value, value)


def _dot(a: Array, b: Array) -> Array:
    return add_up(a * b, -2)


def add_up(array: Array, axis: int) -> Array:
    """The sum over a short axis, written out: XLA fuses additions, and runs a reduction several times slower."""
    return reduce(add, jnp.unstack(array, axis=axis))


def combine(operation: Callable[[list[Array]], Array], jets: Sequence[Jet]) -> Jet:
    """Apply a linear map of several jets, such as a sum or a concatenation."""
    value = operation([jet.value for jet in jets])
    derivatives = [jet.derivatives for jet in jets if jet.derivatives]
    if not derivatives:
        return Jet(value)
    return Jet(value, (operation([pair[0] for pair in derivatives]), operation([pair[1] for pair in derivatives])))


def dense(weights: Float[Array, "*outputs inputs"], jet: Jet) -> Jet:
    return jet.linear(lambda part: jnp.tensordot(weights, part, 1))


def variable(jet: Jet) -> Jet:
    """The values as coordinates of their own. A function of one distance then carries one slope, not 3n."""
    if not jet.derivatives:
        return jet
    return Jet(jet.value, (jnp.ones_like(jet.value)[..., None, :], jnp.zeros_like(jet.value)))


def coordinates(x: Float[Array, "jacobi 3 walkers"], derivatives: bool) -> Jet:
    """The coordinates themselves."""
    if not derivatives:
        return Jet(x)
    count = 3 * len(x)
    unit = jnp.broadcast_to(jnp.eye(count, dtype=x.dtype).reshape(-1, 3, count, 1), (len(x), 3, count, x.shape[-1]))
    return Jet(x, (unit, jnp.zeros_like(x)))


def distances(forms: Float[Array, "forms jacobi"], x: Float[Array, "jacobi 3 walkers"], derivatives: bool) -> Jet:
    """r = |w·x|, with ∇r = w ⊗ r̂ and ∇²r = 2 |w|² / r. A tiny floor keeps coincident points finite."""
    vectors = jnp.tensordot(forms, x, 1)
    r = jnp.sqrt(add_up(vectors**2, 1) + 1e-12)
    if not derivatives:
        return Jet(r)
    gradient = forms[:, :, None, None] * (vectors / r[:, None])[:, None]
    return Jet(r, (gradient.reshape(len(forms), -1, x.shape[-1]), 2 * (forms**2).sum(1, keepdims=True) / r))

"""HΨ at each walker, with the channels summed exactly."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int

from multiquark.errors import InputError
from multiquark.hamiltonian import Field, Hamiltonian, Term
from multiquark.models import Radial
from multiquark.solvers.neural import jet
from multiquark.solvers.neural.compilation import forget_users_code, is_users_code
from multiquark.solvers.neural.network import Layers, Network, Parameters, Vectors, Walkers, single
from multiquark.solvers.neural.network import amplitudes as amplitudes_at

LARGEST_EXPONENT = 60.0
"""Beyond it float32 could overflow. No sampled point has an image that much likelier than itself."""


class PairPart(NamedTuple):
    """The terms of one name and radial form, stacked."""

    pairs: Int[np.ndarray, " terms"]
    matrices: Float[np.ndarray, "channels terms*channels"]
    radial: Radial
    exchanges: Float[np.ndarray, "terms jacobi jacobi"] | None
    """For terms that exchange their pair's positions, those maps of x."""

    def strengths(self, r: Array, x: Walkers) -> Float[Array, "terms walkers"]:
        return self.radial(r[self.pairs])


class FieldPart(NamedTuple):
    positions: Float[np.ndarray, "particles jacobi"]
    matrices: Float[np.ndarray, "channels channels"]
    function: Callable[[Array], Array]

    def strengths(self, r: Array, x: Walkers) -> Float[Array, "1 walkers"]:
        return jax.vmap(self.function, in_axes=-1)(jnp.tensordot(self.positions, x, 1))[None].astype(x.dtype)


type Potential = list[PairPart | FieldPart]


class Local(NamedTuple):
    """Ψ and the parts of HΨ, both divided by exp(scale)."""

    amplitudes: Vectors
    actions: Float[Array, "parts channels orbital walkers"]
    """The kinetic part, then each of the potential's."""
    scale: Float[Array, " walkers"]


def stack_terms(hamiltonian: Hamiltonian) -> tuple[list[str], Potential]:
    """The names of the parts, and the potential as arrays."""
    if is_users_code([[term.radial for term in hamiltonian.terms], [field.function for field in hamiltonian.fields]]):
        forget_users_code()
    names, parts = ["kinetic"], list[PairPart | FieldPart]()
    stacks: dict[object, list[Term]] = {}
    for term in hamiltonian.potential:
        stacks.setdefault(_shared(term), []).append(term)
    for terms in stacks.values():
        pairs = np.array([hamiltonian.pairs.index(term.pair) for term in terms], dtype=np.int32)
        names.append(terms[0].name)
        radial = jax.tree.map(_stacked, *(term.radial for term in terms))
        exchanges = single([hamiltonian.exchange(term.pair) for term in terms]) if terms[0].exchanges else None
        parts.append(PairPart(pairs, single(np.hstack([term.matrix for term in terms])), radial, exchanges))
    parts += [_field_part(hamiltonian, field) for field in hamiltonian.fields]
    return names + [field.name for field in hamiltonian.fields], parts


def _shared(term: Term) -> object:
    """What the terms of one stack have in common: their name, their radial form, and any tables in it."""
    leaves, form = jax.tree.flatten(term.radial)
    return term.name, term.exchanges, form, *(single(leaf).tobytes() for leaf in leaves if np.ndim(leaf))


def _stacked(*values: Any) -> Any:
    """A column of the terms' numbers, or the table that they share."""
    return single(values[0]) if np.ndim(values[0]) else single(values)[:, None]


def _field_part(hamiltonian: Hamiltonian, field: Field) -> FieldPart:
    function: Any = field.function
    function = jax.tree_util.Partial(function) if is_users_code(function) else jax.tree.map(single, function)
    try:
        shape = jax.eval_shape(lambda r: function(r), np.ones((len(hamiltonian.masses), 3), np.float32)).shape
    except jax.errors.JAXTypeError:
        raise InputError(
            f"JAX cannot trace the term {field.name}: use jax.numpy, and jnp.where in place of if."
        ) from None
    if shape != ():
        raise InputError(f"The term {field.name} returned shape {shape}: return one number, in GeV.")
    return FieldPart(single(hamiltonian.positions), single(field.matrix), function)


def _exchanged(
    ansatz: Network, parameters: Parameters, maps: np.ndarray, x: Walkers, scale: Float[Array, " walkers"]
) -> Float[Array, "maps channels orbital walkers"]:
    """Ψ / exp(scale) at the images of each walker, from one evaluation."""
    images = jnp.einsum("mab,bcw->acmw", maps, x).reshape(len(x), 3, -1)
    values, scales = amplitudes_at(ansatz, parameters, images)
    factors = jnp.exp(jnp.minimum(scales.reshape(len(maps), -1) - scale, LARGEST_EXPONENT))
    return jnp.moveaxis(values.reshape(*values.shape[:2], *factors.shape) * factors, 2, 0)


def apply_hamiltonian(ansatz: Network, parameters: Parameters, potential: Potential, x: Walkers) -> Local:
    amplitudes, scale = ansatz.evaluate(Layers(parameters), x, derivatives=True)
    assert amplitudes.derivatives
    r = jet.distances(ansatz.forms, x, derivatives=False).value
    actions = [-amplitudes.derivatives[1] / 2]
    for part in potential:
        values = amplitudes.value
        if isinstance(part, PairPart) and part.exchanges is not None:
            values = _exchanged(ansatz, parameters, part.exchanges, x, scale)
        weighted = part.strengths(r, x)[:, None, None] * values
        actions.append(jnp.tensordot(part.matrices, weighted.reshape(-1, *weighted.shape[2:]), 1))
    return Local(amplitudes.value, jnp.stack(actions), scale)

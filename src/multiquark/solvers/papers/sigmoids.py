"""The trial function of collocation: Gaussians times one layer of sigmoid units,

    Ψ(x) = Σ_P U_P Σ_k exp(−Σ β_k,ij r_ij²) Σ_m v_km σ(w_m·r + u_m),   taken at Px,

with one Gaussian k for each way to group the quarks, and a channel vector v_km.
"""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import jax
import numpy as np
from jax import Array
from jaxtyping import Float

from multiquark.solvers.neural import jet
from multiquark.solvers.neural.jet import Jet, add_up, dense
from multiquark.solvers.neural.network import Layers, Network, Parameters, Walkers, signs, single
from multiquark.solvers.neural.start import HeadLayout
from multiquark.solvers.packet import packets
from multiquark.solvers.papers.cuspless import pair_images

SOFTEST = 5e-4
"""A floor under each β, so that Ψ is normalisable outside the box too."""


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class SigmoidAnsatz(Network):
    kind: ClassVar[str] = "collocation"

    def evaluate(self, layers: Layers, x: Walkers, derivatives: bool) -> tuple[Jet, Float[Array, " walkers"]]:
        """The envelope's parameters are ln β, and σ(z) = (1 + tanh(z/2))/2."""
        r, logarithms = jet.distances(self.forms, x, derivatives), layers.parameters["envelope"]
        units = ((layers.affine("hidden", r[self.images]) * 0.5).tanh() + 1.0) * 0.5
        vectors = layers.linear("output", units).linear(lambda part: part.reshape(len(logarithms), -1, *part.shape[1:]))
        exponent = dense(-SOFTEST - jax.numpy.exp(logarithms), (r * r)[self.images])
        scale = jax.lax.stop_gradient(exponent.value.max(axis=(0, 1)))
        images = ((exponent + -scale).exp()[:, None] * vectors).linear(partial(add_up, axis=0))
        return dense(self.signs, images.merged())[:, None], scale


class SigmoidLayout(HeadLayout):
    def ansatz(self) -> SigmoidAnsatz:  # type: ignore[override]
        h = self.hamiltonian
        return SigmoidAnsatz(single(h.pair_forms), pair_images(h), signs(p.matrix for p in h.group))

    def parameters(self, width: int, level: int, rng: np.random.Generator) -> Parameters:
        """Each level starts as the next packet; past the last packet, at random."""
        h, shapes = self.hamiltonian, packets(self.hamiltonian)
        widths = np.array([np.maximum(self.as_pairs(self.stiffness(head)) / 2, 2 * SOFTEST) for head in self.heads])
        widths /= 1 if h.splits else 1 + level / 2  # An excited hadron is larger.
        slopes = rng.normal(size=(width, len(h.pairs))) * np.sqrt(widths.max(axis=0) / len(h.pairs)) * 2
        output = rng.normal(size=(len(self.heads), h.channels, width)) / h.channels**0.5
        if level < len(shapes):
            clusters = [head.packet.split.clusters for head in self.heads]
            packet = shapes[level]
            output *= 0.01
            output[clusters.index(packet.split.clusters) if packet.split.clusters in clusters else 0] += (
                packet.vector[:, None] * 2 / width
            )
        hidden = np.hstack([slopes, rng.normal(size=(width, 1))])
        tables = {"hidden": hidden, "output": output.reshape(-1, width), "envelope": np.log(widths)}
        return {name: single(table) for name, table in tables.items()}

"""From the Gaussians' matrices to the R matrix.

Inside a sphere each channel's radial function is a polynomial, and its free motion and local potential are integrated
directly. The exchange and the interior Gaussians have a short range. For those the function is replaced by its
least-squares fit in the channel's own Gaussians, with a weight that falls off beyond that range. An unweighted fit
would spend itself far out, and give wrong phases and false poles.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.linalg import block_diag, eigh, qr

from multiquark.solution import Reaction
from multiquark.solvers.gaussian.coupling import Coupling
from multiquark.solvers.gaussian.direct import LocalPotential
from multiquark.solvers.gaussian.mesh import Mesh
from multiquark.solvers.gaussian.spectrum import PENALTY, Matrices

FORBIDDEN = 1e-5
"""A channel function that keeps less of its norm than this is one that the Pauli principle forbids."""
DEPENDENT = 1e-7
"""An interior combination with a smaller norm is left out. The PENALTY has lifted it by 0.2 already."""
LEAST_WEIGHT = 1e-5
"""Far out. It keeps the fit's coefficients under the inverse of its square root."""

type Square = Float[np.ndarray, "size size"]


class Interior(NamedTuple):
    """The levels of the interior Gaussians, once those are orthogonal to every channel function."""

    energies: Float[np.ndarray, " levels"]
    couplings: Float[np.ndarray, "series levels"]
    """H between those and each channel's orthonormalised series."""
    coefficients: Float[np.ndarray, "functions levels"]
    """Of the channel functions, and then of the interior Gaussians."""

    @classmethod
    def of(cls, coupling: Coupling, matrices: Matrices) -> Interior:
        """`matrices` are those of `Coupling.with_interior`."""
        series, size = coupling.orthonormal_series, matrices.shape[1]
        count, reference = len(series), coupling.thresholds.min()
        if size == count:
            return cls(np.zeros(0), np.zeros((count, 0)), np.zeros((count, 0)))
        norms, axes = eigh(np.eye(count) + series @ coupling.exchange[1] @ series)
        allowed = np.eye(size, count) @ series @ (axes[:, norms > FORBIDDEN] / np.sqrt(norms[norms > FORBIDDEN]))
        rest = np.eye(size)[:, count:] - allowed @ (allowed.T @ matrices[1][:, count:])
        norms, axes = eigh(rest.T @ matrices[1] @ rest, driver="evd")
        rest = rest @ (axes[:, norms > DEPENDENT] / np.sqrt(norms[norms > DEPENDENT]))
        # Measured from a threshold, so that what rounding leaves of an overlap counts for little.
        energy = matrices[0] - reference * matrices[1] + np.diag(PENALTY * (np.arange(size) >= count))
        energies, axes = eigh(rest.T @ energy @ rest, driver="evd")
        return cls(energies + reference, series @ energy[:count] @ rest @ axes, rest @ axes)


class Sphere:
    """H among the channels' polynomials, made orthonormal by Löwdin's N^(−1/2), which changes them least."""

    def __init__(self, coupling: Coupling, meshes: Sequence[Mesh], local: LocalPotential, falloff: float) -> None:
        """The fit's weight is exp(−falloff × f x²), where f is a channel's lowest frequency."""
        self.coupling, self.meshes, series = coupling, meshes, coupling.orthonormal_series
        ends = np.cumsum([mesh.size for mesh in meshes])
        self.slices = [slice(end - mesh.size, end) for end, mesh in zip(ends, meshes, strict=True)]
        fits, free = [], []
        for k, (mesh, own) in enumerate(zip(meshes, coupling.slices, strict=True)):
            frequencies, wave = coupling.series[k], coupling.channels[k].wave
            gaussians = mesh.gaussians(frequencies, wave) @ series[own, own]
            weighted = gaussians.T @ mesh.potential(np.exp(-falloff * frequencies[0] * mesh.x**2) + LEAST_WEIGHT)
            fits.append(np.linalg.solve(weighted @ gaussians, weighted))
            free.append(mesh.kinetic(wave) + coupling.thresholds[k] * np.eye(mesh.size))
        fit, direct = block_diag(*fits), block_diag(*free)
        for a, b in local.pairs():
            direct[self.slices[a], self.slices[b]] += meshes[a].potential(local(a, b, meshes[a].x))
        energy, overlap = series @ coupling.exchange @ series
        span, triangle = qr(fit.T, mode="economic")
        norms, axes = eigh(np.eye(len(triangle)) + triangle @ overlap @ triangle.T)
        axes, is_allowed = span @ axes, norms > FORBIDDEN
        self.inverse_root = (
            np.eye(len(direct)) + axes * (is_allowed / np.sqrt(np.maximum(norms, FORBIDDEN)) - 1) @ axes.T
        )
        self._fit = fit @ self.inverse_root
        forbidden = axes[:, ~is_allowed] @ axes[:, ~is_allowed].T * np.abs(np.diag(direct)).max()  # Out of the way.
        self._energy = self.inverse_root @ direct @ self.inverse_root + self._fit.T @ energy @ self._fit + forbidden

    def hamiltonian(self, interior: Interior) -> Square:
        """With the interior's levels after the polynomials."""
        cross = self._fit.T @ interior.couplings
        return np.block([[self._energy, cross], [cross.T, np.diag(interior.energies)]])

    def lowest_level(self, interior: Interior, trap: float, first: int = 0) -> tuple[float, np.ndarray]:
        """And its vector, with ½ ω² x² in each channel. The channels under the `first` threshold are left out."""
        energy, thresholds = self.hamiltonian(interior), self.coupling.thresholds
        kept = np.ones(len(energy), dtype=bool)
        for mesh, own, threshold in zip(self.meshes, self.slices, thresholds, strict=True):
            energy[own, own] += mesh.well(trap)
            kept[own] = threshold >= np.sort(thresholds)[first] - 1e-9
        (level,), vectors = eigh(energy[kept][:, kept], subset_by_index=(0, 0))
        vector = np.zeros(len(energy))
        vector[kept] = vectors[:, 0]
        return float(level), vector

    def frozen_level(self, trap: float) -> float:
        """The same in the lowest channel alone, with no interior."""
        own = self.slices[place := int(self.coupling.thresholds.argmin())]
        return float(np.linalg.eigvalsh(self._energy[own, own] + self.meshes[place].well(trap))[0])

    def reaction(self, interior: Interior, depths: np.ndarray) -> Reaction:
        """With the channels lowest first."""
        levels, vectors = np.linalg.eigh(self.hamiltonian(interior))
        order = np.argsort(self.coupling.thresholds, kind="stable")
        own = [(self.meshes[k], vectors[self.slices[k]]) for k in order]
        return Reaction(
            self.coupling.thresholds[order],
            np.array([self.coupling.channels[k].wave for k in order]),
            np.array([mesh.radius for mesh, _ in own]),
            levels,
            np.transpose([mesh.on_radius @ series for mesh, series in own]),
            depths[order],
            [mesh.values @ series for mesh, series in own],
            [mesh.points for mesh, _ in own],
        )

"""The ways in which a system can fall apart. A threshold that is missed or too high would fake binding."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import combinations, combinations_with_replacement, product

import numpy as np

from multiquark.channels import Channels
from multiquark.hamiltonian import Split
from multiquark.physics.hadrons import Hadron, Spectrum, excitations, ground_states
from multiquark.system import WAVES, Cluster, Quark, System, isospins, partitions, spins


@dataclass(frozen=True)
class Threshold:
    hadrons: tuple[Hadron, ...]
    clusters: tuple[Cluster, ...]
    wave: int
    """The lowest orbital momentum between the hadrons."""
    energy: float
    """Without the rest masses."""
    error: float
    """How far the converged energy may lie below."""
    size: float
    """The hadrons' own ⟨x²⟩."""

    @classmethod
    def of(cls, hadrons: tuple[Hadron, ...], clusters: tuple[Cluster, ...], wave: int, spectrum: Spectrum) -> Threshold:
        return cls(hadrons, clusters, wave, *map(sum, zip(*map(spectrum, hadrons), strict=True)))

    @property
    def wave_letter(self) -> str:
        return WAVES[self.wave]

    @property
    def name(self) -> str:
        return " ".join(hadron.name for hadron in self.hadrons)


def find_thresholds(system: System, spectrum: Spectrum) -> list[Threshold]:
    """Every set of hadrons that can have the system's I, S, L and parity, lowest first."""
    found: dict[frozenset[tuple[Hadron, int]], Threshold] = {}
    for clusters in partitions(system.quarks):
        contents = [tuple(system.quarks[place] for place in cluster) for cluster in clusters]
        for hadrons, wave in _open_channels(system, contents):
            if all(hadron.system.is_hadron or _is_bound(hadron, spectrum) for hadron in hadrons):
                key = frozenset(Counter(hadrons).items())
                found.setdefault(key, Threshold.of(hadrons, clusters, wave, spectrum))
    return sorted(found.values(), key=lambda threshold: (round(threshold.energy, 6), threshold.name))


def _is_bound(tetraquark: Hadron, spectrum: Spectrum) -> bool:
    return spectrum(tetraquark).energy < find_thresholds(tetraquark.system, spectrum)[0].energy


def _candidates(quarks: tuple[Quark, ...]) -> list[Hadron]:
    """What a cluster can be: a meson or baryon in a low level, or a tetraquark, should it prove bound."""
    if len(quarks) < 4:
        return list(ground_states(quarks))
    return [Hadron(System(quarks, *numbers)) for numbers in product(isospins(quarks), spins(quarks), (0, 1))]


def _open_channels(system: System, contents: list[tuple[Quark, ...]]) -> Iterator[tuple[tuple[Hadron, ...], int]]:
    for hadrons in product(*map(_candidates, contents)):
        if not _multiplets(system, [(hadron, 1) for hadron in hadrons], flipped=False):
            continue
        if (wave := _lowest_wave(system, hadrons)) is not None:
            yield hadrons, wave
            continue
        # The statistics of two identical hadrons forbids the pair, so one of them has to be excited.
        for pair in ((hadrons[0], excited) for excited in excitations(hadrons[1])):
            if (wave := _lowest_wave(system, pair)) is not None:
                yield pair, wave


def _lowest_wave(system: System, hadrons: Sequence[Hadron]) -> int | None:
    """The lowest relative orbital momentum that parity, the total L and exchange symmetry allow."""
    groups = list(Counter(hadrons).items())
    if len(hadrons) == 3:  # Three bodies can have any exchange symmetry at any L, with two P waves if need be.
        return system.orbital or (0 if _multiplets(system, groups, flipped=False) else 1)
    a, b = (hadron.system.orbital for hadron in hadrons)
    for wave in range((system.orbital + a + b) % 2, system.orbital + a + b + 1, 2):
        for inner in range(abs(a - b), a + b + 1):
            couples = abs(inner - wave) <= system.orbital <= inner + wave
            if couples and _multiplets(system, groups, flipped=(wave + a + b - inner) % 2 == 1):
                return wave
    return None


def _multiplets(system: System, groups: Sequence[tuple[Hadron, int]], flipped: bool) -> int:
    """How often the system's (I, S) occurs among so many of each hadron, by counting states of given I₃ and S₃.

    Identical mesons are symmetric in spin and isospin, and baryons antisymmetric, unless space is odd (`flipped`).
    """
    weights = Counter([(Fraction(0), Fraction(0))])
    for hadron, count in groups:
        single = list(product(_projections(hadron.system.isospin), _projections(hadron.system.spin)))
        antisymmetric = (len(hadron.system.quarks) % 2 == 1) != flipped
        states = list((combinations if antisymmetric else combinations_with_replacement)(single, count))
        weights = Counter(
            (i + sum(state[0] for state in chosen), s + sum(state[1] for state in chosen))
            for i, s in weights.elements()
            for chosen in states
        )
    i, s = system.isospin, system.spin
    return weights[i, s] - weights[i + 1, s] - weights[i, s + 1] + weights[i + 1, s + 1]


def _projections(total: Fraction) -> list[Fraction]:
    return [total - step for step in range(int(2 * total) + 1)]


def as_splits(system: System, thresholds: Sequence[Threshold]) -> list[Split]:
    """The thresholds as a solver needs them."""
    channels = Channels(system)
    splits = []
    for threshold in thresholds:
        placed = [
            (cluster, hadron.system) for cluster, hadron in zip(threshold.clusters, threshold.hadrons, strict=True)
        ]
        projector = reduce(np.matmul, [channels.hadron_projector(cluster, hadron) for cluster, hadron in placed])
        excited = tuple(cluster for cluster, hadron in placed for _ in range(hadron.orbital))
        wave = threshold.wave if len(placed) == 2 else system.orbital
        splits.append(Split(threshold.clusters, projector, threshold.energy, excited, wave))
    return splits

"""A solver's history, measurement and wave function, as the content of an .npz file."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from multiquark.problem import Problem
from multiquark.solution import Arrays, Progress, Start, WaveFunction
from multiquark.solvers.stored import StoredWaveFunction

HISTORY = np.dtype(
    [("stage", "U11"), ("trap", "f8"), ("step", "i8"), ("energy", "f8"), ("error", "f8"), ("remaining", "f8")]
)


def pack(tracks: Mapping[str, Start]) -> bytes:
    """Each track's arrays, with its key before their names."""
    arrays: Arrays = {}
    for prefix, track in tracks.items():
        own = {"history": np.array(list(track.history), dtype=HISTORY)} | track.wave_function.arrays()
        own |= {} if track.samples is None else {"samples": track.samples}
        arrays |= {prefix + name: array for name, array in own.items()}
    np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **arrays)
    return file.getvalue()


@dataclass(frozen=True, eq=False)
class Track:
    """Each part is read when it is first needed."""

    problem: Problem
    content: bytes
    prefix: str = ""

    @cached_property
    def history(self) -> tuple[Progress, ...]:
        with np.load(io.BytesIO(self.content)) as file:
            return tuple(Progress(*row) for row in file[self.prefix + "history"].tolist())

    @property
    def samples(self) -> np.ndarray | None:
        with np.load(io.BytesIO(self.content)) as file:
            return file.get(self.prefix + "samples")

    @cached_property
    def wave_function(self) -> StoredWaveFunction:
        with np.load(io.BytesIO(self.content)) as file:
            own = [
                name
                for name in file
                if name.startswith(self.prefix) and name.removeprefix(self.prefix) not in ("history", "samples")
            ]
            arrays = {name.removeprefix(self.prefix): file[name] for name in own}
        problem, trap = self.problem, self.history[-1].trap if self.history else 0.0
        return StoredWaveFunction(arrays, problem.sector, problem.model, trap, problem.device)

    def resumable(self) -> Start | None:
        """For its solver to go on from, unless it is in a trap."""
        if any(row.trap for row in self.history):
            return None
        return _Earlier(self.wave_function.restored, self.history, self.samples)


class _Earlier(NamedTuple):
    wave_function: WaveFunction
    history: tuple[Progress, ...]
    samples: np.ndarray | None

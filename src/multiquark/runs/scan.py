"""Many systems as independent jobs: hadrons first, then the systems that are not stored yet, the largest first."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any

from multiquark.models import Model
from multiquark.problem import Problem
from multiquark.process import noting_interrupt
from multiquark.progress import ScanListener, ScanUpdate
from multiquark.results.run import Run
from multiquark.runs.archive import Entry, unpack
from multiquark.runs.job import Job
from multiquark.runs.pole_job import PoleJob
from multiquark.runs.store import Store
from multiquark.solution import Solution
from multiquark.spectroscopy.library import Levels
from multiquark.symmetry.channels import Channels
from multiquark.symmetry.hadron import ground_states
from multiquark.symmetry.quarks import Quark, partitions
from multiquark.symmetry.sector import Sector
lazy from multiquark.runs.cluster import connect  # Dask is slow to import, and a finished scan does without.

type AnyJob = Job | PoleJob


def run_scan(
    jobs: Sequence[AnyJob], store: Store | None, scheduler: Any, workers: int | None, listener: ScanListener
) -> Run:
    entries: dict[str, Entry] = {}
    waiting = []
    if store:
        store.ask({job.request.slot: job.request.key for job in jobs})
    for job in jobs:
        entry = store.read(job.request.key) if store else None
        if entry and entry.finished:
            entries[job.request.key] = entry
        else:
            waiting.append(job.resuming(entry))
    waiting.sort(key=lambda job: shape(job.sector), reverse=True)
    progress = ScanProgress(len(jobs), list(entries.values()), waiting, listener)
    with noting_interrupt(store.resuming_hint) if store else nullcontext():
        for job, entry in _solve_all(waiting, bool(store), scheduler, workers, progress) if waiting else ():
            if store:
                store.write(entry)
            entries[job.request.key] = entry
            progress.add(job, entry)
    return Run.of([unpack(entries[job.request.key], job.model, job.device) for job in jobs])


@cache
def shape(sector: Sector) -> tuple[int, int, int]:
    """What the cost grows with. Systems of one shape share much of their compiled code."""
    channels = Channels(sector)
    count = len(channels.colour.states) * len(channels.spin.states) * len(channels.isospin.states)
    return len(sector.quarks), sector.permutations, count


class ScanProgress:
    """Counts for the progress bar. The time left is from the share of the estimated cost that is done."""

    def __init__(self, total: int, stored: list[Entry], waiting: list[AnyJob], listener: ScanListener) -> None:
        self.total, self.results, self.listener = total, [entry.record["result"] for entry in stored], listener
        self.cost, self.spent, self.started = sum(map(self._cost, waiting)), 0.0, time.monotonic()

    @staticmethod
    def _cost(job: AnyJob) -> float:
        quarks, permutations, _ = shape(job.sector)
        return quarks**3 * (6 + permutations)

    def add(self, job: AnyJob, entry: Entry) -> None:
        self.results.append(entry.record["result"])
        self.spent += self._cost(job)
        self.show("systems")

    def show(self, stage: str) -> None:
        if stage != "systems" and not self.spent:
            self.started = time.monotonic()
        left = (time.monotonic() - self.started) * (self.cost / self.spent - 1) if self.spent else None
        bound = sum(result.get("verdict") == "bound" for result in self.results)
        failed = sum(result.get("failed", False) for result in self.results)
        self.listener(ScanUpdate(stage, len(self.results), self.total, bound, failed, left))


def _solve_all(
    jobs: list[AnyJob], stored: bool, scheduler: Any, workers: int | None, progress: ScanProgress
) -> Iterator[tuple[AnyJob, Entry]]:
    with connect(scheduler, workers, len(jobs)) as cluster:

        def tick(stage: str) -> Callable[[], None]:
            return lambda: progress.show(stage if cluster.size else "waiting for workers")

        needs = [_hadrons_in(job.sector) for job in jobs]
        hadrons = list(dict.fromkeys(*need for need in needs))
        solved = cluster.run(partial(_solve_hadron, jobs[0].model, jobs[0].device), hadrons, tick("hadrons"))
        # A hadron that fails is tried again by the systems that need it, which then fail with its message.
        levels = {hadrons[place]: level for place, level in solved if isinstance(level, list)}
        jobs = [
            replace(job, hadrons={hadron: levels[hadron] for hadron in need if hadron in levels})
            for job, need in zip(jobs, needs, strict=True)
        ]
        progress.show("hadrons")
        for place, outcome in cluster.run(partial(_solve_system, stored), jobs, tick("systems")):
            yield jobs[place], outcome if isinstance(outcome, Entry) else jobs[place].failure(outcome)


def _hadrons_in(sector: Sector) -> list[Levels]:
    contents = {tuple(sector.quarks[i] for i in c) for clusters in partitions(sector.quarks) for c in clusters}
    return [*_low_levels(quarks) for quarks in sorted(contents) if len(quarks) <= 3]


@cache
def _low_levels(quarks: tuple[Quark, ...]) -> list[Levels]:
    return list(map(Levels.holding, ground_states(quarks)))


def _solve_hadron(model: Model, device: str | None, levels: Levels) -> list[Solution]:
    return Problem(levels.sector, model, device=device).library.solutions(levels)


def _solve_system(stored: bool, job: AnyJob) -> Entry:
    _keep_compiled_code_for(shape(job.sector))
    return job.outcome(stored)


@lru_cache(maxsize=1)
def _keep_compiled_code_for(shape: tuple[int, ...]) -> None:
    """JAX keeps all that it compiles. Dropping it whenever the shape changes keeps a worker's memory level."""
    if jax := sys.modules.get("jax"):
        jax.clear_caches()

"""Many systems as independent jobs: hadrons first, then the systems that are not stored yet, the largest first."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any

from multiquark.channels import Channels
from multiquark.models import Model
from multiquark.physics.hadrons import Hadron, Level, ground_states
from multiquark.store import Entry, Store
from multiquark.system import System, partitions
from multiquark.workflows import process
from multiquark.workflows.archive import unpack
from multiquark.workflows.job import Job
from multiquark.workflows.options import ScanListener, ScanUpdate
from multiquark.workflows.problem import Problem, canonical_hadron
from multiquark.workflows.run import Run
lazy from multiquark.workflows.cluster import connect  # Dask is slow to import, and a finished scan does without.


def run_scan(
    jobs: Sequence[Job], store: Store | None, scheduler: Any, workers: int | None, listener: ScanListener
) -> Run:
    entries: dict[str, Entry] = {}
    waiting = []
    if store:
        store.ask({job.slot: job.key for job in jobs})
    for job in jobs:
        entry = store.read(job.key) if store else None
        if entry and entry.finished:
            entries[job.key] = entry
        else:
            waiting.append(job.resuming(entry))
    waiting.sort(key=lambda job: shape(job.system), reverse=True)
    tally = Tally(len(jobs), list(entries.values()), waiting, listener)
    for job, entry in _solve_all(waiting, bool(store), scheduler, workers, tally) if waiting else ():
        if store:
            store.write(entry)
        entries[job.key] = entry
        tally.add(job, entry)
    return Run(unpack(entries[job.key], job.model) for job in jobs)


@cache
def shape(system: System) -> tuple[int, int, int]:
    """What the cost grows with. Systems of one shape share much of their compiled code."""
    channels = Channels(system)
    count = len(channels.colour.states) * len(channels.spin.states) * len(channels.isospin.states)
    return len(system.quarks), system.permutations, count


class Tally:
    """Counts for the progress bar. The time left is from the share of the estimated cost that is done."""

    def __init__(self, total: int, stored: list[Entry], waiting: list[Job], listener: ScanListener) -> None:
        self.total, self.results, self.listener = total, [entry.record["result"] for entry in stored], listener
        self.cost, self.spent, self.started = sum(map(self._cost, waiting)), 0.0, time.monotonic()

    @staticmethod
    def _cost(job: Job) -> float:
        quarks, permutations, _ = shape(job.system)
        return quarks**3 * (6 + permutations)

    def add(self, job: Job, entry: Entry) -> None:
        self.results.append(entry.record["result"])
        self.spent += self._cost(job)
        self.show("systems")

    def show(self, stage: str) -> None:
        if stage != "systems" and not self.spent:
            self.started = time.monotonic()
        left = (time.monotonic() - self.started) * (self.cost / self.spent - 1) if self.spent else None
        bound = sum(result["verdict"] == "bound" for result in self.results)
        failed = sum(result["failed"] for result in self.results)
        self.listener(ScanUpdate(stage, len(self.results), self.total, bound, failed, left))


def _solve_all(
    jobs: list[Job], stored: bool, scheduler: Any, workers: int | None, tally: Tally
) -> Iterator[tuple[Job, Entry]]:
    with connect(scheduler, workers, len(jobs)) as cluster:

        def tick(stage: str) -> Callable[[], None]:
            return lambda: tally.show(stage if cluster.size else "waiting for workers")

        needs = [_hadrons_in(job.system) for job in jobs]
        hadrons = list(dict.fromkeys(*need for need in needs))
        solved = cluster.run(partial(_solve_hadron, jobs[0].model), hadrons, tick("hadrons"))
        # A hadron that fails is tried again by the systems that need it, which then fail with its message.
        levels = {hadrons[place]: level for place, level in solved if isinstance(level, Level)}
        jobs = [
            replace(job, hadrons={hadron: levels[hadron] for hadron in need if hadron in levels})
            for job, need in zip(jobs, needs, strict=True)
        ]
        tally.show("hadrons")
        for place, outcome in cluster.run(partial(_solve_system, stored), jobs, tick("systems")):
            yield jobs[place], outcome if isinstance(outcome, Entry) else jobs[place].failure(outcome)


def _hadrons_in(system: System) -> list[Hadron]:
    contents = {tuple(system.quarks[i] for i in c) for clusters in partitions(system.quarks) for c in clusters}
    return [*_low_levels(quarks) for quarks in sorted(contents) if len(quarks) <= 3]


@cache
def _low_levels(quarks: Any) -> list[Hadron]:
    return list(map(canonical_hadron, ground_states(quarks)))


def _solve_hadron(model: Model, hadron: Hadron) -> Level:
    process.configure(one_thread=True)
    return Problem(hadron.system, model).level(hadron)


def _solve_system(stored: bool, job: Job) -> Entry:
    process.configure(one_thread=True)
    _keep_compiled_code_for(shape(job.system))
    return job.entry(*job.run(), stored)


@lru_cache(maxsize=1)
def _keep_compiled_code_for(shape: tuple[int, ...]) -> None:
    """JAX keeps all that it compiles. Dropping it whenever the shape changes keeps a worker's memory level."""
    if jax := sys.modules.get("jax"):
        jax.clear_caches()

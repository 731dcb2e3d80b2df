"""One function for each command. Each checks its input before it imports anything heavy."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from multiquark.errors import InputError
from multiquark.files import user_path
from multiquark.models import BUILT_IN, Model, ModelSource, load_model
from multiquark.system import QuantumNumber, System
from multiquark.workflows.options import (
    SCATTERING_PRECISION_MEV,
    Listener,
    ScanListener,
    Search,
    Settings,
    check_cluster,
    read_system,
)
from multiquark.workflows.selection import Filter, Target, select
lazy from multiquark.physics.hadrons import all_hadrons
lazy from multiquark.reporting import write_report
lazy from multiquark.store import Store
lazy from multiquark.workflows import convert
lazy from multiquark.workflows.hadron import hadron_state
lazy from multiquark.workflows.job import Job, find_guides, run_stored
lazy from multiquark.workflows.methods import check_device
lazy from multiquark.workflows.problem import Problem
lazy from multiquark.workflows.resonances import find_resonances
lazy from multiquark.workflows.results import Resonances, Scattering, Threshold
lazy from multiquark.workflows.run import Run, load_run
lazy from multiquark.workflows.scan import run_scan
lazy from multiquark.workflows.scatter import find_scattering
lazy from multiquark.workflows.state import HadronState, State

type Folder = str | os.PathLike[str]


def solve(
    system: str,
    isospin: QuantumNumber | None = None,
    spin: QuantumNumber | None = None,
    *,
    orbital: int | str = 0,
    states: int = 1,
    model: ModelSource = "AL1",
    method: str = "vmc",
    recipe: str = "fast",
    start: Folder = "random",
    samples: int | None = None,
    box: float | None = None,
    precision: float = 0.1,
    seed: int = 0,
    max_time: float | None = None,
    device: str | None = None,
    out: Folder | None = None,
    progress: Listener | None = None,
) -> State:
    """The lowest `states` levels of a system, and whether it is bound.

    Runs until the statistical error and the estimated remaining gain are both below `precision` (MeV), or for
    `max_time` seconds. `method` is `vmc`, `gaussian`, `auto` or `collocation`. With `out` the result is kept in that
    folder, and the same call reads it back. `device` is `cpu` or `gpu`, for the network; by default a GPU if JAX
    has one. `progress` is called with an `Update` now and then.
    """
    started, potential = time.monotonic(), load_model(model)
    parsed = read_system(system, isospin, spin, orbital, potential.masses)
    choices: dict[str, Any] = {"states": states, "recipe": recipe, "start": start, "samples": samples, "box": box}
    settings = Settings.read(
        method, precision, seed, max_time, **choices, device=device, release=str(method).strip().lower() != "auto"
    )
    (job,), store = _jobs([parsed], potential, settings, start, out)
    check_device(settings)
    return run_stored(job, store, progress, started) if store else job.run(progress, started)[0]


def scan(
    *targets: Target,
    isospin: Filter = None,
    spin: Filter = None,
    orbital: int | str = 0,
    states: int = 1,
    model: ModelSource = "AL1",
    method: str = "auto",
    recipe: str = "fast",
    start: Folder = "random",
    samples: int | None = None,
    box: float | None = None,
    precision: float = 0.1,
    seed: int = 0,
    max_time: float | None = None,
    device: str | None = None,
    release: bool = False,
    out: Folder | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    progress: ScanListener | None = None,
) -> Run:
    """Solve many systems on Dask. A target is `pentaquarks`, `tetraquarks`, `dibaryons`, a pattern, a CSV file, a
    tuple (system, isospin, spin), or a list of these.

    `isospin` and `spin` filter them, and `max_time` is for each system. `scheduler` is the address of an existing
    cluster, or a Dask client. A system that fails is in the list as a `Failure`, and the rest go on.
    """
    potential = load_model(model)
    systems = select(targets, isospin, spin, orbital, potential.masses)
    choices: dict[str, Any] = {"states": states, "recipe": recipe, "start": start, "samples": samples, "box": box}
    settings = Settings.read(method, precision, seed, max_time, **choices, device=device, release=release)
    check_cluster(workers, scheduler)
    jobs, store = _jobs(systems, potential, settings, start, out)
    if scheduler is None:
        check_device(settings)
    return run_scan(jobs, store, scheduler, workers, progress or (lambda update: None))


def _jobs(
    systems: Sequence[System], model: Model, settings: Settings, start: Folder, out: Folder | None
) -> tuple[list[Job], Store | None]:
    for system in systems:
        settings.check(system, model)
    store = _store(out, model)
    guides = find_guides(start, systems) if settings.start == "run" else {}
    jobs = [Job(system, model, settings, guide=guides.get(system)) for system in systems]
    return jobs, store


def _store(out: Folder | None, model: Model) -> Store | None:
    if out is None:
        return None
    if model.has_users_code:
        raise InputError(
            "A run cannot store a Python function or class: leave out `out`, or write the term as a table."
        )
    if not str(out).strip():
        raise InputError("The folder for the results has no name: give one, such as runs/landscape.")
    return Store(out)


def load(folder: Folder, *, every: bool = False) -> Run:
    """A stored run: for each system and model, the result last asked for. `every` adds those with earlier settings."""
    return load_run(folder, every)


def report(run: Folder, *, out: Folder | None = None, progress: Listener | None = None) -> Path:
    """Write a run's page, tables and figures into its folder, or into `out`. Returns the path of the page."""
    results = load(run)
    return write_report(results, user_path(run if out is None else out), progress)


def models(model: ModelSource | None = None) -> list[Model]:
    """The built-in models, or only the one named."""
    return list(map(load_model, BUILT_IN if model is None else [model]))


def thresholds(
    system: str,
    isospin: QuantumNumber | None = None,
    spin: QuantumNumber | None = None,
    *,
    orbital: int | str = 0,
    model: ModelSource = "AL1",
    progress: Listener | None = None,
) -> list[Threshold]:
    """Every channel into which a system can fall apart, lowest first; none for a meson or baryon."""
    potential = load_model(model)
    parsed = read_system(system, isospin, spin, orbital, potential.masses)
    problem = Problem(parsed, potential, progress)
    return [convert.threshold(problem, threshold) for threshold in problem.shifted_thresholds]


def hadrons(*, model: ModelSource = "AL1", progress: Listener | None = None) -> list[HadronState]:
    """Every meson and baryon of a model, to 0.01 MeV, beside its measured mass."""
    potential = load_model(model)
    return [hadron_state(hadron, potential, progress) for hadron in all_hadrons(potential.masses)]


def scatter(
    system: str,
    isospin: QuantumNumber | None = None,
    spin: QuantumNumber | None = None,
    *,
    orbital: int | str = 0,
    model: ModelSource = "AL1",
    method: str = "gaussian",
    precision: float = SCATTERING_PRECISION_MEV,
    seed: int = 0,
    max_time: float | None = None,
    device: str | None = None,
    progress: Listener | None = None,
) -> Scattering:
    """The scattering length, effective range and phase shifts of the lowest channel, from levels in four traps.

    `precision` (MeV) is that of the levels in the weakest trap.
    """
    potential, settings = load_model(model), Settings.read(method, precision, seed, max_time, device=device)
    parsed = read_system(system, isospin, spin, orbital, potential.masses)
    if parsed.is_hadron:
        raise InputError(f"{parsed.name} is a single hadron: scattering needs four quarks or more.")
    if not settings.uses_traps:
        raise InputError("Scattering needs levels in a trap, which collocation does not give: use gaussian or vmc.")
    settings.check(parsed, potential)
    return find_scattering(Problem(parsed, potential, progress), settings)


def resonances(
    system: str,
    isospin: QuantumNumber | None = None,
    spin: QuantumNumber | None = None,
    *,
    window: Sequence[float] | None = None,
    charge_parity: str | int | None = None,
    closed: bool = False,
    basis_size: float = 1.0,
    model: ModelSource = "AL1",
    seed: int = 0,
    out: Folder | None = None,
    progress: Listener | None = None,
) -> Resonances:
    """The poles with L = 0 in a `window` of masses (MeV), by complex scaling at three angles in two bases.

    The default window covers the thresholds of ground-state hadrons. A system that is its own conjugate is solved for
    both charge parities unless one is given. `closed` gives the real levels with the open channels left out.
    `basis_size` multiplies every part of the bases.
    """
    potential, search = load_model(model), Search.read(window, charge_parity, closed, basis_size, seed)
    parsed = read_system(system, isospin, spin, 0, potential.masses)
    search.check(parsed, potential)
    store = _store(out, potential)
    return find_resonances(Problem(parsed, potential, progress), search, store)

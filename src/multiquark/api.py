"""One function for each command. Each checks the options of its request before it imports anything heavy."""

import inspect
import time
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

from multiquark.errors import InputError
from multiquark.files import user_path
from multiquark.models import Model
from multiquark.requests import commands
from multiquark.requests.commands import Folder, ScanRequest, Settings
from multiquark.requests.targets import Target
from multiquark.symmetry.sector import Sector
lazy from multiquark.problem import Problem
lazy from multiquark.records.base import Threshold
lazy from multiquark.reporting import write_report
lazy from multiquark.results.collision import find_collision
lazy from multiquark.results.resonances import Resonances
lazy from multiquark.results.run import Run
lazy from multiquark.results.scattering import Scattering, find_scattering
lazy from multiquark.results.state import Hadrons, State
lazy from multiquark.results.summary import hadron_state
lazy from multiquark.results.thresholds import find_thresholds
lazy from multiquark.runs.job import Job
lazy from multiquark.runs.loading import find_guides, load_run
lazy from multiquark.runs.pole_job import PoleJob
lazy from multiquark.runs.scan import run_scan
lazy from multiquark.runs.single import stored_resonances, stored_state
lazy from multiquark.runs.store import Store
lazy from multiquark.symmetry.hadron import all_hadrons


def _taking[**Options, Request, Result](
    request: Callable[Options, Request],
) -> Callable[[Callable[[Request], Result]], Callable[Options, Result]]:
    """Turn a function of a request into one of that request's options."""

    def decorate(function: Callable[[Request], Result]) -> Callable[Options, Result]:
        @wraps(function)
        def command(*arguments: Options.args, **options: Options.kwargs) -> Result:
            return function(request(*arguments, **options))

        vars(command)["__signature__"] = inspect.signature(request).replace(return_annotation=inspect.Signature.empty)
        return command

    return decorate


@_taking(commands.SolveRequest)
def solve(request: commands.SolveRequest) -> State:
    """Find a system's mass, and whether it is bound.

    Runs until the statistical error and the estimated remaining gain are both below `precision` (MeV), or for
    `max_time` seconds. With `out` the result is kept in that folder, and the same call reads it back. `progress` is
    called with an `Update` now and then.
    """
    started = time.monotonic()
    (job,), store = _jobs(request, [request.sector], request.solving.releases)
    request.solving.check_device()
    return stored_state(job, store, request.progress, started) if store else job.run(request.progress, started)[0]


def scan(*targets: Target, **options: Any) -> Run:
    """Give a verdict on many systems, on all cores or a cluster.

    A target is `pentaquarks`, `tetraquarks`, `dibaryons`, a pattern, a CSV file, a tuple (system, isospin, spin), or a
    list of these. `isospin`, `spin` and `charge_parity` filter them, and `max_time` is for each system. `scheduler` is
    the address of a Dask cluster, or a client. A system that fails is in the list as a `Failure`, and the rest go on.
    With `resonances` each system's poles are found, and they are in the result's `resonances`.
    """
    request = ScanRequest(targets=targets, **options)
    jobs: Sequence[Job | PoleJob]
    if request.resonances:
        jobs, store = [_pole_job(request.search(s)) for s in request.sectors], _store(request.out, request.potential)
    else:
        jobs, store = _jobs(request, request.sectors, request.release)
        if request.scheduler is None:
            request.solving.check_device()
    return run_scan(jobs, store, request.scheduler, request.workers, request.progress or (lambda update: None))


vars(scan)["__signature__"] = inspect.Signature(
    [inspect.Parameter("targets", inspect.Parameter.VAR_POSITIONAL)]
    + [option for name, option in inspect.signature(ScanRequest).parameters.items() if name != "targets"]
)


def _jobs(
    request: commands.SolveRequest | ScanRequest, sectors: Sequence[Sector], release: bool
) -> tuple[list[Job], Store | None]:
    settings, model = request.only(Settings), request.potential
    for sector in sectors:
        settings.for_sector(sector).check(sector, model)
    store = _store(request.out, model)
    guides = find_guides(settings.start, sectors) if settings.solving.start == "run" else {}
    return [Job(s, model, settings.for_sector(s), release, guide=guides.get(s)) for s in sectors], store


def _pole_job(search: commands.ResonancesRequest) -> PoleJob:
    search.check()
    return PoleJob(search)


def _store(out: Folder | None, model: Model) -> Store | None:
    if out is not None and model.has_users_code:
        raise InputError(
            "A run cannot store a Python function or class: leave out `out`, or write the term as a table."
        )
    return None if out is None else Store(out)


def load(folder: Folder, *, every: bool = False) -> Run:
    """A stored run: for each system and model, the last finished result. `every` adds those with other settings."""
    return load_run(folder, every)


@_taking(commands.ReportRequest)
def report(request: commands.ReportRequest) -> Path:
    """Write a run's page, tables and figures.

    They go into its folder, or into `out`. Returns the path of the page.
    """
    return write_report(load(request.run), user_path(request.out or request.run), request.progress)


@_taking(commands.ThresholdsRequest)
def thresholds(request: commands.ThresholdsRequest) -> list[Threshold]:
    """List the channels into which a system can fall apart, lowest first.

    The list is complete up to its last mass, and empty for a meson or baryon.
    """
    sector = request.sector
    return find_thresholds(Problem(sector, request.potential, request.progress), request.up_to)


@_taking(commands.HadronsRequest)
def hadrons(request: commands.HadronsRequest) -> Hadrons:
    """List the masses of all mesons and baryons beside experiment."""
    found = [h for h in all_hadrons(request.potential.masses) if request.sign in (None, h.sector.charge_parities)]
    problem = Problem(found[0].sector, request.potential, request.progress)
    return Hadrons(hadron_state(hadron, problem) for hadron in found)


@_taking(commands.ScatterRequest)
def scatter(request: commands.ScatterRequest) -> Scattering:
    """Find a channel's phase shifts, cross sections and scattering length.

    They come from the S matrix of all channels that open under the `window` of masses (MeV). `source_radius` (fm) adds
    the femtoscopic correlation. The methods `gaussian` and `vmc` take the lowest channel from levels in four traps, and
    `precision` (MeV) is that of the levels in the weakest.
    """
    request.check()
    problem = Problem(request.sector, request.potential, request.progress, device=request.device)
    return (find_scattering if request.uses_trap else find_collision)(problem, request)


@_taking(commands.ResonancesRequest)
def resonances(request: commands.ResonancesRequest) -> Resonances:
    """Find the masses, widths and couplings of a system's resonances.

    These are the poles of the S matrix with L = 0 in a `window` of masses (MeV), which by default covers the thresholds
    of ground-state hadrons. A system that is its own conjugate is solved for both charge parities unless one is given.
    """
    job, store = _pole_job(request), _store(request.out, request.potential)
    return stored_resonances(job, store) if store else job.run()

"""The commands and their options."""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import typer

import multiquark as mq
from multiquark.cli import options as o
from multiquark.cli.progress import progress, scan_progress
from multiquark.models import model_text
from multiquark.workflows import process
from multiquark.workflows.options import SCATTERING_PRECISION_MEV
lazy from multiquark.workflows.display import show  # Rich is slow to import, and errors and --help do without.

INTERRUPTED = 130

app = typer.Typer(
    help="Bound states and resonances of two to six quarks in a constituent quark model.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@contextmanager
def _errors(context: typer.Context) -> Iterator[None]:
    """Turn the package's errors into a sentence and an exit status."""
    try:
        yield
    except mq.MultiquarkError as error:
        if isinstance(error, mq.StorageError) and error.result:
            _show(context, error.result)
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(2 if isinstance(error, mq.InputError) else 1) from None
    except KeyboardInterrupt:
        kept = (
            f" What was done is in {out}, and the same command goes on." if (out := context.params.get("out")) else ""
        )
        typer.echo(f"Interrupted.{kept}", err=True)
        raise typer.Exit(INTERRUPTED) from None


def _call(
    function: Callable[..., Any],
    context: typer.Context,
    *arguments: str,
    showing: Callable[[], AbstractContextManager[Any]] = progress,
) -> Any:
    """Call a command's function with its options, and show the progress."""
    own = ("quarks", "targets", "structure", "as_json")
    with _errors(context), showing() as listener:
        result = function(*arguments, **{k: v for k, v in context.params.items() if k not in own}, progress=listener)
        return result.with_structure() if context.params.get("structure") else result


def _show(context: typer.Context, result: Any) -> None:
    if context.params["as_json"]:
        typer.echo(json.dumps(result, default=lambda record: record.to_dict(), indent=2, allow_nan=False))
    else:
        show(result)


@app.command()
def solve(
    context: typer.Context,
    quarks: o.Quarks,
    isospin: o.Isospin = None,
    spin: o.Spin = None,
    orbital: o.Orbital = "0",
    states: o.States = 1,
    model: o.Model = "AL1",
    method: o.Method = "vmc",
    recipe: o.Recipe = "fast",
    start: o.Start = "random",
    samples: o.Samples = None,
    box: o.Box = None,
    precision: o.Precision = 0.1,
    seed: o.Seed = 0,
    max_time: o.MaxTime = None,
    device: o.Device = None,
    out: o.Out = None,
    structure: o.Structure = False,
    as_json: o.Json = False,
) -> None:
    """Find a system's mass, and whether it is bound."""
    _show(context, state := _call(mq.solve, context, " ".join(quarks)))
    raise typer.Exit(int(state.failed))


@app.command()
def scan(
    context: typer.Context,
    targets: o.Targets,
    out: o.Out = None,
    isospin: o.Isospins = None,
    spin: o.Spins = None,
    method: o.Method = "auto",
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    release: o.Release = False,
    model: o.Model = "AL1",
    precision: o.Precision = 0.1,
    orbital: o.Orbital = "0",
    seed: o.Seed = 0,
    states: o.States = 1,
    max_time: o.MaxTime = None,
    device: o.Device = None,
    recipe: o.Recipe = "fast",
    start: o.Start = "random",
    samples: o.Samples = None,
    box: o.Box = None,
    as_json: o.Json = False,
) -> None:
    """Give a verdict on many systems, on all cores or a cluster."""
    _show(context, run := _call(mq.scan, context, *targets, showing=scan_progress))
    if failed := sum(result.failed for result in run):
        typer.echo(f"Error: {failed} of {len(run)} systems failed; the same command tries them again.", err=True)
        raise typer.Exit(1)


@app.command()
def report(context: typer.Context, run: o.RunFolder, out: o.ReportOut = None, as_json: o.Json = False) -> None:
    """Write a run's page, tables and figures."""
    page = _call(mq.report, context)
    typer.echo(json.dumps({"page": str(page)}) if as_json else f"Wrote {page}, with the tables and figures beside it.")


@app.command()
def thresholds(
    context: typer.Context,
    quarks: o.Quarks,
    isospin: o.Isospin = None,
    spin: o.Spin = None,
    orbital: o.Orbital = "0",
    model: o.Model = "AL1",
    as_json: o.Json = False,
) -> None:
    """List the channels into which a system can fall apart, lowest first."""
    _show(context, _call(mq.thresholds, context, " ".join(quarks)))


@app.command()
def hadrons(context: typer.Context, model: o.Model = "AL1", as_json: o.Json = False) -> None:
    """List the masses of all mesons and baryons beside experiment."""
    _show(context, _call(mq.hadrons, context))


@app.command()
def scatter(
    context: typer.Context,
    quarks: o.Quarks,
    isospin: o.Isospin = None,
    spin: o.Spin = None,
    orbital: o.Orbital = "0",
    model: o.Model = "AL1",
    method: o.Method = "gaussian",
    precision: o.Precision = SCATTERING_PRECISION_MEV,
    seed: o.Seed = 0,
    max_time: o.MaxTime = None,
    device: o.Device = None,
    as_json: o.Json = False,
) -> None:
    """Find the lowest channel's scattering length, effective range and phase shifts."""
    _show(context, _call(mq.scatter, context, " ".join(quarks)))


@app.command()
def resonances(
    context: typer.Context,
    quarks: o.Quarks,
    isospin: o.Isospin = None,
    spin: o.Spin = None,
    window: o.Window = None,
    charge_parity: o.ChargeParity = None,
    closed: o.Closed = False,
    basis_size: o.BasisSize = 1.0,
    model: o.Model = "AL1",
    seed: o.Seed = 0,
    out: o.Out = None,
    as_json: o.Json = False,
) -> None:
    """Find the masses and widths of a system's resonances, by complex scaling."""
    _show(context, _call(mq.resonances, context, " ".join(quarks)))


@app.command()
def models(context: typer.Context, model: o.ShownModel = None, as_json: o.Json = False) -> None:
    """List the built-in quark models, or print one as TOML."""
    with _errors(context):
        if model is None or as_json:
            _show(context, mq.models() if model is None else mq.load_model(model))
        else:
            typer.echo(model_text(model), nl=False)


def main() -> None:
    process.configure()
    process.collect_garbage_rarely()
    app()

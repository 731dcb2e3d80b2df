"""The commands, each made from its Python function and the options of its request."""

import inspect
import json
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import MISSING
from typing import Annotated, Any

import typer

import multiquark as mq
from multiquark import process
from multiquark.cli.progress import progress, scan_progress
from multiquark.cli.streams import discard, prepare_streams, printing, say
from multiquark.models import BUILT_IN, model_text
from multiquark.requests import commands
from multiquark.requests.options import Option, Options, flag
lazy from multiquark.views.text import show  # Rich is slow to import, and errors and --help do without.

JSON = flag("Print one JSON document, and nothing else.", "json option")
STRUCTURE = flag("Add channel weights, pair distributions and scattering.", "structure option")

app = typer.Typer(
    help="Bound states and resonances of two to six quarks in a constituent quark model.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class Terminated(KeyboardInterrupt):
    """SIGTERM, which a batch system sends at its time limit, and which is treated like Ctrl-C."""


@contextmanager
def _errors(as_json: bool) -> Iterator[None]:
    """Turn the package's errors into a sentence and an exit status."""
    try:
        yield
    except mq.MultiquarkError as error:
        if isinstance(error, mq.StorageError) and error.result:
            _show(error.result, as_json)
        say(f"Error: {error}")
        raise typer.Exit(2 if isinstance(error, mq.InputError) else 1) from None
    except KeyboardInterrupt as interrupt:
        say(" ".join(["Interrupted.", *getattr(interrupt, "__notes__", ["This calculation was not saved."])]))
        raise typer.Exit(128 + (signal.SIGTERM if isinstance(interrupt, Terminated) else signal.SIGINT)) from None


def _show(result: Any, as_json: bool) -> None:
    with printing():
        if as_json:
            print(json.dumps(result, default=lambda record: record.to_dict(), indent=2, allow_nan=False))
        else:
            show(result)


def _parameter(name: str, default: Any, option: Option) -> inspect.Parameter:
    """A system may be typed as several words, so every argument is a list."""
    kind: Any
    if option.is_argument:
        kind = Annotated[list[str], typer.Argument(metavar=option.metavar, help=option.help)]
    else:
        flags = [f"--{name.replace('_', '-')}", *option.flags]
        kind = Annotated[option.typed_as | None, typer.Option(*flags, metavar=option.metavar, help=option.help)]
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        annotation=kind,
        default=inspect.Parameter.empty if default is MISSING else default,
    )


def _command(
    function: Callable[..., Any], request: type[Options], finish: Callable[[Any, bool], None] = _show, **more: Option
) -> None:
    """Add a command that calls this function. `more` are options of the command line alone."""
    is_scan = request is commands.ScanRequest

    def run(json: bool, structure: bool = False, **options: Any) -> None:
        words = [*options.pop(name) for name, _, option in request.declared() if option.is_argument]
        with _errors(json):
            with scan_progress() if is_scan else progress() as listener:
                result = function(*words if is_scan or not words else [" ".join(words)], **options, progress=listener)
                result = result.with_structure() if structure else result
            finish(result, json)

    declared = [
        *request.declared(),
        *((name, option.default, option) for name, option in (more | {"json": JSON}).items()),
    ]
    parameters = [_parameter(*each) for each in declared if each[2].help]
    vars(run)["__signature__"], run.__annotations__ = inspect.Signature(parameters), {}
    app.command(function.__name__, help=str(function.__doc__).splitlines()[0])(run)


def _finish_state(state: Any, as_json: bool) -> None:
    _show(state, as_json)
    raise typer.Exit(int(state.failed))


def _finish_scan(run: Any, as_json: bool) -> None:
    everything = [*run.resonances, *run]
    _show(everything if as_json else run, as_json)
    if failed := sum(result.failed for result in run):
        raise mq.SolverError(f"{failed} of {len(everything)} systems failed; the same command tries them again.")


def _finish_report(page: Any, as_json: bool) -> None:
    with printing():
        print(json.dumps({"page": str(page)}) if as_json else f"Wrote {page}, with the tables and figures beside it.")


_command(mq.solve, commands.SolveRequest, _finish_state, structure=STRUCTURE)
_command(mq.scan, commands.ScanRequest, _finish_scan)
_command(mq.report, commands.ReportRequest, _finish_report)
_command(mq.thresholds, commands.ThresholdsRequest)
_command(mq.hadrons, commands.HadronsRequest)
_command(mq.scatter, commands.ScatterRequest)
_command(mq.resonances, commands.ResonancesRequest)


@app.command()
def models(
    model: Annotated[str | None, typer.Argument(metavar="[NAME_OR_FILE]", help="Print this model as TOML.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help=JSON.help)] = False,
) -> None:
    """List the built-in quark models, or print one as TOML."""
    with _errors(as_json):
        if model is None or as_json:
            _show(list(map(mq.load_model, BUILT_IN)) if model is None else mq.load_model(model), as_json)
        else:
            text = model_text(model)
            with printing():
                typer.echo(text.encode(), nl=False)  # TOML is UTF-8, whatever the terminal's encoding.


def _terminate(number: int, frame: object) -> None:
    raise Terminated


def main() -> None:
    process.configure()
    process.collect_garbage_rarely()
    prepare_streams()
    signal.signal(signal.SIGTERM, _terminate)
    try:
        app()
    except OSError as error:  # Typer's own help, on a full disk; or a file that no command expects to fail.
        say(f"Error: {error.strerror or error}" + f" ({error.filename})" * bool(error.filename) + ".")
        discard(sys.stdout)
        sys.exit(1)

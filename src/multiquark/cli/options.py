"""The options, which mean the same in every command. Each has the name of its function's argument.

They are plain assignments, because Typer does not look inside a `type` alias.
"""

from typing import Annotated

from typer import Argument, Option

from multiquark.workflows.options import BOX_FM, MAX_STATES

Quarks = Annotated[list[str], Argument(metavar="SYSTEM", help="Quarks q, s, c, b; ~ makes an antiquark: bbqqb~.")]
Targets = Annotated[
    list[str],
    Argument(
        metavar="WHAT...",
        help="pentaquarks, tetraquarks, dibaryons, patterns such as 'QQq~q~' (Q is c or b), or CSV files.",
    ),
]
RunFolder = Annotated[str, Argument(metavar="RUN", help="The folder that --out named in solve or scan.")]
ShownModel = Annotated[str | None, Argument(metavar="[NAME_OR_FILE]", help="Print this model as TOML.")]

Isospin = Annotated[str | None, Option("--isospin", "-I", metavar="I", help="As 1/2 or 0.5.")]
Spin = Annotated[str | None, Option("--spin", "-S", metavar="S", help="The total quark spin, as 5/2 or 2.5.")]
Isospins = Annotated[list[str] | None, Option("--isospin", "-I", metavar="I", help="Only this one; may be repeated.")]
Spins = Annotated[list[str] | None, Option("--spin", "-S", metavar="S", help="Only this one; may be repeated.")]
Orbital = Annotated[str, Option("--orbital", "-L", metavar="L", help="0, 1 or 2, with natural parity.")]
States = Annotated[int, Option(metavar="N", help=f"The N lowest levels, up to {MAX_STATES}.")]
Model = Annotated[
    str, Option(metavar="NAME_OR_FILE", help="AL1, AP1, AL2, AP2, AL1+three-body, AL1+flux-tube, or a TOML file.")
]
Method = Annotated[
    str, Option(metavar="NAME", help="vmc (the network), gaussian, auto (Gaussians, confirmed by vmc) or collocation.")
]
Recipe = Annotated[str, Option(metavar="NAME", help="For vmc: fast, or paper.")]
Start = Annotated[str, Option(metavar="NAME_OR_RUN", help="For vmc: random, packet, gaussian, or a saved run.")]
Samples = Annotated[int | None, Option(metavar="N", help="The walkers of vmc, or the points of collocation.")]
Box = Annotated[float | None, Option(metavar="FM", help=f"For collocation: the largest distance.  [default: {BOX_FM}]")]
Precision = Annotated[float, Option(metavar="MEV", help="Run until the error and the remaining gain are below this.")]
Seed = Annotated[int, Option(metavar="N", help="One seed on one machine gives one result.")]
MaxTime = Annotated[float | None, Option(metavar="SECONDS", help="Stop each system there, converged or not.")]
Device = Annotated[str | None, Option(metavar="NAME", help="For the network: cpu or gpu.  [default: a GPU if found]")]
Release = Annotated[bool, Option("--release", help="Also bring each unbound system's energy down to its threshold.")]
Out = Annotated[str | None, Option(metavar="DIR", help="Keep the results there; the same command again resumes.")]
ReportOut = Annotated[str | None, Option(metavar="DIR", help="Write there, and not into the run's folder.")]
Workers = Annotated[int | None, Option(metavar="N", help="Local workers.  [default: one for each core]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Use an existing Dask cluster: tcp://HOST:PORT.")]
Window = Annotated[
    tuple[float, float] | None, Option(metavar="LOW HIGH", help="In MeV.  [default: the ground-state thresholds]")
]
ChargeParity = Annotated[
    str | None,
    Option("--charge-parity", "-C", metavar="SIGN", help="+ or -, if it is its own conjugate.  [default: both]"),
]
Closed = Annotated[bool, Option("--closed", help="Give the levels with the open channels left out.")]
BasisSize = Annotated[float, Option(metavar="FACTOR", help="On every part of the bases, from 0.5 to 2.")]
Structure = Annotated[bool, Option("--structure", help="Add channel weights, pair distributions and scattering.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document, and nothing else.")]

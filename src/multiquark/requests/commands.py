"""The options of each command. The Python functions and the command line are both made from these."""

import os
import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, MISSING, dataclass, replace
from functools import cached_property
from typing import Any

lazy from pydantic_core import core_schema

from multiquark.errors import InputError, one_of
from multiquark.models import BUILT_IN, Model, ModelSource, load_model
from multiquark.progress import Listener, ScanListener
from multiquark.requests.methods import (
    BOX_FM,
    MAX_PERMUTATIONS,
    METHODS,
    POLE_METHODS,
    RECIPES,
    SMATRIX,
    STARTS,
    Gaussians,
    Method,
    Network,
    PoleMethod,
)
from multiquark.requests.options import Option, Options, choice, flag, number, validated
from multiquark.requests.targets import Filter, Target, select
from multiquark.symmetry.parsing import QuantumNumber, parse_sector, read_orbital, read_sign, with_charge_parity
from multiquark.symmetry.sector import Sector
from multiquark.units import MEV

MAX_STATES, MAX_ROTATED, MAX_ENERGY_MEV = 6, 5, 300
"""The most levels; the most quarks for complex scaling; and how far over its threshold a channel is followed."""

type Folder = str | os.PathLike[str]


def _read_folder(typed: object) -> object:
    if typed is False:
        return None
    if not (isinstance(typed, str | os.PathLike) and str(typed).strip()):
        raise InputError(f"The folder cannot be {typed!r}: give its name, such as runs/landscape.")
    return typed


def _read_progress(typed: object) -> object:
    if not (isinstance(typed, bool) or callable(typed)):
        raise InputError(f"The progress cannot be {typed!r}: give a function, or True to print it.")
    return print if typed is True else typed or None


def _read_start(typed: object) -> object:
    return word if (word := str(typed).strip().lower()) in STARTS else _read_folder(typed) or STARTS[0]


def _read_time(typed: object) -> object:
    return validated(typed, core_schema.float_schema(gt=0), "time limit", "give a positive number of seconds")


def _read_window(typed: object) -> object:
    remedy, mass = "give two masses in MeV, the lower one first", core_schema.float_schema(ge=0, allow_inf_nan=False)
    low, high = validated(typed, core_schema.tuple_schema([mass, mass]), "window", remedy)
    if low >= high:
        raise InputError(f"The window cannot be {typed!r}: {remedy}.")
    return low, high


def _read_channel(typed: object) -> object:
    """A result's `threshold.hadrons` will do too."""
    words = [typed] if isinstance(typed, str) else typed
    return " ".join(
        validated(words, core_schema.list_schema(core_schema.str_schema()), "channel", "name its two hadrons")
    )


def _read_scheduler(typed: object) -> object:
    if isinstance(typed, str):
        address = re.fullmatch(r"(?:(?:tcp|tls|wss?|ucxx?)://)?(?:[\w.-]+|\[[\w:.%]+\]):(\d{1,5})", typed)
        if not address or int(address[1]) >= 2**16:
            raise InputError(f"The scheduler's address cannot be {typed[:80]!r}: write it as tcp://HOST:PORT.")
    return typed


ISOSPIN = Option(None, "The total isospin, as 1/2 or 0.5.", "I", flags=["-I"])
SPIN = Option(None, "The total quark spin, as 5/2 or 2.5.", "S", flags=["-S"])
METHOD = choice(
    "vmc",
    "vmc (the network), gaussian, auto (Gaussians, confirmed by vmc) or collocation.",
    "method",
    METHODS,
    stored_as="method",
)
SEED = number(0, "One seed on one machine gives one result", "seed", 0, stored_as="seed")
OUT = Option(None, "Keep the results there; the same command again resumes.", "DIR", _read_folder)
PROGRESS = Option(None, read=_read_progress)
MAX_TIME = Option(None, "Stop each system there, converged or not.", "SECONDS", _read_time, float)
WINDOW = Option(None, "", "LOW HIGH", _read_window, tuple[float, float], stored_as="window_mev")
BASIS_SIZE = number(1.0, "On every part of the bases", "basis size", 0.5, 2, stored_as="basis_size")


@dataclass(frozen=True, kw_only=True)
class HadronsRequest(Options):
    """What every calculation takes."""

    model: ModelSource = Option(
        "AL1", f"{', '.join(BUILT_IN)}, AL1+three-body, AL1+flux-tube, or a TOML file.", "NAME_OR_FILE"
    ).field()
    charge_parity: str | int | None = Option(
        None, "+ or -, for what is its own antiparticle.  [default: both]", "SIGN", read_sign, flags=["-C"]
    ).field()
    progress: Listener | None = PROGRESS.field()

    @cached_property
    def potential(self) -> Model:
        return load_model(self.model)

    @property
    def sign(self) -> str | None:
        """The charge parity."""
        return None if self.charge_parity is None else str(self.charge_parity)


@dataclass(frozen=True, kw_only=True)
class _Orbital(Options):
    orbital: int | str = Option(0, "0, 1 or 2, with natural parity.", "L", read_orbital, flags=["-L"]).field()


@dataclass(frozen=True)
class _OneSystem(HadronsRequest):
    system: str = Option(
        MISSING, "Quarks q, s, c, b; ~ makes an antiquark: bbqqb~.", "SYSTEM", is_argument=True
    ).field()
    isospin: QuantumNumber | None = ISOSPIN.field()
    spin: QuantumNumber | None = SPIN.field()

    @cached_property
    def sector(self) -> Sector:
        sector = parse_sector(self.system, self.isospin, self.spin, self.potential.masses)
        return with_charge_parity(replace(sector, orbital=getattr(self, "orbital", 0)), self.sign)


@dataclass(frozen=True, kw_only=True)
class Numerics(Options):
    method: str = METHOD.field()
    precision: float = number(
        0.1,
        "Run until the error and the remaining gain are below this",
        "precision",
        1e-4,
        unit=" MeV",
        stored_as="precision_mev",
    ).field()
    seed: int = SEED.field()
    max_time: float | None = MAX_TIME.field()
    device: str | None = choice(
        None, "For the network: cpu or gpu.  [default: a GPU if found]", "device", ("cpu", "gpu"), {"cuda": "gpu"}
    ).field()

    @property
    def solving(self) -> Method:
        return METHODS[self.method](self.device)


@dataclass(frozen=True, kw_only=True)
class Settings(Numerics):
    """How `solve` and `scan` treat a system."""

    states: int = number(
        1, "So many of the lowest levels", "number of states", 1, MAX_STATES, stored_as="states"
    ).field()
    recipe: str = choice("fast", "For vmc: fast, or paper.", "recipe", RECIPES, stored_as="recipe").field()
    start: Folder = Option(
        "random", "For vmc: random, packet, gaussian, or a saved run.", "NAME_OR_RUN", _read_start
    ).field()
    samples: int | None = number(
        None, "The walkers of vmc, or the points of collocation", "number of samples", 32, 16384, stored_as="samples"
    ).field()
    box: float | None = number(
        None, f"For collocation: the largest distance, by default {BOX_FM:g}", "box", 0.3, 20, " fm"
    ).field()

    def __post_init__(self) -> None:
        super().__post_init__()
        asked = {name for name, default, _ in Settings.declared() if getattr(self, name) != default}
        for name in sorted(asked - METHODS[self.method].options - ({"device"} if self.device == "cpu" else set())):
            if takers := [method for method, kind in METHODS.items() if name in kind.options]:
                raise InputError(
                    f"The {name} option has no meaning for {self.method}: it needs the method {one_of(takers)}."
                )

    @property
    def solving(self) -> Method:
        kind = RECIPES[self.recipe] if "recipe" in METHODS[self.method].options else METHODS[self.method]
        return kind(self.device, self.samples, str(self.start) if self.start in STARTS else "run", self.box or BOX_FM)

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"start": self.solving.start, "box_fm": self.solving.box_fm}

    def for_sector(self, sector: Sector) -> Settings:
        """The plain network gives way to Gaussians where it would have too many permutations."""
        if sector.permutations > MAX_PERMUTATIONS and self.solving == Network(self.device):
            return replace(self, method=Gaussians.name, device=None)
        return self

    def check(self, sector: Sector, model: Model) -> None:
        self.solving.check(sector, model, self.states)


@dataclass(frozen=True, kw_only=True)
class SolveRequest(Settings, _Orbital, _OneSystem):
    out: Folder | None = OUT.field()


@dataclass(frozen=True, kw_only=True)
class ScanRequest(Settings, _Orbital, HadronsRequest):
    targets: Sequence[Target] = Option(
        MISSING,
        "pentaquarks, tetraquarks, dibaryons, patterns such as 'QQq~q~' (Q is c or b), or CSV files.",
        "WHAT...",
        is_argument=True,
    ).field()
    isospin: Filter = replace(ISOSPIN, help="Only this isospin; may be repeated.", typed_as=list[str]).field()
    spin: Filter = replace(SPIN, help="Only this spin; may be repeated.", typed_as=list[str]).field()
    method: str = choice(
        "auto",
        "As for solve. With --resonances: smatrix, which auto then means, or scaling.",
        "method",
        METHODS | POLE_METHODS,
        stored_as="method",
    ).field()
    resonances: bool = flag("Find each system's poles, in place of its verdict.", "resonances option").field()
    release: bool = flag("Also bring each unbound system's energy down to its threshold.", "release").field()
    out: Folder | None = OUT.field()
    workers: int | None = number(
        None, "Local workers, by default one for each core", "number of workers", 1, 512
    ).field()
    scheduler: Any = Option(None, "Use an existing Dask cluster: tcp://HOST:PORT.", "ADDRESS", _read_scheduler).field()
    progress: ScanListener | None = PROGRESS.field()  # type: ignore[assignment]

    def __post_init__(self) -> None:
        Options.__post_init__(self)
        if self.method not in (methods := POLE_METHODS if self.resonances else METHODS):
            kind = "resonances" if self.resonances else "verdicts"
            raise InputError(f"A scan for {kind} cannot use the method {self.method}: choose {one_of(methods)}.")
        if not self.resonances:
            super().__post_init__()
            return
        shared = {name for name, _, _ in ResonancesRequest.declared()} | {
            "targets",
            "resonances",
            "workers",
            "scheduler",
        }
        for name, default, _ in self.declared():
            if name not in shared and getattr(self, name) != default:
                raise InputError(f"The {name} option has no meaning for resonances: leave it out.")

    def search(self, sector: Sector) -> ResonancesRequest:
        if sector.orbital:
            raise InputError(f"Resonances are found for L = 0: leave {sector} out of the list.")
        method = SMATRIX if POLE_METHODS[self.method].uses_smatrix else self.method
        settings: dict[str, Any] = {"method": method, "seed": self.seed, "max_time": self.max_time}
        numbers = sector.name, sector.isospin, sector.spin
        return ResonancesRequest(*numbers, model=self.potential, charge_parity=sector.charge_parity, **settings)

    @cached_property
    def sectors(self) -> list[Sector]:
        if self.workers and self.scheduler:
            raise InputError("An existing scheduler has its own workers: give workers or a scheduler, not both.")
        return select(self.targets, self.potential, self.isospin, self.spin, int(self.orbital), self.sign)


@dataclass(frozen=True, kw_only=True)
class ThresholdsRequest(_Orbital, _OneSystem):
    up_to: float | None = number(
        None, "List them up to this mass, and not the last of the low hadrons", "mass", 0.0, unit=" MeV"
    ).field()


@dataclass(frozen=True, kw_only=True)
class ScatterRequest(Numerics, _Orbital, _OneSystem):
    method: str = choice(
        SMATRIX, "smatrix; or gaussian or vmc, from levels in a trap.", "method", [SMATRIX, *METHODS]
    ).field()
    channel: str | None = Option(
        None, "Its two hadrons, as `thresholds` names them.  [default: the lowest]", "HADRONS", _read_channel
    ).field()
    window: Sequence[float] | None = replace(
        WINDOW, help="Masses in MeV.  [default: 50 MeV from the threshold]"
    ).field()
    source_radius: float | None = number(
        None, "Add the femtoscopic correlation, for a Gaussian source", "source radius", 0.3, 10, " fm"
    ).field()
    basis_size: float = BASIS_SIZE.field()

    @property
    def uses_trap(self) -> bool:
        return self.method in METHODS

    def check(self) -> None:
        sector, model = self.sector, self.potential
        if sector.is_hadron:
            raise InputError(f"{sector.name} is a single hadron: scattering needs four quarks or more.")
        if not self.uses_trap:
            if model.flux_tube or not model.is_pairwise(sector.quarks):
                raise InputError(f"The S matrix needs pair potentials, and {model.name} has more: use the method vmc.")
            return
        for name, default, _ in self.declared():
            if name in ("channel", "window", "source_radius", "basis_size") and getattr(self, name) != default:
                raise InputError(f"The {name} option has no meaning for a trap: use the method {SMATRIX}.")
        if not self.solving.has_trap:
            raise InputError(
                f"Scattering needs levels in a trap, which {self.method} does not give: use {SMATRIX}, gaussian or vmc."
            )
        Settings(**vars(self.only(Numerics))).check(sector, model)


@dataclass(frozen=True, kw_only=True)
class ResonancesRequest(_OneSystem):
    method: str = choice(
        SMATRIX, "smatrix, scaling (complex scaling), or auto for both.", "method", POLE_METHODS
    ).field()
    window: Sequence[float] | None = replace(WINDOW, help="In MeV.  [default: the ground-state thresholds]").field()
    closed: bool = flag("Give the levels with the open channels left out.", "closed option", stored_as="closed").field()
    basis_size: float = BASIS_SIZE.field()
    seed: int = SEED.field()
    max_time: float | None = replace(MAX_TIME, help="Give up there.").field()
    out: Folder | None = OUT.field()

    @property
    def searching(self) -> PoleMethod:
        """A meson or baryon, and the closed levels, have only one way."""
        return POLE_METHODS["scaling" if self.closed or self.sector.is_hadron else self.method]

    def identity(self) -> dict[str, Any]:
        return (
            super().identity()
            | {"charge_parity": self.sign}
            | ({"method": self.method} if self.searching.uses_smatrix else {})
        )

    def __str__(self) -> str:
        window = " from {:g} to {:g} MeV".format(*self.window) if self.window else ""
        noun = "closed-channel levels" if self.closed else "S-matrix poles" if self.searching.uses_smatrix else "poles"
        return noun + window + f" with C = {self.sign}" * bool(self.sign)

    def check(self) -> None:
        sector, model = self.sector, self.potential
        if not model.is_pairwise(sector.quarks) or (model.three_body and len(sector.quarks) not in (2, 4)):
            raise InputError(
                f"A search for poles needs pair potentials, and {model.name} has more: choose another model."
            )
        if self.searching.uses_scaling and len(sector.quarks) > MAX_ROTATED:
            raise InputError(
                f"Complex scaling takes up to {MAX_ROTATED} quarks: use the method {SMATRIX} for {sector.name}."
            )
        if self.searching.uses_scaling and (tables := [term.name for term in model.pair_terms if term.form == "table"]):
            raise InputError(f"The term {tables[0]} is a table, which cannot be rotated: give it an analytic form.")
        if self.window and self.window[1] < model.rest_mass(sector.quarks) / MEV / 20:
            raise InputError(f"The window ends at {self.window[1]:g} MeV, far under {sector.name}: give it in MeV.")


@dataclass(frozen=True)
class ReportRequest(Options):
    run: Folder = Option(MISSING, "The folder that --out named in solve or scan.", "RUN", is_argument=True).field()
    _: KW_ONLY
    out: Folder | None = replace(OUT, help="Write there, and not into the run's folder.").field()
    progress: Listener | None = PROGRESS.field()

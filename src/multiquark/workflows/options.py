"""Checks on what users ask for. They import nothing heavy, so bad input is refused at once."""

import re
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from math import inf
from numbers import Integral, Real
from typing import Any, NamedTuple

from multiquark.errors import InputError, one_of
from multiquark.models import Model
from multiquark.system import WAVES, QuantumNumber, System, parse_system, read_number
from multiquark.units import MEV

METHODS, RECIPES, STARTS = (
    ("vmc", "gaussian", "auto", "collocation"),
    ("fast", "paper"),
    ("random", "packet", "gaussian"),
)
DEVICES = ("cpu", "gpu")
MAX_ORBITAL, MAX_STATES, MAX_PERMUTATIONS, MAX_WORKERS = 2, 6, 48, 512
FINEST_PRECISION_MEV = 1e-4
SCATTERING_PRECISION_MEV = 0.1
BOX_FM, BOXES_FM, SAMPLES = 4.0, (0.3, 20), (32, 16384)
MAX_RESONANT, BASIS_SIZES = 5, (0.5, 2.0)
SIGNS = {word: sign for sign, name in (("+", "even"), ("-", "odd")) for word in (sign, f"{sign}1", name)} | {"1": "+"}


class Update(NamedTuple):
    """One report of progress."""

    task: str
    stage: str
    step: int
    mass_mev: float
    error_mev: float
    remaining_mev: float
    """The estimated gain still to come; infinite until there is an estimate."""


class ScanUpdate(NamedTuple):
    """One report of a scan's progress."""

    stage: str
    done: int
    total: int
    bound: int
    failed: int
    seconds_left: float | None


type Listener = Callable[[Update], None]
type ScanListener = Callable[[ScanUpdate], None]


def read_system(name: Any, isospin: Any, spin: Any, orbital: Any, flavours: Iterable[str]) -> System:
    return replace(parse_system(name, isospin, spin, flavours), orbital=read_orbital(orbital))


def read_orbital(orbital: QuantumNumber) -> int:
    text = str(orbital).strip().upper()
    for value in range(MAX_ORBITAL + 1):
        if text == WAVES[value] or read_number(text) == value:
            return value
    raise InputError(f"The orbital momentum cannot be {text[:20]}: it can be {one_of(range(MAX_ORBITAL + 1))}.")


def check_solvable(system: System) -> None:
    if system.permutations > MAX_PERMUTATIONS:
        raise InputError(
            f"{system.name} has {system.permutations} permutations of identical quarks and the solvers take at most "
            f"{MAX_PERMUTATIONS}, so choose a content with no more than four of a kind."
        )


def check_cluster(workers: int | None, scheduler: object) -> None:
    if workers is not None and not (isinstance(workers, Integral) and 1 <= workers <= MAX_WORKERS):
        raise InputError(f"The number of workers cannot be {workers!r}: give 1 to {MAX_WORKERS}.")
    if workers and scheduler:
        raise InputError("An existing scheduler has its own workers: give workers or a scheduler, not both.")
    if isinstance(scheduler, str):
        address = re.fullmatch(r"(?:(?:tcp|tls|wss?|ucxx?)://)?(?:[\w.-]+|\[[\w:.%]+\]):(\d{1,5})", scheduler)
        if not address or int(address[1]) >= 2**16:
            raise InputError(f"The scheduler's address cannot be {scheduler[:80]!r}: write it as tcp://HOST:PORT.")


@dataclass(frozen=True)
class Settings:
    method: str
    precision_mev: float
    seed: int = 0
    max_time: float | None = None
    states: int = 1
    recipe: str = "fast"
    start: str = "random"
    """One of STARTS, or `run` for a saved one."""
    samples: int | None = None
    box_fm: float = BOX_FM
    release: bool = True
    """Whether the energy of an unbound system is also brought down to its threshold, without the trap."""
    device: str | None = None

    @classmethod
    def read(
        cls,
        method: str,
        precision: float,
        seed: int,
        max_time: float | None,
        *,
        states: int = 1,
        recipe: str = "fast",
        start: object = "random",
        samples: int | None = None,
        box: float | None = None,
        release: bool = True,
        device: str | None = None,
    ) -> Settings:
        method, recipe = _choice("method", method, METHODS), _choice("recipe", recipe, RECIPES)
        device = device and _choice("device", "gpu" if str(device).strip().lower() == "cuda" else device, DEVICES)
        start = word if isinstance(start, str) and (word := start.strip().lower()) in STARTS else "run"
        if not (isinstance(precision, Real) and FINEST_PRECISION_MEV <= precision < inf):
            raise InputError(
                f"The precision cannot be {precision!r}: give a number of MeV from {FINEST_PRECISION_MEV} up."
            )
        if not (isinstance(states, Integral) and 1 <= states <= MAX_STATES):
            raise InputError(f"The number of states cannot be {states!r}: give 1 to {MAX_STATES}.")
        if not (max_time is None or (isinstance(max_time, Real) and max_time > 0)):
            raise InputError(f"The time limit cannot be {max_time!r}: give a positive number of seconds.")
        if not (samples is None or (isinstance(samples, Integral) and SAMPLES[0] <= samples <= SAMPLES[1])):
            raise InputError(f"The number of samples cannot be {samples!r}: give {SAMPLES[0]} to {SAMPLES[1]}.")
        if not (box is None or (isinstance(box, Real) and BOXES_FM[0] <= box <= BOXES_FM[1])):
            raise InputError(f"The box cannot be {box!r}: give {BOXES_FM[0]} to {BOXES_FM[1]} fm.")
        for option, given, methods in (
            ("recipe", recipe != "fast", ["vmc"]),
            ("start", start != "random", ["vmc"]),
            ("samples", samples, ["vmc", "collocation"]),
            ("box", box, ["collocation"]),
            ("device", device == "gpu", ["vmc", "auto", "collocation"]),
        ):
            if given and method not in methods:
                raise InputError(
                    f"The {option} option has no meaning for {method}: it needs the method {one_of(methods)}."
                )
        if recipe == "paper" and states > 1:
            raise InputError("The paper's recipe finds the ground state only: use the fast recipe for more states.")
        numbers = (float(precision), _seed(seed), max_time, int(states))
        return cls(
            method,
            *numbers,
            recipe,
            start,
            samples and int(samples),
            float(box or BOX_FM),
            bool(release),
            device or None,
        )

    @property
    def uses_traps(self) -> bool:
        """The two papers' own methods have none."""
        return self.method != "collocation" and self.recipe != "paper"

    def identity(self) -> dict[str, Any]:
        """What a finished result depends on."""
        return {name: value for name, value in asdict(self).items() if name not in ("max_time", "device")}

    def check(self, system: System, model: Model) -> None:
        """Refuse what this method cannot do for this system."""
        check_solvable(system)
        if model.flux_tube and not system.is_hadron:
            raise InputError(f"The flux tube is defined for baryons only: solve {system.name} in a model without it.")
        if self.method == "gaussian" and not model.is_pairwise(system.quarks):
            raise InputError(
                f"The Gaussian solver needs pair potentials, and {model.name} has more: use the method vmc."
            )
        if self.recipe == "paper" and system.orbital > 1:
            raise InputError("The paper's network fixes the parity but not L, so it takes L = 0 or 1.")
        if self.method == "collocation" and system.orbital:
            raise InputError("Collocation takes L = 0 only: use vmc or gaussian.")


@dataclass(frozen=True)
class Search:
    """The settings of `resonances`."""

    window_mev: tuple[float, float] | None
    charge_parity: str | None
    closed: bool
    basis_size: float
    seed: int

    @classmethod
    def read(cls, window: Any, charge_parity: object, closed: bool, basis_size: float, seed: int) -> Search:
        if window is not None:
            edges = list(window) if isinstance(window, Iterable) else []
            if not (len(edges) == 2 and all(isinstance(e, Real) for e in edges) and 0 <= edges[0] < edges[1] < inf):
                raise InputError(f"The window cannot be {window!r}: give two masses in MeV, the lower one first.")
            window = (float(edges[0]), float(edges[1]))
        sign = SIGNS.get(str(charge_parity).strip().lower().replace("−", "-"))
        if charge_parity is not None and not sign:
            raise InputError(f"The charge parity cannot be {str(charge_parity)[:20]!r}: give + or -.")
        if not (isinstance(basis_size, Real) and BASIS_SIZES[0] <= basis_size <= BASIS_SIZES[1]):
            raise InputError(f"The basis size cannot be {basis_size!r}: give {BASIS_SIZES[0]} to {BASIS_SIZES[1]}.")
        return cls(window, sign, bool(closed), float(basis_size), _seed(seed))

    def __str__(self) -> str:
        window = " from {:g} to {:g} MeV".format(*self.window_mev) if self.window_mev else ""
        parity = f" with C = {self.charge_parity}" if self.charge_parity else ""
        return ("closed-channel levels" if self.closed else "poles") + window + parity

    def charge_parities(self, system: System) -> list[str | None]:
        """Those to solve for. A meson's is (−1)^(L + S)."""
        if system.conjugate() != system:
            return [None]
        possible = ["+-"[int(system.spin) % 2]] if system.is_hadron else ["+", "-"]
        return [parity for parity in possible if self.charge_parity in (None, parity)]

    def check(self, system: System, model: Model) -> None:
        if len(system.quarks) > MAX_RESONANT:
            raise InputError(f"Resonances are found for up to {MAX_RESONANT} quarks: use solve for {system.name}.")
        if not model.is_pairwise(system.quarks) or (model.three_body and len(system.quarks) % 2):
            raise InputError(f"Complex scaling needs pair potentials, and {model.name} has more: choose another model.")
        if tables := [term.name for term in model.pair_terms if term.form == "table"]:
            raise InputError(f"The term {tables[0]} is a table, which cannot be rotated: give it an analytic form.")
        if self.charge_parity and self.charge_parity not in self.charge_parities(system):
            raise InputError(f"{system} cannot have the charge parity {self.charge_parity}: leave that option out.")
        rest = sum(model.masses[quark.flavour] for quark in system.quarks) / MEV
        if self.window_mev and self.window_mev[1] < rest / 20:
            raise InputError(f"The window ends at {self.window_mev[1]:g} MeV, far under {system.name}: give it in MeV.")


def _seed(seed: object) -> int:
    if not (isinstance(seed, Integral) and int(seed) >= 0):
        raise InputError(f"The seed cannot be {seed!r}: give a whole number from 0 up.")
    return int(seed)


def _choice(kind: str, given: object, allowed: tuple[str, ...]) -> str:
    if (name := str(given).strip().lower()) not in allowed:
        raise InputError(f"There is no {kind} {given!r}: choose {one_of(allowed)}.")
    return name

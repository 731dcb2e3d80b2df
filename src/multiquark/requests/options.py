"""An option: its default, range and help, declared once for Python, the command line and the store."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import MISSING, dataclass, field, fields
from math import inf
from typing import Any

lazy from pydantic_core import SchemaValidator, ValidationError, core_schema  # A tenth of pydantic's own start-up.

from multiquark.errors import InputError, one_of


@dataclass(frozen=True)
class Option:
    default: Any
    help: str = ""
    """An option without one is for Python alone."""
    metavar: str | None = None
    read: Callable[[Any], Any] = lambda value: value
    """From what was typed to the checked value. It raises an `InputError`."""
    typed_as: Any = str
    """On the command line."""
    flags: Sequence[str] = ()
    """Besides its own name."""
    is_argument: bool = False
    stored_as: str | None = None
    """Its name among a stored result's settings, if that result depends on it."""

    def field(self, default: Any = MISSING) -> Any:
        """As a field of a request; with another default, if one is given."""
        return field(default=self.default if default is MISSING else default, metadata={"option": self})


@dataclass(frozen=True)
class Options:
    """Fields that are each an `Option`, and are checked when they are set."""

    def __post_init__(self) -> None:
        for name, default, option in self.declared():
            if (value := getattr(self, name)) is not default:
                object.__setattr__(self, name, option.read(value))

    @classmethod
    def declared(cls) -> list[tuple[str, Any, Option]]:
        """Each one's name and default, in the order of a call."""
        ordered = sorted(fields(cls), key=lambda each: each.kw_only is True)
        return [(each.name, each.default, each.metadata["option"]) for each in ordered]

    def only[Part: Options](self, part: type[Part]) -> Part:
        return part(**{name: getattr(self, name) for name, _, _ in part.declared()})

    def identity(self) -> dict[str, Any]:
        """What a finished result depends on."""
        return {option.stored_as: getattr(self, name) for name, _, option in self.declared() if option.stored_as}


def number(
    default: float | None, help: str, noun: str, low: float, high: float = inf, unit: str = "", **more: Any
) -> Option:
    """From low to high; a whole number if `low` is an int."""
    whole = isinstance(low, int)
    span = f"{low:g} to {high:g}{unit}" if high < inf else f"a {'whole ' * whole}number from {low:g}{unit} up"

    def read(value: object) -> object:
        schema = core_schema.int_schema if whole else core_schema.float_schema
        limits: dict[str, Any] = {"ge": low} | ({"le": high} if high < inf else {} if whole else {"lt": inf})
        return validated(value, schema(**limits), noun, f"give {span}")

    metavar = unit.strip().upper() or ("N" if whole else "FACTOR")
    return Option(default, f"{help} ({span}).", metavar, read, int if whole else float, **more)


def choice(
    default: str | None,
    help: str,
    noun: str,
    names: Iterable[str],
    spellings: dict[str, str] | None = None,
    **more: Any,
) -> Option:
    """One of some names, in any letter case."""

    def read(value: object) -> str:
        name = str(value).strip().lower()
        if (name := (spellings or {}).get(name, name)) not in names:
            raise InputError(f"There is no {noun} {value!r}: choose {one_of(names)}.")
        return name

    return Option(default, help, "NAME", read, **more)


def flag(help: str, noun: str, **more: Any) -> Option:
    def read(value: object) -> object:
        return validated(value or False, core_schema.bool_schema(), noun, "give True or False")

    return Option(False, help, None, read, bool, **more)


def validated(value: object, schema: Any, noun: str, remedy: str) -> Any:
    try:
        return SchemaValidator(schema).validate_python(value)
    except ValidationError:
        raise InputError(f"The {noun} cannot be {' '.join(repr(value).split())[:60]}: {remedy}.") from None

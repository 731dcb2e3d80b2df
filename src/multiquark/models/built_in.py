"""The published models, as tables."""

import tomllib
from importlib import resources
from typing import Any

from multiquark.errors import InputError, one_of
from multiquark.models.formulas import simplified
from multiquark.models.terms import with_formulas

BUILT_IN = ("AL1", "AP1", "AL2", "AP2", "Bhaduri", "BGS", "Salamanca")
# Wu, Meng and Zhu, arXiv:2506.20555, who give them for AL1.
VARIANTS = {"three-body": {"three_body": 2.02e-3}, "flux-tube": {"flux_tube": 0.9204}}


def built_in_name(typed: object) -> str | None:
    """In its own letter case."""
    return next((name for name in BUILT_IN if name.lower() == str(typed).strip().lower()), None)


def built_in_text(name: str) -> str:
    return resources.read_text(__package__, f"{name}.toml")


def built_in_table(source: object) -> dict[str, Any] | None:
    """Of a name in any letter case, such as `AP1` or `al1+three-body`; None if that is no built-in model's."""
    name, *options = (part.strip().lower().replace("_", "-") for part in str(source).split("+"))
    if not (own := built_in_name(name)) or str(source).lower().endswith(".toml"):
        return None
    table = with_formulas(tomllib.loads(built_in_text(own)), simplified)
    for option in sorted(set(options)):
        if option not in VARIANTS:
            raise InputError(f"A model has no option {option[:30]!r}: choose {one_of(VARIANTS)}.")
        if name != "al1":
            key = option.replace("-", "_")
            raise InputError(f"The {option} strength is known for AL1 only: set {key} in a file that extends {own}.")
        table |= VARIANTS[option] | {"name": f"{table['name']}+{option}"}
    return table

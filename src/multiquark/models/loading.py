"""Models by name, and from TOML files. A file is data: reading it runs no code."""

import os
import tomllib
from dataclasses import replace
from importlib import resources
from typing import Any

lazy import tomli_w

from multiquark.errors import InputError, one_of
from multiquark.files import read_user_text, user_path
from multiquark.models.model import Model
lazy from multiquark.models.checks import checked, tidied  # Pydantic is slow to import.

BUILT_IN = ("AL1", "AP1", "AL2", "AP2")
# Wu, Meng and Zhu, arXiv:2506.20555, who give them for AL1.
VARIANTS = {"three-body": {"three_body": 2.02e-3}, "flux-tube": {"flux_tube": 0.9204}}

type ModelSource = str | os.PathLike[str] | Model


def load_model(source: ModelSource) -> Model:
    """A built-in model by its name in any letter case, such as `AP1` or `AL1+three-body`, or a TOML file."""
    if isinstance(source, Model):
        return source
    if model := _built_in(source):
        return model
    path = user_path(source)
    if path.suffix.lower() != ".toml" and not os.path.isfile(path):  # noqa: PTH113 (it takes any text)
        raise InputError(f"There is no model {str(source)[:60]!r}: choose {one_of([*BUILT_IN, 'a TOML file'])}.")
    try:
        table = tomllib.loads(read_user_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML ({error}): `multiquark models AL1` prints an example.") from None

    try:
        table = tidied(table)
        if (parent := table.pop("extends", None)) is not None:
            if not (base := _built_in(parent)):
                raise InputError(f"extends cannot be {parent!r}: choose {one_of(BUILT_IN)}.")
            table = _extended(replace(base, description="").to_dict(), {"name": path.stem} | table)
        return checked({"name": path.stem} | table)
    except InputError as error:
        raise InputError(f"In {path}, {error}") from None


def model_text(source: ModelSource) -> str:
    """A model as TOML; a built-in one with its comments."""
    if (name := str(source).strip().upper()) in BUILT_IN:
        return resources.read_text(__package__, f"{name}.toml")

    return tomli_w.dumps(load_model(source).to_dict())


def _built_in(source: object) -> Model | None:
    name, *options = (part.strip().lower().replace("_", "-") for part in str(source).split("+"))
    if name.upper() not in BUILT_IN or str(source).lower().endswith(".toml"):
        return None
    table = tomllib.loads(model_text(name))
    for option in sorted(set(options)):
        if option not in VARIANTS:
            raise InputError(f"A model has no option {option[:30]!r}: choose {one_of(VARIANTS)}.")
        if name != "al1":
            key = option.replace("-", "_")
            raise InputError(
                f"The {option} strength is known for AL1 only: set {key} in a file that extends {name.upper()}."
            )
        table |= VARIANTS[option] | {"name": f"{table['name']}+{option}"}
    return Model.from_dict(table)


def _extended(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key. A term set to false goes, and one that names another form starts afresh."""
    merged = dict(base)
    for key, value in changes.items():
        old = base.get(key)
        if value is False and isinstance(old, dict):
            del merged[key]
        elif isinstance(value, dict) and isinstance(old, dict) and value.get("form") in (None, old.get("form")):
            merged[key] = _extended(old, value)
        elif isinstance(value, dict) and isinstance(old, dict) and "operator" in old:
            merged[key] = {"operator": old["operator"]} | value
        else:
            merged[key] = value
    return merged

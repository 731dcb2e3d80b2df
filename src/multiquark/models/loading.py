"""Models by name, and from TOML files. A file is data: reading it runs no code."""

import os
import tomllib
from typing import Any

lazy import tomli_w

from multiquark.errors import InputError, one_of, suggestion
from multiquark.files import read_user_text, user_path
from multiquark.models.built_in import BUILT_IN, built_in_name, built_in_table, built_in_text
from multiquark.models.model import Model
lazy from multiquark.models.checks import checked, tidied  # Pydantic is slow to import.

type ModelSource = str | os.PathLike[str] | Model


def load_model(source: ModelSource) -> Model:
    """A built-in model by its name in any letter case, such as `AP1` or `AL1+three-body`, or a TOML file."""
    if isinstance(source, Model):
        return source
    if table := built_in_table(source):
        return Model.from_dict(table)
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
            if not (base := built_in_table(parent)):
                raise InputError(f"extends cannot be {parent!r}: choose {one_of(BUILT_IN)}.")
            _check_units(base.get("parameters", {}), table.get("parameters"))
            table = _extended(base | {"description": ""}, {"name": path.stem} | table)
        return Model.from_dict(checked({"name": path.stem} | table))
    except InputError as error:
        raise InputError(f"In {path}, {error}") from None


def model_text(source: ModelSource) -> str:
    """A model as TOML; a built-in one with its comments."""
    if name := built_in_name(source):
        return built_in_text(name)
    return tomli_w.dumps(load_model(source).to_dict())


def _check_units(old: dict[str, Any], new: Any) -> None:
    """A parameter that grows about a thousandfold was most likely typed in MeV."""
    for name, value in new.items() if isinstance(new, dict) else ():
        if isinstance(value, int | float) and isinstance(old.get(name), float) and 300 < value / old[name] < 3000:
            raise InputError(
                f'parameters.{name} = {value:g} looks like MeV: write it with its unit, as "{value:g} MeV".'
            )


def _extended(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key. A term set to false goes, and one that names another form starts afresh."""
    merged = dict(base)
    for key, value in changes.items():
        old = base.get(key)
        if value is False and isinstance(old, dict):
            del merged[key]
        elif value is False:
            raise InputError(f"terms.{key} is not a term of the model that it extends: {suggestion(key, base)}.")
        elif isinstance(value, dict) and isinstance(old, dict) and value.get("form") in (None, old.get("form")):
            merged[key] = _extended(old, value)
        elif isinstance(value, dict) and isinstance(old, dict) and "operator" in old:
            merged[key] = {"operator": old["operator"]} | value
        else:
            merged[key] = value
    return merged

"""The errors that users see. Each message is one sentence with the cause and the remedy."""

from collections.abc import Iterable
lazy import difflib


class MultiquarkError(Exception):
    """Base of the errors that this package raises on purpose."""


class InputError(MultiquarkError, ValueError):
    """The request is malformed or physically impossible (exit status 2)."""


class SolverError(MultiquarkError, RuntimeError):
    """A calculation failed and could not recover (exit status 1)."""


class StorageError(MultiquarkError, OSError):
    """A result could not be saved (exit status 1)."""

    result: object = None
    """What was computed, where there is just one."""


def one_of(values: Iterable[object]) -> str:
    """The values as a message lists them: `1/2, 3/2 or 5/2`."""
    *first, last = map(str, values)
    return f"{', '.join(first)} or {last}" if first else last


def suggestion(typed: str, known: Iterable[str]) -> str:
    """The remedy for a misspelt word: the nearest one, or else all of them."""
    return f"use {one_of(difflib.get_close_matches(typed, list(known), 1, 0.75) or known)}"

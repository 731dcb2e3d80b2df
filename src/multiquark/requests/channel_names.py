"""A channel, from the names of its two hadrons as people type them."""

import difflib
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from multiquark.errors import InputError, one_of
from multiquark.symmetry.hadron import Hadron
from multiquark.symmetry.sector import MAX_ORBITAL

LEVELS = 3
"""Of each orbital momentum, that a name can mean."""


def read_channel(typed: str, pairs: Sequence[Sequence[Hadron]]) -> tuple[int, tuple[Hadron, ...]]:
    """The place of one of these pairs, and the levels of its hadrons that the text names, in either order."""
    wanted = _letters(typed)
    choices = [(place, tuple(pair)) for place, pair in enumerate(pairs)]
    choices += [(place, own) for place, pair in enumerate(pairs) for own in product(*map(_levels, pair))]
    for place, hadrons in choices:
        if wanted in (_letters("".join(hadron.name for hadron in order)) for order in (hadrons, hadrons[::-1])):
            return place, hadrons
    names = {_letters(name): name for name in (" ".join(hadron.name for hadron in pair) for pair in pairs)}
    nearest = [names[key] for key in difflib.get_close_matches(wanted, names, 8, 0)]
    raise InputError(f"There is no channel {typed[:40]!r} with these quantum numbers: choose {one_of(nearest)}.")


def _levels(hadron: Hadron) -> Iterator[Hadron]:
    for orbital, level in product(range(MAX_ORBITAL + 1), range(LEVELS)):
        yield Hadron(replace(hadron.sector, orbital=orbital), level)


def _letters(text: str) -> str:
    """In lower case, with Greek letters spelt out, and with each hadron's bar and star in one form."""
    text = re.sub(r"\\(?:bar|overline)\s*\{\\?(\w+)\}", r"\1bar", unicodedata.normalize("NFKD", text))
    text = re.sub("[Α-ω]", lambda letter: unicodedata.name(letter[0]).split()[-1].replace("LAMDA", "lambda"), text)
    text = re.sub("[~\u0303-\u0305]", "bar", text.lower().replace("′", "'").replace("star", "*"))
    text = re.sub(r"[\s_^{}$\\/+,;-]", "", text)
    return re.sub(r"\*bar", "bar*", text)

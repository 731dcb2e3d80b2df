"""Arithmetic in a model: numbers with units, named parameters, and the masses of a pair.

A formula is parsed and then walked. It can only add, multiply, raise to a power and apply the FUNCTIONS, so reading one
runs no code.
"""

import ast
import math
import operator
import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from multiquark.errors import InputError, one_of, suggestion
from multiquark.units import HBAR_C, MEV

type Formula = float | str
"""A number in powers of GeV, or text such as `0.181 fm` or `-4/3 * alpha_s`."""

UNITS = {"GeV": (1.0, 1), "MeV": (MEV, 1), "fm": (1 / HBAR_C, -1), "deg": (math.pi / 180, 0)}
"""Each one's size, and its power of GeV."""
FUNCTIONS: dict[str, Callable[[float], float]] = {
    **{name: getattr(math, name) for name in ("sqrt", "exp", "log", "sin", "cos")},
    "ln": math.log,
}
PAIR_NAMES = ("m_i", "m_j", "mu_ij")
"""The two masses and their reduced mass."""
MAX_LENGTH, MAX_DEPTH = 400, 20
"""Of a formula's text, and of parameters that are defined by others."""

_OPERATIONS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")
_UNIT = re.compile(rf"\s*({'|'.join(UNITS)})(?:\s*\*\*\s*(\([-+\d./ ]+\)|[-+]?[\d.]+)|(-?\d))?(?!\w)", re.IGNORECASE)
_QUANTITY = re.compile(rf"(?<![\w.])((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)((?:{_UNIT.pattern})+)", re.IGNORECASE)
_SPELLINGS = {name.lower(): name for name in UNITS}


@lru_cache(maxsize=1024)
def _parsed(text: str) -> ast.expr:
    """A number and its units bind most tightly. Every name gains a leading _, since `lambda` is a word of Python's."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"a formula has at most {MAX_LENGTH} characters, so name some of its parts as parameters")

    def quantity(match: re.Match[str]) -> str:
        units = (f"{unit[1]}**{unit[2] or unit[3] or 1}" for unit in _UNIT.finditer(match[2]))
        return f"({match[1]}*{'*'.join(units)})"

    plain = unicodedata.normalize("NFKC", re.sub("[⁻⁰¹²³⁴-⁹]+", r"^\g<0>", text.strip()))
    plain = re.sub("[−–]", "-", re.sub("[×·⋅]", "*", plain)).replace("^", "**").replace("°", " deg")
    plain = _NAME.sub(lambda name: "_" + _SPELLINGS.get(name[0].lower(), name[0]), _QUANTITY.sub(quantity, plain))
    try:
        tree = ast.parse(plain, mode="eval").body
    except SyntaxError, ValueError, MemoryError, RecursionError:
        tree = None
    if tree is None or "#" in plain or not _is_arithmetic(tree):
        raise InputError('write a number, or arithmetic such as "0.18 fm" or "-4/3 * alpha_s"')
    return tree


def _is_arithmetic(node: ast.expr) -> bool:
    match node:
        case ast.Constant(int() | float()) | ast.Name():
            return True
        case ast.UnaryOp(op, operand):
            return type(op) in _OPERATIONS and _is_arithmetic(operand)
        case ast.BinOp(left, op, right):
            return type(op) in _OPERATIONS and _is_arithmetic(left) and _is_arithmetic(right)
        case ast.Call(ast.Name(name), [argument], []):
            if name[1:] not in FUNCTIONS:
                raise InputError(f"there is no function {name[1:]}, so use {one_of(FUNCTIONS)}")
            return _is_arithmetic(argument)
    return False


def names_in(formula: Formula) -> set[str]:
    """Those of parameters and masses."""
    nodes = ast.walk(_parsed(formula)) if isinstance(formula, str) else ()
    return {node.id[1:] for node in nodes if isinstance(node, ast.Name)} - {*UNITS, *FUNCTIONS, "pi"}


def simplified(value: Any) -> Any:
    """A formula with no names in it, as its number."""
    return Scope()(value) if isinstance(value, str) and not names_in(value) else value


def spelling(formula: Formula) -> Formula:
    """The same for all ways to type one formula."""
    return ast.unparse(_parsed(formula)) if isinstance(formula, str) else formula


class Scope:
    """Gives formulas their values."""

    def __init__(
        self,
        parameters: Mapping[str, Formula] = frozendict(),
        masses: Mapping[str, float] = frozendict(),
        flavours: str = "",
        gev: float = 1.0,
    ) -> None:
        """`flavours` are those of the pair. Values are in a unit of energy in which 1 GeV is `gev`."""
        self._arguments, self.parameters = (parameters, masses, flavours), parameters
        self._known = {name: size * gev**power for name, (size, power) in UNITS.items()} | {"pi": math.pi}
        self._known |= {f"m_{flavour}": gev * mass for flavour, mass in masses.items()}
        if flavours:
            a, b = (gev * masses[flavour] for flavour in flavours)
            self._known |= zip(PAIR_NAMES, (a, b, a * b / (a + b)), strict=True)
        self._open: list[str] = []

    def __call__(self, formula: Formula) -> float:
        if not isinstance(formula, str):
            return formula
        try:
            value = self._value(_parsed(formula))
        except InputError:
            raise
        except ArithmeticError, ValueError, RecursionError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError("it has no finite value, so check its divisions, roots and logarithms")
        return value

    def dimension(self, formula: str) -> float | None:
        """Its power of GeV; or None unless it has units, and so has every parameter in it."""
        if not (self._has_units(formula) and (value := self(formula))):
            return None
        return round(math.log2(abs(Scope(*self._arguments, gev=2.0)(formula) / value) or 1), 6)

    def _has_units(self, formula: Formula) -> bool:
        """Whether all the numbers from which it is built have them."""
        reached, waiting = {formula}, [formula]
        while waiting:
            new = {self.parameters[name] for name in names_in(waiting.pop()) & self.parameters.keys()} - reached
            reached, waiting = reached | new, [*waiting, *new]
        plain = [each for each in reached if not names_in(each) & self.parameters.keys()]
        return all(isinstance(each, str) and re.search("(?i)[GM]eV|fm", each) for each in plain)

    def _value(self, node: ast.expr) -> float:
        match node:
            case ast.UnaryOp(op, operand):
                return _OPERATIONS[type(op)](self._value(operand))
            case ast.BinOp(left, op, right):
                return _OPERATIONS[type(op)](self._value(left), self._value(right))
            case ast.Call(ast.Name(name), [argument]):
                return FUNCTIONS[name[1:]](self._value(argument))
            case ast.Name(name):
                return self._named(name[1:])
        return float(ast.literal_eval(node))

    def _named(self, name: str) -> float:
        if name not in self._known:
            if name not in self.parameters:
                known = [*self.parameters, *self._known]
                raise InputError(
                    f"{name} has no value here, so give it under [parameters], or {suggestion(name, known)}"
                )
            if name in self._open or len(self._open) > MAX_DEPTH:
                raise InputError(f"{name} is defined by itself or by too long a chain, so give it a number")
            self._open.append(name)
            self._known[name] = self(self.parameters[name])
            self._open.pop()
        return self._known[name]

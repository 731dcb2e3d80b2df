"""A Numba type for WIDTH numbers that go through arithmetic together, in the processor's vector registers.

With it a formula is written as for one matrix element and computes WIDTH of them. Nothing is left to the compiler's
own vectoriser, so no sum is reordered and every build gives the same digits. All that depends on Numba's version
is in this file: its low-level extension interface, and the keeping of compiled code between runs.
"""

import operator
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial, wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import llvmlite
import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from multiquark import cache
from multiquark.threads import fork_safe_lock

WIDTH = 16
OCTAVES, PIECE_BITS, COEFFICIENTS = 44, 3, 8
"""A piecewise polynomial covers 2^(−OCTAVES) to 2^OCTAVES, with 2^PIECE_BITS equal pieces in each octave. The leading
bits of a number then name its piece, and a piece's coefficients fill one cache line."""
PIECES = 2 * OCTAVES * 2**PIECE_BITS
SOURCES = ("solvers/gaussian/kernel.py", "solvers/gaussian/lanes.py")
"""The only files of ours on which compiled code may depend."""
_compiling = fork_safe_lock()
_jit: Any = partial(numba.njit, error_model="numpy", nogil=True)
_intrinsic = cast(Callable[[Callable[..., Any]], Any], intrinsic)
_VECTOR, _INTEGERS = ir.VectorType(ir.DoubleType(), WIDTH), ir.VectorType(ir.IntType(64), WIDTH)

type Lanes = Any
"""A value of the type below, or an array of them. Both exist only in compiled code."""


def tiled(array: np.ndarray) -> np.ndarray:
    """With WIDTH rows at a time side by side in a last axis, and starting on a cache line."""
    return aligned(array.reshape(-1, WIDTH, *array.shape[1:]).transpose(0, *range(2, array.ndim + 1), 1))


def aligned(array: np.ndarray) -> np.ndarray:
    """A copy that starts on a cache line."""
    space = np.empty(array.size + 7)
    first = -space.ctypes.data // 8 % 8
    result = space[first : first + array.size].reshape(array.shape)
    result[...] = array
    return result


def compiled(function: Callable[..., None]) -> Callable[..., None]:
    """`numba.njit`, with the machine code kept in the package's cache."""
    by_types: dict[tuple[Any, ...], Callable[..., None]] = {}

    @wraps(function)
    def call(*arguments: Any) -> None:
        for code in list(by_types.values()):
            with suppress(TypeError):  # It is for other types. To find them first would take longer than most calls.
                return code(*arguments)
        kinds = tuple(map(numba.typeof, arguments))
        with _compiling:
            if kinds not in by_types:
                by_types[kinds] = _stored(function, kinds)
        return by_types[kinds](*arguments)

    return call


def _stored(function: Callable[..., None], kinds: tuple[Any, ...]) -> Any:
    """Numba runs whatever its cache files hold, so it sees only checked copies of them, in a temporary folder."""
    name, code = repr((function.__name__, kinds, _build())), _jit(function)
    with suppress(OSError, RuntimeError), TemporaryDirectory() as temporary:  # There may be no room, or no such folder.
        with _caching_in(temporary):
            cached = _jit(function, cache=True)
        folder, stored = Path(cached.stats.cache_path), cache.read_bytes(name, SOURCES)
        for file, content in (pickle.loads(stored) if stored else {}).items():
            (folder / file).write_bytes(content)
        try:
            cached.compile(kinds)
        finally:  # If only the saving failed, the code is good.
            code = cached if cached.signatures else code
        if cached.stats.cache_misses:
            cache.write_bytes(name, pickle.dumps({file.name: file.read_bytes() for file in folder.iterdir()}), SOURCES)
    code.compile(kinds)
    code.disable_compile()
    return code


@contextmanager
def _caching_in(folder: str) -> Iterator[None]:
    """Numba reads these settings as it wraps a function, so they are changed for that moment alone."""
    config: Any = numba.config
    usual = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = folder, "UserProvidedCacheLocator"
    try:
        yield
    finally:
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = usual


def _build() -> tuple[object, ...]:
    """All else on which machine code depends. A cluster's nodes may share a folder and differ in their processors."""
    settings = {name: value for name, value in vars(numba.config).items() if name.isupper()}
    relevant = {name: value for name, value in settings.items() if "THREAD" not in name and "CACHE" not in name}
    processor = binding.get_process_triple(), binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    return sys.version, numba.__version__, llvmlite.__version__, np.__version__, processor, relevant


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _Lanes()
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _unpacked(builder: Any, values: Any) -> list[Any]:
    return [builder.extract_value(values, k) for k in range(len(values.type))]


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """A number in every lane."""
    if kind == _LANES:
        return value
    first = builder.insert_element(_VECTOR(None), context.cast(builder, value, kind, types.float64), ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _lanewise(build: Callable[..., Any]) -> Any:
    """A compiled function of lanes or plain numbers, from what builds its instruction."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = zip(_unpacked(builder, values[0]), signature.args[0], strict=True)
        return build(builder, *(_spread(context, builder, *operand) for operand in operands))

    return intrinsic(lambda typing, *kinds: (_LANES(types.StarArgTuple.from_types(kinds)), generate))


def _llvm(name: str) -> Any:
    def build(builder: Any, *operands: Any) -> Any:
        kind, symbol = ir.FunctionType(_VECTOR, [_VECTOR] * len(operands)), f"llvm.{name}.v{WIDTH}f64"
        return builder.call(builder.module.globals.get(symbol) or ir.Function(builder.module, kind, symbol), operands)

    return _lanewise(build)


def _arithmetic(instruction: str, *operators: Any) -> None:
    compiled = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    for function in operators:
        overload(function)(lambda a, b: (lambda a, b: compiled(a, b)) if _LANES in (a, b) else None)


_arithmetic("fadd", operator.add, operator.iadd)
_arithmetic("fsub", operator.sub, operator.isub)
_arithmetic("fmul", operator.mul, operator.imul)
_arithmetic("fdiv", operator.truediv)
full = _lanewise(lambda builder, value: value)
sqrt = _llvm("sqrt")


def _piece_bits(builder: Any, value: Any) -> tuple[Any, Any]:
    """The value, brought within the pieces even if it is no number; and the leading bits that name its piece."""
    for comparison, limit in (">", 2.0**-OCTAVES), ("<", np.nextafter(2.0**OCTAVES, 0)):
        edge = _VECTOR([float(limit)] * WIDTH)
        value = builder.select(builder.fcmp_ordered(comparison, value, edge), value, edge)
    return value, builder.lshr(builder.bitcast(value, _INTEGERS), _INTEGERS([52 - PIECE_BITS] * WIDTH))


@_lanewise
def piece(builder: Any, value: Any) -> Any:
    """Where a value's coefficients start in a table. These lanes hold integers, which only `coefficient_pair` reads."""
    number = builder.sub(_piece_bits(builder, value)[1], _INTEGERS([(1023 - OCTAVES) << PIECE_BITS] * WIDTH))
    return builder.bitcast(builder.mul(number, _INTEGERS([COEFFICIENTS] * WIDTH)), _VECTOR)


@_lanewise
def from_centre(builder: Any, value: Any) -> Any:
    """A value less the centre of its piece."""
    value, bits = _piece_bits(builder, value)
    start = builder.shl(bits, _INTEGERS([52 - PIECE_BITS] * WIDTH))
    return builder.fsub(value, builder.bitcast(builder.or_(start, _INTEGERS([1 << 51 - PIECE_BITS] * WIDTH)), _VECTOR))


def _shuffled(builder: Any, first: Any, second: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(places))(places))


def _joined(builder: Any, parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    first, second = _joined(builder, parts[: len(parts) // 2]), _joined(builder, parts[len(parts) // 2 :])
    return _shuffled(builder, first, second, list(range(2 * len(first.type))))


@_intrinsic
def coefficient_pair(typing: Any, tables: Any, start: Any, pieces: Any, place: Any) -> Any:
    """The two numbers from `tables.flat[start + pieces[place]]` on, for each lane. A gather would be slower."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        numbers = builder.gep(context.make_array(tables)(context, builder, values[0]).data, [values[1]])
        own = builder.gep(context.make_array(pieces)(context, builder, values[2]).data, [values[3]])
        offsets, pair = builder.bitcast(own, ir.IntType(64).as_pointer()), ir.VectorType(ir.DoubleType(), 2)
        places = [builder.load(builder.gep(offsets, [ir.IntType(64)(lane)])) for lane in range(WIDTH)]
        loaded = [builder.load(builder.bitcast(builder.gep(numbers, [k]), pair.as_pointer()), align=8) for k in places]
        even, odd = _joined(builder, loaded[::2]), _joined(builder, loaded[1::2])
        first = [lane // 2 * 2 + lane % 2 * WIDTH for lane in range(WIDTH)]
        both = [_shuffled(builder, even, odd, [k + step for k in first]) for step in (0, 1)]
        return context.make_tuple(builder, signature.return_type, both)

    return types.UniTuple(_LANES, 2)(tables, types.intp, pieces, types.intp), generate


@_intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """The sum over the lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = ir.DoubleType()(0)
        for lane in range(WIDTH):
            result = builder.fadd(result, builder.extract_element(values[0], ir.IntType(32)(lane)))
        return result

    return types.float64(lanes), generate


def _array(context: Any, builder: Any, kind: Any, data: Any, shape: list[Any]) -> Any:
    array, strides = context.make_array(kind)(context, builder), [context.get_constant(types.intp, 8 * WIDTH)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    layout = {"shape": shape, "strides": strides, "itemsize": strides[-1], "meminfo": None}
    context.populate_array(array, data=builder.bitcast(data, array.data.type), **layout)
    return array._getvalue()


@_intrinsic
def view(typing: Any, array: Any) -> Any:
    """A contiguous array with a last axis of WIDTH, as an array of lanes. Its memory must be the Python caller's."""
    kind = types.Array(_LANES, array.ndim - 1, "C", aligned=False)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = context.make_array(array)(context, builder, values[0])
        return _array(context, builder, kind, source.data, _unpacked(builder, source.shape)[:-1])

    return (kind(array), generate) if array.layout == "C" else None


@_intrinsic
def scratch(typing: Any, lengths: Any) -> Any:
    """A small array of lanes on the caller's stack, not initialised."""
    kind = types.Array(_LANES, len(lengths), "C")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        shape = _unpacked(builder, values[0])
        count = context.get_constant(types.intp, 1)
        for length in shape:
            count = builder.mul(count, length)
        return _array(context, builder, kind, builder.alloca(_VECTOR, count), shape)

    return kind(types.UniTuple(types.intp, len(lengths))), generate

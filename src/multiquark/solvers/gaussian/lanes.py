"""A Numba type for WIDTH numbers that go through arithmetic together, in the processor's vector registers.

With it a formula is written as for one matrix element and computes WIDTH of them. Nothing is left to the compiler's
own vectoriser, so no sum is reordered and every build gives the same digits.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16
_intrinsic = cast(Callable[[Callable[..., Any]], Any], intrinsic)
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)

type Lanes = Any
"""A value of the type below, or an array of them. Both exist only in compiled code."""


def tiled(array: np.ndarray) -> np.ndarray:
    """With WIDTH rows at a time side by side in a last axis, and starting on a cache line."""
    rows = array.reshape(-1, WIDTH, *array.shape[1:]).transpose(0, *range(2, array.ndim + 1), 1)
    space = np.empty(array.size + 7)
    first = -space.ctypes.data // 8 % 8
    result = space[first : first + array.size].reshape(rows.shape)
    result[...] = rows
    return result


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _Lanes()
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """A number in every lane."""
    if kind == _LANES:
        return value
    first = builder.insert_element(_VECTOR(None), context.cast(builder, value, kind, types.float64), ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _lanewise(build: Callable[..., Any]) -> Any:
    """A compiled function of lanes or plain numbers, from what builds its instruction."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = zip(cgutils.unpack_tuple(builder, values[0]), signature.args[0], strict=True)
        return build(builder, *(_spread(context, builder, *operand) for operand in operands))

    return intrinsic(lambda typing, *kinds: (_LANES(types.StarArgTuple.from_types(kinds)), generate))


def _llvm(name: str) -> Any:
    def build(builder: Any, *operands: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(operands))
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64"), operands)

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
sqrt, power = _llvm("sqrt"), _llvm("pow")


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
        return _array(context, builder, kind, source.data, cgutils.unpack_tuple(builder, source.shape)[:-1])

    return (kind(array), generate) if array.layout == "C" else None


@_intrinsic
def scratch(typing: Any, lengths: Any) -> Any:
    """A small array of lanes on the caller's stack, not initialised."""
    kind = types.Array(_LANES, len(lengths), "C")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        shape = cgutils.unpack_tuple(builder, values[0])
        count = context.get_constant(types.intp, 1)
        for length in shape:
            count = builder.mul(count, length)
        return _array(context, builder, kind, builder.alloca(_VECTOR, count), shape)

    return kind(types.UniTuple(types.intp, len(lengths))), generate

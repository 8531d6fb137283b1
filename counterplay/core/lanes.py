"""Eight numbers that a kernel treats as one, so that one sweep solves for eight rewards.

Inside a kernel, `load(table, row)` gives a row of a C-ordered `[row, WIDTH]` table as one value of
LLVM's vector type, with its arithmetic. Numba does not find these instructions by itself. Each
lane gets the IEEE result that it would get alone, on any processor.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from counterplay.core.checks import Floats

WIDTH = 8

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


def table(rows: int) -> Floats:
    """Zeros `[rows, WIDTH]`, placed so that no row straddles two cache lines."""
    spare = np.zeros((rows + 1) * WIDTH)
    first = -spare.ctypes.data // spare.itemsize % WIDTH
    return spare[first : first + rows * WIDTH].reshape(rows, WIDTH)


class _LanesType(types.Type):
    pass


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = _LanesType("Lanes")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]])


@intrinsic
def load(_: Any, source: Any, row: Any) -> Any:
    """A row of a table."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _LANES(source, types.intp), emit


@intrinsic
def store(_: Any, target: Any, row: Any, value: Any) -> Any:
    """Write a row of a table."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(target, types.intp, _LANES), emit


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """One number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _VECTOR(ir.Undefined)
        for lane in range(WIDTH):
            vector = builder.insert_element(vector, arguments[0], ir.IntType(32)(lane))
        return vector

    return _LANES(types.float64), emit


@intrinsic
def where_above(_: Any, first: Any, second: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane, `then if first > second else otherwise`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return _LANES(_LANES, _LANES, _LANES, _LANES), emit


@intrinsic
def any_above(_: Any, first: Any, second: Any) -> Any:
    """Whether `first > second` in any lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *arguments), ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(_LANES, _LANES), emit


def _define(symbol: Callable[[Any, Any], Any], instruction: str) -> None:
    type_callable(symbol)(lambda _: lambda a, b: _LANES if a == b == _LANES else None)
    lower_builtin(symbol, _LANES, _LANES)(
        lambda context, builder, signature, arguments: getattr(builder, instruction)(*arguments)
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

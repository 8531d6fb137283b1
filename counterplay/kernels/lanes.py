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
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typing import Signature
from numba.extending import lower_builtin, models, register_model, type_callable

from counterplay.kernels.arrays import Floats
from counterplay.kernels.interpreting import generated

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
    def __init__(self, manager: DataModelManager, kind: types.Type) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = _LanesType("Lanes")


def _address(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: list[ir.Value]
) -> ir.Value:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]])


@generated(lambda source, row: source[row].copy())
def load(_: object, source: types.Type, row: types.Type) -> Any:
    """A row of a table."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: list[ir.Value]
    ) -> ir.Value:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _LANES(source, types.intp), emit


@generated(operator.setitem)
def store(_: object, target: types.Type, row: types.Type, value: types.Type) -> Any:
    """Write a row of a table."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: list[ir.Value]
    ) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(target, types.intp, _LANES), emit


@generated(lambda number: np.full(WIDTH, float(number)))
def spread(_: object, number: types.Type) -> Any:
    """One number in every lane."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: list[ir.Value]
    ) -> ir.Value:
        vector = _VECTOR(ir.Undefined)
        for lane in range(WIDTH):
            vector = builder.insert_element(vector, arguments[0], ir.IntType(32)(lane))
        return vector

    return _LANES(types.float64), emit


@generated(lambda first, second, then, otherwise: np.where(first > second, then, otherwise))
def where_above(
    _: object, first: types.Type, second: types.Type, then: types.Type, otherwise: types.Type
) -> Any:
    """Lane by lane, `then if first > second else otherwise`."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: list[ir.Value]
    ) -> ir.Value:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return _LANES(_LANES, _LANES, _LANES, _LANES), emit


@generated(lambda first, second: (first > second).any())
def any_above(_: object, first: types.Type, second: types.Type) -> Any:
    """Whether `first > second` in any lane."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: list[ir.Value]
    ) -> ir.Value:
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

"""A numba type that holds eight numbers, and does the same arithmetic on all of them at once.

The compiler vectorises only long inner loops. Those of a small factorisation are short, so its running sums would go
through memory at every step. A value of this type stays in registers, on any processor.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
VECTOR = ir.VectorType(ir.DoubleType(), LANES)
FAST = ("fast",)


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


lanes = LanesType()
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


def _operands(context: Any, builder: Any, kinds: tuple, values: tuple) -> list:
    """A plain number fills every lane."""

    def spread(kind: Any, value: Any) -> Any:
        first = builder.insert_element(
            VECTOR(None), context.cast(builder, value, kind, types.float64), ir.IntType(32)(0)
        )
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return [value if kind == lanes else spread(kind, value) for kind, value in zip(kinds, values, strict=True)]


def _address(context: Any, builder: Any, kinds: tuple, values: tuple) -> Any:
    rows = context.make_array(kinds[0])(context, builder, values[0])
    return builder.gep(builder.bitcast(rows.data, VECTOR.as_pointer()), [values[1]])


@intrinsic
def load(_: Any, rows: Any, index: Any) -> tuple:
    """A row of a contiguous (n, LANES) float64 array. The index is not checked."""

    def generate(context: Any, builder: Any, signature: Any, values: tuple) -> Any:
        return builder.load(_address(context, builder, signature.args, values), align=8)

    return lanes(rows, types.intp), generate


@intrinsic
def store(_: Any, rows: Any, index: Any, value: Any) -> tuple:
    def generate(context: Any, builder: Any, signature: Any, values: tuple) -> Any:
        [vector] = _operands(context, builder, signature.args[2:], values[2:])
        builder.store(vector, _address(context, builder, signature.args, values), align=8)
        return context.get_dummy_value()

    return types.none(rows, types.intp, value), generate


@intrinsic
def root(_: Any, value: Any) -> tuple:
    def generate(context: Any, builder: Any, signature: Any, values: tuple) -> Any:
        name, kind = f"llvm.sqrt.v{LANES}f64", ir.FunctionType(VECTOR, [VECTOR])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

    return lanes(lanes), generate


@intrinsic
def if_below(_: Any, value: Any, limit: Any, then: Any, otherwise: Any) -> tuple:
    def generate(context: Any, builder: Any, signature: Any, values: tuple) -> Any:
        left, right, *choices = _operands(context, builder, signature.args, values)
        return builder.select(builder.fcmp_ordered("<", left, right), *choices)

    return lanes(value, limit, then, otherwise), generate


def _define(instruction: str, *operators: Callable) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> tuple:
        def generate(context: Any, builder: Any, signature: Any, values: tuple) -> Any:
            return getattr(builder, instruction)(*_operands(context, builder, signature.args, values), flags=FAST)

        return lanes(left, right), generate

    for own in operators:
        overload(own)(lambda left, right: (lambda left, right: apply(left, right)) if lanes in (left, right) else None)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul)
_define("fdiv", operator.truediv)

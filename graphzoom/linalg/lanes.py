"""Short float32 vectors that kernels can keep in registers, and software prefetch.

numba vectorises a loop over an array, but stores the running sum to memory at every step. A `Lanes` value
is an LLVM vector, which stays in whatever vector registers the machine has. Positions count elements from
the start of a C-contiguous array, and are not checked.
"""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

intrinsic: Any = extending.intrinsic  # callers do not pass the first argument, whatever numba's hints say
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
LINE = 16  # float32 values in a cache line
AHEAD = 96  # cache lines to have on their way; with a quarter as many, a large product takes twice as long


class Lanes(types.Type):
    """The numba type of `width` float32 values, `width` being a power of 2."""

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Lanes({width})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(_FLOAT, lanes.width))


def _address(context: Any, builder: Any, kind: Any, arguments: Any, target: Any) -> Any:
    array, at = arguments[:2]
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), target.as_pointer())


def _holds(array: Any, *kinds: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype in kinds and array.layout == "C"


def _pick(builder: Any, vector: Any, places: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(places)), list(places)))


@intrinsic(prefer_literal=True)
def splat(_: Any, value: Any, width: Any) -> Any:
    """`width` copies of `value`."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    lanes = Lanes(width.literal_value)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        empty = ir.Constant(context.get_value_type(lanes), None)
        return _pick(builder, builder.insert_element(empty, arguments[0], _INT(0)), [0] * lanes.width)

    return lanes(types.float32, width), build


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, at: Any, width: Any) -> Any:
    """`array.flat[at : at + width]` of a float32 or int8 array, as floats."""
    if not _holds(array, types.float32, types.int8) or not isinstance(width, types.IntegerLiteral):
        return None
    lanes = Lanes(width.literal_value)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = ir.VectorType(context.get_value_type(array.dtype), lanes.width)
        address = _address(context, builder, array, arguments, stored)
        values = builder.load(address, align=array.dtype.bitwidth // 8)
        return builder.sitofp(values, context.get_value_type(lanes)) if array.dtype == types.int8 else values

    return lanes(array, types.intp, width), build


@intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """`array.flat[at : at + width] = lanes`. For int8 they are rounded, and must be in its range."""
    if not _holds(array, types.float32, types.int8):
        return None

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values = arguments[2]
        if array.dtype == types.int8:  # after adding 1.5 · 2²³, the lowest bits hold the nearest integer
            values = builder.fadd(values, ir.Constant(values.type, [1.5 * 2**23] * lanes.width))
            values = builder.bitcast(values, ir.VectorType(_INT, lanes.width))
            values = builder.trunc(values, ir.VectorType(ir.IntType(8), lanes.width))
        address = _address(context, builder, array, arguments, values.type)
        builder.store(values, address, align=array.dtype.bitwidth // 8)

    return types.void(array, types.intp, lanes), build


@intrinsic
def multiply_add(_: Any, first: Any, second: Any, addend: Any) -> Any:
    """`first * second + addend`, lane by lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(*arguments[:2], flags=["contract"])
        return builder.fadd(product, arguments[2], flags=["contract"])

    return addend(addend, addend, addend), build


def _larger(builder: Any, first: Any, second: Any) -> Any:
    """Sizes of floats sort like their bits, and NaN then counts as the largest."""
    kind = ir.VectorType(_INT, first.type.count)
    mask = ir.Constant(kind, [0x7FFFFFFF] * kind.count)
    sizes = [builder.and_(builder.bitcast(each, kind), mask) for each in (first, second)]
    return builder.bitcast(builder.select(builder.icmp_signed(">", *sizes), *sizes), first.type)


@intrinsic
def larger(_: Any, first: Any, second: Any) -> Any:
    """The larger absolute value, lane by lane."""
    return first(first, first), lambda context, builder, signature, arguments: _larger(builder, *arguments)


def _by_halving(join: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        while half := vector.type.count // 2:
            halves = _pick(builder, vector, range(half)), _pick(builder, vector, range(half, 2 * half))
            vector = join(builder, *halves)
        return builder.extract_element(vector, _INT(0))

    return build


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes."""
    return types.float32(lanes), _by_halving(ir.IRBuilder.fadd)


@intrinsic
def largest(_: Any, lanes: Any) -> Any:
    """The largest absolute value of the lanes."""
    return types.float32(lanes), _by_halving(_larger)


def _prefetcher(array: Any, offsets: Iterable[int]) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = _address(context, builder, array, arguments, ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [start.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in offsets:
            address = builder.gep(start, [_INT(offset)])
            builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # to read, keep close, as data

    return build


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to fetch the cache line of `array.flat[at]`. A position out of range does no harm."""
    return types.void(array, types.intp), _prefetcher(array, [0])


@intrinsic(prefer_literal=True)
def prefetch_span(_: Any, array: Any, at: Any, count: Any) -> Any:
    """The same for all the lines of `array.flat[at : at + count]`, wherever in a line that starts."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    size = array.dtype.bitwidth // 8
    items = range(0, count.literal_value * size, size)
    return types.void(array, types.intp, count), _prefetcher(
        array, sorted({*items[:: 64 // size], *items[-1:]})
    )

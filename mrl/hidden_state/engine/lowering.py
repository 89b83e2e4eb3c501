"""Registers each `Struct` as a Numba type, through `numba.extending`.

Numba's own mutable classes have compiled constructors and accessors, which would take longer to
compile than the learners do, and cannot be stepped through in a debugger.
"""

import functools
import inspect
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, from_dtype, types
from numba.core.typing.templates import AttributeTemplate

from mrl.hidden_state.engine import structs
from mrl.hidden_state.engine.compiling import JIT_OPTIONS

INT64 = ir.IntType(64)


class StructType(types.Opaque):
    """A `Struct` or a dataclass of settings, represented by the address of its block."""

    cls: type

    def __reduce__(self) -> Any:
        return get_numba_type, (self.cls,)


class ChoiceType(types.Opaque):
    """A `Literal` string setting, represented by its hash."""


extending.register_model(ChoiceType)(extending.models.OpaqueModel)


@functools.cache
def get_numba_type(member: Any) -> Any:
    """Return the Numba type of one of a struct's members, registering it on first use."""
    if isinstance(member, structs.Array):
        return types.Array(from_dtype(np.dtype(member.dtype)), member.ndim, "C")
    if member in structs.SCALAR_TYPES:
        return from_dtype(np.dtype(member))
    if member is str:
        return ChoiceType("choice")
    struct_type = type(member.__name__, (StructType,), {"cls": member})
    extending.register_model(struct_type)(extending.models.OpaqueModel)
    for attribute in structs.get_members(member).values():
        get_numba_type(attribute)
    for name, method in inspect.getmembers(member, inspect.isfunction):
        implementation = _make_callback(name) if hasattr(method, "in_python") else method
        if not name.startswith("__"):
            _register_method(struct_type, name, implementation)
    return struct_type(f"{member.__module__}.{member.__qualname__}")


def _register_method(struct_type: type, name: str, method: Callable[..., Any]) -> None:
    get_implementation = functools.wraps(method)(lambda *_, **__: method)
    extending.overload_method(struct_type, name, jit_options=JIT_OPTIONS)(get_implementation)  # type: ignore[call-arg]


def _get_pointer(builder: Any, struct: StructType, block: Any, name: str, pointee: Any) -> Any:
    offset = getattr(structs.get_layout(struct.cls), name).offset
    return builder.bitcast(builder.gep(block, [INT64(offset)]), pointee.as_pointer())


@functools.cache
def _make_callback(name: str) -> Callable[[Any], None]:
    """Make compiled code that calls a struct's method in Python, and propagates its exceptions."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        python = context.get_python_api(builder)
        instance = _get_pointer(builder, signature.args[0], values[0], "_object", python.pyobj)
        result = python.call_method(builder.load(instance), name)
        with builder.if_then(builder.icmp_unsigned("==", result, result.type(None)), likely=False):
            context.call_conv.return_exc(builder)
        python.decref(result)

    call: Any = extending.intrinsic(lambda _, struct: (types.void(struct), generate_code))

    def callback(struct: Any) -> None:
        call(struct)

    callback.__qualname__ = name
    return callback


@extending.unbox(StructType)
def _unbox_struct(struct: StructType, instance: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(instance, "_address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return extending.NativeValue(pointer)


@extending.infer_getattr  # `overload_attribute` compiles each accessor, in thrice the total time
class _StructAttributes(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:  # type: ignore[override]
        members = structs.get_members(struct.cls)
        return get_numba_type(members[name]) if name in members else None


@extending.lower_getattr_generic(StructType)
def _get_attribute(context: Any, builder: Any, struct: StructType, block: Any, name: str) -> Any:
    member = get_numba_type(structs.get_members(struct.cls)[name])
    if not isinstance(member, types.Array):
        pointer = _get_pointer(builder, struct, block, name, context.get_data_type(member))
        return context.unpack_value(builder, member, pointer)
    entry = _get_pointer(builder, struct, block, name, INT64)
    address, *shape = (builder.load(builder.gep(entry, [INT64(i)])) for i in range(1 + member.ndim))
    array = context.make_array(member)(context, builder)
    itemsize = INT64(np.dtype(member.dtype.name).itemsize)
    strides = [*(builder.mul(width, itemsize) for width in shape[1:]), itemsize]
    data = builder.inttoptr(address, array.data.type)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=itemsize, meminfo=None
    )
    return array._getvalue()  # as in the Interval example of Numba's manual


@extending.lower_setattr_generic(StructType)
def _set_attribute(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    (struct, value_type), (block, value) = signature.args, values
    member = get_numba_type(structs.get_members(struct.cls)[name])
    if not isinstance(member, types.Number | types.Boolean):
        raise TypeError(f"compiled code cannot replace {struct.cls.__name__}.{name}")
    pointer = _get_pointer(builder, struct, block, name, context.get_data_type(member))
    context.pack_value(builder, member, context.cast(builder, value, value_type, member), pointer)


@extending.type_callable(operator.eq)
def _type_comparison(context: Any) -> Any:
    return lambda choice, text: (
        types.boolean
        if isinstance(choice, ChoiceType) and isinstance(text, types.StringLiteral)
        else None
    )


@extending.lower_builtin(operator.eq, ChoiceType, types.StringLiteral)
def _compare_choice(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    expected = INT64(structs.hash_string(signature.args[1].literal_value))
    return builder.icmp_unsigned("==", builder.ptrtoint(values[0], INT64), expected)

"""Objects that plain Python and compiled code both modify in place.

A `Struct` keeps its annotated attributes in one block of memory, whose address is passed to
compiled code. Its methods are plain Python, compiled only as part of the loop that calls them.
"""

import ctypes
import functools
import operator
import zlib
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray


class Array(NamedTuple):
    dtype: type
    ndim: int


Ints = Annotated[NDArray[np.int64], Array(np.int64, 1)]
SmallInts = Annotated[NDArray[np.int32], Array(np.int32, 1)]
Floats = Annotated[NDArray[np.float64], Array(np.float64, 1)]
Mask = Annotated[NDArray[np.bool_], Array(np.bool_, 1)]
IntGrid = Annotated[NDArray[np.int64], Array(np.int64, 2)]
FloatGrid = Annotated[NDArray[np.float64], Array(np.float64, 2)]
MaskGrid = Annotated[NDArray[np.bool_], Array(np.bool_, 2)]

SCALAR_TYPES: dict[Any, Any] = {int: ctypes.c_int64, float: ctypes.c_double, bool: ctypes.c_bool}


@functools.cache
def get_members(cls: Any) -> dict[str, Any]:
    """Return the type of each annotated attribute: an `Array`, or else a class."""
    return {
        name: _simplify(hint) for name, hint in get_type_hints(cls, include_extras=True).items()
    }


def _simplify(hint: Any) -> Any:
    if get_origin(hint) is Literal:
        return str
    if not (arguments := get_args(hint)):
        return hint
    return arguments[-1] if isinstance(arguments[-1], Array) else _simplify(arguments[0])


@functools.cache
def get_layout(cls: Any) -> Any:
    """Return the block's ctypes structure. An array is stored as its address, then its shape."""
    fields: list[Any] = [("_object", ctypes.c_int64)]
    for name, member in get_members(cls).items():
        ctype = SCALAR_TYPES.get(member, ctypes.c_int64)
        fields.append((name, ctype * (1 + member.ndim) if isinstance(member, Array) else ctype))
    return type("Block", (ctypes.Structure,), {"_fields_": fields})


class Struct:
    """Annotate the attributes in the class, and set them in `__init__`. Scalars start at zero.

    An attribute is a scalar, an array of a type above, another `Struct`, or a frozen dataclass.
    Compiled code can assign only to the scalars and to the elements of the arrays.
    """

    _block = None  # type: Any  # an annotation would make it a member

    def __init_subclass__(cls: Any) -> None:
        for name, member in get_members(cls).items():
            setattr(cls, name, _make_property(name, member))

    def __new__(cls: Any, *_: Any, **__: Any) -> Any:
        self = object.__new__(cls)
        block = get_layout(cls)(id(self))
        vars(self).update(_block=block, _address=ctypes.addressof(block))
        return self

    def __getstate__(self: Any) -> dict[str, Any]:
        return {name: getattr(self, name) for name in get_members(self.__class__)}

    def __setstate__(self: Any, state: dict[str, Any]) -> None:
        for name in get_members(self.__class__):
            setattr(self, name, state[name])


def in_python(method: Callable[[Any], None]) -> Callable[[Any], None]:
    """Mark a method that compiled code calls in the interpreter. It takes and returns nothing."""
    method.in_python = True  # type: ignore[attr-defined]
    return method


def _make_property(name: str, member: Any) -> property:
    """Make a property that updates the block, and keeps alive what the block points to."""
    if member in SCALAR_TYPES:
        return property(
            operator.attrgetter(f"_block.{name}"),
            lambda self, value: setattr(self._block, name, value),
        )

    def set_value(self: Any, value: Any) -> None:
        if isinstance(member, Array):
            value = np.ascontiguousarray(value, member.dtype)
            entry: Any = value.ctypes.data, *value.shape
        elif isinstance(value, Struct):
            entry = vars(value)["_address"]
        else:
            block = vars(self)[f"_{name}_block"] = _pack_settings(value, member)
            entry = ctypes.addressof(block)
        setattr(self._block, name, entry)
        vars(self)[f"_{name}"] = value

    return property(operator.attrgetter(f"_{name}"), set_value)


@functools.lru_cache(maxsize=64)
def _pack_settings(settings: Any, cls: type) -> Any:
    values = [getattr(settings, name) for name in get_members(cls)]
    return get_layout(cls)(0, *(hash_string(v) if isinstance(v, str) else v for v in values))


def hash_string(text: str) -> int:
    return zlib.crc32(text.encode())

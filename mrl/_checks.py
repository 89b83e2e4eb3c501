"""Validation of arguments, and of the fields of settings by their annotations."""

import math
import reprlib
from collections.abc import Collection
from dataclasses import fields, is_dataclass
from numbers import Integral, Real
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin


class Range(NamedTuple):
    """The valid values of a field, as in `width: Annotated[int, Range(1, 4096)]`."""

    low: float
    high: float = math.inf
    exclude_low: bool = False


PositiveInt = Annotated[int, Range(1)]
NonNegativeInt = Annotated[int, Range(0)]
PositiveFloat = Annotated[float, Range(0, exclude_low=True)]
NonNegativeFloat = Annotated[float, Range(0)]
Fraction = Annotated[float, Range(0, 1)]
PositiveFraction = Annotated[float, Range(0, 1, exclude_low=True)]


class Validated:
    """A dataclass that checks each field annotated with a `Range`, `bool`, `Literal` or dataclass.

    Any of these may be optional, as in `PositiveInt | None`.
    """

    def __post_init__(self) -> None:
        for field in fields(self):  # type: ignore[arg-type]
            _check_field(field.name, getattr(self, field.name), field.type)


def _check_field(name: str, value: Any, annotation: Any) -> None:
    arguments = get_args(annotation)
    if arguments[1:] == (type(None),):
        if value is not None:
            _check_field(name, value, arguments[0])
    elif get_origin(annotation) is Annotated and arguments[0] is int:
        check_integer(name, value, arguments[1].low, min(arguments[1].high, 2**63 - 1))
    elif get_origin(annotation) is Annotated:
        check_range(name, value, *arguments[1])
    elif annotation is bool or get_origin(annotation) is Literal:
        check_choice(name, value, arguments or (True, False))
    elif isinstance(annotation, type) and is_dataclass(annotation):
        check_type(name, value, annotation)


def check_integer(name: str, value: Any, minimum: int = 1, maximum: int = 2**63 - 1) -> None:
    """Raise `ValueError` unless `value` is an integer from `minimum` to `maximum`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer, {minimum} or more, got {value!r}")
    if int(value) > maximum:
        raise ValueError(f"{name} must be at most {maximum:,}, got {value!r}")


def check_range(
    name: str, value: Any, low: float = 0.0, high: float = math.inf, exclude_low: bool = False
) -> None:
    """Raise `ValueError` unless `value` is a finite number from `low` to `high`."""
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not is_number or not low <= value <= high or (exclude_low and value == low):
        left, right = "(" if exclude_low else "[", ")" if high == math.inf else "]"
        raise ValueError(
            f"{name} must be a number in {left}{low:g}, {high:g}{right}, got {value!r}"
        )


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Raise `ValueError` unless `value` is one of `choices`."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(str, choices))}, got {value!r}")


def check_type(name: str, value: Any, expected: type) -> None:
    """Raise `ValueError` unless `value` is an instance of `expected`."""
    if not isinstance(value, expected):
        raise ValueError(f"{name} must be of type {expected.__name__}, got {reprlib.repr(value)}")

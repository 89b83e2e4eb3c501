from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pytest

from mrl._checks import PositiveFraction, PositiveInt, Range, Validated


@dataclass(frozen=True)
class Inner(Validated):
    width: Annotated[int, Range(0, 4)] = 0


@dataclass(frozen=True)
class Settings(Validated):
    discount: PositiveFraction = 1.0
    repeat: PositiveInt | None = None
    enabled: bool = True
    mode: Literal["first", "last"] = "first"
    inner: Inner | None = None


def test_valid_values_are_kept_as_given():
    settings = Settings(np.float32(0.5), np.int64(3), False, "last", Inner(4))
    assert (settings.discount, settings.repeat, settings.inner.width) == (0.5, 3, 4)


@pytest.mark.parametrize(
    ("name", "value"),
    [("discount", value) for value in (0, 1.1, np.nan, "1", None, True)]
    + [("repeat", value) for value in (0, 1.0, True, 2**63)]
    + [("enabled", "no"), ("mode", "First"), ("inner", 4)],
)
def test_an_invalid_field_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} must be"):
        Settings(**{name: value})


def test_the_upper_limit_of_an_integer_is_stated():
    with pytest.raises(ValueError, match="width must be at most 4, got 5"):
        Inner(5)

"""Typed settings: the one place for each default, its meaning and its range."""

import math
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, TypeVar, cast

Value = TypeVar("Value")


def setting(
    default: Value, meaning: str, within: tuple[float, float] | None = None, live: bool = False
) -> Value:
    """Declare a field of a `Settings` class. A `live` one may change while a node runs."""
    metadata = {"meaning": meaning, "within": within, "live": live}
    return cast(Value, field(default=default, metadata=metadata))


def choice(default: str, meaning: str, options: tuple[str, ...]) -> str:
    """Declare a field that is one of a few words."""
    metadata = {"meaning": meaning, "within": None, "live": False, "options": options}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Settings:
    """Checks each field against the type of its default and against its range."""

    def __post_init__(self) -> None:
        for entry in fields(self):
            value = getattr(self, entry.name)
            if value not in (options := entry.metadata.get("options", (value,))):
                raise ValueError(f"{entry.name} must be one of {', '.join(options)}, not {value!r}")
            if wanted := _unmet(value, entry.default, entry.metadata["within"]):
                raise ValueError(f"{entry.name} must be {wanted}, not {value!r}")


def _unmet(value: Any, default: Any, within: tuple[float, float] | None) -> str | None:
    if within is not None:
        fits = _is_number(value) and within[0] <= value <= within[1]
        return None if fits else f"a number from {within[0]:g} to {within[1]:g}"
    if isinstance(default, tuple):
        fits = isinstance(value, tuple) and len(value) == len(default)
        return None if fits and all(map(_is_number, value)) else f"{len(default)} numbers"
    if isinstance(value, type(default)):
        return None
    return "true or false" if isinstance(default, bool) else "text"


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)

"""What a user can say of a file that the file itself does not."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..body.level import level_rotation

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "cmu": 0.0254 / 0.45}

_MAX_TEXT_BYTES = 512 << 20


@dataclass(frozen=True)
class Reading:
    """`topic` is a bag's, `unit` is one of `UNITS`, and `rate` is frames a second."""

    topic: str | None = None
    up: tuple[float, float, float] | None = None
    unit: str | None = None
    rate: float | None = None
    with_depth: bool = True  # Whether a clip's is wanted. It is slow to unpack.

    def __post_init__(self) -> None:
        if self.up is not None:
            level_rotation(self.up)
        if self.unit not in (None, *UNITS):
            raise ValueError(f"the unit must be one of {', '.join(UNITS)}, not {self.unit!r}")
        if self.rate is not None and not 0.1 < self.rate < math.inf:
            raise ValueError(f"the rate must be frames a second, not {self.rate}")


AS_IT_IS = Reading()


def text_of(path: Path) -> str:
    if path.stat().st_size > _MAX_TEXT_BYTES:
        raise ValueError(f"it is larger than the limit of {_MAX_TEXT_BYTES >> 20} MiB")
    text = path.read_text("utf-8-sig", errors="replace")
    if "\0" in text:
        raise ValueError("it is not UTF-8 text; save it as that")
    return text


def numbers(words: Iterable[str], line: int) -> list[float]:
    try:
        return list(map(float, words))
    except ValueError as error:
        raise ValueError(f"line {line}: {error}") from error

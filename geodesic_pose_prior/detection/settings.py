"""Which stages a detector runs."""

from dataclasses import dataclass

from ..settings import Settings, choice, setting
from .model import PART_SCORES


@dataclass(frozen=True)
class DetectorSettings(Settings):
    use_planes: bool = setting(True, "Whether to find the floor and walls, and skip their pixels.")
    use_segments: bool = setting(False, "Whether the symmetries of edges also propose limbs.")
    part_scores: str = choice("rvm", "What scores each candidate part.", PART_SCORES)
    assembly: str = choice("parse", "How a body is put together.", ("parse", "sampling", "votes"))
    min_person_probability: float = setting(
        0.5, "How sure it must be to report somebody.", (0.01, 0.99)
    )

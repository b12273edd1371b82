"""Saves people as clips while they are tracked, so that a crash loses only the last moment."""

import itertools
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from ..body.person import Person
from ..common.arrays import Array
from .clip import Clip

MAX_CLIP_FRAMES = 18_000  # Ten minutes. Somebody who stays longer gets further clips.
_GONE_S = 5.0


class Takes:
    """The frames of each person."""

    def __init__(self) -> None:
        self.operators: set[int] = set()
        self._rows: dict[int, list[tuple[float, Array, Array]]] = {}

    def add(self, stamp: float, people: Iterable[Person], up: Array) -> None:
        for person in people:
            self._rows.setdefault(person.id, []).append((stamp, person.measured_joints, up))
            if person.is_operator:
                self.operators.add(person.id)

    def clip(self, id: int) -> Clip:
        stamps, joints, ups = zip(*self._rows[id], strict=True)
        return Clip(np.array(stamps), np.array(joints), ups[0], subject=str(id))


class Recorder(Takes):
    """Each `save` rewrites the clips that have grown, and lets go of those that are complete."""

    def __init__(self, stem: Path, on_complete: Callable[[Path, int], object]) -> None:
        super().__init__()
        self._stem, self._on_complete = stem, on_complete
        self._saved: dict[int, tuple[Path, int]] = {}
        self.n_clips = 0

    def save(self, is_last: bool = False) -> None:
        complete = []
        for id, rows in self._rows.items():
            path, count = self._saved.get(id) or (self._new_path(id), 0)
            if len(rows) > count:
                self.clip(id).save(path)
            self._saved[id] = path, len(rows)
            if is_last or len(rows) >= MAX_CLIP_FRAMES or rows[-1][0] < self._newest() - _GONE_S:
                complete.append(id)
        self.operators.clear()
        for id in complete:
            del self._rows[id]
            self._on_complete(*self._saved.pop(id))

    def _newest(self) -> float:
        return max(rows[-1][0] for rows in self._rows.values())

    def _new_path(self, id: int) -> Path:
        self.n_clips += 1
        parts = (f"_part{number}" * (number > 1) for number in itertools.count(1))
        paths = (Path(f"{self._stem}_person{id}{part}.npz") for part in parts)
        return next(path for path in paths if not path.exists())

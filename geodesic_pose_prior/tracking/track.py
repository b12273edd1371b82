"""One body's filter, with what is known of its comings and goings."""

from dataclasses import dataclass

from ..arrays import Array
from .body_filter import BodyFilter
from .layout import TRUNK
from .screening import Sighting


@dataclass(eq=False)
class Track:
    """`id` is None until the body has lasted too long to be a ghost."""

    filter: BodyFilter
    driver_id: int
    id: int | None = None
    sightings: int = 1
    age: float = 0.0
    unseen_for: float = 0.0

    @property
    def has_lasted(self) -> bool:
        return self.sightings >= 3 and self.age >= 0.09

    @property
    def centre(self) -> Array:
        return self.filter.positions[TRUNK[1:]].mean(axis=0)

    def predict(self, dt: float) -> None:
        self.age += dt
        self.unseen_for += dt
        self.filter.predict(dt)

    def update(self, sighting: Sighting | None) -> None:
        if sighting is None:
            self.filter.coast()
        else:
            self.filter.correct(sighting)
            self.driver_id, self.unseen_for = sighting.driver_id, 0.0
            self.sightings += 1

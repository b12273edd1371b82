"""The output of the Azure Kinect SDK's `offline_processor`, in millimetres and microseconds."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...body.joints import SDK_SEEN
from ...drivers.capture import Capture
from ..reading import MAX_TEXT_BYTES, UNITS, Reading, lines_of


def json_captures(path: Path, reading: Reading) -> Iterator[Capture]:
    scale, place = UNITS[reading.unit or "mm"], "it"
    try:
        for index, frame in enumerate(
            json.loads("".join(lines_of(path, MAX_TEXT_BYTES)))["frames"]
        ):
            place, bodies = f"frame {index}", {}
            for body in frame["bodies"]:
                points = np.array(body["joint_positions"], float).reshape(-1, 3)
                for key in (own for own in body if "confidence" in own.lower()):
                    if np.shape(levels := np.ravel(body[key])) == (len(points),):
                        points[levels < SDK_SEEN] = np.nan
                if np.isnan(points).all():
                    continue
                bodies[int(body["body_id"])] = np.column_stack(
                    [np.arange(len(points)), scale * points]
                )
            stamp = index / reading.rate if reading.rate else 1e-6 * frame["timestamp_usec"]
            if not np.isfinite(stamp):
                raise ValueError(f"{place} has no finite time")
            yield Capture(stamp, bodies)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"line {error.lineno}, column {error.colno}: {error.msg}; is it cut off?"
        ) from error
    except (KeyError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"{place} is not as offline_processor writes it: {error!r}") from error

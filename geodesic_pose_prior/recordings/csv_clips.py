"""Clips as CSV: our own named columns, and the Kinect SDK's 20- and 25-joint rows."""

from pathlib import Path

import numpy as np

from ..arrays import Array
from ..body import joints as j
from ..body.bones import INDEPENDENT_JOINTS
from ..body.level import OPTICAL_UP
from ..storage import replacing
from .clip import Clip
from .reading import Reading, text_of
from .table import Table, read_table

_COLUMNS = [f"{joint}_{axis}" for joint in j.JOINTS for axis in "xyz"]
_TRUTH = [f"truth_{name}" for name in _COLUMNS]
_UP = ["up_x", "up_y", "up_z"]

_SDK_JOINTS = [3, 4, 5, 6, 8, 9, 10, 12, 13, 14, 16, 17, 18]  # Of each of `INDEPENDENT_JOINTS`.
_SDK_UP = np.array([0.0, 1, 0])
_SDK_RATE, _TRACKED = 30.0, 2
_SDK_CLOCKS = (1, 1e-3, 1e-6, 1e-7, 1e-9)  # Seconds for each count.


def write_csv(path: Path, clip: Clip) -> None:
    tables = [clip.joints, *([] if clip.truth is None else [clip.truth])]
    values = np.hstack([clip.time[:, None], *(table.reshape(len(table), -1) for table in tables)])
    header = ",".join(["time", *_COLUMNS, *_TRUTH * (len(tables) - 1), *_UP])
    row = ",".join(["%.6f", *["%.5f"] * (values.shape[1] - 1), *map(str, clip.up.tolist())])
    lines = [header, *((row % tuple(own.tolist())).replace("nan", "") for own in values), ""]
    with replacing(path) as file:
        file.write("\r\n".join(lines).encode())


def read_csv(path: Path, reading: Reading) -> tuple[Clip, bool]:
    """Also whether the file states its `up`."""
    table = read_table(text_of(path))
    return (
        _ours(table, reading) if "leftshoulderx" in table.names else (_sdk(table, reading), False)
    )


def _ours(table: Table, reading: Reading) -> tuple[Clip, bool]:
    def columns(names: list[str]) -> Array:
        keys = [name.replace("_", "") for name in names]
        if wrong := [n for n, key in zip(names, keys, strict=True) if table.names.count(key) != 1]:
            raise ValueError(f"its header must have the column {wrong[0]} once")
        return table.numbers(map(table.names.index, keys))

    time = np.arange(len(table.lines)) / reading.rate if reading.rate else columns(["time"])[:, 0]
    step = _usual_step(time, table.lines)
    if not reading.rate and step >= 1:
        raise ValueError(f"its frames are {step:g} s apart; write time in seconds, or give --rate")
    truth = columns(_TRUTH).reshape(-1, 15, 3) if "truthheadx" in table.names else None
    has_up = "upx" in table.names
    up = columns(_UP)[0] if has_up else np.array(OPTICAL_UP)
    return Clip(time, columns(_COLUMNS).reshape(-1, 15, 3), up, truth), has_up


def _sdk(table: Table, reading: Reading) -> Clip:
    """A row is an optional time, and then each joint's x, y, z and optional state."""
    frames, width = len(table.lines), len(table.cells[0])
    layouts = [(n, each) for n in (20, 25) for each in (3, 4) if width - n * each in (0, 1)]
    if not layouts:
        raise ValueError(
            f"it has {width} columns; expected a header with time, head_x and so on, or the "
            "Kinect SDK's 20 or 25 joints, each as x, y, z or x, y, z, state"
        )
    [(count, each)] = layouts
    has_time = width > count * each
    values = table.numbers(range(width))
    rows = values[:, int(has_time) :].reshape(frames, count, each)
    shoulders = [n for n, name in enumerate(table.names[int(has_time) :]) if "shoulder" in name]
    if shoulders and not {4 * each, 8 * each} <= set(shoulders):
        raise ValueError("its header does not name the joints in the Kinect SDK's order")
    points = rows[..., :3]
    if each == 4:
        if not (valid := np.isin(np.nan_to_num(rows[..., 3]), (0, 1, 2)).all(axis=1)).all():
            raise ValueError(
                f"line {table.lines[valid.argmin()]} has a state that is not 0, 1 or 2"
            )
        points[rows[..., 3] != _TRACKED] = np.nan
    points[~points.any(axis=2)] = np.nan
    joints = np.full((frames, 15, 3), np.nan)
    joints[:, INDEPENDENT_JOINTS] = points[:, _SDK_JOINTS]
    time = np.arange(frames) / (reading.rate or _SDK_RATE)
    if has_time and not reading.rate:
        time = _sdk_seconds(values[:, 0], table.lines)
    return Clip(time, j.with_neck_and_torso(joints), _SDK_UP)


def _sdk_seconds(counts: Array, lines: list[int]) -> Array:
    """From frame numbers, or from the one clock by which a Kinect's frames are so far apart."""
    step = _usual_step(counts, lines)
    clocks = [1 / _SDK_RATE] if step == 1 else [c for c in _SDK_CLOCKS if 0.025 < c * step < 0.25]
    if not clocks:
        raise ValueError(
            f"its first column rises by {step:g} a row, which fits no clock; give --rate"
        )
    return (counts - counts[0]) * clocks[0]


def _usual_step(time: Array, lines: list[int]) -> float:
    if np.isnan(time).any():
        raise ValueError(f"line {lines[np.isnan(time).argmax()]} has no time")
    if len(time) < 2:
        return 1 / _SDK_RATE
    if (step := float(np.median(np.diff(time)))) <= 0:
        raise ValueError("its times do not rise; has a spreadsheet rounded them? Give --rate")
    return step

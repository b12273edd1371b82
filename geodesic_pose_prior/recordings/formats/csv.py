"""Clips as CSV, however a spreadsheet saved them: our own columns, and the Kinect SDK's rows."""

import csv
import re
from collections.abc import Iterable
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...body import joints as j
from ...body.bones import INDEPENDENT_JOINTS
from ...body.level import OPTICAL_UP
from ...common.arrays import Array
from ...common.storage import replacing
from ..clip import Clip
from ..reading import Reading, numbers, text_of

_DELIMITERS = ",;\t"
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?|nan", re.IGNORECASE)
_MIN_COLUMNS = 10

_Row = tuple[str, ...]  # Not a list, which the garbage collector would search again and again.

_COLUMNS = [f"{joint}_{axis}" for joint in j.JOINTS for axis in "xyz"]
_TRUTH = [f"truth_{name}" for name in _COLUMNS]
_UP = ["up_x", "up_y", "up_z"]

_SDK_JOINTS = [3, 4, 5, 6, 8, 9, 10, 12, 13, 14, 16, 17, 18]  # Of each of `INDEPENDENT_JOINTS`.
_SDK_UP = np.array([0.0, 1, 0])
_SDK_RATE_HZ, _TRACKED = 30.0, 2
_SDK_TICKS_S = (1, 1e-3, 1e-6, 1e-7, 1e-9)


class Table(NamedTuple):
    """`names` are lower-case letters and digits, or empty. `lines` has each row's line number."""

    names: list[str]
    cells: list[_Row]
    lines: list[int]

    def numbers(self, columns: Iterable[int]) -> Array:
        """An empty cell is NaN. Other columns may hold anything."""
        pick = itemgetter(*columns, 0)
        rows: list[_Row] = [pick(row)[:-1] for row in self.cells]
        if _has_decimal_commas(rows, self.lines):
            rows = [tuple(cell.replace(",", ".") for cell in row) for row in rows]
        full = (row if all(row) else [cell or "nan" for cell in row] for row in rows)
        flat = chain.from_iterable(map(numbers, full, self.lines))
        values = np.fromiter(flat, float).reshape(len(rows), -1)
        if (infinite := np.isinf(values).any(axis=1)).any():
            raise ValueError(f"line {self.lines[infinite.argmax()]} has an infinite number")
        return values


def read_table(text: str) -> Table:
    lines = text.splitlines()
    # Decimal commas can outnumber semicolons, but cannot appear among commas without quotes.
    sample = "".join(lines[len(lines) // 2 :][:20])
    delimiter = max(_DELIMITERS, key=lambda mark: sample.count(mark) * (1 if mark == "," else 3))
    cells = (tuple(map(str.strip, row)) for row in csv.reader(lines, delimiter=delimiter))
    rows = [(line, row) for line, row in enumerate(cells, 1) if any(row)]
    first = next((n for n, (_, row) in enumerate(rows) if _is_data(row)), None)
    if first is None:
        raise ValueError("it has no row of numbers")
    headers = [n for n, (_, row) in enumerate(rows[:first]) if sum(map(bool, row)) >= _MIN_COLUMNS]
    header = rows[headers[0]][1] if headers else ()
    # Rows in which nobody is seen may come before the first full one.
    while (
        first
        and _NUMBER.fullmatch(rows[first - 1][1][0])
        and len(rows[first - 1][1]) >= _MIN_COLUMNS
    ):
        first -= 1
    rows = [(line, row) for line, row in rows[first:] if row != header]
    used = [n for n, cell in enumerate(header or rows[0][1]) if cell]
    start, stop = used[0], used[-1] + 1
    for line, row in rows:
        if len(row) < stop or any(row[stop:]):
            raise ValueError(f"line {line} has {len(row)} cells, not {stop}; is the file cut off?")
    names = [re.sub(r"[^a-z0-9]", "", cell.lower()) for cell in header[start:stop]]
    return Table(names, [row[start:stop] for _, row in rows], [line for line, _ in rows])


def _is_data(row: _Row) -> bool:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in row) >= _MIN_COLUMNS


def _has_decimal_commas(rows: list[_Row], lines: list[int]) -> bool:
    """With both marks in a file, 1,234 could be either number."""
    texts = list(zip(lines, map("".join, rows), strict=True))
    comma, point = (next((line for line, text in texts if mark in text), None) for mark in ",.")
    if comma and point:
        raise ValueError(
            f"line {comma} has a comma in a number and line {point} a point; "
            "save it without thousands separators"
        )
    return bool(comma)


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
    time = np.arange(frames) / (reading.rate or _SDK_RATE_HZ)
    if has_time and not reading.rate:
        time = _sdk_seconds(values[:, 0], table.lines)
    return Clip(time, j.with_neck_and_torso(joints), _SDK_UP)


def _sdk_seconds(counts: Array, lines: list[int]) -> Array:
    """From frame numbers, or from the one clock by which a Kinect's frames are so far apart."""
    step = _usual_step(counts, lines)
    clocks = (
        [1 / _SDK_RATE_HZ] if step == 1 else [c for c in _SDK_TICKS_S if 0.025 < c * step < 0.25]
    )
    if not clocks:
        raise ValueError(
            f"its first column rises by {step:g} a row, which fits no clock; give --rate"
        )
    return (counts - counts[0]) * clocks[0]


def _usual_step(time: Array, lines: list[int]) -> float:
    if np.isnan(time).any():
        raise ValueError(f"line {lines[np.isnan(time).argmax()]} has no time")
    if len(time) < 2:
        return 1 / _SDK_RATE_HZ
    if (step := float(np.median(np.diff(time)))) <= 0:
        raise ValueError("its times do not rise; has a spreadsheet rounded them? Give --rate")
    return step

"""Clips as CSV, however a spreadsheet saved them: our own columns, and the Kinect SDK's rows."""

import csv
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path

import numpy as np

from ...body import joints as j
from ...body.bones import INDEPENDENT_JOINTS
from ...body.level import OPTICAL_UP
from ...common.arrays import Array
from ...common.storage import replacing
from ..clip import Clip
from ..reading import Reading, lines_of, numbers

_DELIMITERS = ",;\t"
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?|nan", re.IGNORECASE)
_MIN_COLUMNS, _OPENING_LINES = 10, 200

_Row = tuple[int, list[str]]  # With its line number.

_COLUMNS = [f"{joint}_{axis}" for joint in j.JOINTS for axis in "xyz"]
_TRUTH = [f"truth_{name}" for name in _COLUMNS]
_UP = ["up_x", "up_y", "up_z"]

_SDK_JOINTS = [3, 4, 5, 6, 8, 9, 10, 12, 13, 14, 16, 17, 18]  # Of each of `INDEPENDENT_JOINTS`.
_SDK_UP = np.array([0.0, 1, 0])
_SDK_RATE_HZ, _TRACKED = 30.0, 2
_SDK_TICKS_S = (1, 1e-3, 1e-6, 1e-7, 1e-9)


class Table:
    """A file's rows of data, which can be read once. `names` are letters and digits, or empty."""

    def __init__(self, lines: Iterator[str]) -> None:
        opening = list(islice(lines, _OPENING_LINES))
        # Decimal commas can outnumber semicolons, but cannot appear among commas without quotes.
        sample = "".join(opening[len(opening) // 2 :][:20])
        mark = max(_DELIMITERS, key=lambda own: sample.count(own) * (1 if own == "," else 3))
        split = csv.reader(chain(opening, lines), delimiter=mark)
        rows = ((n, row) for n, row in enumerate(split, 1) if "".join(row).strip())
        self._header, first = _start_of(rows)
        used = [n for n, cell in enumerate(self._header or first[0][1]) if cell.strip()]
        self._rows, self._start, self._stop = chain(first, rows), used[0], used[-1] + 1
        own = self._header[self._start : self._stop]
        self.names = [re.sub(r"[^a-z0-9]", "", cell.lower()) for cell in own]
        self.width, self.lines = self._stop - self._start, array("l")

    def numbers(self, columns: Iterable[int]) -> Array:
        """An empty cell is NaN, and other columns may hold anything. This fills `lines`."""
        pick, stop = itemgetter(*(self._start + column for column in columns)), self._stop
        values, marks = array("d"), dict[str, int]()
        for line, row in self._rows:
            if row == self._header:
                continue
            if len(row) < stop or "".join(row[stop:]).strip():
                problem = f"line {line} has {len(row)} cells, not {stop}"
                raise ValueError(f"{problem}; is the file cut off?")
            values.fromlist(_row_of_numbers(pick(row), line, marks))
            self.lines.append(line)
        table = np.frombuffer(values).reshape(len(self.lines), -1)
        if (infinite := np.isinf(table).any(axis=1)).any():
            raise ValueError(f"line {self.lines[infinite.argmax()]} has an infinite number")
        return table


def _start_of(rows: Iterator[_Row]) -> tuple[list[str], list[_Row]]:
    """The header, and the rows up to the first full one. Nobody may be seen in the earlier ones."""
    header: list[str] = []
    first: list[_Row] = []
    for line, row in rows:
        cells = [cell.strip() for cell in row]
        if sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= _MIN_COLUMNS:
            return header, [*first, (line, row)]
        if _NUMBER.fullmatch(cells[0]) and len(cells) >= _MIN_COLUMNS:
            first.append((line, row))
        else:
            header, first = header or row * (sum(map(bool, cells)) >= _MIN_COLUMNS), []
    raise ValueError("it has no row of numbers")


def _row_of_numbers(cells: Sequence[str], line: int, marks: dict[str, int]) -> list[float]:
    """`marks` keeps where each decimal mark first was. With both, 1,234 could be either number."""
    text = "".join(cells)
    marks.update((mark, line) for mark in ",." if mark not in marks and mark in text)
    if len(marks) == 2:
        raise ValueError(
            f"line {marks[',']} has a comma in a number and line {marks['.']} a point; "
            "save it without thousands separators"
        )
    with suppress(ValueError):
        return list(map(float, cells))
    return numbers((cell.strip().replace(",", ".") or "nan" for cell in cells), line)


def write_csv(
    path: Path, clip: Clip, more_names: Sequence[str] = (), more: Sequence[str] = ()
) -> None:
    """`more` has each frame's further cells, as text."""
    tables = [clip.joints, *([] if clip.truth is None else [clip.truth])]
    values = np.hstack([clip.time[:, None], *(table.reshape(len(table), -1) for table in tables)])
    header = ",".join(["time", *_COLUMNS, *_TRUTH * (len(tables) - 1), *_UP, *more_names])
    row = ",".join(["%.6f", *["%.5f"] * (values.shape[1] - 1), *map(str, clip.up.tolist())])
    rows = ((row % tuple(own.tolist())).replace("nan", "") for own in values)
    lines = chain([header], map(",".join, zip(rows, more, strict=True)) if more else rows)
    with replacing(path) as file:
        file.writelines(f"{line}\r\n".encode() for line in lines)


def read_csv(path: Path, reading: Reading) -> tuple[Clip, bool]:
    """Also whether the file states its `up`."""
    table = Table(lines_of(path))
    return (
        _ours(table, reading) if "leftshoulderx" in table.names else (_sdk(table, reading), False)
    )


def _ours(table: Table, reading: Reading) -> tuple[Clip, bool]:
    has_truth, has_up = "truthheadx" in table.names, "upx" in table.names
    parts = ["time"] * (not reading.rate), _COLUMNS, _TRUTH * has_truth, _UP * has_up
    keys = {name: name.replace("_", "") for name in chain(*parts)}
    if wrong := [name for name, key in keys.items() if table.names.count(key) != 1]:
        raise ValueError(f"its header must have the column {wrong[0]} once")
    values = table.numbers(map(table.names.index, keys.values()))
    times, joints, truth, ups, _ = np.hsplit(values, np.cumsum(list(map(len, parts))))
    time = np.arange(len(values)) / reading.rate if reading.rate else times[:, 0]
    if (step := _usual_step(time, table.lines)) >= 1 and not reading.rate:
        raise ValueError(f"its frames are {step:g} s apart; write time in seconds, or give --rate")
    up, known = ups[0] if has_up else OPTICAL_UP, truth.reshape(-1, 15, 3) if has_truth else None
    return Clip(time, joints.reshape(-1, 15, 3), np.array(up), known), has_up


def _sdk(table: Table, reading: Reading) -> Clip:
    """A row is an optional time, and then each joint's x, y, z and optional state."""
    width = table.width
    layouts = [(n, each) for n in (20, 25) for each in (3, 4) if width - n * each in (0, 1)]
    if not layouts:
        raise ValueError(
            f"it has {width} columns; expected a header with time, head_x and so on, or the "
            "Kinect SDK's 20 or 25 joints, each as x, y, z or x, y, z, state"
        )
    [(count, each)] = layouts
    has_time = width > count * each
    values = table.numbers(range(width))
    frames = len(values)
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


def _sdk_seconds(counts: Array, lines: Sequence[int]) -> Array:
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


def _usual_step(time: Array, lines: Sequence[int]) -> float:
    if np.isnan(time).any():
        raise ValueError(f"line {lines[int(np.isnan(time).argmax())]} has no time")
    if len(time) < 2:
        return 1 / _SDK_RATE_HZ
    if (step := float(np.median(np.diff(time)))) <= 0:
        raise ValueError("its times do not rise; has a spreadsheet rounded them? Give --rate")
    return step

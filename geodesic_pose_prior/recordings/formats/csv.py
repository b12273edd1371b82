"""Clips as CSV: ours are written, and any are read whose columns name joints and axes."""

import math
import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from ...body import joints as j
from ...body.bones import INDEPENDENT_JOINTS
from ...common.arrays import Array
from ...common.storage import replacing
from ..clip import Clip
from ..reading import Reading, lines_of, note, up_of
from ..vocabulary import bodies_in, telling_words, words_of
from .table import Converter, Table

_COLUMNS = [f"{joint}_{axis}" for joint in j.JOINTS for axis in "xyz"]
_TRUTH = [f"truth_{name}" for name in _COLUMNS]
_UP = ["up_x", "up_y", "up_z"]

# What follows or precedes a joint's name: x, y, z, its state, or nothing for a point in one cell.
_STATE, _POINT = 3, 4
_STATE_ENDINGS = "c conf confidence confidencelevel state trackingstate tracked score visibility"
_ENDINGS = {"x": 0, "y": 1, "z": 2} | dict.fromkeys(_STATE_ENDINGS.split(), _STATE)
_STATE_WORDS = {"nottracked": 0, "none": 0, "false": 0, "inferred": 1, "low": 1}
_STATE_WORDS |= dict.fromkeys(("tracked", "medium", "high", "true"), j.SDK_SEEN)
_BODY = re.compile(r"(body|user|person|skeleton|player|tracking|track)(id|idx|index)?|id")
_TIME = re.compile(r".*(time|stamp|ticks).*|t|(milli|micro)?sec(ond)?s?|[mu]s|clock")
_FRAME = re.compile(r"frame(id|idx|index|no|number)?")
_TIME_UNITS_S = {
    "ms": 1e-3,
    "msec": 1e-3,
    "millis": 1e-3,
    "milliseconds": 1e-3,
    "us": 1e-6,
    "usec": 1e-6,
}
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d+)(?:[.,](\d+)|:(\d{1,3}))?")
_TICKS_S, _USUAL_RATE_HZ = (1e-3, 1e-6, 1e-7, 1e-9), 30.0

# The Kinect SDK's joints in order, for a file with no names.
_SDK_SIDES = [
    f"{side} {part}"
    for parts in ("shoulder elbow wrist _", "hip knee ankle _")
    for side in "lr"
    for part in parts.split()
]
_SDK_UP = 0.0, 1.0, 0.0
_SDK_NAMES = ["", "", "", "head", *_SDK_SIDES, *[""] * 5]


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


def read_csv(path: Path, reading: Reading) -> tuple[list[Clip], bool]:
    """One clip for each body, in the file's own unit; and whether it states its `up`."""
    table = Table(lines_of(path))
    header = (
        table.header if _joint_columns(table.header).get("") else _sdk_header(len(table.sample))
    )
    named, keys = _joint_columns(header), ["".join(words_of(name)) for name in header]
    time_column, body_column = (
        next((n for pattern in own for n, key in enumerate(keys) if pattern.fullmatch(key)), None)
        for own in ([re.compile("time"), _TIME, _FRAME], [_BODY])
    )
    ups = [keys.index(f"up{axis}") for axis in "xyz" if f"up{axis}" in keys]
    wanted = {place: kind for own in named.values() for (_, kind), place in own.items()}
    others: dict[int, Converter] = {n: _point for n, kind in wanted.items() if kind == _POINT}
    others |= {n: _state for n, kind in wanted.items() if kind == _STATE}
    if body_column is not None:
        ids: dict[str, int] = {}
        others[body_column] = lambda cell: [ids.setdefault(cell.strip(), len(ids))]
    if time_column is not None and not reading.rate:
        others[time_column] = _time
    plain = [*(n for n in wanted if n not in others), *ups]
    values = table.read(plain, others)
    widths = [3 if wanted.get(n) == _POINT else 1 for n in (*plain, *others)]
    columns = dict(zip((*plain, *others), np.hsplit(values, np.cumsum(widths)[:-1]), strict=True))

    joints, truth = (
        _joints(named[n], columns, table) if n in named else None for n in ("", "truth")
    )
    assert joints is not None
    usual = None if header is table.header else _SDK_UP
    up = (
        np.hstack([columns[n][0] for n in ups])
        if len(ups) == 3
        else reading.up or usual or up_of(joints, path)
    )
    bodies = columns[body_column][:, 0] if body_column is not None else np.zeros(len(joints))
    if 2 * len(np.unique(bodies)) > len(bodies):  # It only counts the rows.
        bodies = np.zeros(len(joints))
    stamps = columns.get(-1 if time_column is None else time_column)
    time = _seconds(stamps, words_of(header[time_column or 0]), bodies, table, path, reading.rate)
    rows = [slice(None)] if not bodies.any() else [bodies == own for own in np.unique(bodies)]
    clips = [
        Clip(time[own], joints[own], np.array(up), None if truth is None else truth[own])
        for own in rows
    ]
    return [own for own in clips if not np.isnan(own.joints).all()] or clips, len(ups) == 3


def _joint_columns(header: Sequence[str]) -> dict[str, dict[tuple[int, int], int]]:
    """For "" and for "truth", the column of each joint and kind."""
    parted = [_parted(telling_words(name)) for name in header]
    has_axes = len(next(iter(bodies_in(w * (k == 2) for w, k in parted).values()), ())) > 3
    bodies = bodies_in(words * (kind == (2 if has_axes else _POINT)) for words, kind in parted)
    places: dict[tuple[str, int], list[int]] = {}
    for place, (words, kind) in enumerate(parted):
        places.setdefault(("".join(words), kind), []).append(place)
    prefixes = [prefix for prefix in bodies if prefix != "truth" and len(bodies[prefix]) > 3][:1]
    result: dict[str, dict[tuple[int, int], int]] = {}
    for prefix in (*prefixes, *{"truth"} & bodies.keys()):
        own = result[prefix if prefix == "truth" else ""] = {}
        for joint, place in bodies[prefix].items():
            name = "".join(parted[place][0])
            for kind in (0, 1, 2) if has_axes else (_POINT,):
                if len(found := places.get((name, kind), [])) != 1:
                    raise ValueError(
                        f"its header must have each axis of {header[place].strip()} once"
                    )
                own[joint, kind] = found[0]
            if (name, _STATE) in places:
                own[joint, _STATE] = places[name, _STATE][0]
        if not all(any((n, kind) in own for kind in (0, _POINT)) for n in j.SHOULDERS):
            raise ValueError("its header names joints, but not both shoulders")
    return result


def _parted(words: list[str]) -> tuple[list[str], int]:
    """A column's joint name, and its kind."""
    for count in (2, 1):
        if len(words) > count and (ending := "".join(words[-count:])) in _ENDINGS:
            return words[:-count], _ENDINGS[ending]
    if len(words) > 1 and words[0] in _ENDINGS:
        return words[1:], _ENDINGS[words[0]]
    if words and words[-1][-1] in "xyz":
        return [*words[:-1], words[-1][:-1]], _ENDINGS[words[-1][-1]]
    return words, _POINT


def _sdk_header(width: int) -> list[str]:
    """A row is an optional time, and then each joint's x, y, z and optional state."""
    for count, endings in ((n, "xyzc"[:each]) for n in (20, 25) for each in (3, 4)):
        if (extra := width - count * len(endings)) in (0, 1):
            return ["time"] * extra + [
                f"{name} {own}" for name in _SDK_NAMES[:count] for own in endings
            ]
    raise ValueError(
        f"it has {width} columns; expected a header with head_x, left_shoulder_x and so on, or the "
        "Kinect SDK's 20 or 25 joints, each as x, y, z or x, y, z, state"
    )


def _joints(places: dict[tuple[int, int], int], columns: dict[int, Array], table: Table) -> Array:
    joints, states = np.full((len(table.lines), 15, 3), np.nan), {}
    for (joint, kind), place in places.items():
        if kind == _STATE:
            states[joint] = columns[place][:, 0]
        else:
            joints[:, joint, slice(None) if kind == _POINT else [kind]] = columns[place]
    joints[~joints.any(axis=2)] = np.nan
    # An SDK's levels, a share, or a percentage.
    most = max((np.fmax.reduce(own, initial=0) for own in states.values()), default=0)
    least = j.TRUSTED if most <= 1 else j.SDK_SEEN if most <= 3 else 100 * j.TRUSTED
    for joint, own in states.items():
        joints[own < least, joint] = np.nan
    joints[:, np.setdiff1d(range(15), INDEPENDENT_JOINTS)] = np.nan
    return j.with_neck_and_torso(joints)


def _point(cell: str) -> list[float]:
    parts = [own.strip(",") for own in cell.strip(" ()[]<>{}").replace(";", " ").split()]
    parts = parts[0].split(",") if len(parts) == 1 else [own.replace(",", ".") for own in parts]
    if parts and len(parts) not in (3, 4):
        raise ValueError(f"{cell.strip()!r} is not three numbers; is the file cut off?")
    return [float(own) for own in parts[:3]] or [math.nan] * 3


def _state(cell: str) -> list[float]:
    word = cell if cell.isdigit() else "".join(words_of(cell))
    return [
        _STATE_WORDS[word]
        if word in _STATE_WORDS
        else float(cell.strip().replace(",", ".") or "nan")
    ]


def _time(cell: str) -> list[float]:
    if not (clock := _CLOCK.search(cell) if ":" in cell else None):
        return [float(cell.strip().replace(",", ".") or "nan")]
    hours, minutes, seconds, decimals, thousandths = clock.groups("0")
    whole = 3600 * int(hours) + 60 * int(minutes) + int(seconds)
    return [whole + float(f"0.{decimals}") + int(thousandths) / 1000]


def _seconds(
    stamps: Array | None,
    name: list[str],
    bodies: Array,
    table: Table,
    path: Path,
    rate: float | None,
) -> Array:
    """From seconds, frame numbers, or the one clock by which a camera's frames are so far apart."""
    if stamps is None:
        if not rate:
            note(
                f"{path.name} has no times, and is taken as {_USUAL_RATE_HZ:g} Hz; else give --rate"
            )
        counts = np.zeros(len(bodies))
        for body in np.unique(bodies):
            counts[bodies == body] = np.arange(np.sum(bodies == body))
        return counts / (rate or _USUAL_RATE_HZ)
    if (missing := np.isnan(stamps := stamps[:, 0])).any():
        raise ValueError(f"line {table.lines[int(missing.argmax())]} has no time")
    steps = np.diff(stamps[bodies == np.bincount(bodies.astype(int)).argmax()])
    if (step := float(np.median(steps)) if len(steps) else 0.5) <= 0:
        raise ValueError("its times do not rise; has a spreadsheet rounded them? Give --rate")
    if stated := [_TIME_UNITS_S[word] for word in name if word in _TIME_UNITS_S]:
        return stamps * stated[0]
    if step < 1:  # A clock's hours begin again at noon or midnight.
        falls = np.diff(stamps, prepend=stamps[0])
        is_wrap = np.isclose(-falls[:, None], (43_200, 86_400), atol=5, rtol=0).any(axis=1)
        return stamps - np.cumsum(43_200 * np.rint(falls / 43_200) * is_wrap)
    ticks = (
        [1 / _USUAL_RATE_HZ]
        if step == 1
        else [own for own in _TICKS_S if 0.025 < own * step < 0.25]
    )
    if not ticks:
        raise ValueError(f"its time rises by {step:g} a row, which fits no clock; give --rate")
    note(
        f"{path.name} states no unit of time, and is taken as "
        f"{1 / (ticks[0] * step):.0f} Hz; else give --rate"
    )
    return (stamps - stamps[0]) * ticks[0]

"""Acclaim's AMC motion, with the ASF skeleton that lies beside it. Neither states a frame rate."""

from pathlib import Path

import numpy as np

from ..arrays import Array
from .clip import Clip
from .kinematics import Y_UP, named_joints, turned
from .reading import UNITS, Reading, numbers, text_of

_RATE = 120.0  # As in the CMU database.

# Each keyword's line number and further words, for one section or bone.
_Fields = dict[str, tuple[int, list[str]]]


def read_amc(path: Path, reading: Reading) -> Clip:
    """In metres, unless `reading` has a unit."""
    skeleton = skeleton_file(path)
    try:
        sections, bones, parents = _skeleton(skeleton)
        per_inch = _values(sections["units"], "length")[0]
        to_radians = 1 if sections["units"].get("angle", (0, []))[1] == ["rad"] else np.pi / 180
        root = sections["root"]
        channels = {name: own.get("dof", (0, []))[1] for name, own in bones.items()}
        channels["root"] = root["order"][1]
        shapes = {
            name: (
                _axes(bones[name], to_radians),
                _values(bones[name], "direction") * _values(bones[name], "length"),
            )
            for name in parents
        }
    except (KeyError, ValueError, IndexError) as error:
        cause = f"it has no {error}; is it cut off?" if isinstance(error, KeyError) else error
        raise ValueError(f"its skeleton {skeleton.name}: {cause}") from error

    motion = _motion(path, {name: len(own) for name, own in channels.items() if own})
    frames = len(motion["root"])

    def turn(name: str) -> Array:
        columns = [n for n, channel in enumerate(channels[name]) if channel.startswith("r")][::-1]
        angles = motion.get(name, np.empty((frames, 0)))[:, columns] * to_radians
        return turned("".join(channels[name][n][1:] for n in columns), angles)

    ends = {"root": motion["root"][:, [channels["root"].index(f"t{axis}") for axis in "xyz"]]}
    starts, turns = {}, {"root": turn("root")}
    for name, parent in parents.items():
        axes, vector = shapes[name]
        turns[name] = turns[parent] @ axes @ turn(name) @ axes.T
        starts[name], ends[name] = ends[parent], ends[parent] + turns[name] @ vector
    scale = 1 if reading.unit else UNITS["in"] / per_inch
    return Clip(
        np.arange(frames) / (reading.rate or _RATE), scale * named_joints(starts, ends), Y_UP
    )


def skeleton_file(path: Path) -> Path:
    """The one of the same name, or named as the subject before the underscore, or the only one."""
    beside = {file.stem: file for file in path.parent.iterdir() if file.suffix.lower() == ".asf"}
    for name in (path.stem, path.stem.rpartition("_")[0], *(beside if len(beside) == 1 else ())):
        if name in beside:
            return beside[name]
    raise ValueError(f"it needs its skeleton beside it, as {path.with_suffix('.asf').name}")


def _lines(path: Path) -> list[tuple[int, list[str]]]:
    split = (line.partition("#")[0].lower().split() for line in text_of(path).splitlines())
    return [(line, words) for line, words in enumerate(split, 1) if words]


def _skeleton(path: Path) -> tuple[dict[str, _Fields], dict[str, _Fields], dict[str, str]]:
    """The sections, the bones, and each bone's parent, with parents first."""
    sections: dict[str, _Fields] = {}
    blocks: list[_Fields] = []
    fields: _Fields = {}
    section = ""
    for line, (keyword, *rest) in _lines(path):
        if keyword.startswith(":"):
            section = keyword[1:]
            fields = sections[section] = {}
        elif keyword == "begin" and section == "bonedata":
            blocks.append(fields := {})
        else:
            fields[keyword] = line, rest
    if "end" not in sections["hierarchy"]:
        raise ValueError("its hierarchy has no end; is it cut off?")
    parents: dict[str, str] = {}
    pending = ["root"]
    for parent in pending:
        children = [c for c in sections["hierarchy"].get(parent, (0, []))[1] if c not in pending]
        parents |= dict.fromkeys(children, parent)
        pending += children
    return sections, {block["name"][1][0]: block for block in blocks}, parents


def _values(fields: _Fields, keyword: str) -> Array:
    line, words = fields[keyword]
    return np.array(numbers(words[:3], line))


def _axes(bone: _Fields, to_radians: float) -> Array:
    order = bone["axis"][1][3][::-1]
    angles = _values(bone, "axis")[["xyz".index(axis) for axis in order]]
    return turned(order, angles[None] * to_radians)[0]


def _motion(path: Path, widths: dict[str, int]) -> dict[str, Array]:
    """Each bone's channels (T, width)."""
    rows: dict[str, list[list[float]]] = {name: [] for name in widths}
    frames = line = 0

    def check_whole() -> None:
        if lacking := [name for name, own in rows.items() if len(own) != frames]:
            raise ValueError(f"the frame before line {line + 1} lacks {lacking[0]}; is it cut off?")

    for line, (keyword, *rest) in _lines(path):
        if keyword.isdigit():
            check_whole()
            frames += 1
        elif widths.get(keyword) == len(rest):
            rows[keyword].append(numbers(rest, line))
        elif not keyword.startswith(":"):
            raise ValueError(f"line {line} does not fit the skeleton; is it cut off?")
    check_whole()
    if not frames:
        raise ValueError("it has no frames")
    return {name: np.array(own) for name, own in rows.items()}

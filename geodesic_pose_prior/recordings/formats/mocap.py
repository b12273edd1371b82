"""Motion capture: Biovision's BVH, and Acclaim's AMC with the ASF skeleton that lies beside it.

BVH states neither its unit nor its up direction, which is usually y. AMC states no frame rate.
"""

import re
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from ...body import joints as j
from ...body.bones import INDEPENDENT_JOINTS
from ...common.arrays import Array
from ..clip import Clip
from ..reading import UNITS, Reading, lines_of, numbers
from ..vocabulary import bodies_in, telling_words

_CHANNEL = re.compile(r"[xyz](position|rotation)")
_BRACE = re.compile("[{}]")
_MAX_BONES, _LINES_PER_BONE = 500, 8

_AMC_RATE_HZ = 120.0  # As in the CMU database.

# Each keyword's line number and further words, for one section or bone.
_Fields = dict[str, tuple[int, list[str]]]

Y_UP = np.array([0.0, 1, 0])


@dataclass
class _Bone:
    name: str
    parent: "_Bone | None"
    offset: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    channels: list[str] = field(default_factory=list)


def read_bvh(path: Path, reading: Reading) -> Clip:
    """In the file's own unit."""
    lines = ((n, words) for n, line in enumerate(lines_of(path), 1) if (words := line.split()))
    bones, last = _hierarchy(lines)
    heads, width = list(islice(lines, 2)), sum(len(bone.channels) for bone in bones)
    last, values = heads[-1][0] if heads else last, array("d")
    for last, words in lines:
        if len(words) != width:
            raise ValueError(f"line {last} has {len(words)} numbers, not {width}; is it cut off?")
        values.extend(numbers(words, last))
    if not values:
        raise ValueError(f"it ends at line {last}, before any frame; is it cut off?")
    rows = np.frombuffer(values).reshape(-1, width)
    [frames], [step] = (numbers(words[-1:], line) for line, words in heads)
    if len(rows) < frames:
        raise ValueError(f"it ends at line {last}, after {len(rows)} of its {frames:g} frames")
    if not (reading.rate or 0 < step < 1):
        raise ValueError(f"its frame time is {step:g} s; give --rate")
    time = np.arange(len(rows)) * (1 / reading.rate if reading.rate else step)
    return Clip(time, _bvh_joints(bones, rows), Y_UP)


def _hierarchy(lines: Iterator[tuple[int, list[str]]]) -> tuple[list[_Bone], int]:
    """Reads up to the motion. Returns the bones, parents first, and the last line's number."""
    bones: list[_Bone] = []
    bone: _Bone | None = None
    line = 1
    for count, (line, (keyword, *rest)) in enumerate(lines):
        if (keyword := keyword.upper()) == "MOTION":
            break
        if len(bones) > _MAX_BONES or count > _LINES_PER_BONE * _MAX_BONES:
            raise ValueError(f"its hierarchy is larger than the limit of {_MAX_BONES} bones")
        if any(map(_BRACE.search, rest[:-1])):
            raise ValueError(f"line {line} has several braces; give each a line of its own")
        if keyword in ("ROOT", "JOINT", "END"):
            name = " ".join(rest).strip("{ ")
            bone = _Bone(f"{bone.name} end" if bone and keyword == "END" else name, bone)
            bones.append(bone)
        elif bone and keyword == "OFFSET" and len(rest) == 3:
            bone.offset = numbers(rest, line)
        elif (
            bone and keyword == "CHANNELS" and all(_CHANNEL.fullmatch(c.lower()) for c in rest[1:])
        ):
            bone.channels = [channel.lower() for channel in rest[1:]]
        elif bone and keyword == "}":
            bone = bone.parent
        elif keyword not in ("HIERARCHY", "{"):
            raise ValueError(f"line {line} is not part of a BVH hierarchy")
    return bones, line


def _bvh_joints(bones: list[_Bone], values: Array) -> Array:
    starts: dict[str, Array] = {}
    ends: dict[str, Array] = {}
    frames: dict[str, Array] = {}
    for bone in bones:
        own, values = np.hsplit(values, [len(bone.channels)])
        offsets, turns = np.tile(bone.offset, (len(own), 1)), []
        for column, channel in enumerate(bone.channels):
            if channel.endswith("position"):
                offsets[:, "xyz".index(channel[0])] = own[:, column]
            else:
                turns.append(column)
        frame = turned("".join(bone.channels[n][0] for n in turns), np.radians(own[:, turns]))
        if bone.parent:
            above = frames[bone.parent.name]
            offsets = starts[bone.parent.name] + (above @ offsets[..., None])[..., 0]
            frame = above @ frame
            ends.setdefault(bone.parent.name, offsets)
        starts[bone.name], frames[bone.name] = offsets, frame
    return named_joints(starts, ends)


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
        np.arange(frames) / (reading.rate or _AMC_RATE_HZ), scale * named_joints(starts, ends), Y_UP
    )


def skeleton_file(path: Path) -> Path:
    """The one of the same name, or named as the subject before the underscore, or the only one."""
    beside = {file.stem: file for file in path.parent.iterdir() if file.suffix.lower() == ".asf"}
    for name in (path.stem, path.stem.rpartition("_")[0], *(beside if len(beside) == 1 else ())):
        if name in beside:
            return beside[name]
    raise ValueError(f"it needs its skeleton beside it, as {path.with_suffix('.asf').name}")


def _lines(path: Path) -> list[tuple[int, list[str]]]:
    split = (line.partition("#")[0].lower().split() for line in lines_of(path))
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


def turned(axes: str, radians: Array) -> Array:
    """(T, 3, 3) from angles (T, axes), with the first axis's rotation leftmost."""
    if not axes:
        return np.tile(np.eye(3), (len(radians), 1, 1))
    return Rotation.from_euler(axes.upper(), radians).as_matrix()


def named_joints(starts: Mapping[str, Array], ends: Mapping[str, Array]) -> Array:
    """(T, 15, 3) from where each bone starts and ends (T, 3). The head is mid-bone."""
    names = list(starts)
    bodies = list(bodies_in(map(telling_words, names)).values())
    bones = {joint: names[place] for own in bodies[::-1] for joint, place in own.items()}
    joints = np.full((len(starts[names[0]]), 15, 3), np.nan)
    for joint in INDEPENDENT_JOINTS.tolist():
        if name := bones.get(joint):
            joints[:, joint] = (
                (starts[name] + ends.get(name, starts[name])) / 2
                if joint == j.HEAD
                else starts[name]
            )
        elif (
            joint in (j.HEAD, *j.LIMBS[:, 2])
            and (parent := bones.get(j.PARENTS[joint], "")) in ends
        ):
            joints[:, joint] = ends[parent]
        else:
            raise ValueError(
                f"its skeleton has no {j.JOINTS[joint]}; expected names such as LeftForeArm"
            )
    return j.with_neck_and_torso(joints)

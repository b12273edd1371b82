"""Biovision's BVH. It states neither its unit nor its up direction, which is usually y."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..arrays import Array
from .clip import Clip
from .kinematics import Y_UP, named_joints, turned
from .reading import Reading, numbers, text_of

_CHANNEL = re.compile(r"[xyz](position|rotation)")
_MAX_BONES = 500


@dataclass
class _Bone:
    name: str
    parent: "_Bone | None"
    offset: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    channels: list[str] = field(default_factory=list)


def read_bvh(path: Path, reading: Reading) -> Clip:
    """In the file's own unit."""
    lines = [
        (n, line.split()) for n, line in enumerate(text_of(path).splitlines(), 1) if line.strip()
    ]
    motion = next(
        (n for n, (_, words) in enumerate(lines) if words[0].upper() == "MOTION"), len(lines)
    )
    if len(lines) < motion + 4:
        raise ValueError(
            f"it ends at line {lines[-1][0] if lines else 1}, before any frame; is it cut off?"
        )
    bones, rows = _hierarchy(lines[:motion]), lines[motion + 3 :]
    [frames], [step] = (numbers(words[-1:], line) for line, words in lines[motion + 1 : motion + 3])
    width = sum(len(bone.channels) for bone in bones)
    for line, words in rows:
        if len(words) != width:
            raise ValueError(f"line {line} has {len(words)} numbers, not {width}; is it cut off?")
    if len(rows) < frames:
        raise ValueError(
            f"it ends at line {rows[-1][0]}, after {len(rows)} of its {frames:g} frames"
        )
    if not (reading.rate or 0 < step < 1):
        raise ValueError(f"its frame time is {step:g} s; give --rate")
    values = np.array([numbers(words, line) for line, words in rows])
    time = np.arange(len(rows)) * (1 / reading.rate if reading.rate else step)
    return Clip(time, _joints(bones, values), Y_UP)


def _hierarchy(lines: list[tuple[int, list[str]]]) -> list[_Bone]:
    """Parents first."""
    bones: list[_Bone] = []
    bone: _Bone | None = None
    for line, (keyword, *rest) in lines:
        keyword = keyword.upper()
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
        elif keyword not in ("HIERARCHY", "{") or len(bones) > _MAX_BONES:
            raise ValueError(f"line {line} is not part of a BVH hierarchy")
    return bones


def _joints(bones: list[_Bone], values: Array) -> Array:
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

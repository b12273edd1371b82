"""Every kind of recording behind one interface: as clips, or as a driver's captures."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from csv import Error as CsvError
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from ..body.joints import TRUSTED
from ..body.level import OPTICAL_UP
from ..bridge.bridge import Bridge
from ..common.storage import FileError, Format, PathLike
from ..depth.frame import DepthFrame
from ..drivers import azure
from ..drivers.capture import Capture, Frame, frames_of
from .captures import camera_of, captures_of, clips_by_id, into_view, opening, warning_once
from .clip import Clip, longest
from .formats.azure_json import json_captures
from .formats.csv import read_csv, write_csv
from .formats.study import EVENTS_ENDING
from .reading import (
    AS_IT_IS,
    UNITS,
    Reading,
    check_handedness,
    check_metres,
    check_up,
    is_metres,
    mirror_of,
    note,
    unit_of,
)

BAGS = (".bag", ".db3", ".mcap")
WRITABLE = (".npz", ".csv", *BAGS)

_PLAUSIBLE_FRAMES = 100  # Frames with somebody in them.


def _bag_captures(path: Path, reading: Reading) -> Iterator[Capture]:
    from .formats.bag import bag_captures

    return bag_captures(path, reading)


def _mocap(path: Path, reading: Reading) -> tuple[list[Clip], bool]:
    from .formats.mocap import read_amc, read_bvh  # SciPy's rotations are slow to import.

    return [(read_bvh if path.suffix.lower() == ".bvh" else read_amc)(path, reading)], False


def _npz(path: Path, reading: Reading) -> tuple[list[Clip], bool]:
    return [_retimed(Clip.load(path, reading.with_depth), reading.rate).without_guesses()], True


# Formats that hold clips. Their readers also say whether the file states its `up`.
_CLIPS: dict[str, Callable[[Path, Reading], tuple[list[Clip], bool]]] = {
    ".npz": _npz,
    ".csv": read_csv,
    ".bvh": _mocap,
    ".amc": _mocap,
}
# Formats of a driver's whole stream. A ROS 2 bag may also be a folder.
_STREAMS = {".json": json_captures, **dict.fromkeys((*BAGS, ".active"), _bag_captures)}


def is_stream(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() in _STREAMS
    # A recorder that was killed leaves its numbered files, and no metadata.
    names = [own.name for own in path.iterdir()]
    is_unfinished = any(re.fullmatch(r".*_0\.(db3|mcap)", name) for name in names)
    return "metadata.yaml" in names or (
        is_unfinished and len({n.rpartition("_")[0] for n in names}) == 1
    )


def is_bag(path: Path) -> bool:
    return is_stream(path) and path.suffix.lower() != ".json"


def read_clips(path: PathLike, reading: Reading = AS_IT_IS) -> list[Clip]:
    """One for each body that was reported, with NaN for joints that are not to be trusted."""
    if not is_stream(path := Path(path)):
        return _clips(path, reading)
    up, warn, rows = reading.up or OPTICAL_UP, warning_once(), []
    bridge = Bridge(up, settings=camera_of(reading))
    for frame in stream_frames(read_captures(path, reading)):
        warn((seen := bridge.update(*frame)).fault)
        for body in seen.skeletons or ():
            joints = np.where(body.confidence[:, None] < TRUSTED, np.nan, body.joints)
            rows.append((frame.stamp, body.id, joints))
    return checked_stream(clips_by_id(rows, up), path, reading)


def read_frames(path: PathLike, reading: Reading = AS_IT_IS) -> Iterator[Frame]:
    """The arguments of `Pipeline.update`, just as `replay` would give the file to the nodes."""
    return stream_frames(replay_source(Path(path), reading)())


def read_stills(path: Path) -> Iterator[DepthFrame]:
    """Every tenth depth image of a bag, or all of an .npz with `depth` and `camera_matrix`."""
    if path.suffix.lower() != ".npz":
        yield from islice((own.depth for own in read_captures(path) if own.depth), 0, None, 10)
        return
    with Format("clip", version=1, tag_optional=True).reading(path) as arrays:
        for millimetres in arrays["depth"]:
            yield DepthFrame(millimetres * np.float32(0.001), arrays["camera_matrix"])


def read_static_transforms(path: Path) -> list[Any]:
    """A bag's. Other recordings have none."""
    if not is_bag(path):
        return []
    from .formats.bag import static_transforms

    return static_transforms(path)


def stream_frames(captures: Iterable[Capture]) -> Iterator[Frame]:
    """Whatever is left out is told once."""
    return frames_of(captures, warning_once())


def read_captures(path: Path, reading: Reading = AS_IT_IS) -> Iterator[Capture]:
    if not is_stream(path):
        yield from captures_of(_clips(path, reading))
        return
    with _blamed_on(path):
        _check_options(path, reading)
        captures = _STREAMS.get(path.suffix.lower(), _bag_captures)(path, reading)
        yield from map(Capture.mirrored, captures) if reading.is_mirrored else captures


def checked_stream(clips: list[Clip], path: Path, reading: Reading) -> list[Clip]:
    """The clips that came from a stream, unless they show that it was misread."""
    with _blamed_on(path):
        if not clips:
            raise ValueError("it shows nobody; are its joints in metres?")
        clip = longest(clips)
        check_metres(clip.joints)
        check_up(clip.joints, clip.up, reading.up is not None)
    return clips


def find_recordings(paths: Iterable[Path]) -> list[Path]:
    """The given recordings, and all that are below the given folders."""
    files: list[Path] = []
    for path in paths:
        if not (found := _below(path) if path.is_dir() else [path]):
            raise FileError(f"there are no recordings in {path}")
        files += found
    return files


def read_all(files: Sequence[Path], reading: Reading) -> Iterator[Clip]:
    readings = readings_of(files, reading)
    for file in tqdm(files, "Reading", unit=" files"):
        yield from read_clips(file, readings[file])


def readings_of(files: Sequence[Path], reading: Reading) -> dict[Path, Reading]:
    """Among mixed formats, an option that suits only bags, or only the others, goes to those."""
    if len({*map(is_bag, files)}) == 1:
        return dict.fromkeys(files, reading)
    of_bags, of_others = replace(reading, rate=None), replace(reading, topic=None)
    return {file: of_bags if is_bag(file) else of_others for file in files}


def write_clips(path: PathLike, clips: Sequence[Clip]) -> None:
    """By the path's ending. Only a bag holds more than one clip."""
    suffix = (path := Path(path)).suffix.lower()
    if suffix in BAGS:
        from .formats.bag import write_bag

        return write_bag(path, captures_of(clips))
    [clip] = clips
    return write_csv(path, clip) if suffix == ".csv" else clip.save(path)


def _clips(path: Path, reading: Reading) -> list[Clip]:
    with _blamed_on(path):
        if (reader := _CLIPS.get(suffix := path.suffix.lower())) is None:
            raise ValueError(f"recordings end in one of {', '.join([*_CLIPS, *_STREAMS])}")
        _check_options(path, reading)
        with np.errstate(all="ignore"):
            clips, states_up = reader(path, reading)
            joints, unit = longest(clips).joints, reading.unit
            if not unit and (suffix == ".bvh" or not (states_up or is_metres(joints))):
                unit = unit_of(joints)
                note(f"{path.name} states no unit; it shows an adult if that is {unit}")
            up = clips[0].up if reading.up is None else np.array(reading.up)
            scale = UNITS[unit or "m"] * (mirror_of(up) if reading.is_mirrored else 1)
            for clip in clips:
                clip.joints, clip.up = scale * clip.joints, up
                clip.truth = None if clip.truth is None else scale * clip.truth
            check_metres(joints := longest(clips).joints)
            check_up(joints, up, states_up or reading.up is not None)
            if suffix == ".csv" and not states_up and reading.is_mirrored is None:
                check_handedness(joints, path)
    return clips


def _check_options(path: Path, reading: Reading) -> None:
    if is_bag(path) and reading.rate:
        raise ValueError("a bag keeps its own stamps, so leave out --rate")
    if reading.topic and not is_bag(path):
        raise ValueError("only a bag has topics, so leave out --topic")


def _retimed(clip: Clip, rate: float | None) -> Clip:
    return replace(clip, time=np.arange(len(clip.time)) / rate) if rate else clip


def _below(path: Path) -> list[Path]:
    if is_stream(path) or (path.is_file() and path.suffix.lower() in _CLIPS):
        return [path]
    children = sorted(path.iterdir()) if path.is_dir() else []
    kept = (own for own in children if own.name[0] != "." and not own.name.endswith(EVENTS_ENDING))
    return [file for child in kept for file in _below(child)]


@contextmanager
def _blamed_on(path: Path) -> Iterator[None]:
    if not path.exists():
        raise FileError(f"there is no file or folder {path}")
    try:
        yield
    except FileError:
        raise
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, CsvError) as error:
        raise FileError(f"cannot read {path}: {error}") from error


def replay_source(path: Path, reading: Reading) -> Callable[[], Iterator[Capture]]:
    """Gives the captures afresh at each call. A wrong unit or up is refused before the first."""

    def source() -> Iterator[Capture]:
        return (own.with_depth_unit(reading.depth_unit) for own in read_captures(path, reading))

    if not is_stream(path):
        return source
    sample = _first_plausible(path, reading)
    if reading.up is None:
        return source
    if sample is None or any(own.depth for own in opening(source())):
        tqdm.write("note: depth cannot be turned upright, so set the tracker's parameter up too")
        return source
    turn, shift = into_view(sample)
    return lambda: (own.moved(turn, shift) for own in source())


def _first_plausible(path: Path, reading: Reading) -> Clip | None:
    """None if there are no bodies. Only a stream that is never plausible is read to its end."""
    stream = itertools.takewhile(lambda own: not own.is_depth_only, read_captures(path, reading))
    reports = (
        (own.stamp, azure.read_skeletons(own.bodies, str) or []) for own in stream if own.bodies
    )
    refusal = None
    while batch := list(itertools.islice(reports, _PLAUSIBLE_FRAMES)):
        frames = ((stamp, own.id, own.joints) for stamp, skeletons in batch for own in skeletons)
        clips = clips_by_id(frames, reading.up or OPTICAL_UP)
        try:
            return longest(checked_stream(clips, path, reading))
        except FileError as error:
            refusal = error  # They may get up later.
    if refusal:
        raise refusal
    return None

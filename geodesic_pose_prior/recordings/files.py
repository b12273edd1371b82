"""Every kind of recording behind one interface: as clips, or as a driver's captures."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from csv import Error as CsvError
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..body.joints import TRUSTED
from ..body.level import OPTICAL_UP
from ..drivers.capture import Capture
from ..storage import FileError
from . import plausibility
from .acclaim import read_amc
from .azure_json import json_captures
from .bvh import read_bvh
from .captures import captures_of, checked_skeletons, clips_by_id
from .clip import Clip, longest
from .csv_clips import read_csv, write_csv
from .reading import AS_IT_IS, UNITS, Reading

BAGS = (".bag", ".db3", ".mcap")
WRITABLE = (".npz", ".csv", *BAGS)


def _bag_captures(path: Path, reading: Reading) -> Iterator[Capture]:
    from .bag import bag_captures  # Slow to import.

    return bag_captures(path, reading)


def _bvh(path: Path, reading: Reading) -> tuple[Clip, bool]:
    clip = read_bvh(path, reading)
    if reading.unit is None:
        unit = plausibility.unit_of(clip.joints)
        tqdm.write(f"note: {path.name} states no unit; it shows an adult if that is {unit}")
        clip.joints *= UNITS[unit]
    return clip, False


# Formats of one person, whose readers also say whether the file states its `up`.
_CLIPS: dict[str, Callable[[Path, Reading], tuple[Clip, bool]]] = {
    ".npz": lambda path, reading: (
        _retimed(Clip.load(path, reading.with_depth), reading.rate),
        True,
    ),
    ".csv": read_csv,
    ".bvh": _bvh,
    ".amc": lambda path, reading: (read_amc(path, reading), False),
}
# Formats of a driver's whole stream. A ROS 2 bag may also be a folder.
_STREAMS = {".json": json_captures, **dict.fromkeys(BAGS, _bag_captures)}


def is_stream(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() or path.suffix.lower() in _STREAMS


def read_clips(path: Path, reading: Reading = AS_IT_IS) -> list[Clip]:
    """One for each body that was reported, with NaN for joints that are not to be trusted."""
    if not is_stream(path):
        return [_clip(path, reading)]
    up = reading.up or OPTICAL_UP
    frames = (
        (stamp, own.id, np.where(own.confidence[:, None] < TRUSTED, np.nan, own.joints))
        for stamp, skeletons in checked_skeletons(read_captures(path, reading), up)
        for own in skeletons
    )
    return checked_stream(clips_by_id(frames, up), path, reading)


def read_captures(path: Path, reading: Reading = AS_IT_IS) -> Iterator[Capture]:
    if not is_stream(path):
        yield from captures_of([_clip(path, reading)])
        return
    with _blamed_on(path):
        yield from _STREAMS.get(path.suffix.lower(), _bag_captures)(path, reading)


def checked_stream(clips: list[Clip], path: Path, reading: Reading) -> list[Clip]:
    """The clips that came from a stream, unless they show that it was misread."""
    with _blamed_on(path):
        if not clips:
            raise ValueError("it shows nobody; are its joints in metres?")
        clip = longest(clips)
        plausibility.check_metres(clip.joints)
        plausibility.check_up(clip.joints, clip.up, reading.up is not None)
    return clips


def find_recordings(paths: Iterable[Path]) -> list[Path]:
    """The given recordings, and all that are below the given folders."""
    files: list[Path] = []
    for path in paths:
        if not (found := _below(path) if path.is_dir() else [path]):
            raise FileError(f"there are no recordings in {path}")
        files += found
    return files


def write_clips(path: Path, clips: Sequence[Clip]) -> None:
    """By the path's ending. Only a bag holds more than one clip."""
    suffix = path.suffix.lower()
    if suffix in BAGS:
        from .bag_writer import write_bag

        return write_bag(path, captures_of(clips))
    [clip] = clips
    return write_csv(path, clip) if suffix == ".csv" else clip.save(path)


def _clip(path: Path, reading: Reading) -> Clip:
    with _blamed_on(path):
        if (reader := _CLIPS.get(path.suffix.lower())) is None:
            raise ValueError(f"recordings end in one of {', '.join([*_CLIPS, *_STREAMS])}")
        with np.errstate(all="ignore"):
            clip, states_up = reader(path, reading)
        scale = UNITS[reading.unit or "m"]
        truth = None if clip.truth is None else scale * clip.truth
        up = clip.up if reading.up is None else np.array(reading.up)
        clip = replace(clip, joints=scale * clip.joints, truth=truth, up=up)
        plausibility.check_metres(clip.joints)
        plausibility.check_up(clip.joints, clip.up, states_up or reading.up is not None)
    return clip


def _retimed(clip: Clip, rate: float | None) -> Clip:
    return replace(clip, time=np.arange(len(clip.time)) / rate) if rate else clip


def _below(path: Path) -> list[Path]:
    if is_stream(path) or (path.is_file() and path.suffix.lower() in _CLIPS):
        return [path]
    children = sorted(path.iterdir()) if path.is_dir() else []
    return [file for child in children if not child.name.startswith(".") for file in _below(child)]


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

"""Tracks a whole recording, and gives back each person as a clip."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ..body.joints import Skeleton
from ..body.level import OPTICAL_UP
from ..body.person import Person
from ..drivers.capture import Frame
from ..keyposes.model import KeyPoses
from ..pipeline import Pipeline
from ..tracking.prior.pose_prior import PosePrior
from . import files
from .captures import camera_of, clips_by_id, warning_once
from .clip import Clip
from .formats.study import Study
from .reading import Reading

_BATCH_FRAMES = 1000


class Tracked(NamedTuple):
    """`ids` has the tracker's id in each of the clip's frames, or 0."""

    clip: Clip
    ids: list[int]


def track_file(
    path: Path, reading: Reading, prior: Path | None, model: Path | None, study: Study | None
) -> list[Tracked]:
    """`prior` and `model` are files, or None for the shipped ones."""
    make = partial(
        Pipeline, model=KeyPoses.load(model), prior=PosePrior.load(prior), camera=camera_of(reading)
    )
    if not files.is_stream(path):
        clips = files.read_clips(path, reading)
        pipeline = make(clips[0].up)
        people = [
            tracked_clip(own, people_in(frames_in(own, True), pipeline, study)) for own in clips
        ]
        return [own for own in people if any(own.ids)]
    captures = tqdm(files.read_captures(path, reading), unit=" messages", delay=1)
    frames = _read_ahead(files.stream_frames(captures))
    people = tracked_stream(people_in(frames, make(reading.up or OPTICAL_UP), study), reading.up)
    files.checked_stream([own.clip for own in people], path, reading)
    return people


def people_in(
    frames: Iterable[Frame], pipeline: Pipeline, study: Study | None = None
) -> Iterator[tuple[float, list[Person]]]:
    """Labels are made only for a `study`."""
    warn, stamp = warning_once(), 0.0
    for frame in frames:
        stamp = frame.stamp
        if study:
            study.note(stamp, result := pipeline.update(*frame))
            yield stamp, list(result.people)
        else:
            yield stamp, pipeline.track(*frame)
        warn(pipeline.fault)
    if study:
        study.note(stamp, pipeline.labeller.clear("the recording has ended", "shutdown"))


def frames_in(clip: Clip, progress: bool = False) -> Iterator[Frame]:
    """In the clip's own frame."""
    for index, stamp in enumerate(tqdm(clip.time.tolist(), unit=" frames", disable=not progress)):
        yield Frame(stamp, [Skeleton(1, clip.joints[index])], clip.depth_frame(index))


def tracked_clip(clip: Clip, people: Iterable[tuple[float, list[Person]]]) -> Tracked:
    """Of one person's tracks, the newest is the live one."""
    joints, ids = np.full(clip.joints.shape, np.nan), [0] * len(clip.time)
    for index, (_, own) in enumerate(people):
        for person in own[-1:]:
            joints[index], ids[index] = person.joints, person.id
    return Tracked(replace(clip, joints=joints), ids)


def tracked_stream(
    people: Iterable[tuple[float, list[Person]]], up: tuple[float, ...] | None
) -> list[Tracked]:
    """One for each person, in the order of their arrival."""
    rows = [(stamp, person.id, person.joints) for stamp, own in people for person in own]
    ids = dict.fromkeys(id for _, id, _ in rows)
    clips = clips_by_id(rows, up or OPTICAL_UP)
    return [Tracked(clip, [id] * len(clip.time)) for id, clip in zip(ids, clips, strict=True)]


def _read_ahead(frames: Iterator[Frame]) -> Iterator[Frame]:
    """In batches, since reading and tracking by turns push each other out of the CPU's cache."""
    batch = []
    for frame in frames:
        batch.append(frame)
        if frame.depth or len(batch) == _BATCH_FRAMES:  # Images are too large to gather.
            yield from batch
            batch.clear()
    yield from batch

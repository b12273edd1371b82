"""Tracks a whole recording, and gives back each person as a clip."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ..body.joints import Skeleton
from ..body.level import OPTICAL_UP
from ..body.person import Person
from ..common.arrays import Array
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


@dataclass(frozen=True)
class Job:
    """How to track a file. `prior` and `model` are files, or None for the shipped ones."""

    reading: Reading
    prior: Path | None = None
    model: Path | None = None
    smooths: bool = False
    progress: bool = True


def track_file(path: Path, job: Job, study: Study | None) -> list[Tracked]:
    """One for each person."""
    reading, prior = job.reading, PosePrior.load(job.prior)
    make = partial(Pipeline, model=KeyPoses.load(job.model), prior=prior, camera=camera_of(reading))
    reports: dict[int, list[Array]] = defaultdict(list)

    def follow(frames: Iterable[Frame], pipeline: Pipeline) -> Iterator[tuple[float, list[Person]]]:
        for stamp, people in people_in(frames, pipeline, study):
            if job.smooths:
                for person in people if is_stream else people[-1:]:
                    reports[person.id].append(pipeline.tracker.reports(person.id))
            yield stamp, people

    if is_stream := files.is_stream(path):
        captures = files.read_captures(path, reading)
        bar = tqdm(captures, unit=" messages", delay=1, disable=not job.progress)
        frames = _read_ahead(files.stream_frames(bar))
        people = tracked_stream(follow(frames, make(reading.up or OPTICAL_UP)), reading.up)
        files.checked_stream([own.clip for own in people], path, reading)
    else:
        clips = files.read_clips(path, reading)
        pipeline = make(clips[0].up)
        people = [tracked_clip(c, follow(frames_in(c, job.progress), pipeline)) for c in clips]
    people = [own for own in people if any(own.ids)]
    return [_smoothed(own, reports, prior) for own in people] if job.smooths else people


def _smoothed(person: Tracked, reports: dict[int, list[Array]], prior: PosePrior) -> Tracked:
    """`reports` has each id's, for the frames in which `person` had that id."""
    from ..tracking.smoother import smooth

    (clip, ids), given = person, np.full(person.clip.joints.shape, np.nan)
    for id in set(ids) - {0}:
        given[np.equal(ids, id)] = reports[id]
    joints = smooth(clip.time, given, clip.up, prior)
    is_kept = np.isnan(joints) | np.isnan(clip.joints)
    return Tracked(replace(clip, joints=np.where(is_kept, clip.joints, joints)), ids)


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

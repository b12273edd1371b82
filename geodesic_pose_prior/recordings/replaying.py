"""A recording as captures for the nodes, which take them for a level camera's, in metres."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from tqdm import tqdm

from ..body.level import OPTICAL_UP
from ..drivers import azure
from ..drivers.capture import Capture
from ..storage import FileError
from .captures import clips_by_id, into_view, opening
from .clip import Clip, longest
from .files import checked_stream, is_stream, read_captures
from .reading import Reading

_EVIDENCE = 100  # Frames with somebody in them.


def replay_source(path: Path, reading: Reading) -> Callable[[], Iterator[Capture]]:
    """Gives the captures afresh at each call. A wrong unit or up is refused before the first."""
    source = partial(read_captures, path, reading)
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
    reports = ((own.stamp, azure.read_skeletons(own.bodies)[0]) for own in stream if own.bodies)
    refusal = None
    while batch := list(itertools.islice(reports, _EVIDENCE)):
        frames = ((stamp, own.id, own.joints) for stamp, skeletons in batch for own in skeletons)
        clips = clips_by_id(frames, reading.up or OPTICAL_UP)
        try:
            return longest(checked_stream(clips, path, reading))
        except FileError as error:
            refusal = error  # They may get up later.
    if refusal:
        raise refusal
    return None

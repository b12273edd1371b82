from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from .options import Output, Prior, Recording, Topic, refuse_overwriting


def track(
    recording: Recording,
    output: Output,
    prior: Prior = None,
    topic: Topic = None,
    up: Annotated[
        tuple[float, float, float] | None,
        Option(help="Against gravity. By default a clip's own, or 0 -1 0 for a bag."),
    ] = None,
) -> None:
    """Track a recording offline. Each further person in a bag gets a numbered file."""
    from tqdm import tqdm

    from ..body.level import OPTICAL_UP
    from ..recordings.captures import is_clip, read_captures
    from ..recordings.clip import Clip
    from ..recordings.offline import track_captures, track_clip
    from ..tracking.prior import PosePrior

    inputs = [recording, *filter(None, [prior])]
    refuse_overwriting(inputs, output)
    model = PosePrior.load(prior)
    if is_clip(recording):
        clip = Clip.load(recording)
        clip = replace(clip, up=up) if up else clip  # type: ignore[arg-type]
        clips = [replace(clip, joints=track_clip(clip, model, progress=True).joints)]
    else:
        captures = tqdm(read_captures(recording, topic), unit=" messages")
        clips = track_captures(captures, up or OPTICAL_UP, model)
    if not any(clip.n_whole_frames for clip in clips):
        raise ValueError(f"nobody was tracked in {recording}; are its joints in metres?")

    paths = [output, *(_numbered(output, number) for number in range(2, len(clips) + 1))]
    for path in paths[1:]:
        refuse_overwriting(inputs, path)
    for clip, path in zip(clips, paths, strict=True):
        clip.save(path)
        print(f"Wrote {clip.n_whole_frames} tracked frames to {path}")


def _numbered(path: Path, number: int) -> Path:
    return path.with_stem(f"{path.stem}_person{number}")

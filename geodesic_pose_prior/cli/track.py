from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from .options import Prior, Rate, Recording, Topic, Unit, Up, refuse_overwriting

_Output = Annotated[
    Path,
    Option(
        "--output",
        "-o",
        help="A clip (.npz), a .csv, or a bag (.bag, .db3, .mcap).",
        show_default=False,
    ),
]


def track(
    recording: Recording, output: _Output, prior: Prior = None, topic: Topic = None, up: Up = None,
    unit: Unit = None, rate: Rate = None,
) -> None:  # fmt: skip
    """Track a recording offline. Unless it goes to a bag, each further person gets a file."""
    from tqdm import tqdm

    from ..body.level import OPTICAL_UP
    from ..recordings import files
    from ..recordings.offline import track_captures, track_clip
    from ..recordings.reading import Reading
    from ..tracking.prior import PosePrior

    inputs, reading = [recording, *filter(None, [prior])], Reading(topic, up, unit, rate)
    refuse_overwriting(inputs, output, files.WRITABLE)
    model = PosePrior.load(prior)
    if files.is_stream(recording):
        captures = tqdm(files.read_captures(recording, reading), unit=" messages", delay=1)
        clips = files.checked_stream(
            track_captures(captures, up or OPTICAL_UP, model), recording, reading
        )
    else:
        [clip] = files.read_clips(recording, reading)
        clips = [replace(clip, joints=track_clip(clip, model, progress=True).joints)]
    if not any(clip.n_whole_frames for clip in clips):
        raise ValueError(f"nobody was tracked in {recording}")

    groups = [clips] if output.suffix.lower() in files.BAGS else [[clip] for clip in clips]
    paths = [output, *(_numbered(output, number) for number in range(2, len(groups) + 1))]
    for path in paths[1:]:
        refuse_overwriting(inputs, path, files.WRITABLE)
    for group, path in zip(groups, paths, strict=True):
        files.write_clips(path, group)
        print(f"Wrote {sum(clip.n_whole_frames for clip in group)} tracked frames to {path}")


def _numbered(path: Path, number: int) -> Path:
    return path.with_stem(f"{path.stem}_person{number}")

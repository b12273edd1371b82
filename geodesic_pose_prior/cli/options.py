"""Arguments that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from ..recordings.clip import Clip

Recordings = Annotated[list[Path], Argument(help="Clips, or folders of them.", show_default=False)]
Output = Annotated[Path, Option("--output", "-o", help="The file to write.", show_default=False)]
RandomSeed = Annotated[int, Option(min=0, help="Fixes the result.")]
Namespace = Annotated[str, Option(help="Where to publish. / reaches nodes with no namespace.")]
Loop = Annotated[bool, Option("--loop", help="Start again at the end.")]
Wait = Annotated[bool, Option("--wait", help="Hold the first frame until the three nodes are up.")]


def refuse_overwriting(inputs: list[Path], output: Path) -> None:
    if output.is_dir():
        raise ValueError(f"{output} is a folder; name a file to write")
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise ValueError(f"{output} is also an input; write to another file")


def training_clips(recordings: list[Path], output: Path) -> list["Clip"]:
    from tqdm import tqdm

    from ..recordings.clip import Clip, find_clips

    files = find_clips(recordings)
    refuse_overwriting(files, output)
    return [Clip.load(file, with_depth=False) for file in tqdm(files, "Reading", unit=" clips")]

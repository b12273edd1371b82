"""Arguments that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from ..recordings.clip import Clip

Recordings = Annotated[list[Path], Argument(help="Clips, or folders of them.", show_default=False)]
Recording = Annotated[Path, Argument(help="A clip, or a ROS 1 or ROS 2 bag.", show_default=False)]
Topic = Annotated[str | None, Option(help="The bag's skeleton or depth topic, if it has several.")]
Prior = Annotated[Path | None, Option(help="A file from train-prior, in place of the shipped one.")]
Output = Annotated[Path, Option("--output", "-o", help="The file to write.", show_default=False)]
RandomSeed = Annotated[int, Option(min=0, help="Fixes the result.")]
Namespace = Annotated[str, Option(help="Where to publish. / reaches nodes with no namespace.")]
NodeNamespace = Annotated[str, Option(help="The namespace of the running nodes.")]
Loop = Annotated[bool, Option("--loop", help="Start again at the end.")]
DepthOnly = Annotated[bool, Option("--depth-only", help="As a camera that gives no skeleton.")]
Wait = Annotated[bool, Option("--wait", help="Hold the first frame until the three nodes are up.")]


def refuse_overwriting(inputs: list[Path], output: Path, suffix: str = ".npz") -> None:
    if output.is_dir():
        raise ValueError(f"{output} is a folder; name a file to write")
    if output.suffix.lower() != suffix:
        raise ValueError(f"this writes a {suffix} file, so give {output} that ending")
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise ValueError(f"{output} is also an input; write to another file")


def training_clips(recordings: list[Path], output: Path) -> list["Clip"]:
    from tqdm import tqdm

    from ..recordings.clip import Clip, find_clips

    files = find_clips(recordings)
    refuse_overwriting(files, output)
    return [Clip.load(file, with_depth=False) for file in tqdm(files, "Reading", unit=" clips")]

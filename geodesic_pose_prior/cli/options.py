"""Arguments that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from ..recordings.clip import Clip
    from ..recordings.reading import Reading

Recordings = Annotated[
    list[Path], Argument(help="Recordings, or folders of them.", show_default=False)
]
Recording = Annotated[
    Path, Argument(help="A clip, bag, CSV, JSON, BVH or AMC file.", show_default=False)
]
Topic = Annotated[str | None, Option(help="The bag's skeleton or depth topic, if it has several.")]
Up = Annotated[
    tuple[float, float, float] | None, Option(help="Against gravity, in the file's frame.")
]
Unit = Annotated[str | None, Option(help="The file's: m, cm, mm, in or cmu.")]
DepthUnit = Annotated[float | None, Option(help="Metres in one of depth's numbers.")]
Rate = Annotated[float | None, Option(help="Frames a second, in place of the file's times.")]
Mirrored = Annotated[
    bool | None, Option(help="Whether the file is a mirror image.", show_default=False)
]
Prior = Annotated[Path | None, Option(help="A file from train-prior, in place of the shipped one.")]
Output = Annotated[Path, Option("--output", "-o", help="The file to write.", show_default=False)]
RandomSeed = Annotated[int, Option(min=0, help="Fixes the result.")]
Namespace = Annotated[str, Option(help="Where to publish. / reaches nodes with no namespace.")]
NodeNamespace = Annotated[str, Option(help="The namespace of the running nodes.")]
Loop = Annotated[bool, Option("--loop", help="Start again at the end.")]
DepthOnly = Annotated[bool, Option("--depth-only", help="As a camera that gives no skeleton.")]
Wait = Annotated[bool, Option("--wait", help="Hold the first frame until the three nodes are up.")]


def refuse_overwriting(
    inputs: list[Path], output: Path, kind: str, suffixes: tuple[str, ...] = (".npz",)
) -> None:
    """Before the work is done. `kind` is that of the file to be written."""
    from ..common.storage import check_replaceable

    if output.is_dir():
        raise ValueError(f"{output} is a folder; name a file to write")
    if output.suffix.lower() not in suffixes:
        raise ValueError(f"give {output} an ending that this can write: {', '.join(suffixes)}")
    sources = [*inputs, *(file for path in inputs if path.is_dir() for file in path.iterdir())]
    if output.exists() and any(path.exists() and output.samefile(path) for path in sources):
        raise ValueError(f"{output} is also an input; write to another file")
    check_replaceable(output, kind)


def training_clips(
    recordings: list[Path], output: Path, kind: str, reading: "Reading"
) -> list["Clip"]:
    """Without their depth."""
    from dataclasses import replace

    from ..recordings.files import find_recordings, read_all

    files = find_recordings(recordings)
    refuse_overwriting(files, output, kind)
    return list(read_all(files, replace(reading, with_depth=False)))

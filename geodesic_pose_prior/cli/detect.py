from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .options import Topic

if TYPE_CHECKING:
    from ..depth.frame import DepthFrame

Intrinsics = tuple[float, float, float, float]

_ENDING = ".people.png"


def detect(
    inputs: Annotated[
        list[Path],
        Argument(help="Depth images or folders of them, clips, or bags.", show_default=False),
    ],
    output: Annotated[
        Path, Option("--output", "-o", help="A folder for the overlays.", show_default=False)
    ],
    intrinsics: Annotated[
        Intrinsics | None, Option(help="fx fy cx cy, in pixels. Images need them.")
    ] = None,
    every: Annotated[int, Option(min=1, help="Draw one frame of a recording in so many.")] = 10,
    up: Annotated[
        tuple[float, float, float], Option(help="Against gravity, in the optical frame.")
    ] = (0, -1, 0),
    model: Annotated[Path | None, Option(help="A file from train-detector.")] = None,
    forest: Annotated[bool, Option("--forest", help="Use the forest, not the network.")] = False,
    topic: Topic = None,
) -> None:
    """Find people in depth alone, and draw their skeletons on it."""
    from ..common.storage import replacing
    from ..detection.detector import Detector, DetectorSettings
    from ..evaluation.overlay import overlay

    files = [file for path in inputs for file in _files(path)]
    if len({file.stem for file in files}) < len(files):
        raise ValueError(
            "some inputs have the same name, and so would their overlays; run them apart"
        )
    detector, count = (
        Detector(up, model, DetectorSettings(method="forest" if forest else "auto")),
        0,
    )
    for file in files:
        for name, depth in _frames(file, intrinsics, every, topic):
            people = detector.detect(depth)
            with replacing(output / f"{name}{_ENDING}") as picture:
                overlay(depth, people, name).save(picture, "PNG")
            distances = "".join(f", at {person.joints[2, 2]:.1f} m" for person in people)
            print(f"{name}: {len(people)} found{distances}", flush=True)
            count += 1
    print(f"Wrote {count} overlays to {output}")


def _files(path: Path) -> list[Path]:
    from ..recordings.files import is_stream
    from ..recordings.formats.depth_images import SUFFIXES

    if not path.is_dir() or is_stream(path):
        return [path]
    found = [
        f
        for f in sorted(path.iterdir())
        if f.suffix.lower() in SUFFIXES and not f.name.endswith(_ENDING)
    ]
    if not found:
        raise ValueError(f"there are no depth images in {path}")
    return found


def _frames(
    path: Path, intrinsics: Intrinsics | None, every: int, topic: str | None
) -> Iterator[tuple[str, "DepthFrame"]]:
    from ..depth.camera import pinhole
    from ..depth.frame import DepthFrame
    from ..recordings.files import read_captures
    from ..recordings.formats.depth_images import SUFFIXES, read_depth_image
    from ..recordings.reading import Reading

    if path.suffix.lower() in SUFFIXES:
        if intrinsics is None:
            raise ValueError(f"{path} holds no calibration; add --intrinsics FX FY CX CY")
        yield path.stem, DepthFrame(read_depth_image(path), pinhole(*intrinsics))
        return
    index = -1
    for index, depth in enumerate(c.depth for c in read_captures(path, Reading(topic)) if c.depth):
        if index % every == 0:
            yield f"{path.stem}_{index:06d}", depth
    if index < 0:
        raise ValueError(f"{path} holds no depth images with a calibration")

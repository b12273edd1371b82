"""The commands that take people from the running nodes."""

import math
import time
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .options import NodeNamespace

if TYPE_CHECKING:
    from ..recordings.clip import Clip
    from ..ros.tools.client import Client


def teach(
    name: Annotated[str, Argument(help="Teaching a name again adds a take.", show_default=False)],
    moving: Annotated[bool, Option("--moving", help="Teach a gesture, not a held pose.")] = False,
    mirror: Annotated[bool, Option("--mirror", help="Teach both sides.")] = False,
    remove: Annotated[bool, Option("--remove", help="Forget the name.")] = False,
    recording: Annotated[
        Path | None, Option("--from", help="A recording, in place of the camera.")
    ] = None,
    start: Annotated[float, Option(min=0, help="Seconds into that recording.")] = 0,
    seconds: Annotated[
        float | None, Option(min=0, help="By default 2; 4 if moving; all of a clip.")
    ] = None,
    countdown: Annotated[int, Option(min=0, help="Seconds to get ready.")] = 3,
    model: Annotated[
        Path | None, Option(help="By default the labeller's, else one in your home.")
    ] = None,
    reload: Annotated[bool, Option(help="Have the running labeller load the result.")] = True,
    namespace: NodeNamespace = "/",
) -> None:
    """Teach a pose or a gesture, shown by the operator or taken from a recording."""
    from ..keyposes.model import KeyPoses, default_path, save_keeping_old
    from ..keyposes.names import check_name

    check_name(name)
    needs_camera, link = not (recording or remove), nullcontext()
    if needs_camera or (reload and find_spec("rclpy")):
        from ..ros.tools.client import connected

        link = connected("teacher", namespace)  # type: ignore[assignment]
    with link as system:
        in_use = system.model_in_use() if system and reload else None
        path = model or Path(in_use or default_path())
        if in_use and not model and not path.is_absolute():
            raise ValueError(
                f"the labeller uses {in_use}, from its own folder; give that as --model"
            )
        # A new file starts from what the robot knows now.
        poses = KeyPoses.load(path if path.exists() else in_use)
        if remove:
            poses.forget(name)
        else:
            clip = (
                _span(recording, start, seconds)
                if recording
                else _shown(system, countdown, seconds or (4 if moving else 2))
            )
            if moving:
                poses.teach_gesture(name, clip.joints, clip.up, clip.time, mirror)
            elif overlaps := poses.teach(name, clip.joints, clip.up, mirror):
                print(f"Note: {name} is also {' and '.join(overlaps)}.")
        print(save_keeping_old(poses, path))
        if system and in_use is not None:
            system.load_model(path)
            print("The labeller has loaded it.")
        if not in_use or Path(in_use) != path.resolve():
            print(f"From now on, launch with model:={path.resolve()}")


def _span(recording: Path, start: float, seconds: float | None) -> "Clip":
    from ..recordings.clip import Clip, longest
    from ..recordings.files import read_clips

    clip = longest(read_clips(recording))
    elapsed = clip.time - clip.time[0]
    stop = elapsed.max() if seconds is None else start + seconds
    if not (chosen := (elapsed >= start) & (elapsed <= stop)).any():
        raise ValueError(
            f"{recording} has no frames from {start:g} s; it lasts {elapsed.max():.1f} s"
        )
    return Clip(clip.time[chosen], clip.joints[chosen], clip.up)


def _shown(system: "Client | None", countdown: int, seconds: float) -> "Clip":
    assert system is not None
    system.listen()
    for left in range(countdown, 0, -1):
        print(f"{left}...", flush=True)
        system.wait(1)
    print(f"Recording for {seconds:g} s.", flush=True)
    clips, operators, whole = system.record(seconds)
    if not whole:
        raise ValueError("interrupted; nothing was taught")
    if len(operators) != 1:
        raise ValueError("the operator must stay in view throughout; nothing was taught")
    return clips[operators.pop()]


def record(
    folder: Annotated[Path, Argument(help="Where the clips go.", show_default=False)],
    seconds: Annotated[float | None, Option(min=0, help="By default, until Ctrl-C.")] = None,
    namespace: NodeNamespace = "/",
) -> None:
    """Save the running system's people as clips to train on, one a person."""
    import tempfile

    from ..ros.tools.client import connected

    try:  # Find out now, and not when the recording is over.
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ValueError(f"cannot write in {folder}: {error.strerror}") from error
    with connected("recorder", namespace) as system:
        system.listen()
        print("Recording. Ctrl-C stops and saves.", flush=True)
        started = time.strftime("%Y%m%d-%H%M%S")
        clips, _, _ = system.record(math.inf if seconds is None else seconds)
        if not clips:
            raise ValueError("nobody was in view")
        for id, clip in clips.items():
            clip.subject, path = str(id), folder / f"{started}_person{id}.npz"
            clip.save(path)
            print(f"Wrote {len(clip.time)} frames to {path}")

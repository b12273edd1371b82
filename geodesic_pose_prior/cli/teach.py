"""The commands that take people from the running nodes."""

import math
import time
from contextlib import nullcontext, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .options import Mirrored, NodeNamespace, Rate, Topic, Unit, Up

if TYPE_CHECKING:
    from ..recordings.clip import Clip
    from ..recordings.reading import Reading
    from ..ros.tools.client import Client


_SAVE_PERIOD_S = 1.0
_REMEDY = "If it fires by mistake, show that with --not."


def teach(
    name: Annotated[str, Argument(help="Teaching a name again adds a take.", show_default=False)],
    moving: Annotated[bool, Option("--moving", help="Teach a gesture, not a held pose.")] = False,
    mirror: Annotated[bool, Option("--mirror", help="Teach both sides.")] = False,
    counter: Annotated[bool, Option("--not", help="Show what the name does not mean.")] = False,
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
    topic: Topic = None,
    up: Up = None,
    unit: Unit = None,
    rate: Rate = None,
    mirrored: Mirrored = None,
) -> None:
    """Teach a pose or a gesture, shown by the operator or taken from a recording."""
    from ..keyposes import user_model
    from ..keyposes.model import KeyPoses
    from ..keyposes.names import check_name
    from ..recordings.reading import Reading

    check_name(name)
    reading = Reading(topic, up, unit, rate, is_mirrored=mirrored)
    if reading != Reading() and not recording:
        raise ValueError(
            "--topic, --up, --unit, --rate and --mirrored describe a file, so they need --from"
        )
    needs_camera, link = not (recording or remove), nullcontext()
    if needs_camera or (reload and find_spec("rclpy")):
        from ..ros.tools.client import connected

        link = connected("teacher", namespace)  # type: ignore[assignment]
    with link as system:
        parameter = system.model_in_use() if system and reload else None
        in_use = user_model.path_in_use(parameter or "", namespace)
        path = model or Path(in_use or user_model.default_path())
        if not model and not path.is_absolute():
            raise ValueError(
                f"the labeller uses {in_use}, from its own folder; give that as --model"
            )
        if recording and not remove:
            clip = _span(recording, reading, start, seconds)
        elif not remove:
            clip = _shown(system, countdown, seconds or (4 if moving else 2))
        with user_model.changing(path):
            # A new file starts from what the robot knows now.
            is_new = not path.exists()
            poses = (
                user_model.load_in_use(parameter or "", namespace)[0]
                if is_new
                else KeyPoses.load(path)
            )
            if remove:
                poses.forget(name)
            elif alike := (
                poses.teach_gesture(name, clip.joints, clip.up, clip.time, mirror, counter)
                if moving
                else poses.teach(name, clip.joints, clip.up, mirror, counter)
            ):
                print(f"Note: {name} is also {' and '.join(alike)}. {_REMEDY}")
            print(user_model.save_keeping_old(poses, path))
        if system and parameter is not None:
            if not parameter:
                user_model.remember(path, namespace)
            system.load_model(parameter and str(path.resolve()))
            print("The labeller has loaded it.")
        if Path(user_model.path_in_use(parameter or "", namespace)).resolve() != path.resolve():
            print(f"To use it after a restart, launch with model:={path.resolve()}")


def _span(recording: Path, reading: "Reading", start: float, seconds: float | None) -> "Clip":
    from ..recordings.clip import Clip, longest
    from ..recordings.files import read_clips

    clip = longest(read_clips(recording, reading))
    elapsed = clip.time - clip.time[0]
    stop = elapsed.max() if seconds is None else start + seconds
    if not (chosen := (elapsed >= start) & (elapsed <= stop)).any():
        raise ValueError(
            f"{recording} has no frames from {start:g} s; it lasts {elapsed.max():.1f} s"
        )
    return Clip(clip.time[chosen], clip.joints[chosen], clip.up)


def _shown(system: "Client | None", countdown: int, seconds: float) -> "Clip":
    from ..recordings.recorder import Takes

    assert system is not None
    system.listen()
    for left in range(countdown, 0, -1):
        print(f"{left}...", flush=True)
        system.wait(1)
    print(f"Recording for {seconds:g} s.", flush=True)
    system.takes = takes = Takes()
    if not system.wait(seconds):
        raise ValueError("interrupted; nothing was taught")
    if len(takes.operators) != 1:
        raise ValueError("the operator must stay in view throughout; nothing was taught")
    return takes.clip(takes.operators.pop())


def record(
    folder: Annotated[Path, Argument(help="Where the clips go.", show_default=False)],
    seconds: Annotated[float | None, Option(min=0, help="By default, until Ctrl-C.")] = None,
    namespace: NodeNamespace = "/",
) -> None:
    """Save the running system's people as clips to train on, one a person."""
    import tempfile

    from ..recordings.recorder import Recorder
    from ..ros.tools.client import connected

    def announce(path: Path, frames: int) -> None:
        with suppress(OSError):  # The terminal may have gone.
            print(f"Wrote {frames} frames to {path}", flush=True)

    try:  # Find out now, and not when the recording is over.
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ValueError(f"cannot write in {folder}: {error.strerror}") from error
    with connected("recorder", namespace) as system:
        system.listen()
        print("Recording, and saving as it goes. Ctrl-C stops.", flush=True)
        system.takes = recorder = Recorder(folder / time.strftime("%Y%m%d-%H%M%S"), announce)
        end = time.monotonic() + (math.inf if seconds is None else seconds)
        while system.wait(min(end - time.monotonic(), _SAVE_PERIOD_S)) and time.monotonic() < end:
            recorder.save()
        recorder.save(is_last=True)
        if not recorder.n_clips:
            raise ValueError("nobody was in view")

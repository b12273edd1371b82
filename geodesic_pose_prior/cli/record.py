import math
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import NodeNamespace


def record(
    folder: Annotated[Path, Argument(help="Where the clips go.", show_default=False)],
    seconds: Annotated[float | None, Option(min=0, help="By default, until Ctrl-C.")] = None,
    namespace: NodeNamespace = "/",
) -> None:
    """Save the running system's people as clips to train on, one a person."""
    import tempfile

    from ..ros.session import session

    try:  # Find out now, and not when the recording is over.
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ValueError(f"cannot write in {folder}: {error.strerror}") from error
    with session("recorder", namespace) as system:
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

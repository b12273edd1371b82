"""Where a user's own key-pose model lives, and changing it without losing anything."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from ..common.storage import SHIPPED_MODELS, FileError, replacing
from .model import KeyPoses


def default_path() -> Path:
    data = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share"
    return Path(data, "geodesic_pose_prior", "key_poses.npz")


def path_in_use(parameter: str, namespace: str) -> str:
    """The `model` parameter, else what was last taught in a namespace, else at home, else none."""
    if parameter:
        return parameter
    if os.path.isfile(note := _note_of(namespace)):
        return os.fsdecode(note.read_bytes())
    return str(default_path()) if os.path.isfile(default_path()) else ""


def load_in_use(parameter: str, namespace: str) -> tuple[KeyPoses, str]:
    """The model of `path_in_use`, and the problem if the shipped one must stand in for it."""
    try:
        return KeyPoses.load(path_in_use(parameter, namespace)), ""
    except FileError as error:
        if parameter:
            raise
        # Nobody asked for that file by name, and a robot still needs to see raised hands.
        return KeyPoses.load(), f"using the shipped model, without what was taught: {error}"


def remember(path: Path, namespace: str) -> None:
    """Have the labeller of a namespace start with this model, when no parameter names another."""
    if path.resolve() == default_path().resolve():
        _note_of(namespace).unlink(missing_ok=True)
        return
    with replacing(_note_of(namespace)) as note:
        note.write(os.fsencode(path.resolve()))


@contextmanager
def changing(path: Path) -> Iterator[None]:
    """Keeps other commands waiting, so that none saves over what another has just added."""
    if path.resolve().parent == SHIPPED_MODELS.resolve():
        raise ValueError(f"{path} is part of the package; use a model in a folder of your own")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        folder = os.open(path.resolve().parent, os.O_RDONLY)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from error
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def save_keeping_old(model: KeyPoses, path: Path) -> str:
    """Returns a sentence that says where both went."""
    if not path.exists():
        model.save(path)
        return f"Saved {path}"
    old = KeyPoses.load(path)
    backup = path.with_name(f"{path.stem}.{old.hash}.npz")
    old.save(backup)
    model.save(path)
    return f"Saved {path}; the one before is {backup.name}"


def _note_of(namespace: str) -> Path:
    return default_path().with_name(f"in_use{quote('/' + namespace.strip('/'), safe='')}.txt")

"""Where a user's own key-pose model lives, and saving it without losing the one before."""

import os
from pathlib import Path

from ..storage import SHIPPED_MODELS
from .model import KeyPoses


def default_path() -> Path:
    data = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share"
    return Path(data, "geodesic_pose_prior", "key_poses.npz")


def save_keeping_old(model: KeyPoses, path: Path) -> str:
    """Returns a sentence that says where both went."""
    if path.resolve().parent == SHIPPED_MODELS.resolve():
        raise ValueError(f"{path} is part of the package; use a model in a folder of your own")
    if not path.exists():
        model.save(path)
        return f"Saved {path}"
    old = KeyPoses.load(path)
    backup = path.with_name(f"{path.stem}.{old.hash}.npz")
    old.save(backup)
    model.save(path)
    return f"Saved {path}; the one before is {backup.name}"

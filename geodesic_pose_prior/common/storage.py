"""Versioned, atomic `.npz` files, for every model and clip. Nothing is pickled."""

import os
import uuid
import zipfile
import zlib
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from .arrays import Array

PathLike = str | os.PathLike[str]

SHIPPED_MODELS = Path(__file__).parents[1] / "models"
MAX_UNPACKED_BYTES = 4 << 30
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError
_BAD_CONTENT = LookupError, ValueError, TypeError


class FileError(ValueError):
    """A file that cannot be read or written. The message names it and the cause."""


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is whole."""
    path = Path(path)
    draft = path.parent / f".{path.name}.{uuid.uuid4().hex}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = draft.open("xb")
        try:
            with file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror or error}") from error


@dataclass(frozen=True)
class Format:
    """One kind of file. `tag_optional` also admits files that other programs wrote.

    `migrations` lead from version 1 to 2, from 2 to 3, and so on.
    """

    kind: str
    version: int
    tag_optional: bool = False
    migrations: tuple[Callable[[dict[str, Array]], dict[str, Array]], ...] = ()

    def write(self, path: PathLike, arrays: Mapping[str, Any], compress: bool = True) -> None:
        check_replaceable(path, self.kind)
        tagged = {"format": self.kind, "format_version": self.version, **arrays}
        with replacing(path) as file:
            (np.savez_compressed if compress else np.savez)(file, **tagged)

    @contextmanager
    def reading(self, path: PathLike, without: Container[str] = ()) -> Iterator[dict[str, Array]]:
        """Yield the file's arrays. Whatever goes wrong with them becomes a `FileError`."""
        try:
            arrays = _unpack(path, without)
            for migrate in self.migrations[self._version_of(arrays) - 1 :]:
                arrays = migrate(arrays)
            yield arrays
        except (*_DAMAGE, *_BAD_CONTENT, OSError, MemoryError, NotImplementedError) as error:
            raise FileError(f"cannot read the {self.kind} {path}: {_cause(error)}") from error

    def _version_of(self, arrays: dict[str, Array]) -> int:
        """Takes the tag off."""
        if "format" not in arrays:
            if self.tag_optional:
                return 1
            raise ValueError("it is some other .npz file")
        kind, version = str(arrays.pop("format")), int(arrays.pop("format_version"))
        if kind != self.kind:
            raise ValueError(f"it is a {kind}")
        if version > self.version:
            raise ValueError(
                f"it has format version {version}, and this release reads up to {self.version}; "
                "upgrade geodesic_pose_prior"
            )
        return version


def kind_of(path: PathLike) -> str | None:
    """What a file says that it is, if it can be read."""
    try:
        with np.load(path, allow_pickle=False) as archive:
            return str(archive["format"])
    except (*_DAMAGE, *_BAD_CONTENT, OSError):
        return None


def check_replaceable(path: PathLike, kind: str) -> None:
    """A file of another kind is somebody's work, and its name was given by mistake."""
    if (found := kind_of(path)) not in (None, kind):
        raise FileError(f"{path} is a {found}; write the {kind} to another file")


def nested(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Name one part's arrays for a file that holds several parts."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def part(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Undo `nested`."""
    start = f"{prefix}."
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}


def checked(arrays: Mapping[str, Array], name: str, shape: tuple[int, ...]) -> Array:
    """One array as finite floats of `shape`, in which -1 is any length but zero."""
    array = np.ascontiguousarray(arrays[name], dtype=float)
    sizes = zip(shape, array.shape, strict=False)
    fits = array.ndim == len(shape) and all(a == b or (a == -1 and b > 0) for a, b in sizes)
    if not fits or not np.isfinite(array).all():
        raise ValueError(f"its array {name!r} has the wrong shape, or numbers that are not finite")
    return array


def _unpack(path: PathLike, without: Container[str]) -> dict[str, Array]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB")
    with np.load(path, allow_pickle=False) as archive:
        return {name: np.asarray(archive[name]) for name in archive.files if name not in without}


def _cause(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"it has no array {error}"
    if isinstance(error, OSError):
        return error.strerror or str(error)
    if isinstance(error, _DAMAGE):
        return f"it is damaged or not an .npz file ({error})"
    return str(error)

"""How numba compiles this package's inner loops."""

import hashlib
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event
from numba.core.runtime import rtsys
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering lets sums use SIMD. NaN marks missing data, so its handling must stay exact.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS: dict[str, Any] = {
    "fastmath": _FAST_MATH,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code on disk.

    Do not use numba's `guvectorize` instead: when two nodes fill its cache at once, later starts
    crash.
    """
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # Nowhere is writable, so each start compiles.
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def fixed_kernel(function: Function) -> Function:
    """A kernel that only Python calls, and always with the same types, which nothing checks.

    Finding the type of a tuple of arrays takes numba longer than most of the filter's steps take.
    """
    compiled, entry = cast(Any, kernel(function)), None

    @wraps(function)
    def call(*arguments: object) -> object:
        nonlocal entry
        entry = entry or compiled.compile(tuple(map(numba.typeof, arguments)))
        return entry(*arguments)

    return cast(Function, call)


def subkernel(function: Function) -> Function:
    """A part of kernels. It compiles sooner, since Python can call only its plain form."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def is_cached(function: Callable[..., Any]) -> bool:
    """Whether a kernel's machine code has somewhere to be kept."""
    return isinstance(cast(Any, function)._cache, _Cache)


class _Cache(caching.FunctionCache):
    """numba's own notices changes to a kernel's file alone, and dies of a damaged one."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CacheFiles(self.cache_path, self._impl.filename_base, _source_digest())

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Without first importing the whole compiler, which takes 25 MB and a third of a second."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _CacheFiles(caching.IndexDataCacheFile):
    """One file for each signature, with a checksum, and no index for two processes to race on."""

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._name_of(key), data)

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            content = Path(self._data_path(name := self._name_of(key))).read_bytes()
            if content[4:] and content[-4:] == self._checksum(content[:-4]):
                return self._load_data(name)
        return None

    def _dump(self, obj: Any) -> bytes:
        content = super()._dump(obj)
        return bytes(content + self._checksum(content))

    def _checksum(self, content: bytes) -> bytes:
        return zlib.crc32(content, zlib.crc32(self._source_stamp)).to_bytes(4, "little")

    def _name_of(self, key: Any) -> str:
        return f"{self._index_name[:-4]}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc"


@cache
def _source_digest() -> bytes:
    """Of the whole package, since a kernel takes in functions and constants from other files."""
    sources = (file.read_bytes() for file in sorted(Path(__file__).parents[1].rglob("*.py")))
    return hashlib.sha256(b"".join([numba.__version__.encode(), *sources])).digest()


class CompilerWatch(event.Listener):
    """Notes whether anything misses the cache. `on_first` is called when something first does."""

    def __init__(self, on_first: Callable[[], object]) -> None:
        self.missed, self._on_first = False, on_first
        event.register("numba:compile", self)

    def on_start(self, _: event.Event) -> None:
        if not self.missed:
            self.missed = True
            self._on_first()

    def on_end(self, _: event.Event) -> None:
        pass

"""Exports that load on first use, so that each node and command pays only for its own part."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def exporter(package: str, modules: dict[str, str]) -> Callable[[str], Any]:
    """A module's `__getattr__`, which finds each name in its module below `package`."""

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f".{modules[name]}", package), name)

    return find

"""Prints the tables of docs/benchmarks/speed.md."""

from enum import Enum
from typing import Annotated

import typer

from ..data import Data
from .commands import commands
from .library import library
from .topics import topics

Part = Enum("Part", {name: name for name in ("python", "commands", "topics")})


def main(data: Data, only: Annotated[Part | None, typer.Option(help="Just this part.")] = None):
    """Times each feature on a small and a ten times larger input, beside its peer."""

    parts = library, commands, lambda _: topics()
    for part, run in zip(Part, parts, strict=True):
        if only in (None, part):
            run(data)


typer.run(main)

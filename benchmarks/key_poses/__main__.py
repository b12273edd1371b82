"""Prints the tables of docs/benchmarks/key-poses.md."""

import typer

from .discovery import discovery
from .everyday import everyday
from .movement import gestures, pointing
from .teaching import teaching

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for command in (everyday, discovery, teaching, gestures, pointing):
    app.command()(command)
app()

"""Prints the key-pose tables of docs/benchmarks.md."""

import typer

from .discovery import discovery
from .movement import gestures, pointing
from .naming import naming
from .teaching import teaching

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for command in (discovery, naming, teaching, gestures, pointing):
    app.command()(command)
app()

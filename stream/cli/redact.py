"""The command that covers text."""

import typer

app = typer.Typer()

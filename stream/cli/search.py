"""The commands that index videos by their text, and search that index."""

import typer

app = typer.Typer()

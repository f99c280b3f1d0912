"""The command for live overlays."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from stream.cli.options import DETECTION, shared
from stream.cli.terminal import say
from stream.options import Options

app = typer.Typer()


@app.command()
@shared(*DETECTION, "region", "read", "labels", "max_gap")
def serve(
    source: Annotated[
        str | None, Argument(help="A file, stream address or camera to show. Without one, the page sends its camera.")
    ] = None,
    host: Annotated[str, Option(help="Any but a loopback address brings HTTPS and a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8080,
    cert: Annotated[Path | None, Option(metavar="PEM", help="Your certificate, in place of a generated one.")] = None,
    key: Annotated[Path | None, Option(metavar="PEM", help="Its private key, if not in the same file.")] = None,
    ice_server: Annotated[
        list[str] | None, Option(metavar="URL", help="stun:HOST:PORT or turn:USER:PASSWORD@HOST:PORT. None by default.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, Option(metavar="ORIGIN", help="Let pages from there connect, as in https://example.org.")
    ] = None,
    **options: Any,
) -> None:
    """Show live overlays in a browser."""
    from stream.live.server import Settings, serve

    tell = (lambda _: None) if options.pop("quiet") else say
    serve(Settings(source, host, port, cert, key, ice_server or [], allow_origin or []), Options(**options), tell)

"""The options that several commands take, each spelled once."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Option

from textdet.errors import TextdetError
from textdet.methods import METHODS

F = TypeVar("F", bound=Callable[..., None])


def _box(text: str | None) -> tuple[int, int, int, int] | None:
    if text is None:
        return None
    try:
        left, top, right, bottom = map(int, text.split(","))
    except ValueError:
        raise TextdetError(f"--region {text}: expected four whole numbers, as in 0,500,1280,720") from None
    return left, top, right, bottom


Threads = Annotated[int | None, Option(min=1, help="By default, one for each core.")]
Force = Annotated[
    bool,
    Option("--force", help="Also replace files that were edited, or that this input did not give. Never an input."),
]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Print only errors.")]

_OPTIONS: dict[str, tuple[Any, object]] = {
    "method": (Annotated[str, Option(metavar="|".join(METHODS), help="How words are found.")], "default"),
    "models": (Annotated[Path | None, Option(metavar="DIR", help="A folder written by `textdet train`.")], None),
    "read": (Annotated[bool, Option("--read", help="Also read the words.")], False),
    "language": (
        Annotated[str | None, Option(metavar="CODE", help="Prefer this language's words when in doubt: de, ru, th...")],
        None,
    ),
    "labels": (
        Annotated[
            str | None,
            Option(metavar="none|id|text", help="What is written by the boxes. By default text with --read, else id."),
        ],
        None,
    ),
    "crops": (Annotated[Path | None, Option(metavar="DIR", help="Save each track's best crop here.")], None),
    "region": (
        Annotated[
            str | None,
            Option(metavar="L,T,R,B", callback=_box, help="Search only this box: left, top, right, bottom in pixels."),
        ],
        None,
    ),
    "start": (Annotated[float, Option(metavar="SECONDS", help="Begin here.")], 0),
    "end": (Annotated[float | None, Option(metavar="SECONDS", help="Stop here.")], None),
    "min_score": (Annotated[float | None, Option(min=0, max=1, help="Leave out words that score less.")], None),
    "min_height": (Annotated[float, Option(metavar="PIXELS", help="Leave out lower words.")], 0),
    "max_gap": (
        Annotated[
            float | None,
            Option(metavar="SECONDS", help="The longest time between keyframes; 0 detects on every frame."),
        ],
        None,
    ),
    "format": (Annotated[str | None, Option(metavar="SUFFIX", help="Of the tracks in a folder: json, csv...")], None),
    "scheduler": (
        Annotated[str | None, Option(metavar="ADDRESS", help="Spread the videos over a Dask cluster.")],
        None,
    ),
    "threads": (Threads, None),
    "force": (Force, False),
    "quiet": (Quiet, False),
}
DETECTION = "method", "models", "language", "min_score", "min_height", "threads", "quiet"
VIDEO = *DETECTION, "read", "labels", "crops", "region", "start", "end", "max_gap", "force"
ARCHIVE = "format", "scheduler"


def shared(*names: str) -> Callable[[F], F]:
    """Give a command these options in place of its `**options`. Typer reads them from the signature."""

    def add(command: F) -> F:
        *own, _ = inspect.signature(command).parameters.values()
        more = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
            for name, (annotation, default) in _OPTIONS.items()
            if name in names
        ]
        command.__signature__ = inspect.Signature([*own, *more])  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *more]}
        return command

    return add

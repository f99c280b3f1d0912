"""The command that trains models."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from stream.cli.options import Force, Quiet, Threads, shared
from stream.cli.terminal import progress_bar, say
from stream.options import core_count
from textdet.errors import TextdetError

app = typer.Typer()


class Device(StrEnum):
    cpu = "cpu"
    cuda = "cuda"


@app.command()
@shared("method")
def train(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The model folder to write.")],
    photos: Annotated[
        list[Path] | None, Argument(metavar="[FOLDER]...", help="Images with a gt_NAME.txt each.")
    ] = None,
    fine_tune: Annotated[bool, Option("--fine-tune", help="Start from the shipped models, and train briefly.")] = False,
    models: Annotated[Path | None, Option(metavar="DIR", help="Fine-tune these models instead.")] = None,
    partly_labelled: Annotated[
        list[Path] | None, Option("--partial", metavar="FOLDER", help="Images in which some text has no label.")
    ] = None,
    dev: Annotated[
        list[Path] | None, Option(metavar="FOLDER", help="Other labelled images, on which to calibrate and choose.")
    ] = None,
    scenes: Annotated[int | None, Option(min=0, help="How many synthetic scenes to add.")] = None,
    saliency_rounds: Annotated[
        int | None, Option(min=0, help="Rounds of the saliency network, of 2,000 crops each; 0 does without it.")
    ] = None,
    region_epochs: Annotated[
        int | None, Option(min=0, help="Passes of the region network over all scenes; in fine-tuning, 0 keeps it.")
    ] = None,
    line_rounds: Annotated[int | None, Option(min=1, help="Rounds of the line network, of 4,000 strips each.")] = None,
    reader_rounds: Annotated[
        int | None, Option(min=0, help="Rounds of the reader, of 6,000 lines each; 0 leaves it as it is.")
    ] = None,
    reader_only: Annotated[bool, Option("--reader-only", help="Leave the detector as it is.")] = False,
    seed: Annotated[int, Option(min=0)] = 0,
    device: Annotated[Device, Option(help="Where the networks learn.")] = Device.cpu,
    threads: Threads = None,
    force: Force = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Train a method's models. If it is stopped, the same command goes on where it was."""
    from stream.claims import Output
    from stream.files import check_outputs
    from textdet.methods import method_module
    from textdet.runtime.models import READER_FILES, SHIPPED
    from textdet.training.recipe import FINE_TUNING, FROM_NOTHING

    try:
        from textdet.training.run import train
    except ModuleNotFoundError as error:
        raise TextdetError(f'training needs {error.name}; in the source folder, run: pip install ".[train]"') from error
    method, start = options["method"], models or (SHIPPED if fine_tune else None)
    files = method_module(method).FILES + READER_FILES * (method == "default")
    check_outputs([output / name for name in files], [start / name for name in files] if start else [])
    for name in () if force else files:
        Output(output / name).check_replaceable([])
    given: dict[str, Any] = {"scenes": scenes, "region_epochs": region_epochs, "line_rounds": line_rounds, "seed": seed}
    given |= {"reader_rounds": reader_rounds, "reader_only": reader_only, "saliency_rounds": saliency_rounds}
    recipe = replace(FINE_TUNING, method=method, start=str(start)) if start else FROM_NOTHING[method]
    recipe = replace(recipe, **{name: value for name, value in given.items() if value is not None})
    with progress_bar("reading labels", quiet=quiet) as update:
        report = lambda stage, done, total: update(stage, done, total, f"{done}/{total}")  # noqa: E731
        train(
            output,
            recipe,
            photos or [],
            partly_labelled or [],
            dev or [],
            threads=threads or core_count(),
            report=report,
            device=device.value,
        )
    if not quiet:
        say(f"trained -> {output}; use it with --models")

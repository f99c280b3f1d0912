"""From folders of labelled photos to a model folder."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import torch

from textdet.errors import TextdetError
from textdet.evaluation.labels import labelled_images
from textdet.methods import load_method, method_module
from textdet.runtime.models import READER_FILES, SHIPPED, reader_folder
from textdet.training.corpus import plan_scenes
from textdet.training.reader_samples import has_transcripts
from textdet.training.reader_training import train_reader
from textdet.training.recipe import Recipe
from textdet.training.work import Report, Work


def train(
    out: Path,
    recipe: Recipe,
    photos: Sequence[Path],
    partial_photos: Sequence[Path] = (),
    dev_photos: Sequence[Path] = (),
    *,
    threads: int,
    report: Report,
    device: str = "cpu",
) -> None:
    """Train one method's models into `out`. Called again after an interruption, it goes on from `out/work`."""
    if recipe.method != "default" and (recipe.start or recipe.reader_rounds or recipe.reader_only):
        raise TextdetError("only the default method can be fine-tuned, or trained with a reader")
    if not (recipe.region_epochs or recipe.start or recipe.method == "cluster"):
        raise TextdetError("--region-epochs 0: only fine-tuning has a region network to keep")
    if device == "cuda" and not torch.cuda.is_available():
        raise TextdetError("--device cuda: PyTorch finds no GPU here")
    if recipe.start:
        load_method(recipe.method, Path(recipe.start))
    orders = plan_scenes(photos, partial_photos, recipe.scenes, recipe.seed)
    if not any(order.labels is None or not order.labels.ignored.all() for order in orders):
        raise TextdetError("there are no words to learn from: give labelled images, or some --scenes")
    dev = [photo for folder in dev_photos for photo in labelled_images(folder)]
    work = Work(out / "work", recipe, threads, report, device)
    work.claim(orders)
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # or the gradients of easy examples crawl
    files, start = method_module(recipe.method).FILES, Path(recipe.start or SHIPPED)

    if recipe.reader_rounds and (any(map(has_transcripts, photos)) or (recipe.scenes and not recipe.start)):
        train_reader(work, photos, dev_photos)
    elif recipe.reader_only:
        raise TextdetError("there is no text for the reader to learn: the labels must give each word's own text")
    elif reader_folder(start) != SHIPPED:
        work.take_over(start, READER_FILES)
    if recipe.reader_only:
        work.take_over(start, files)
    else:
        import_module(f"textdet.training.{recipe.method}_method").train(work, work.scenes(orders), dev)
    work.deliver([*files, *(name for name in READER_FILES if (work.folder / name).exists())])

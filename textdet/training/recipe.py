"""From folders of labelled photos to a model folder."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch

from textdet import models
from textdet.errors import TextdetError
from textdet.network import Network
from textdet.training import nets
from textdet.training.corpus import Order, make_scene, plan_scenes
from textdet.training.crf_fit import fit_crf
from textdet.training.files import load_arrays
from textdet.training.loop import Examples, fit
from textdet.training.region_samples import make_shard
from textdet.training.strip_samples import save_mistakes, save_proposals, strip_round
from textdet.training.word_samples import save_word_samples

SCENES_PER_SHARD = 200
CRF_SCENES = 800
WORD_SCENES, WORD_EPOCHS = 5000, 20
DRAFT_SHARE = 0.45  # of the line network's rounds come before its mistakes are collected

T = TypeVar("T")
Report = Callable[[str, int, int], None]  # the stage, the steps done and the steps in all


@dataclass(frozen=True)
class Recipe:
    scenes: int  # synthetic ones
    region_epochs: int
    line_rounds: int
    seed: int


def _claim(work: Path, orders: list[Order], recipe: Recipe) -> None:
    """Work files may be reused only by a run with the same photos, labels and recipe."""
    digest = hashlib.sha256(repr(recipe).encode())
    for order in orders:
        digest.update(f"{order.seed} {order.partial}".encode())
        if order.photo and order.labels:
            digest.update(order.photo.read_bytes() + order.labels.quads.tobytes() + order.labels.ignored.tobytes())
    work.mkdir(parents=True, exist_ok=True)
    stamp = work / "run.txt"
    if not any(work.iterdir()):
        stamp.write_text(digest.hexdigest())
    elif not stamp.exists() or stamp.read_text() != digest.hexdigest():
        raise TextdetError(f"{work}: holds the work of a run with other photos or settings; delete it to start anew")


def _make_files(
    folder: Path, make: Callable[[T, Path], None], inputs: Sequence[T], threads: int, report: Report
) -> list[Path]:
    """One file for each input, unless an earlier run made it."""
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{number:06}.npz" for number in range(len(inputs))]
    missing = [number for number, path in enumerate(paths) if not path.exists()]
    with ThreadPoolExecutor(threads) as pool:
        made = pool.map(lambda number: make(inputs[number], paths[number]), missing)
        for done, _ in enumerate(made, start=len(paths) - len(missing) + 1):
            report(folder.name, done, len(paths))
    return paths


def train(
    out: Path,
    photos: Sequence[Path],
    partial_photos: Sequence[Path],
    recipe: Recipe,
    *,
    threads: int,
    report: Report,
) -> None:
    """Train all the models into `out`. Called again after an interruption, it goes on from `out/work`."""
    work = out / "work"
    orders = plan_scenes(photos, partial_photos, recipe.scenes, recipe.seed)
    _claim(work, orders, recipe)
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # or the gradients of easy examples crawl
    make_files = partial(_make_files, threads=threads, report=report)
    files = make_files(work / "scenes", make_scene, orders)
    scenes = [(file, order.photo is None) for file, order in zip(files, orders, strict=True)]

    count = max(len(scenes) // SCENES_PER_SHARD, 1)
    shards = make_files(
        work / "patches", lambda k, path: make_shard(scenes[k::count], [recipe.seed, k], path), range(count)
    )

    def shuffled(files: Sequence[Path], number: int) -> Examples:
        parts = [load_arrays(file) for file in files]
        inputs, targets = (np.concatenate([part[name] for part in parts]) for name in ("inputs", "targets"))
        order = np.random.default_rng([recipe.seed, number]).permutation(len(inputs))
        return inputs[order], targets[order]

    region_file, line_file = work / models.REGION_NET, work / models.LINE_NET
    fit(
        nets.RegionNet,
        lambda number: shuffled([shards[number % count]], number),
        region_file,
        rounds=count * recipe.region_epochs,
        seed=recipe.seed,
        report=partial(report, "region network"),
    )
    region_net = Network(region_file.read_bytes())

    report("CRF", 0, 1)
    crf = fit_crf(files[:: max(len(files) // CRF_SCENES, 1)], region_net)
    report("CRF", 1, 1)

    proposals, mistakes = work / "proposals", work / "mistakes"
    make_files(proposals, lambda file, path: save_proposals(file, region_net, crf, path), files)

    def fit_lines(mistakes: Path | None, pause_at: int | None) -> Network:
        strips, shown = partial(strip_round, scenes, proposals, mistakes, recipe.seed), partial(report, "line network")
        fit(
            nets.LineNet,
            strips,
            line_file,
            rounds=recipe.line_rounds,
            pause_at=pause_at,
            seed=recipe.seed,
            report=shown,
        )
        return Network(line_file.read_bytes())

    draft = fit_lines(None, round(recipe.line_rounds * DRAFT_SHARE))
    photo_files = [file for file, is_synthetic in scenes if not is_synthetic]
    make_files(mistakes, lambda file, path: save_mistakes(file, proposals, draft, path), photo_files)
    line_net = fit_lines(mistakes, None)

    some = files[:: max(len(files) // WORD_SCENES, 1)]
    samples = make_files(
        work / "words", lambda file, path: save_word_samples(file, region_net, crf, line_net, path), some
    )
    fit(
        nets.WordNet,
        partial(shuffled, samples),
        work / models.WORD_NET,
        rounds=WORD_EPOCHS,
        seed=recipe.seed,
        report=partial(report, "word network"),
    )

    (work / models.MANIFEST).write_text(models.manifest(crf, asdict(recipe)))
    for name in reversed(models.FILES):
        (work / name).replace(out / name)
    shutil.rmtree(work)

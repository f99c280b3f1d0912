"""A training run's folder of work files, from which an interrupted run goes on."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from textdet.errors import TextdetError
from textdet.runtime.models import held_in
from textdet.training.corpus import Order, Scene, load_scene, make_scene
from textdet.training.files import load_arrays, save_arrays
from textdet.training.loop import fit
from textdet.training.nets import Net
from textdet.training.recipe import Batches, Examples, Recipe

SCENES_PER_SHARD = 200

T = TypeVar("T")
Report = Callable[[str, int, int], None]  # the stage, the steps done and the steps in all
Scenes = Sequence[tuple[Path, bool]]  # each one's file, and whether it is synthetic
Sampler = Callable[[Scene, np.random.Generator, bool], Examples]  # the last argument is that flag


@dataclass(frozen=True)
class Work:
    folder: Path
    recipe: Recipe
    threads: int
    report: Report
    device: str = "cpu"  # on which the networks learn

    def claim(self, orders: list[Order]) -> None:
        """Work files may be reused only by a run with the same photos, labels and recipe."""
        digest = hashlib.sha256(repr(self.recipe).encode())
        for order in orders:
            digest.update(f"{order.seed} {order.partial}".encode())
            if order.photo and order.labels:
                digest.update(order.photo.read_bytes() + order.labels.quads.tobytes() + order.labels.ignored.tobytes())
        self.folder.mkdir(parents=True, exist_ok=True)
        stamp = self.folder / "run.txt"
        if not any(self.folder.iterdir()):
            stamp.write_text(digest.hexdigest())
        elif not stamp.exists() or stamp.read_text() != digest.hexdigest():
            raise TextdetError(
                f"{self.folder}: holds the work of a run with other photos or settings; delete it to start anew"
            )

    def files(self, stage: str, make: Callable[[T, Path], None], inputs: Sequence[T]) -> list[Path]:
        """One file for each input, in the folder named `stage`, unless an earlier run made it."""
        (self.folder / stage).mkdir(exist_ok=True)
        paths = [self.folder / stage / f"{number:06}.npz" for number in range(len(inputs))]
        missing = [number for number, path in enumerate(paths) if not path.exists()]
        with ThreadPoolExecutor(self.threads) as pool:
            made = pool.map(lambda number: make(inputs[number], paths[number]), missing)
            for done, _ in enumerate(made, start=len(paths) - len(missing) + 1):
                self.report(stage, done, len(paths))
        return paths

    def scenes(self, orders: list[Order], stage: str = "scenes") -> Scenes:
        files = self.files(stage, make_scene, orders)
        return [(file, order.photo is None) for file, order in zip(files, orders, strict=True)]

    def shards(self, stage: str, examples: Sampler, scenes: Scenes) -> list[Path]:
        """Files of examples, each made from a fair sample of the scenes."""
        count = max(len(scenes) // SCENES_PER_SHARD, 1)

        def make(number: int, path: Path) -> None:
            rng = np.random.default_rng([self.recipe.seed, number])
            parts = [examples(load_scene(file), rng, is_synthetic) for file, is_synthetic in scenes[number::count]]
            inputs, targets = map(np.concatenate, zip(*parts, strict=True))
            save_arrays(path, inputs=inputs, targets=targets)

        return self.files(stage, make, range(count))

    def shuffled(self, files: Sequence[Path], number: int) -> Examples:
        parts = [load_arrays(file) for file in files]
        inputs, targets = (np.concatenate([part[name] for part in parts]) for name in ("inputs", "targets"))
        order = np.random.default_rng([self.recipe.seed, number]).permutation(len(inputs))
        return inputs[order], targets[order]

    def fit_batches(
        self,
        kind: type[Net],
        name: str,
        batches: Callable[[int], Batches],
        rounds: int,
        *,
        pool: Executor,
        start: Path | None,
        pause_at: int | None = None,
    ) -> Path:
        """Train a network into the file `name`, from the one of that name in the folder `start` if there is one."""
        path = self.folder / name
        fit(
            kind,
            batches,
            path,
            pool=pool,
            rounds=rounds,
            start=start and start / name,
            pause_at=pause_at,
            seed=self.recipe.seed,
            device=self.device,
            report=partial(self.report, f"{path.stem} network"),
        )
        return path

    def fit(
        self, kind: type[Net], name: str, examples: Callable[[int], Examples], rounds: int, pause_at: int | None = None
    ) -> Path:
        """The same on shuffled examples of one shape, from the recipe's starting models if it has any."""

        def batches(number: int) -> Batches:
            inputs, targets = examples(number)
            steps = max(len(inputs) // kind.batch, 1)
            return list(zip(np.array_split(inputs, steps), np.array_split(targets, steps), strict=True))

        start = Path(self.recipe.start) if self.recipe.start else None
        with ThreadPoolExecutor(1) as pool:
            return self.fit_batches(kind, name, batches, rounds, pool=pool, start=start, pause_at=pause_at)

    def fit_on_shards(self, kind: type[Net], name: str, shards: Sequence[Path]) -> Path:
        examples = lambda number: self.shuffled([shards[number % len(shards)]], number)  # noqa: E731
        return self.fit(kind, name, examples, len(shards) * self.recipe.region_epochs)

    def take_over(self, folder: Path, names: Sequence[str]) -> None:
        """Copy models that this run does not train."""
        for name in held_in(folder, names):
            shutil.copyfile(folder / name, self.folder / name)

    def deliver(self, names: Sequence[str]) -> None:
        """Move the finished files up, the first of them last, and delete the rest."""
        made = held_in(self.folder, names)
        for name in set(names).difference(made):  # an earlier run's would not suit these models
            (self.folder.parent / name).unlink(missing_ok=True)
        for name in reversed(made):
            (self.folder / name).replace(self.folder.parent / name)
        shutil.rmtree(self.folder)

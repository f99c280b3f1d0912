"""Training the default method, stage by stage."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from textdet.evaluation.labels import Labels
from textdet.methods.default.method import (
    FILES,
    LINE_NET,
    QUICK_LINE_NET,
    QUICK_REGION_NET,
    QUICK_SALIENCY_NET,
    REGION_NET,
    SALIENCY_NET,
    WORD_NET,
    Method,
    load,
)
from textdet.reading.line_reader import LineReader
from textdet.runtime.models import save_manifest
from textdet.runtime.network import Network
from textdet.training import nets
from textdet.training.calibration import calibrated
from textdet.training.crf_fit import fit_crf
from textdet.training.quantise import quantise
from textdet.training.region_samples import region_examples
from textdet.training.saliency_samples import saliency_round
from textdet.training.strip_samples import save_mistakes, save_proposals, strip_round
from textdet.training.word_samples import save_word_samples
from textdet.training.work import Scenes, Work

CRF_SCENES = 800
WORD_SCENES, WORD_EPOCHS = 6000, 20
DRAFT_SHARE = 0.45  # of the line network's rounds come before its mistakes are collected


def train(work: Work, scenes: Scenes, dev: Sequence[tuple[Path, Labels]]) -> None:
    recipe, files = work.recipe, [file for file, _ in scenes]
    start = load(Path(recipe.start)) if recipe.start else None
    saliency_net = None
    if recipe.saliency_rounds and (start is None or start.saliency_net):
        crops = partial(saliency_round, files, recipe.seed)
        fitted = work.fit(nets.SaliencyNet, SALIENCY_NET, crops, recipe.saliency_rounds)
        saliency_net = quantise(fitted, work.folder / QUICK_SALIENCY_NET, crops(0)[0])

    if recipe.start and not recipe.region_epochs:
        work.take_over(Path(recipe.start), [REGION_NET, QUICK_REGION_NET])
    else:
        shards = work.shards("patches", region_examples, scenes)
        fitted = work.fit_on_shards(nets.RegionNet, REGION_NET, shards)
        quantise(fitted, work.folder / QUICK_REGION_NET, work.shuffled(shards[:1], 0)[0])
    region_net = Network((work.folder / QUICK_REGION_NET).read_bytes())

    work.report("CRF", 0, 1)
    crf = start.crf if start else fit_crf(files[:: max(len(files) // CRF_SCENES, 1)], region_net)

    proposals = work.files("proposals", partial(save_proposals, region_net, crf), files)[0].parent

    def fit_lines(mistakes: Path | None, pause_at: int | None) -> Network:
        strips = partial(strip_round, scenes, proposals, mistakes, recipe.seed)
        fitted = work.fit(nets.LineNet, LINE_NET, strips, recipe.line_rounds, pause_at)
        return quantise(fitted, work.folder / QUICK_LINE_NET, strips(1)[0])

    draft = fit_lines(None, round(recipe.line_rounds * DRAFT_SHARE))
    photos = [file for file, is_synthetic in scenes if not is_synthetic]
    work.files("mistakes", partial(save_mistakes, proposals, draft), photos)
    line_net = fit_lines(work.folder / "mistakes", None)

    some = files[:: max(len(files) // WORD_SCENES, 1)]
    samples = work.files("words", partial(save_word_samples, region_net, crf, line_net), some)
    word_net = Network(work.fit(nets.WordNet, WORD_NET, partial(work.shuffled, samples), WORD_EPOCHS).read_bytes())

    calibration, reading_weights = (start.calibration, start.reading_weights) if start else ([1.0, 0], None)
    reader = LineReader(work.folder)
    method = Method(region_net, crf, line_net, word_net, calibration, reader, reading_weights, saliency_net)
    if dev:
        work.report("calibration", 0, 1)
        method = calibrated(method, dev)
    fitted_numbers = {"calibration": method.calibration, "reading_weights": method.reading_weights}
    save_manifest(work.folder / FILES[0], recipe, crf=asdict(crf), **fitted_numbers)

"""Training the line reader, and fitting its scores."""

import multiprocessing
import unicodedata
import warnings
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

import numpy as np

from textdet.reading.alphabet import SCRIPTS, SYMBOLS
from textdet.reading.letters import GUESSWORK, decode
from textdet.reading.lexicon import Lexicon
from textdet.reading.line_reader import LEXICON, MANIFEST, NET, QUICK_NET, run_reader
from textdet.reading.strips import padded
from textdet.runtime.models import reader_folder, save_manifest
from textdet.runtime.network import Network
from textdet.training.lexicon import save_lexicon
from textdet.training.logistic import fit_logistic
from textdet.training.nets import ReaderNet
from textdet.training.quantise import quantise
from textdet.training.reader_samples import Example, Sources, reader_examples, reader_round
from textdet.training.synthetic.rows import usable_languages
from textdet.training.work import Work

LINES_PER_ROUND = 6000
PHOTO_SHARE, FINE_TUNING_PHOTO_SHARE, CALIBRATION_PHOTO_SHARE = 0.13, 0.4, 0.3  # the other lines are synthetic
QUANTISING_WIDTH = 256  # px


def _calibrate(net: Network, lexicon: Lexicon, examples: list[Example]) -> list[float]:
    """The gain and the bias for the log odds that a reading is exactly right."""
    readings = [(decode(run_reader(net, [strip])[0], lexicon), symbols) for strip, symbols in examples]
    readings = [(letters, symbols) for letters, symbols in readings if letters.mean_chance >= GUESSWORK]
    features = np.array([(letters.log_odds, 1) for letters, _ in readings]).reshape(-1, 2)
    right = [unicodedata.normalize("NFD", letters.text) == symbols for letters, symbols in readings]
    return fit_logistic(features, np.array(right, float), np.array([1.0, 0]))


def train_reader(work: Work, photos: Sequence[Path], dev_photos: Sequence[Path]) -> None:
    """Leaves the reader's files in the work folder."""
    recipe = work.recipe
    start = reader_folder(recipe.start) if recipe.start else None
    photo_share = 1 if not recipe.scenes else FINE_TUNING_PHOTO_SHARE if start else PHOTO_SHARE
    sources = Sources(tuple(photos), LINES_PER_ROUND, photo_share, recipe.seed)
    practised = {language.script for language in usable_languages()} if recipe.scenes else {"Latin"}
    if unpractised := [script for script in SCRIPTS if script not in {*practised, "foreign"}]:
        warnings.warn(f"no synthetic lines in {', '.join(unpractised)}: the reader will be poor at those", stacklevel=1)

    # Making lines holds the interpreter, so it takes a process of its own.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        work.fit_batches(ReaderNet, NET, partial(reader_round, sources), recipe.reader_rounds, pool=pool, start=start)
    work.report("reader's calibration", 0, 1)
    if recipe.scenes:  # or else the photos are all there is
        sources = replace(sources, folders=tuple(dev_photos), photo_share=CALIBRATION_PHOTO_SHARE)
    examples = reader_examples(sources, Random(f"{recipe.seed}/calibration"))
    Random(recipe.seed).shuffle(examples)
    strips = np.array([padded(strip[..., :QUANTISING_WIDTH], QUANTISING_WIDTH) for strip, _ in examples])
    net = quantise(work.folder / NET, work.folder / QUICK_NET, strips)
    if start:
        work.take_over(start, [LEXICON])
    else:
        save_lexicon(work.folder / LEXICON)
    calibration = _calibrate(net, Lexicon(work.folder / LEXICON), examples)
    save_manifest(work.folder / MANIFEST, recipe, symbols=SYMBOLS, calibration=calibration)

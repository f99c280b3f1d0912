"""The reader's lexicon, made from the word lists that it learns from."""

import math
from pathlib import Path

import numpy as np

from textdet.reading.alphabet import spelt
from textdet.reading.lexicon import LEVELS, key_of
from textdet.training.synthetic.languages import LANGUAGES

MINOR_SHARE, MINOR_WORDS = 0.5, 15_000  # a language that is seldom trained on lists fewer words, to save space


def save_lexicon(path: Path) -> None:
    languages, rows = [language for language in LANGUAGES if language.script != "foreign"], []
    for number, language in enumerate(languages):
        frequencies = language.frequencies if language.script != "Han" else {}
        total = sum(frequencies.values())
        for word in list(frequencies)[: MINOR_WORDS if language.share < MINOR_SHARE else None]:
            rows.append((key_of(spelt(word)), number, round(-LEVELS * math.log(frequencies[word] / total))))
    keys, numbers, rarities = np.array(sorted(rows)).T
    np.savez_compressed(
        path,
        key_steps=np.diff(keys, prepend=0).astype(np.uint32),
        languages=numbers.astype(np.uint8),
        rarities=rarities.astype(np.uint8),
        codes=[language.code for language in languages],
        scripts=[language.script for language in languages],
    )

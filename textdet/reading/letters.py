"""From a network's output for each step along a strip to letters, their places and their chances (CTC decoding)."""

import unicodedata
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from textdet.reading.alphabet import ACCENTS, SCRIPTS, SYMBOLS, TWINS
from textdet.reading.beam import BLANK, SPACE, best_text
from textdet.reading.best_path import best_path
from textdet.reading.lexicon import Lexicon
from textdet.runtime.table import Table

HYPHEN = 1 + SYMBOLS.index("-")
_SYMBOL_OF_CLASS = np.array(["", *SYMBOLS])
_SCRIPT_OF_CLASS = np.array(
    [-1, *(next((n for n, letters in enumerate(SCRIPTS.values()) if symbol in letters), -1) for symbol in SYMBOLS)]
)
# Which classes may stand in a word of each script. Those written with few or no spaces take Latin names in.
_ALLOWED = np.array(
    [
        np.isin(_SCRIPT_OF_CLASS, [-1, n, 0 if script in ("Hangul", "Thai", "Han") else n])
        for n, script in enumerate(SCRIPTS)
    ]
)
_TWINS = [[1 + SYMBOLS.index(letter) for letter in letters] for letters in TWINS.split()]
_TWIN_CLASSES, _TWIN_COUNTS = np.concatenate(_TWINS), np.array([len(twins) for twins in _TWINS])
_TWIN_STARTS = np.cumsum(_TWIN_COUNTS) - _TWIN_COUNTS
# Marks, and the vowels and final consonants of Hangul, belong to the symbol before them.
_FOLLOWS = np.array([False, *(unicodedata.category(s)[0] == "M" or "\u1161" <= s <= "\u11c2" for s in SYMBOLS)])
_NO_ACCENTS = dict.fromkeys(map(ord, ACCENTS))
GUESSWORK = 0.4  # the mean chance of a letter below which a word reads as nothing
BEYOND_DOUBT = 0.995  # the chance of a whole line that needs no lexicon
# Letters vote for the script of their line. A shape that several scripts share says little.
_VOTE_OF_CLASS, USUAL_SCRIPT = np.where(np.isin(np.arange(1 + len(SYMBOLS)), _TWIN_CLASSES), 0.15, 1), 0.5
LINE_SCRIPT = 5.0  # log odds that a word is in the script of its line


@dataclass(frozen=True, eq=False)
class Letters(Table):
    """The letters of a line, each with its marks, as they lie on the page. Spaces count as letters."""

    symbols: np.ndarray  # (n,) of str
    places: np.ndarray  # (n,) along the line
    chances: np.ndarray  # (n,) that the symbol is right, and that none was missed beside it

    @classmethod
    def empty(cls) -> "Letters":
        return cls(np.empty(0, str), np.empty(0), np.empty(0))

    @property
    def text(self) -> str:
        """Still from left to right."""
        return "".join(self.symbols.tolist()).strip()

    @property
    def mean_chance(self) -> float:
        return float(np.exp(np.log(self.chances + 1e-9).mean())) if len(self) else 0

    def words(self) -> list[slice]:
        """The runs between spaces."""
        edges = np.flatnonzero(np.diff(self.symbols != " ", prepend=False, append=False))
        return [slice(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]

    @property
    def log_odds(self) -> float:
        """That all are right, before calibration."""
        return float(logit(np.clip(self.chances.prod(), 1e-4, 1 - 1e-4)))


@dataclass(frozen=True)
class Calibration:
    """Platt scaling of a reader's own odds, fitted on words that it did not learn from."""

    gain: float
    bias: float

    def judge(self, letters: Letters) -> tuple[str, float]:
        """The text, and the chance that it is exactly right. Guesswork is no text."""
        if letters.mean_chance < GUESSWORK or not letters.text:
            return "", 0
        return letters.text, float(expit(self.gain * letters.log_odds + self.bias))


def _scripts_of_words(rows: np.ndarray, shapes: np.ndarray, classes: np.ndarray, usual: str) -> np.ndarray:
    """Each symbol's script, one for a word, from its (n, classes) chances as they are and with twins summed."""
    votes = np.bincount(_SCRIPT_OF_CLASS + 1, rows.sum(axis=0) * _VOTE_OF_CLASS)[1:]
    votes[list(SCRIPTS).index(usual)] += USUAL_SCRIPT
    seen = _SCRIPT_OF_CLASS[np.append(classes, rows.argmax(axis=1))].tolist()
    present = np.array(sorted({votes.argmax(), *seen} - {-1}))
    if len(present) < 2:
        return present.repeat(len(classes))
    options = shapes * _ALLOWED[present, None]
    options[:, :, [BLANK, SPACE]] = 0
    word = np.cumsum((classes == SPACE) | (classes == HYPHEN))
    odds = np.array([np.bincount(word, np.log(best + 1e-9) * (classes != SPACE)) for best in options.max(axis=2)])
    odds[present == votes.argmax()] += LINE_SCRIPT
    return present[odds.argmax(axis=0)[word]]


def _composed(classes: np.ndarray, places: np.ndarray, chances: np.ndarray) -> Letters:
    """Each letter with its marks. An accent that its letter cannot take is dropped."""
    if not _FOLLOWS[classes].any():
        return Letters(_SYMBOL_OF_CLASS[classes], places, chances)
    follows = _FOLLOWS[classes] & np.append(False, classes[:-1] != SPACE)
    starts, letter = np.flatnonzero(~follows), np.cumsum(~follows) - 1
    clusters = ("".join(part) for part in np.split(_SYMBOL_OF_CLASS[classes], starts[1:]))
    symbols = np.array([unicodedata.normalize("NFC", cluster).translate(_NO_ACCENTS) for cluster in clusters])
    middles = np.bincount(letter, places) / np.bincount(letter)
    return Letters(symbols, middles, np.multiply.reduceat(chances, starts))[symbols != ""]


def decode(logits: np.ndarray, lexicon: Lexicon | None = None) -> Letters:
    """Our reader's (steps, classes) output as letters, with their places in steps."""
    chances = np.exp(logits - logits.max(axis=1, keepdims=True))
    chances /= chances.sum(axis=1, keepdims=True)
    shapes = chances.copy()
    sums = np.add.reduceat(chances[:, _TWIN_CLASSES], _TWIN_STARTS, axis=1)
    shapes[:, _TWIN_CLASSES] = sums.repeat(_TWIN_COUNTS, axis=1)  # of equals, the first class is the best
    steps, classes, sureness = best_path(shapes)
    if not len(steps):
        return Letters.empty()
    scripts = _scripts_of_words(chances[steps], shapes[steps], classes, lexicon.script if lexicon else "Latin")
    fits = _ALLOWED[scripts, classes].all()
    if lexicon or not fits:
        shapes *= _ALLOWED[scripts[np.searchsorted((steps[:-1] + steps[1:]) / 2, np.arange(len(shapes)))]]
    if not fits:
        steps, classes, sureness = best_path(shapes)
    if lexicon and sureness.prod() < BEYOND_DOUBT:
        steps, classes, sureness = best_text(shapes, lexicon.bonus_for("".join(_SYMBOL_OF_CLASS[classes])))
    return _composed(classes, steps + 0.5, sureness) if len(steps) else Letters.empty()

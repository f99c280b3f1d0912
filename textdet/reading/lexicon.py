"""The common words of each language, which tip the balance where the reader is in doubt."""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import regex

from textdet.errors import TextdetError
from textdet.reading.alphabet import ACCENTS, SCRIPTS

LEVELS = 8  # to a natural log unit of frequency, as stored
# A word's bonus is how much likelier it is than a run of as many plausible symbols, in log odds.
SYMBOL_SURPRISE, WEIGHT, MAX_BONUS = 2.6, 0.5, 7.0
OTHER_LANGUAGE, HINT = 2.5, 4.0  # the most that a word loses by being foreign to its line; what a hint counts for
CAPITAL = 1.0  # what each capital costs in a word that follows a small letter: S and s differ only in size
BROKEN_ADDRESS = 3.0  # what a space costs where an address, a path or a query seems to go on
# What two known words lose by being written as one, as in German and in code. Were it all, a space would be forced in.
COMPOUND, LEAST_PART = 2.5, 4
LONGEST_PIECE, LONGEST_RUN = 12, 100  # symbols

_LETTERS = "".join(c for c in "".join(SCRIPTS.values()) + ACCENTS if unicodedata.category(c)[0] in "LM")
_WORD = re.compile(f"[{_LETTERS}]+(?:'[{_LETTERS}]+)?")
_CAPITALS = regex.compile(r"(?<=\p{Ll} \p{Lu}*)(?!I(?:'(?:m|d|ll|ve))?(?![\w']))\p{Lu}")
_BREAKS = regex.compile(
    r"""(?<= (@|://|www\.|\\|\w/\w) \S* [-./\\@=_?:] ) [ ] (?= \w )  # after a joint, in what is plainly an address
    | (?<= \w[@\\] | \bwww\. | \d\.\d+\. ) [ ] (?= \w )  # after its first part
    | (?<= \w[.:]? ) [ ] (?= [\\@]\w+[.\\] | \.\w )  # before a joint
    | (?<= \w\. ) [ ] (?= (com|org|net)\b | [a-z]+@ | \d{1,3}\.[ ]?\d{1,3}\. )  # before what plainly goes on from a dot
    """,
    regex.VERBOSE,
)
_RUN_TOGETHER = re.compile(f"[{SCRIPTS['Thai']}{SCRIPTS['Hangul']}]")  # words, or stems and endings, with no space

Bonus = Callable[[str], float]  # for a line's symbols


def key_of(symbols: str) -> int:
    return zlib.crc32(symbols.casefold().encode())


class Lexicon:
    """Words are stored by their keys, in order, with a row for each language that has them."""

    def __init__(self, path: Path, hint: str | None = None) -> None:
        with np.load(path) as arrays:
            self._keys = arrays["key_steps"].cumsum(dtype=np.uint32)
            self._languages, self._rarities, self._codes = (arrays[name] for name in ("languages", "rarities", "codes"))
            self._codes, scripts = self._codes.tolist(), arrays["scripts"].tolist()
        if hint and hint not in self._codes:
            raise TextdetError(f"language {hint}: not one of {', '.join(sorted(self._codes))}")
        self._hint, self.script = hint, scripts[self._codes.index(hint)] if hint else "Latin"
        self._bonuses = lru_cache(maxsize=2**16)(self._look_up)

    def _look_up(self, word: str) -> dict[str, float]:
        """Its bonus in each language that has it."""
        if word[1:] != word[1:].lower() and not word.isupper():
            return {}
        key = np.uint32(key_of(word))
        rows = slice(self._keys.searchsorted(key), self._keys.searchsorted(key, "right"))
        usual = SYMBOL_SURPRISE * (len(word) + 1)
        pairs = zip(self._languages[rows].tolist(), self._rarities[rows].tolist(), strict=True)
        return {self._codes[n]: min(max(WEIGHT * (usual - rarity / LEVELS), 0), MAX_BONUS) for n, rarity in pairs}

    def bonus_for(self, first_reading: str) -> Bonus:
        """How to judge the readings of one line. Its first reading shows which language it is in."""
        votes = Counter[str]({self._hint: int(HINT)} if self._hint else {})
        for word in _WORD.findall(first_reading):
            votes.update(self._bonuses(word))
        most = max(votes.values(), default=0)

        def whole(word: str) -> float:
            return max([0, *(b - min(most - votes[code], OTHER_LANGUAGE) for code, b in self._bonuses(word).items())])

        def compound(word: str) -> float:
            if word.isupper():  # on signs, it would only lend weight to guesses
                return 0
            cuts = range(LEAST_PART, min(len(word), LONGEST_RUN) - LEAST_PART + 1)
            parts = ((first, whole(word[cut:])) for cut in cuts if (first := whole(word[:cut])))
            return max([0, *(first + second - COMPOUND for first, second in parts if second)])

        @cache
        def in_pieces(word: str) -> float:
            sizes = range(1, min(len(word), LONGEST_PIECE) + 1)
            return max((in_pieces(word[:-size]) + whole(word[-size:]) for size in sizes), default=0)

        @cache
        def of_word(word: str) -> float:
            if _RUN_TOGETHER.search(word):
                return sum(in_pieces(word[n : n + LONGEST_RUN]) for n in range(0, len(word), LONGEST_RUN))
            return whole(word) or sum(map(whole, word.split("'"))) or compound(word)  # French "l'eau" is listed as two

        def of_line(symbols: str) -> float:
            oddities = CAPITAL * len(_CAPITALS.findall(symbols)) + BROKEN_ADDRESS * len(_BREAKS.findall(symbols))
            return sum(map(of_word, _WORD.findall(symbols))) - oddities

        return of_line

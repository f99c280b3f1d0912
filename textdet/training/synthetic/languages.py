"""The words and sentences of each language that the reader learns from.

Words come from `wordfreq` and the Thai National Corpus, and sentences from a few large programs' message catalogues.
"""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property
from gettext import GNUTranslations
from importlib.metadata import distribution
from itertools import accumulate
from pathlib import Path
from random import Random

import wordfreq
from babel import Locale

from textdet.reading.alphabet import SCRIPTS, SYMBOLS, plain, spelt
from textdet.training.synthetic.phrases import SHARE

CATALOGUES = "vlc", "gimp20", "gimp20-std-plug-ins", "freeciv-core", "freeciv-nations", "glib20", "gtk20-properties"
THAI_COUNTS = "pythainlp/corpus/tnc_freq.txt"
WORDS = 40_000
FLATTENING = 0.72  # the power of its frequency by which a word is drawn, so that rare letters come up too
_SYMBOLS = frozenset(SYMBOLS)


def is_readable(text: str) -> bool:
    return _SYMBOLS.issuperset(spelt(text))


@dataclass(frozen=True)
class Language:
    code: str
    script: str  # one of the reader's `SCRIPTS`
    share: float

    @property
    def spaced(self) -> bool:
        return self.script not in ("Han", "Thai")

    @property
    def cased(self) -> bool:
        return self.script in ("Latin", "Cyrillic", "Greek")

    @cached_property
    def sentences(self) -> list[str]:
        found = set()
        for name in CATALOGUES if self.script != "foreign" else ():
            locale = {"en": "de", "zh": "zh_CN", "sh": "hr"}.get(self.code, self.code)  # the originals are English
            if (path := SHARE / f"locale/{locale}/LC_MESSAGES/{name}.mo").exists():
                with path.open("rb") as file:
                    catalogue = vars(GNUTranslations(file))["_catalog"]
                pairs = ((key, text) for key, text in catalogue.items() if key and isinstance(key, str))
                found |= {key.rpartition("\x04")[2] if self.code == "en" else text for key, text in pairs}
        parts = (
            part for text in found for part in re.split(r"\n|%\S*|<.*?>|\?\w+:", re.sub(r"\([_&].\)|[_&]", "", text))
        )
        return sorted(
            {text for part in parts if len(text := plain(part)) > 7 and is_readable(text) and self._is_own(text)}
        )

    def _is_own(self, text: str) -> bool:
        symbols = spelt(text)
        return 2 * sum(map(SCRIPTS[self.script].count, symbols)) > len(symbols)

    @cached_property
    def frequencies(self) -> dict[str, float]:
        if self.script == "foreign":  # the names of the world's countries and languages
            names = [*Locale(self.code).territories.values(), *Locale(self.code).languages.values()]
            return dict(Counter(word for name in names for word in name.split() if min(word) > "\u0500"))
        if self.script == "Thai":  # which wordfreq lacks
            path = Path(str(distribution("pythainlp").locate_file(THAI_COUNTS)))  # importing it makes a folder at home
            rows = (row.split("\t") for row in path.read_text("utf-8").splitlines()[:WORDS])
            return {word: int(n) for word, n in rows if " " not in word and is_readable(word) and self._is_own(word)}
        listed = wordfreq.get_frequency_dict(self.code, "small")
        # It folds case, which makes every final sigma a plain one.
        words = [word for word in list(listed)[:WORDS] if is_readable(word) and self._is_own(word)]
        return {re.sub("σ$", "ς", word): listed[word] for word in words if not re.search(r"\d", word)}

    @cached_property
    def _words(self) -> tuple[list[str], list[float]]:
        return list(self.frequencies), list(accumulate(value**FLATTENING for value in self.frequencies.values()))

    @cached_property
    def common_letters(self) -> str:
        """A font must have these to be used for the language."""
        words = sorted(self.frequencies, key=self.frequencies.__getitem__, reverse=True)[:300]
        counts = Counter(letter for word in words for letter in word if unicodedata.category(letter)[0] in "LM")
        return "".join(letter for letter, count in counts.most_common(60) if count > 1)

    def word(self, rng: Random) -> str:
        words, weights = self._words
        return rng.choices(words, cum_weights=weights)[0]


def _several(codes: str, script: str, share: float) -> list[Language]:
    return [Language(code, script, share) for code in codes.split()]


ENGLISH = Language("en", "Latin", 24)
LANGUAGES = [
    ENGLISH,
    *_several("de fr es", "Latin", 2),
    *_several("pt pl cs tr", "Latin", 0.9),
    *_several("it nl ro hu sv da fi lt lv sk sh is ca", "Latin", 0.3),
    Language("vi", "Latin", 6),
    Language("ru", "Cyrillic", 5),
    Language("uk", "Cyrillic", 1.2),
    *_several("bg mk", "Cyrillic", 0.4),
    Language("el", "Greek", 4.5),
    Language("ar", "Arabic", 10),
    Language("fa", "Arabic", 3),
    Language("he", "Hebrew", 4),
    Language("hi", "Devanagari", 10),
    Language("th", "Thai", 10),
    Language("ko", "Hangul", 9),
    *_several("zh ja", "Han", 1.3),
    *_several("bn ta te kn ml gu pa si my km lo ka hy am", "foreign", 0.15),
]


@cache
def code_lines() -> list[str]:
    """Lines of real programs: those of Python's own library."""
    files = sorted(Path(re.__file__).parents[1].glob("*.py"))
    rows = {" ".join(row.split()) for file in files for row in file.read_text("latin-1").splitlines()}
    return sorted(
        row for row in rows if len(row) > 5 and row.isascii() and row.isprintable() and not re.search(r"(.)\1{4}", row)
    )

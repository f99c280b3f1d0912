"""What synthetic scenes say, and in which fonts: the system's word lists and whatever fontconfig knows."""

import string
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

from textdet.errors import TextdetError

WORD_LISTS = {"american-english": 12, "french": 1, "ngerman": 1, "spanish": 1}  # in /usr/share/dict: weight
SHORT_WORDS = "a I an at be by do go if in is it my no of on or to up we all and for not the you &"
NUMBER_FORMS = "# # ## ## ### #### ##### ##:## ##:##:## ##/##/#### #.## $#.## ##% #-## @# @## ##@ @@## @ @@"
NOT_LETTERS = ("symbol", "dingbat", "d050000l", "math", "dseg7 seggchan", "weather", "arrow", "icon", "music")


def _span(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


def _common(codec: str, last_row: int) -> str:
    """The everyday characters of a two-byte national standard, which lists them from row 0xB0 on."""
    pairs = (bytes([row, cell]) for row in range(0xB0, last_row) for cell in range(0xA1, 0xFF))
    return b"".join(pairs).decode(codec)


@dataclass(frozen=True)
class Script:
    language: str  # as fontconfig spells it
    share: float
    letters: str = ""  # words are random runs of these; empty for words from the lists
    spaced: bool = True
    joined: bool = False  # letters change shape with their neighbours, so they cannot be set apart


LATIN = Script("en", 0.84)
SCRIPTS = (
    LATIN,
    Script("zh-cn", 0.07, _common("gb2312", 0xD7), spaced=False),
    Script("ja", 0.02, _span(0x3042, 0x3093) + _span(0x30A2, 0x30F3), spaced=False),
    Script("ko", 0.015, _common("euc-kr", 0xC9)),
    Script("ru", 0.025, _span(0x430, 0x44F)),
    Script("el", 0.01, _span(0x3B1, 0x3C9)),
    Script("ar", 0.007, _span(0x627, 0x63A) + _span(0x641, 0x64A), joined=True),
    Script("hi", 0.007, _span(0x915, 0x928) + _span(0x92A, 0x930) + "\u093e\u093f\u0947", joined=True),
    Script("th", 0.006, _span(0xE01, 0xE2E) + "\u0e32\u0e34\u0e40", spaced=False, joined=True),
)


@cache
def font_families(language: str) -> list[list[Path]]:
    """Font files that cover a language, grouped by the first word of their family's name.

    Drawing a group first keeps families with dozens of cuts from crowding out the others.
    """
    command = ["fc-list", f":lang={language}:scalable=true", "--format", "%{family[0]}\t%{file}\n"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except FileNotFoundError as error:
        raise TextdetError("fc-list: not found; install fontconfig (see docs/training.md)") from error
    groups = defaultdict(set)
    for row in listing.splitlines():
        family, file = row.split("\t")
        if file.lower().endswith((".ttf", ".otf", ".ttc")) and not any(name in family.lower() for name in NOT_LETTERS):
            words = family.split()
            groups[" ".join(words[: 3 if words[0] == "TeX" else 1])].add(Path(file))
    return [sorted(groups[name]) for name in sorted(groups)]


@cache
def _word_lists() -> tuple[list[list[str]], list[int]]:
    paths = [path for name in WORD_LISTS if (path := Path("/usr/share/dict", name)).exists()]
    if not paths:
        raise TextdetError("/usr/share/dict: no word list; install wamerican (see docs/training.md)")
    lists = [[word for word in path.read_text("utf-8").split() if "'" not in word] for path in paths]
    return lists, [WORD_LISTS[path.name] for path in paths]


def pick_script(rng: Random) -> Script:
    usable = [script for script in SCRIPTS if font_families(script.language)]
    if LATIN not in usable:
        raise TextdetError("no fonts for Latin text are installed (see docs/training.md)")
    return rng.choices(usable, [script.share for script in usable])[0]


def pick_font(rng: Random, script: Script) -> Path:
    """Plain faces fill the street, so large families and upright cuts come up more often."""
    families = font_families(script.language)
    family = rng.choices(families, [min(len(files), 8) ** 0.7 for files in families])[0]
    names = [file.name.lower() for file in family]
    weights = [
        (0.35 if "ital" in name or "obli" in name else 1)
        * (0.3 if "thin" in name or "hair" in name else 1)
        * (1.5 if "bold" in name else 1)
        for name in names
    ]
    return rng.choices(family, weights)[0]


def pick_word(rng: Random, script: Script) -> str:
    if script.letters:
        return "".join(rng.choices(script.letters, k=rng.randint(2, 7 if script.spaced else 10)))
    kind = rng.random()
    if kind < 0.12:
        alphabets = {"#": string.digits, "@": string.ascii_uppercase}
        return "".join(rng.choice(alphabets.get(mark, mark)) for mark in rng.choice(NUMBER_FORMS.split()))
    if kind < 0.3:
        return rng.choice(SHORT_WORDS.split())
    word = min(rng.choices(rng.choices(*_word_lists())[0], k=rng.randint(1, 4)), key=len)
    if kind < 0.315:
        return f"www.{word}.com"
    if kind < 0.36:
        other = pick_word(rng, script)
        return rng.choice([f"{word}'s", f"{word}-{other}", f"{word}{rng.choice('-_./')}{other}", f"({word})"])
    return word + (rng.choice(".,,:!?") if kind > 0.92 else "")

"""What synthetic scenes say, and in which fonts: the system's word lists and whatever fontconfig knows."""

import re
import string
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

from textdet.errors import TextdetError

SHARE = Path("/usr/share")
LATIN_LISTS = {"dict/american-english": 12, "dict/french": 1, "dict/ngerman": 1, "dict/spanish": 1}  # with weights
CODE_FORMS = '@ @ @ @ @_@ @.@ @(@) @(@, @[0] self.@ @(): @: @, @; "@" @/@.py def if for in return import 0 1 42'
SHORT_WORDS = "a I I an at be by do go if in is it my no of on or to up we all and for not the you &"
NUMBER_FORMS = "# # ## ## ### #### ##### ##:## ##:##:## ##/##/#### #.## $#.## ##% #-## @# @## ##@ @@## @ @@"
ORNAMENTS = "■□▪▫▬▮▯▰▲△▶▼◀◆◇◈◉◊◐◧▣▤▥▦▧▩░▒★☆✓✦✱❖♠♣♥♦═║╳∼≈"  # tiles, studs, railings
NOT_LETTERS = re.compile("symbol|dingbat|d050000l|math|seggchan|weather|arrow|icon|music|awesome|keyboard", re.I)


def _span(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


def _common(codec: str, last_row: int) -> str:
    """The everyday characters of a two-byte national standard, which lists them from row 0xB0 on."""
    pairs = (bytes([row, cell]) for row in range(0xB0, last_row) for cell in range(0xA1, 0xFF))
    return b"".join(pairs).decode(codec)


@dataclass(frozen=True)
class Script:
    name: str
    language: str  # as fontconfig spells it
    share: float
    letters: str = ""  # words are random runs of these...
    dictionary: str = ""  # ...or come from this Hunspell file
    encoding: str = "utf-8"
    spaced: bool = True
    joined: bool = False  # letters change shape with their neighbours, so they cannot be set apart


_PLAIN_HANZI = "\u4e00\u4e8c\u4e09\u4eba\u4e0d\u4e86\u5c0f\u5927\u4e2d\u5c71"  # few strokes, and common
_HANZI = _common("gb2312", 0xD7) + _PLAIN_HANZI * 25
_KANA = _span(0x3042, 0x3093) + _span(0x30A2, 0x30F3) + "\u30fc" * 6

LATIN = Script("Latin", "en", 0.565)
SCRIPTS = (
    LATIN,
    Script("Cyrillic", "ru", 0.035, dictionary="ru_RU"),
    Script("Greek", "el", 0.025, dictionary="el_GR", encoding="iso8859-7"),
    Script("Arabic", "ar", 0.065, dictionary="ar", joined=True),
    Script("Hebrew", "he", 0.05, _span(0x5D0, 0x5EA)),
    Script("Devanagari", "hi", 0.035, dictionary="hi_IN", joined=True),
    Script("Thai", "th", 0.035, dictionary="th_TH", spaced=False, joined=True),
    Script("Chinese", "zh-cn", 0.075, _HANZI, spaced=False),
    Script("Japanese", "ja", 0.075, _KANA * 25 + _common("euc-jp", 0xCF), spaced=False),
    Script("Korean", "ko", 0.04, _common("euc-kr", 0xC9)),
)


def list_fonts(pattern: str, *fields: str) -> list[list[str]]:
    """The family, the file and these other fields of each outline font that matches a fontconfig pattern."""
    command = [
        "fc-list",
        f"{pattern}:scalable=true",
        "--format",
        "\t".join(["%{family[0]}", "%{file}", *fields]) + "\n",
    ]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except FileNotFoundError as error:
        raise TextdetError("fc-list: not found; install fontconfig (see docs/training.md)") from error
    rows = [row.split("\t") for row in listing.splitlines()]
    return [row for row in rows if row[1].lower().endswith((".ttf", ".otf", ".ttc"))]


def family_group(family: str, file: Path, for_arabic: bool) -> str:
    """The first word of a family's name. Drawing a group first keeps dozens of cuts from crowding out the others."""
    words = family.split()
    shared_face = file.name.startswith("ae_") and not for_arabic  # these differ in Arabic alone
    return "ae" if shared_face else " ".join(words[: 3 if words[0] == "TeX" else 1])


def cut_weight(file: Path) -> float:
    """Upright and sturdy cuts are the more common."""
    name = file.name.lower()
    return (
        (0.35 if "ital" in name or "obli" in name else 1)
        * (0.3 if "thin" in name or "hair" in name else 1)
        * (1.5 if "bold" in name else 1)
    )


@cache
def font_families(language: str, monospaced: bool = False) -> list[list[Path]]:
    """Font files that cover a language, in groups."""
    groups = defaultdict(set)
    for family, file in list_fonts(f":lang={language}" + ":spacing=100" * monospaced):
        if not NOT_LETTERS.search(family):
            groups[family_group(family, Path(file), language == "ar")].add(Path(file))
    return [sorted(groups[name]) for name in sorted(groups)]


@cache
def _word_lists(script: Script) -> tuple[list[list[str]], list[int]]:
    """The installed lists of a script's words, and their weights."""
    named = {f"hunspell/{script.dictionary}.dic": 1} if script.dictionary else LATIN_LISTS
    names = [name for name in named if (SHARE / name).exists()]
    rows = [(SHARE / name).read_text(script.encoding).split() for name in names]
    lists = [[word for row in some if (word := row.split("/")[0]) and _is_word(word, script)] for some in rows]
    return lists, [named[name] for name in names]


def _is_word(entry: str, script: Script) -> bool:
    return "'" not in entry if script is LATIN else min(entry) > "\x7f"


def usable_scripts() -> list[Script]:
    """Those with a font and words on this machine."""
    return [s for s in SCRIPTS if font_families(s.language) and (s.letters or _word_lists(s)[0])]


def pick_script(rng: Random) -> Script:
    usable = usable_scripts()
    if LATIN not in usable:
        raise TextdetError("training needs a Latin font and the wamerican word list (see docs/training.md)")
    return rng.choices(usable, [script.share for script in usable])[0]


def pick_font(rng: Random, script: Script, *, monospaced: bool = False) -> Path:
    """Plain faces fill the street, so large families come up more often."""
    families = font_families(script.language, monospaced) or font_families(script.language)
    family = rng.choices(families, [min(len(files), 8) ** 0.7 for files in families])[0]
    return rng.choices(family, [cut_weight(file) for file in family])[0]


def _listed_word(rng: Random, script: Script) -> str:
    """Lists are full of long words that are seldom seen, so this is the shortest of a few."""
    return min(rng.choices(rng.choices(*_word_lists(script))[0], k=rng.randint(1, 4)), key=len)


def pick_code(rng: Random, script: Script) -> str:
    return "".join(_listed_word(rng, script) if mark == "@" else mark for mark in rng.choice(CODE_FORMS.split()))


def pick_character(rng: Random, script: Script) -> str:
    alphabet = string.digits * 3 + string.ascii_uppercase
    return rng.choice(script.letters) if script.letters else "".join(rng.choices(alphabet, k=rng.choice([1, 1, 2])))


def pick_ornament(rng: Random, count: int) -> str:
    """A row of one or two shapes, over and over, about as long as so many letters."""
    return (rng.choice(["", " "]).join([*rng.choices(ORNAMENTS, k=rng.choice([1, 1, 2])), ""]) * count)[: count // 2]


def pick_word(rng: Random, script: Script) -> str:
    if script.letters:
        return "".join(rng.choices(script.letters, k=rng.randint(2, 5 if script.spaced else rng.choice([4, 6, 12]))))
    if script.dictionary:
        return "".join(_listed_word(rng, script) for _ in range(1 if script.spaced else rng.randint(1, 3)))
    kind = rng.random()
    if kind < 0.12:
        alphabets = {"#": string.digits, "@": string.ascii_uppercase}
        return "".join(rng.choice(alphabets.get(mark, mark)) for mark in rng.choice(NUMBER_FORMS.split()))
    if kind < 0.3:
        return rng.choice(SHORT_WORDS.split())
    word = _listed_word(rng, script)
    if kind < 0.315:
        return rng.choice([f"www.{word}.com", f"{word}.org", f"http://{word}.net/{rng.randint(1, 999)}"])
    if kind < 0.36:
        other = pick_word(rng, script)
        return rng.choice([f"{word}'s", f"{word}-{other}", f"{word}{rng.choice('-_./')}{other}", f"({word})"])
    return word + (rng.choice(".,,:!?") if kind > 0.92 else "")

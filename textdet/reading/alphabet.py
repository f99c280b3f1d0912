"""The symbols of our reader, and how text is spelt in them.

Text is spelt from left to right and decomposed (NFD): an accent is a symbol of its own, and so is each letter of a
Hangul syllable. That keeps the classes few, and lets a rare letter borrow from common ones.
"""

import re
import string
import unicodedata

from bidi import get_display


def _span(first: int, last: int) -> str:
    """The characters in this range that NFD leaves as they are."""
    characters = map(chr, range(first, last + 1))
    return "".join(c for c in characters if unicodedata.name(c, "") and unicodedata.is_normalized("NFD", c))


HAN = "\u3013"  # stands for any Chinese or Japanese character
FOREIGN = "\ufffd"  # stands for a word in a script that is not listed here
SCRIPTS = {
    "Latin": string.ascii_letters + "ßæÆøØœŒđĐłŁıðþÞħ",
    "Cyrillic": _span(0x410, 0x44F) + "ЂЄЅІЈЉЊЋЏҐђєѕіјљњћџґ",
    "Greek": _span(0x391, 0x3A9) + _span(0x3B1, 0x3C9),
    "Arabic": _span(0x621, 0x63A) + _span(0x640, 0x655) + _span(0x660, 0x669) + "پچژکگی\u200c" + _span(0x6F0, 0x6F9),
    "Hebrew": _span(0x5D0, 0x5EA),
    "Devanagari": _span(0x901, 0x903) + _span(0x905, 0x939) + _span(0x93C, 0x94D) + _span(0x966, 0x96F),
    "Thai": _span(0xE01, 0xE39) + _span(0xE40, 0xE4D) + _span(0xE50, 0xE59),
    "Hangul": _span(0x1100, 0x1112) + _span(0x1161, 0x1175) + _span(0x11A8, 0x11C2),
    "Han": HAN,
    "foreign": FOREIGN,
}
ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u0309\u030a\u030b\u030c\u031b\u0323\u0326\u0327\u0328"
SIGNS = string.digits + string.punctuation + "¡¿«»„—•·°©®™§№±×€£¥¢₹₽₩₪₫฿♪♫،؛؟।"
SYMBOLS = " " + SIGNS + ACCENTS + "".join(SCRIPTS.values())  # class 0 is CTC's blank, so symbol n is class n + 1
# Letters of the Latin, Cyrillic and Greek scripts that share one shape.
TWINS = "AАΑ BВΒ CС EЕΕ HНΗ IІΙ JЈ KКΚ MМΜ NΝ OОΟ PРΡ SЅ TТΤ XХΧ YΥ ZΖ ГΓ ПΠ ФΦ aа cс eе iі jј oоο pр sѕ xх yу кκ"

# Forms that differ in print by little or nothing, and are read as the plain one.
_FORMS = {"'": "‘’׳", '"': "“”״", "-": "–‐‑−־", "—": "―", "Đ": "Ð", "...": "…"}
_PLAIN = str.maketrans({form: plain for plain, forms in _FORMS.items() for form in forms})
_PLAIN |= {ord(mark) + 0xFEE0: mark for mark in ",!?:;()"}  # their full-width forms
_HAN = re.compile("[\u3001-\u30ff\u3400-\u9fff]")
_RIGHT_TO_LEFT = re.compile("[\u05d0-\u05ea\u0621-\u064a\u067e-\u06cc]")


def is_right_to_left(text: str) -> bool:
    """Whether most of its letters are Arabic or Hebrew."""
    return 2 * len(_RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))


def is_unspaced(text: str) -> bool:
    """Whether it has letters of a script that does not set its words apart."""
    return bool(_HAN.search(text) or re.search("[\u0e01-\u0e59]", text))


def plain(text: str) -> str:
    """With single spaces, and with quotes, dashes and ellipses as the reader gives them."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_PLAIN).split())


def reordered(text: str, right_to_left: bool) -> str:
    """From written order to the order on the page, or back."""
    if not (right_to_left or _RIGHT_TO_LEFT.search(text)):
        return text
    return get_display(text, base_dir="R" if right_to_left else "L")


def spelt(text: str, right_to_left: bool | None = None) -> str:
    """The symbols that the reader should give for a line. Characters that it has no symbol for are left as they are.

    The line runs the way of its letters, unless it was set otherwise.
    """
    right_to_left = is_right_to_left(text) if right_to_left is None else right_to_left
    return unicodedata.normalize("NFD", _HAN.sub(HAN, reordered(plain(text), right_to_left)))

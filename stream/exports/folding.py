"""Text as it is compared: a run of tokens, without case, accents or punctuation.

A token is a word or, in a script whose spaces do not mark each word, one character.
"""

import re
import unicodedata

# Thai, kana, Chinese characters, and Hangul, which joins particles to its words.
_UNSPACED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u3005-\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9d\U00020000-\U0003ffff"
)
_ACCENTS = "\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u0670"  # with Hebrew's and Arabic's vowel points
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # whose vowel signs Python does not count as letters
_TOKEN = re.compile(f"[{_UNSPACED}][\u3099\u309a\uff9e\uff9f]?|(?:[^\\W_{_UNSPACED}]|[{_ACCENTS}{_INDIC}])+")
_DROPPED = re.compile(f"[{_ACCENTS}]|[^\\w{_UNSPACED}{_INDIC}\u3099\u309a]")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
# Letters that Unicode does not take apart.
_PLAIN = str.maketrans(dict(zip("øłđðħıæœþ", [*"olddhi", "ae", "oe", "th"], strict=True)))


def _folded(token: str) -> str:
    if token.isascii():
        return token.lower()
    decomposed = unicodedata.normalize("NFKD", token).casefold()
    return unicodedata.normalize("NFC", _DROPPED.sub("", decomposed).translate(_PLAIN))


def placed_tokens(text: str) -> list[tuple[str, int, int]]:
    """Each token, with its start and stop in the text."""
    return [(token, *found.span()) for found in _TOKEN.finditer(text) if (token := _folded(found[0]))]


def tokens_of(text: str) -> list[str]:
    return [token for token, _, _ in placed_tokens(text)]


def is_word(token: str) -> bool:
    return not _IS_UNSPACED.match(token)

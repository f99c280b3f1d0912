"""What a line for the reader says: something like dialogue, a sign or a screen."""

import string
from collections.abc import Callable
from random import Random

from textdet.reading.alphabet import SCRIPTS, SIGNS
from textdet.training.synthetic.languages import ENGLISH, Language, code_lines

# In these, 0 is a digit, A a capital, W a word, H a hexadecimal digit and C a currency sign.
NUMBER_FORMS = (
    "0 0 00 00 00 000 000 0000 0000 00000 0000000000 0:00 00:00 00:00:00 0:00:00.000 00/00/0000 0000-00-00 00.00.0000 "
    "0.0 00.00 0,000 C0 C00 C0.00 C0,000 00,00C 000C 00% 0-0 00-00 A A0 A00 00A AA AA00 AAA AA00AAA AAA-0000 A.A. "
    "AAAA000000 +00 (000) 000-0000 000-000-0000 00°C -0° 0x0 0×0 00km/h 0th 1st -00 [0] #0 №0 §0 ±0 ©0000 0/0"
)
ADDRESS_FORMS = (
    r"W@W.com W.W@W.org W_W@W.net W00@W.com W.W@W.co.uk W-W@mail.W.de W+W@gmail.com www.W.com www.W-W.org W.io/W "
    r"https://W.com/W https://www.W.org/W/W.html http://W.net/W?W=000&W=W 000.000.0.00 00.0.00.000:0000 "
    r"C:\Users\W\W C:\W\W.txt D:\W_W\W00.docx \\W\W /home/W/W /usr/W/W.so ~/W/W.py ./W.sh W/W.js W_W W.W() --W -W "
    r"HHHHHHHH 0xHHHH HHHH-HHHH #W @W W=W; <W> </W> {W} $W W[0] `W` W|W W^0 W~W v0.0.00 W.pdf IMG_0000.JPG"
)
CODE_FORMS = (  # of languages other than Python
    r"""W(); W.W(); W(W); W("W"); W('W'); W(W(W)); (W) (W.W()) W[W]; "W", "W": 'W', 00); 0; W; W, W->W W::W W++) """
    r"""W<W> = = == != => > < && || { } }); // W W W"""
)
PRONOUNS = "I I I I I I I'm I'll I've I'd It It's Is If In"  # in many fonts, only the word tells I from l
ENDINGS = {
    "Arabic": [*"..؟؟!،", "..."],
    "Devanagari": [*"।।।?!.,", "..."],
    "Han": [*"。。？！…"],
    "Thai": ["", "", "", "", "?", "!", "..."],
}
USUAL_ENDINGS = [*".....???!!,,:", "...", "...", "…", "?!", "—", "--"]
FRAMES = '- |;- |;- |;-|;– |;— |;...|;"|";"|;|";(|);[|];♪ | ♪;♪ | ♪;♪ |;| ♪;♫ | ♫;«|»;“|”;\'|\';• |;> |;* |'
NATIVE_FRAMES = {"es": "¿|?;¡|!", "de": "„|“", "fr": "| ?;| !;« | »", "ru": "«|»", "ja": "「|」;（|）", "zh": "《|》"}


def _filled(rng: Random, form: str, digits: str = string.digits) -> str:
    fillers: dict[str, Callable[[], str]] = {
        "0": lambda: rng.choice(digits),
        "A": lambda: rng.choice(string.ascii_uppercase),
        "H": lambda: rng.choice("0123456789abcdef"),
        "C": lambda: rng.choice("$$$$€€€££¥¢₹₽₩₪₫฿"),
        "W": lambda: (str.capitalize if rng.random() < 0.125 else str.lower)(ENGLISH.word(rng).replace("'", "")),
    }
    is_literal = form.startswith(("C:", "IMG"))
    return form[:3] * is_literal + "".join(fillers[m]() if m in fillers else m for m in form[3 * is_literal :])


def _oddity(rng: Random, language: Language) -> str:
    """What no word list has: a number, an address, an English word, or letters at random."""
    kind = rng.random()
    if kind < 0.5:
        own = "".join(filter(str.isdigit, SCRIPTS[language.script]))
        own = own[10:] if language.code == "fa" else own[:10]
        forms = NUMBER_FORMS.split()
        if own and rng.random() < 0.4:
            return _filled(rng, rng.choice(forms[:14]), own)
        return _filled(rng, rng.choice(forms if language.cased else forms[:14]))
    if kind < 0.65:
        if language is ENGLISH:
            return "".join(
                rng.choices(string.ascii_letters + rng.choice([string.digits * 3, SIGNS[:-4]]), k=rng.randint(1, 8))
            )
        return rng.choice([str.upper, str.capitalize, str.lower])(ENGLISH.word(rng))
    if language.script == "Hangul":
        return b"".join(bytes([rng.randint(0xB0, 0xC8), rng.randint(0xA1, 0xFE)]) for _ in range(3)).decode("euc-kr")
    letters = "".join(language.word(rng) for _ in range(3))
    has_clusters = language.script in ("Devanagari", "Thai")
    return language.word(rng) if has_clusters else "".join(rng.choices(letters, k=rng.randint(1, 7)))


def _random_words(rng: Random, language: Language, count: int) -> list[str]:
    odd_share, in_title_case, words = rng.choice([0, 0, 0.05, 0.05, 0.15, 0.9]), rng.random() < 0.15, []
    for n in range(count):
        word = _oddity(rng, language) if rng.random() < odd_share else language.word(rng)
        if language is ENGLISH:
            word = rng.choice(PRONOUNS.split()) if rng.random() < 0.05 else word
            word = word.capitalize() if word.split("'")[0] == "i" else word
        elif language.code == "de" and rng.random() < 0.4:  # wordfreq has none
            word = word.replace("ss", "ß")
        elif language.code == "ko" and rng.random() < 0.6:  # it lists the endings apart
            word += language.word(rng)
        elif language.code in ("fr", "it") and word[0] in "aeiouéh" and rng.random() < 0.3:
            word = f"{rng.choice(['l', 'l', 'd', 'j', 'n', 'c', 'qu'])}'{word}"
        elif language.script == "Arabic" and rng.random() < 0.04:  # nor has it vowel marks
            place = rng.randint(1, len(word))
            word = word[:place] + rng.choice("\u064b\u064b\u0651\u0651\u064f\u064e\u0650") + word[place:]
        if language.cased and (
            in_title_case or rng.random() < (0.7 if n == 0 else 0.3 if language.code == "de" else 0.08)
        ):
            word = word[0].upper() + word[1:]
        if rng.random() < 0.1:
            comma = "،" if language.script == "Arabic" else ","
            word += (
                rng.choice([comma] * 6 + [*"..?!:", "...", " -", " —", f"-{language.word(rng)}"])
                if language.spaced
                else " "
            )
        words.append(word)
    return words


def _up_to(pieces: list[str], gap: str, letters: int) -> str:
    text = pieces[0]
    for piece in pieces[1:]:
        if len(text) + len(piece) > letters:
            break
        text += gap + piece
    return text.strip()[: letters + 12].strip()


def prose(rng: Random, language: Language, letters: int) -> str:
    """About so many letters of a sentence, or of words at random."""
    if language.script == "foreign":
        return _up_to([language.word(rng) for _ in range(6)], " ", letters)
    if language.sentences and rng.random() < (0.2 if language.cased else 0.4):
        pieces = rng.choice(language.sentences).split()
        text = _up_to(pieces[rng.choice([0, rng.randrange(len(pieces))]) :], " ", letters)
    else:
        text = _up_to(_random_words(rng, language, letters // 3 + 1), " " * language.spaced, letters)
    if rng.random() < 0.4:
        text = text.rstrip(",.?!:،- ") + rng.choice(ENDINGS.get(language.script, USUAL_ENDINGS))
    if rng.random() < 0.2:
        frames = NATIVE_FRAMES.get(language.code, FRAMES) if rng.random() < 0.4 else FRAMES
        text = rng.choice(frames.split(";")).replace("|", text)
    return text.replace("'", "’") if rng.random() < 0.3 else text


def lone_character(rng: Random, language: Language) -> str:
    """A digit, or a word's first letter: a score, a door's number, a one-word caption."""
    if language is ENGLISH and rng.random() < 0.2:  # the commonest, and the most like a mere stroke
        return "I"
    return rng.choice(string.digits) if language.cased and rng.random() < 0.5 else language.word(rng)[0].upper()


def screen_text(rng: Random, letters: int) -> str:
    """Code, or addresses among words."""
    if rng.random() < 0.35:
        pieces = rng.choice(code_lines()).split()
        return _up_to(pieces[rng.choice([0, rng.randrange(len(pieces))]) :], " ", letters)
    forms = [ADDRESS_FORMS, ADDRESS_FORMS, ADDRESS_FORMS, NUMBER_FORMS, CODE_FORMS, "W W W:"]
    return _up_to([_filled(rng, rng.choice(rng.choice(forms).split())) for _ in range(4)], " ", letters + 6)


def readout(rng: Random) -> str:
    """What a display of seven segments shows."""
    return _filled(
        rng, rng.choice(["0", "00", "000", "0000", "000000", "00000000", "00:00", "00:00:00", "00.0", "-00"])
    )

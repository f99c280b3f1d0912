from pathlib import Path
from random import Random

import pytest
from rapidfuzz.distance import Levenshtein
from scripted import Shown, rows, write_tracks

from stream import search_index
from stream.exports.folding import tokens_of
from stream.exports.pieces import Passage, Piece
from stream.options import Options
from stream.search.database import open_index
from stream.search.matching import find_matches
from stream.search.reading import read_track_file
from stream.search.storing import Contents, Origin, store
from stream.search.vocabulary import add_words, spelt_like
from textdet.errors import TextdetError


def stored(contents):
    with open_index(Path("i.db"), create=True) as database:
        store(database, Origin(Path("film.mp4"), Path("film.mp4"), ""), contents)
    return lambda query, **options: search_index("i.db", query, **options)


def index_of(*script):
    return stored(read_track_file(write_tracks("t.json", script), None, Options()).contents)


def index_of_texts(texts):
    """The start of each is its number."""
    passages = [Passage([[Piece(text, n, n + 1, [(n, (0, 0, 9, 9))])]]) for n, text in enumerate(texts)]
    return stored(Contents((9, 9), len(texts), passages, {}))


@pytest.fixture(autouse=True)
def _in_tmp(in_tmp):
    pass


def test_a_phrase_runs_across_rows_but_not_across_columns():
    search = index_of(*rows(["Talks with North", "Korea resume", "on Monday"], 1, 3), *rows(["Sport"], 1, 3, left=700))
    (hit,) = search("north korea")
    assert (hit.video, hit.start, hit.end, hit.box) == (Path("film.mp4"), 1, 3, (100, 100, 340, 175))
    assert hit.text == "Talks with North Korea resume on Monday" and hit.text[slice(*hit.span)] == "North Korea"
    assert not search("north sport") and not search("korea north")


def test_a_phrase_in_word_by_word_captions_has_the_time_of_its_own_words():
    words = "THIS IS HOW YOU FIX A FLAT TYRE".split()  # noqa: SIM905
    (hit,) = index_of(*(Shown(word, n / 2, n / 2 + 0.5) for n, word in enumerate(words)))("fix a flat")
    assert (hit.start, hit.end) == (2, 3.5)


def test_a_phrase_in_a_ticker_has_the_time_and_place_of_its_own_words():
    text = "shares fall " * 15 + "harbour bridge reopens " + "rain later " * 15
    ticker = Shown(text.strip(), 0, 30, 680, 1280, lambda time: (-250 * time, 0))
    (hit,) = index_of(ticker)("harbour bridge")
    harbour, bridge = (box for _, word, box in ticker.words(hit.start) if word in ("harbour", "bridge"))
    assert hit.start == pytest.approx(11.7) and hit.box == pytest.approx((*harbour[:2], *bridge[2:]), abs=3)
    assert "harbour bridge" in hit.text and len(hit.text) < 150


def test_a_line_that_is_lost_for_a_moment_is_one_hit_and_one_that_changes_is_two():
    script = [
        Shown("Gate closed", 0, 2),
        Shown("Gate closed", 2.3, 4),
        Shown("$1,250", 0, 2, 9),
        Shown("$7,250", 2, 4, 9),
    ]
    search = index_of(*script)
    assert [(hit.start, hit.end) for hit in search("gate")] == [(0, 4)]
    assert [(hit.start, hit.errors) for hit in search("7,250")] == [(2, 0), (0, 1)]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Lange Straße 4", "STRASSE"),
        ("LANGE STRASSE", "straße"),
        ("Un café à Łódź", "cafe a lodz"),
        ("Tiếng Việt đẹp", "tieng viet dep"),
        ("İSTANBUL", "istanbul"),
        ("ΟΔΟΣ ΑΘΗΝΑΣ", "οδός"),
        ("Ещё раз", "еще"),
        ("مَرْحَبًا بك", "مرحبا"),
        ("हिन्दी समाचार", "समाचार"),
        ("ＴＯＫＹＯ ２０２０", "tokyo 2020"),
        ("我们明天去北京", "京"),
        ("我们明天去北京", "明天"),
        ("東京タワーへ行く", "タワ"),
        ("ｶﾞｲﾄﾞ", "ガイド"),
        ("สวัสดีครับ", "ดี"),
        ("서울에서 만나요", "서울"),
        ("新型iPhone発売", "iphone"),
        ("I don’t know", "don't"),
        ("NORTHKOREA", "north korea"),
        ("Java Script", "javascript"),
        ("Hauptbahnhof", "bahnhof"),
    ],
)
def test_what_counts_as_the_same_letters(text, query):
    assert [(hit.text, hit.errors) for hit in index_of_texts(["other words", text])(query)] == [(text, 0)]


def test_exact_hits_come_first_and_short_words_must_be_right():
    search = index_of_texts(["N0RTH KORFA", "NORTH KOREX", "NORTH KOREA", "NORTH CAROLINA", "a car", "a cat"])
    assert [(hit.start, hit.errors) for hit in search("north korea")] == [(2, 0), (1, 1), (0, 2)]
    assert [hit.start for hit in search("north korea", limit=1)] == [2]
    assert [hit.start for hit in search("koera")] == [2]
    assert [hit.text for hit in search("cat")] == ["a cat"]


def test_a_query_is_only_text():
    search = index_of_texts(["cats AND dogs", "NEAR the end", "cats"])
    assert [hit.start for hit in search('"cats" AND dogs*')] == [0]
    assert [hit.start for hit in search("NEAR(the end)")] == [1]
    for query in "", '"', "*", "cats OR zebras", "text:cats", "'; DROP TABLE passages; --", "%", "\0", "\udcff":
        assert not search(query)
    assert len(search("^cats")) == 2
    with pytest.raises(TextdetError, match="at most 1,000 characters"):
        search("a " * 501)


def misspelt(rng, text, letters):
    place = rng.randrange(len(text))
    return text[:place] + rng.choice(["", rng.choice(letters)]) + text[place + rng.randint(0, 1) :]


def test_the_vocabulary_gives_what_a_scan_of_it_gives():
    rng = Random(0)
    words = {"".join(rng.choices("abc", k=rng.randint(1, 9))) for _ in range(1500)}
    with open_index(Path("i.db"), create=True) as database, database.transaction(writes=True) as connection:
        add_words(connection, words)
        for word in rng.sample(sorted(words), 150):
            for errors in 1, 2:
                close = {other for other in words if Levenshtein.distance(word, other) <= errors}
                assert close <= set(spelt_like(connection, word, errors))


def test_the_index_finds_any_phrase_with_a_wrong_letter_or_two_and_ranks_as_a_scan_does():
    rng, letters = Random(0), "abcdefghijklmnop"
    words = ["".join(rng.choices(letters, k=rng.randint(2, 8))) for _ in range(60)]
    texts = [" ".join(rng.choices(words, k=8)) for _ in range(1500)]
    search = index_of_texts(texts)
    for _ in range(150):
        number, first = rng.randrange(len(texts)), rng.randrange(5)
        phrase = texts[number].split()[first : first + rng.randint(1, 4)]
        for _ in range(min(len("".join(phrase)) // 5, rng.randint(0, 2))):
            n = rng.randrange(len(phrase))
            phrase[n] = misspelt(rng, phrase[n], letters)
        hits = search(query := " ".join(phrase), limit=None)
        assert number in [hit.start for hit in hits], query
        assert [hit.errors for hit in hits] == sorted(hit.errors for hit in hits)
        assert all(
            find_matches(tokens_of(query), texts[int(hit.start)].split())[0].errors == hit.errors for hit in hits
        )
        assert [hit.errors for hit in search(query, limit=3)] == [hit.errors for hit in hits[:3]]

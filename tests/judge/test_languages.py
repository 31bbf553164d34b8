import tomllib
from pathlib import Path

import pytest

from tripos.judge import languages
from tripos.judge.features import Feature
from tripos.judge.languages import Language, Phrases, language_of

FILES = sorted(Path(languages.__file__).parent.glob("*.toml"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_language_has_only_known_lists_and_those_that_every_language_needs(path):
    file, language = tomllib.loads(path.read_text("utf-8")), Language((path.stem,))
    assert all(isinstance(getattr(language, name), Phrases) for name in file["phrases"])
    assert {name.upper() for name in [*file["question"], *file["problem"]]} <= set(
        Feature.__members__
    )
    assert language.answer.phrases and language.negation.phrases and language.scales
    for table in ("phrases", "question", "problem", "words"):
        assert not any(phrases.search("§") for phrases in language.table(table).values())


@pytest.mark.parametrize(
    ("phrase", "found", "missed"),
    [
        ("is/are equal", "They ARE equal.", "is unequal"),
        ("the final? answer", "the answer", "the last answer"),
        ("verif*", "Verifying it", "unverified"),
        ("first _ terms", "first three terms", "first terms"),
        ("if ... would", "if it were so, it would", "if so. It would"),
        ("^okay", "Okay then", "It is okay"),
        ("minus #", "minus 3", "minus the rest"),
        ("答案", "所以答案是", "回答"),
    ],
)
def test_how_a_phrase_is_written(phrase, found, missed):
    assert Phrases([phrase]).search(found)
    assert not Phrases([phrase]).search(missed)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Roll a die and pour the water.", "en"),
        ("Find $a + ar + ar^2$.", "en"),
        ("Wie viele Äpfel hat er?", "de"),
        ("Quelle est la valeur de la somme ?", "fr"),
        ("¿Cuál es el valor de la suma?", "es"),
        ("Найдите сумму.", "ru"),
        ("求它们的和。", "zh"),
    ],
)
def test_the_main_language_is_told(text, code):
    assert language_of(text).codes[0] == code

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinenb import AdaptiveNB
from onlinenb.core.reading.tokeniser import tokens
from tests.support import thorough


@pytest.mark.parametrize(
    "text, expected",
    [
        ("Win £900, NOW!", ["win", "£", "900", ",", "now", "!"]),
        ("正规发票", ["正", "规", "正规", "发", "规发", "票", "发票"]),
        ("です", ["で", "す", "です"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("１２３ Ａｂ", ["123", "ab"]),
        ("Straße e\u0301te\u0301", ["strasse", "été"]),
        ("ok👍🏽🇫🇷🇩🇪", ["ok", "👍🏽", "🇫🇷", "🇩🇪"]),
        (" \t\n\0", []),
    ],
)
def test_tokens(text, expected):
    assert list(tokens(text)) == expected


def test_repeats_are_counted():
    assert tokens("no No NO yes") == {"no": 3, "yes": 1}


TRICKY = st.sampled_from("aZ9 ,&;\u0301\u200d\u1100\u1161가ｶﾞ，好İßς…\u09c7\u09be👍🇫\ud800\0")


@thorough
@given(st.text(TRICKY | st.characters()), st.sampled_from([1, 300]))
def test_any_text_gives_the_tokens_of_its_normal_form(text, times):
    text = f"{text} " * times
    normal = unicodedata.normalize("NFKC", text).casefold()
    if normal == unicodedata.normalize("NFKC", normal).casefold() and "\u034f" not in text:
        # A mark at the end sends the whole text the slow way.
        assert tokens(text) == tokens(text + " \u0301") == tokens(normal)
    model = AdaptiveNB(kinds={"t": "text"}).fit([{"t": text}, {"t": "other"}], [0, 1])
    assert model.predict_proba_one({"t": text}) == model.predict_proba_one({"t": text + " \u0301"})
    assert model.explain_one({"t": text})

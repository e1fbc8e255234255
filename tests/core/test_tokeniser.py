import pytest

from onlinenb.core.reading.tokeniser import tokens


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

import babel.core
import pytest

from paraeval.output.pages.frame import writing_of


@pytest.mark.parametrize(
    ("text", "expected", "lang", "direction"),
    [
        ("Samsung Galaxy S24 Ultra متوفر الآن", "ar", "ar", "rtl"),
        ("https://example.com/a/long/path هو الموقع", "ar", "ar", "rtl"),
        ("Google أعلنت عن هاتف جديد، وسيصل إلى الأسواق غدا.", "en", "ar", "rtl"),
        ("WhatsApp היא אפליקציה להודעות", "en", "he", "rtl"),
        ("USB را وصل کنید", "fa", "fa", "rtl"),
        ("سلام is what they say in Cairo.", "ar", "en", "ltr"),
        ("مرحبا bedeutet auf Deutsch einfach hallo.", "de", "de", "ltr"),
        ("iPhone 很好用。", "zh", "zh", "ltr"),
        ("今日はいい天気ですね。", "zh", "ja", "ltr"),
        ("東京都", "ja", "ja", "ltr"),
        ("Der Zug ist heute leider nicht pünktlich gekommen.", "en", "de", "ltr"),
        ("O trem chegou.", "pt", "pt", "ltr"),
        ("", "ar", "en", "ltr"),
    ],
)
def test_a_text_has_its_own_language_and_direction(text, expected, lang, direction):
    assert writing_of(text, expected) == (lang, direction)


def test_every_language_code_is_taken():
    codes = [code for code in babel.core.get_global("likely_subtags") if "_" not in code]
    assert {writing_of("Kumusta", code).dir for code in [*codes, "xx"]} == {"ltr"}

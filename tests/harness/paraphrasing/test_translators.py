from types import SimpleNamespace

import pytest

from harness.paraphrasing.strategies import Stage, default_translator, english_name, translation_prefix
from paraeval import InputError, ModelError


def prefix(lang, codes, stated=""):
    tokenizer = SimpleNamespace(get_vocab=lambda: [f">>{code}<<" for code in codes.split()], target_lang=stated)
    return translation_prefix(Stage("marian", "en", lang, beams=1), "marian", tokenizer)


@pytest.mark.parametrize(
    ("lang", "codes", "chosen"),
    [
        ("zh", "cmn cmn_Hans cmn_Hant yue_Hans nan", "cmn_Hans"),
        ("zh-TW", "cmn cmn_Hans cmn_Hant yue_Hant", "cmn_Hant"),
        ("ar", "acm ara ara_Latn arq arz", "ara"),
        ("pt", "pob por", "por"),
        ("pt-BR", "pob por", "pob"),
        ("pt-BR", "pt pt_BR pt_PT pt_br", "pt_br"),
        ("tr", "aze_Latn ota_Latn tur", "tur"),
        ("sr", "hrv srp_Cyrl srp_Latn", "srp_Cyrl"),
        ("sr-Latn", "hrv srp_Cyrl srp_Latn", "srp_Latn"),
        ("no", "dan nno nob", "nob"),
        ("fa", "pes prs", "pes"),
    ],
)
def test_a_target_token_is_found_in_any_standard_of_codes(lang, codes, chosen):
    assert prefix(lang, codes) == f">>{chosen}<<"


def test_a_model_of_one_language_needs_no_token_and_must_be_of_that_language():
    assert prefix("uk", "", "ukr") == prefix("uk", "", "uk") == prefix("uk", "", "sla") == ""
    with pytest.raises(ModelError, match="translates into ukr, not pl"):
        prefix("pl", "", "ukr")


@pytest.mark.parametrize(
    ("reads", "writes", "pair"),
    [
        ("en", "de", "en-de"),
        ("tr", "en", "tr-en"),
        ("en", "tr", "en-trk"),
        ("el", "en", "grk-en"),
        ("de", "fr", "de-fr"),
    ],
)
def test_default_translators(reads, writes, pair):
    assert default_translator(reads, writes) == f"Helsinki-NLP/opus-mt-{pair}"


@pytest.mark.parametrize(("reads", "writes"), [("en", "ja"), ("en", "ko"), ("en", "th"), ("fa", "en"), ("no", "en")])
def test_a_pair_that_opus_mt_lacks_is_refused_before_any_download(reads, writes):
    with pytest.raises(InputError, match="no default translator"):
        default_translator(reads, writes)


def test_languages_have_names_for_prompts():
    assert list(map(english_name, ["km", "pt-BR", "zh-Hant"])) == [
        "Khmer",
        "Portuguese (Brazil)",
        "Chinese (Traditional)",
    ]

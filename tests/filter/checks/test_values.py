import random

import pytest
from babel.numbers import format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st
from unicode_rbnf import RbnfEngine

from paraeval.filter.checks import find_problems
from paraeval.filter.problems import Kind, Problem

FRAMES = {
    "en": "The note says {}, I think.",
    "pt": "A nota diz {}, não é?",
    "es": "La nota dice {}, también.",
    "fr": "La note dit {}, je crois.",
    "de": "Auf dem Zettel steht {}, glaube ich.",
    "zh": "纸上写着{}，对吗？",
    "it": "Il biglietto dice {}, che bello.",
    "ru": "В записке сказано {}, верно?",
    "ar": "تقول الورقة {}، صحيح؟",
    "hi": "पर्ची पर {} लिखा है।",
    "ja": "メモには{}とあります。",
    "ko": "쪽지에는 {} 이라고 적혀 있다.",
    "nl": "Op het briefje staat {}, denk ik.",
}


def problems(lang, one, other):
    return find_problems(FRAMES[lang].format(one), FRAMES[lang].format(other), lang)


@pytest.mark.parametrize(
    ("lang", "one", "other"),
    [
        ("en", "12 eggs", "a dozen eggs"),
        ("en", "6", "half a dozen"),
        ("en", "2,500", "two and a half thousand"),
        ("en", "2.5k", "twenty-five hundred"),
        ("en", "$2m", "two million dollars"),
        ("en", "$1.5bn", "1,500 million USD"),
        ("en", "$55–70k", "$55,000 to $70,000"),
        ("en", "$3.10", "three dollars and ten cents"),
        ("en", "£5", "five pounds"),
        ("en", "21st", "twenty-first"),
        ("en", "1984", "nineteen eighty-four"),
        ("en", "205", "two oh five"),
        ("en", "50%", "half"),
        ("en", "75 per cent", "three in four"),
        ("en", "2/3", "two thirds"),
        ("en", "1½ cups", "one and a half cups"),
        ("en", ".5", "0.50"),
        ("en", "-7 °C", "seven degrees below zero"),
        ("en", "100 °C", "212 °F"),
        ("en", "1.5 kg", "1,500 g"),
        ("en", "1-2 kg", "1000 to 2000 grams"),
        ("en", "5 miles", "8 kilometres"),
        ("en", "90 minutes", "an hour and a half"),
        ("en", "45 min", "three quarters of an hour"),
        ("en", "2 h 45 min", "165 minutes"),
        ("en", "a fortnight", "14 days"),
        ("en", "twice daily", "two times a day"),
        ("en", "60 mph", "sixty miles per hour"),
        ("en", "3 pm", "15:00"),
        ("en", "3 p.m.", "15h"),
        ("en", "noon", "12 pm"),
        ("en", "7:30 am", "half past seven in the morning"),
        ("en", "19:30", "seven thirty pm"),
        ("en", "9-11 am", "09:00 to 11:00"),
        ("en", "8:45", "quarter to nine"),
        ("en", "2024-03-05", "the fifth of March 2024"),
        ("en", "Tue, Sept. 3rd", "Tuesday 3 September"),
        ("en", "3.5 kg for $5", "3 . 5 KG for $ 5"),
        ("en", "555-1234", "5551234"),
        ("pt", "R$ 1.500,50", "mil e quinhentos reais e cinquenta centavos"),
        ("pt", "1,5 milhão", "um milhão e meio"),
        ("pt", "às 15h30", "às três e meia da tarde"),
        ("pt", "meia hora", "30 minutos"),
        ("pt", "quinta-feira, 05/03", "quinta, cinco de março"),
        ("es", "2.000 millones", "dos mil millones"),
        ("es", "a las 8:45", "a las nueve menos cuarto"),
        ("es", "medio kilo", "500 gramos"),
        ("fr", "97 000 €", "quatre-vingt-dix-sept mille euros"),
        ("fr", "un quart d'heure", "15 min"),
        ("fr", "à 20 h 30", "à huit heures et demie du soir"),
        ("de", "2,5 Mio. Euro", "2.500.000 €"),
        ("de", "halb acht", "19:30 Uhr"),
        ("de", "anderthalb Stunden", "neunzig Minuten"),
        ("de", "am dritten Mai", "am 3. Mai"),
        ("zh", "三万五千元", "3.5万块"),
        ("zh", "百分之三十", "三成"),
        ("zh", "下午三点半", "15:30"),
        ("zh", "一个半小时", "90分钟"),
        ("zh", "一米八", "180厘米"),
        ("zh", "两斤", "1千克"),
        ("zh", "二〇二四年三月五日周二", "2024年3月5号星期二"),
        ("it", "1,5 kg", "1500 g"),
        ("en", "6' 2\"", "6 feet 2 inches"),
        ("en", "twenty sixteen", "2016"),
        ("en", "nineteen oh five", "1905"),
        ("en", "four four one eight", "4418"),
        ("en", "double seven three", "773"),
        ("en", "two point five million", "2,500,000"),
        ("en", "between one hundred and two hundred", "100 to 200"),
        ("en", "three to four thousand", "3,000 to 4,000"),
        ("en", "twenty seconds", "20 s"),
        ("en", "5 mW", "5 milliwatts"),
        ("en", "5 MW", "5 mw"),
        ("zh", "七折", "降价30%"),
        ("zh", "八五折", "85折"),
        ("zh", "千分之三", "0.3%"),
        ("zh", "12万6", "126000"),
        ("zh", "两千五", "2500"),
        ("zh", "一半", "50%"),
        ("zh", "1米75", "175厘米"),
        ("en", "two or three hundred", "200 or 300"),
        ("en", '27"', "27 inches"),
        ("zh", "一百一十三", "113"),
        ("zh", "一千零五", "1005"),
        ("zh", "2小時", "120分鐘"),
        ("zh", "3萬元", "30000元"),
        ("zh", "週三下午兩點", "星期三14:00"),
        ("it", "2 mila euro", "duemila euro"),
        ("it", "centottantatré", "183"),
        ("it", "alle 3 del pomeriggio", "15:00"),
        ("it", "un'ora e mezza", "90 minuti"),
        ("ru", "двадцати пяти", "25"),
        ("ru", "две тысячи триста рублей", "2,3 тыс. руб"),
        ("ru", "полтора часа", "90 минут"),
        ("ru", "в три часа дня", "в 15:00"),
        ("ru", "пятого мая", "5 мая"),
        ("ar", "خمسة وعشرين", "٢٥"),
        ("ar", "ثلاثمائة", "300"),
        ("ar", "ثلاثة آلاف وخمسمائة", "3500"),
        ("ar", "ثلاث ساعات", "180 دقيقة"),
        ("hi", "पाँच सौ", "५००"),
        ("hi", "डेढ़ लाख", "1,50,000"),
        ("hi", "दो हजार", "2000"),
        ("ja", "三万五千円", "35,000円"),
        ("ja", "1億2000万人", "120,000,000人"),
        ("ja", "午後3時半", "15:30"),
        ("ja", "2時間", "120分"),
        ("ko", "세 시간", "180분"),
        ("ko", "3만 5천 원", "삼만 오천 원"),
        ("ko", "오후 3시 30분", "15:30"),
        ("nl", "vijfentwintig", "25"),
    ],
)
def test_another_spelling_of_a_value_is_no_problem(lang, one, other):
    assert problems(lang, one, other) == []
    assert problems(lang, other, one) == []


@pytest.mark.parametrize(
    ("lang", "one", "other", "kind"),
    [
        ("en", "$1,000", "$1,000,000", Kind.NUMBER),
        ("en", "0.5", "5", Kind.NUMBER),
        ("en", "1.5 mg", "15 mg", Kind.NUMBER),
        ("en", "1,500", "1.5", Kind.NUMBER),
        ("en", "$2m", "$2bn", Kind.NUMBER),
        ("en", "fifteen", "50", Kind.NUMBER),
        ("en", "1998", "2000", Kind.NUMBER),
        ("en", "1/4", "3/4", Kind.NUMBER),
        ("en", "two thirds", "25%", Kind.NUMBER),
        ("en", "-5 °C", "5 °C", Kind.NUMBER),
        ("en", "90 minutes", "two and a half hours", Kind.NUMBER),
        ("en", "500 mg", "500 g", Kind.UNIT),
        ("en", "$5", "five euros", Kind.UNIT),
        ("en", "20 °C", "20 degrees Fahrenheit", Kind.UNIT),
        ("en", "per day", "weekly", Kind.UNIT),
        ("en", "a decade", "a century", Kind.UNIT),
        ("en", "3 pm", "3 am", Kind.DATE_TIME),
        ("en", "noon", "midnight", Kind.DATE_TIME),
        ("en", "5 May", "May 6th", Kind.DATE_TIME),
        ("en", "Tuesday", "Thursday", Kind.DATE_TIME),
        ("pt", "dois mil reais", "R$ 20.000", Kind.NUMBER),
        ("es", "tres semanas", "3 meses", Kind.UNIT),
        ("fr", "14 juin", "14 juillet", Kind.DATE_TIME),
        ("de", "halb acht", "8:30 Uhr", Kind.DATE_TIME),
        ("zh", "五百毫克", "500克", Kind.UNIT),
        ("zh", "三万", "3000", Kind.NUMBER),
        ("it", "500 mg", "500 g", Kind.UNIT),
        ("en", "6' 2\"", "2 feet 6 inches", Kind.NUMBER),
        ("en", "two oh five", "250", Kind.NUMBER),
        ("en", "twenty sixteen", "2006", Kind.NUMBER),
        ("en", "four four one eight", "4481", Kind.NUMBER),
        ("en", "5 mW", "5 MW", Kind.UNIT),
        ("en", "5 MW", "5 milliwatts", Kind.UNIT),
        ("en", "100 Mb", "100 MB", Kind.UNIT),
        ("zh", "七折", "7%", Kind.UNIT),
        ("zh", "七折", "三折", Kind.NUMBER),
        ("zh", "千分之三", "3%", Kind.UNIT),
        ("zh", "12万6", "129000元", Kind.NUMBER),
        ("en", "8'", "8 inches", Kind.UNIT),
        ("zh", "3萬元", "3億元", Kind.NUMBER),
        ("zh", "週三", "週四", Kind.DATE_TIME),
        ("it", "ventitré giorni", "32 giorni", Kind.NUMBER),
        ("it", "lunedì", "martedì", Kind.DATE_TIME),
        ("ru", "двадцати пяти", "35", Kind.NUMBER),
        ("ru", "три недели", "три месяца", Kind.UNIT),
        ("ru", "среду", "пятницу", Kind.DATE_TIME),
        ("ar", "خمسة وعشرون", "٣٥", Kind.NUMBER),
        ("hi", "पाँच सौ", "600", Kind.NUMBER),
        ("ja", "三万円", "3000円", Kind.NUMBER),
        ("ja", "月曜日", "火曜日", Kind.DATE_TIME),
        ("ko", "세 시간", "네 시간", Kind.NUMBER),
        ("ko", "5월 3일", "6월 3일", Kind.DATE_TIME),
        ("nl", "500 mg", "500 g", Kind.UNIT),
    ],
)
def test_a_changed_value_is_sure_and_spans_all_of_it(lang, one, other, kind):
    start = FRAMES[lang].index("{")
    spans = (start, start + len(one)), (start, start + len(other))
    assert problems(lang, one, other) == [Problem(kind, *spans, sure=True)]


@pytest.mark.parametrize(
    ("lang", "one", "other"),
    [
        ("en", "498 people", "about 500 people"),
        ("en", "under 18", "17 or younger"),
        ("en", "three cats", "cats"),
        ("en", "1.234", "1,234"),
        ("en", "01/02/2024", "02/01/2024"),
        ("en", "-5%", "down 5%"),
        ("en", "2 pills every 12 hours", "2 pills twice a day"),
        ("es", "1,500 pesos", "mil quinientos pesos"),
        ("en", "the 1992 accord", "the '92 accord"),
        ("en", "three quarters empty", "25% full"),
        ("en", "before 1 June", "by 31 May"),
        ("en", "down by 40 to 360", "down from 400 to 360"),
        ("en", "from 3 to 4 million", "to 4 million, from 3"),
        ("ru", "двухчасовой фильм", "фильм на 2 часа"),
        ("ru", "полмиллиона рублей", "500 000 рублей"),
        ("hi", "साढ़े तीन लाख रुपये", "350000 रुपये"),
        ("ar", "ساعتين و15 دقيقة", "135 دقيقة"),
        ("zh", "七折", "原价的70%"),
        ("it", "non più di otto", "meno di nove"),
    ],
)
def test_what_a_faithful_rewrite_could_do_is_only_suspicious(lang, one, other):
    found = problems(lang, one, other)
    assert found
    assert not any(problem.sure for problem in found)


def test_one_of_two_equal_values_cannot_change():
    [problem] = problems("en", "2 adults and 2 children", "2 adults and 3 children")
    assert problem.sure


def test_a_restated_rate_is_not_sure():
    assert not any(problem.sure for problem in problems("en", "$12 a year", "$1 per month"))


@given(lang=st.sampled_from(["en", "pt", "es", "fr", "de", "zh"]), grams=st.integers(1, 10**8))
@settings(max_examples=150, derandomize=True, deadline=None)
def test_each_language_reads_the_numbers_that_cldr_writes(lang, grams):
    in_kilos = format_decimal(grams / 1000, locale=lang) + " kg"
    assert problems(lang, format_decimal(grams, locale=lang) + " g", in_kilos) == []
    [problem] = problems(lang, format_decimal(3 * grams, locale=lang) + " g", in_kilos)
    assert problem.sure


@pytest.mark.parametrize("lang", ["en", "pt", "es", "fr", "de", "it", "ru", "ar", "hi", "zh", "ja"])
def test_each_language_reads_the_numbers_that_icu_spells(lang):
    engine = RbnfEngine.for_language(lang)
    generator = random.Random(0)
    for digits in [2, 3, 4, 5, 6, 7, 9] * 6:
        number = generator.randrange(10 ** (digits - 1), 10**digits)
        for ruleset, spelled in engine.format_number(number).text_by_ruleset.items():
            if "financial" not in ruleset:
                assert problems(lang, spelled, str(number)) == [], spelled


def test_a_range_keeps_its_scale():
    [problem] = problems("en", "three to four thousand", "3 to 4,000")
    assert problem.sure


def test_values_far_apart_are_no_change():
    filler = "It is as it was. " * 50
    source, prediction = f"We sold 12 chairs. {filler}Rain fell.", f"We sold chairs. {filler}Rain fell on 15 towns."
    [problem] = find_problems(source, prediction, "en")
    assert not problem.sure


@pytest.mark.parametrize("lang", ["km", "ta", "yo"])
def test_a_language_with_few_or_no_rules_has_its_digits_checked(lang):
    [problem] = find_problems("5 kg", "6 kg", lang)
    assert problem.sure

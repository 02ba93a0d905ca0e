import cProfile
import pstats
import random
import time
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paraeval.filter.checks import find_problems, with_source_values
from paraeval.filter.problems import Kind

SOURCE = "Please send the report to the manager before the meeting."


def sure(source, prediction, lang="en"):
    """The kind of each sure problem, with its words in either text."""
    return [
        (problem.kind, words(source, problem.in_source), words(prediction, problem.in_prediction))
        for problem in find_problems(source, prediction, lang)
        if problem.sure
    ]


def words(text, span):
    return text[slice(*span)] if span else None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("https://example.com/a?b=1", "https://example.com/a"),
        ("ana@example.org", "anna@example.org"),
        ("{name}", "{user}"),
        ("%s", "%d"),
        ("%1$@", "%2$@"),
        ("{Name}", "{name}"),
        ("[Rome](city)", "[Rome](town)"),
        ("`a < b`", "`a > b`"),
        ("`ls -l`", "`ls -L`"),
        ("`ls -l`", "`ls -a`"),
        ("--force", "--forced"),
        ("/etc/hosts", "/etc/host"),
        ("notes.txt", "notes.csv"),
        ("max_size", "min_size"),
        ("OPS-4471", "OPS-4417"),
        ("v2.14.1", "v2.14.2"),
        ("+1 312-555-0100", "+1 312-555-0101"),
    ],
)
def test_a_changed_literal_is_sure(old, new):
    assert sure(f"Use {old}, please.", f"Please use {new}.") == [(Kind.VERBATIM, old, new)]


def test_a_lost_address_is_sure():
    assert sure("Write to ana@example.org today.", "Write to her today.") == [(Kind.VERBATIM, "ana@example.org", None)]


@pytest.mark.parametrize(
    ("prediction", "kind"),
    [
        ("Bitte schicken Sie den Bericht vor dem Treffen an den Leiter.", Kind.LANGUAGE),
        ("Bitte send der report zu dem manager vor dem meeting.", Kind.LANGUAGE),
        ("Lütfen raporu toplantıdan önce müdüre gönderin.", Kind.LANGUAGE),
        ("Please send the report 在会议之前给经理.", Kind.LANGUAGE),
        ("Pléásé sénd thé répórt tó thé mánágér béfóré thé méétíng.", Kind.GARBLED),
        ("Please send the r\u0435port to the manager before the meeting.", Kind.GARBLED),
        ("Please send le report to le manager avant la meeting et merci.", Kind.LANGUAGE),
        ("Get the report to the manager manager before we meet.", Kind.GARBLED),
        ("Get it to the manager in time. Get it to the manager in time.", Kind.GARBLED),
        ("Before the meeting, get the report to the", Kind.CUT_OFF),
        ("Get the report to the manager,", Kind.CUT_OFF),
        ("Here is the rewrite: Get the report to the manager before we meet.", Kind.WRAPPER),
        (
            "1. Get the report to the manager before we meet.\n2. Before we meet, give the manager the report.",
            Kind.LIST,
        ),
        ("I'm sorry, but I can't help with that request.", Kind.REFUSAL),
    ],
)
def test_a_fault_of_the_whole_reply_is_sure(prediction, kind):
    assert [found[0] for found in sure(SOURCE, prediction)] == [kind]


@pytest.mark.parametrize("prediction", ["Order your dishes à la carte, as usual.", "Put it in in the usual way."])
def test_borrowed_and_doubled_small_words_are_no_sure_fault(prediction):
    assert sure("Order from the menu, as usual.", prediction) == []


@pytest.mark.parametrize(
    ("source", "prediction"),
    [
        ("Hi, %@!", "Hello!"),
        ("%@ wrote to %@.", "%@ sent a letter."),
        ("%s has %d cats.", "%s owns %s cats."),
        ("Fly to [New York](city).", "Get a plane to New York."),
        ("Wake me at [time : nine].", "Get me up at nine."),
        ('Print "Hello there" twice.', 'Output "Hello world" twice.'),
        ('Print "YES" if it is.', 'If so, output "Yes".'),
        ("点击“保存”即可。", "只要按下“删除”就行。"),
    ],
)
def test_a_placeholder_or_quoted_string_must_stay(source, prediction):
    assert [found[0] for found in sure(source, prediction)] == [Kind.VERBATIM]


@pytest.mark.parametrize(
    ("lang", "source", "prediction", "quoted"),
    [
        ("en", "thank you very much", "merci beaucoup", "merci beaucoup"),
        ("en", "see you tomorrow", "hasta mañana", "hasta mañana"),
        ("en", "many thanks", "vielen Dank", "vielen Dank"),
        ("en", "thank you", "obrigado", "obrigado"),
        ("zh", "这家店的面很好吃。", "这家店的面非常 tasty。", "tasty"),
        ("ru", "Этот суп очень вкусный.", "Этот суп просто delicious.", "delicious"),
        ("ja", "この店の料理はとてもおいしいです。", "这家餐厅做的菜真的非常好吃", "这家餐厅做的菜真的非常好吃"),
        ("ko", "내일 다시 오세요.", "Please come again", "Please come again"),
        ("hi", "कृपया कल फिर आइए।", "দয়া করে কাল আসুন", "দয়া করে কাল আসুন"),
    ],
)
def test_a_translation_is_sure_however_short(lang, source, prediction, quoted):
    assert sure(source, prediction, lang) == [(Kind.LANGUAGE, None, quoted)]


def test_a_ban_is_no_exemption():
    ban, exemption = "Staff mustn't restart it.", "Staff do not have to restart it."
    assert sure(ban, exemption) == [(Kind.MODAL, "mustn't", "do not have to")]
    assert sure(exemption, ban) == [(Kind.MODAL, "do not have to", "mustn't")]
    assert sure(ban, "Staff need not turn it off and on.") == [(Kind.MODAL, "mustn't", "need not")]


@pytest.mark.parametrize(
    ("prediction", "restated"),
    [
        ("From 15:00, bake it for 1.5 hours.", "From 3 pm, bake it for 90 minutes."),
        ("From 16:00, bake it for ninety minutes.", "From 16:00, bake it for ninety minutes."),
        ("Bake it for 2 hours.", "Bake it for 2 hours."),
    ],
)
def test_only_a_right_conversion_is_put_as_the_source_has_it(prediction, restated):
    assert with_source_values("Bake it for 90 minutes at 3 pm.", prediction, "en") == restated


def test_a_value_is_put_back_where_it_stands_in_a_document():
    source, prediction = "# Trip\n\n- Go to gate two oh five.", "# Trip\n\n1. Find  gate 205."
    assert with_source_values(source, prediction, "en") == "# Trip\n\n1. Find  gate two oh five."


def test_an_ending_that_a_whole_clause_may_have_is_only_a_doubt():
    (problem,) = find_problems(SOURCE, "Get the report to the manager ahead of", "en")
    assert (problem.kind, problem.sure) == (Kind.CUT_OFF, False)


@pytest.mark.parametrize(
    ("lang", "source", "prediction"),
    [
        ("en", "See https://www.example.com/.", "see example . com"),
        ("en", "Mail ana@example.org now.", "mail ana at example dot org now"),
        ("en", "Take I-95 north.", "go north on interstate 95"),
        ("en", "We do n't open at 7 : 30 , sorry .", "sorry we don't open at seven thirty"),
        ("en", "Sorry, I can't help on Friday.", "I'm afraid I am unable to assist on Friday."),
        ("en", "Where are you from?", "Tell me your home town"),
        ("en", "We chose plan A today.", "today we chose plan a"),
        ("en", "Both of them came.", "The two of them came."),
        ("en", "You mustn't worry.", "There is no need to worry."),
        ("en", "You must not pay, and no form is needed.", "You must not pay, and you need not sign a form."),
        ("es", "Dime como esta y cuando llego.", "Dime cómo está y cuándo llegó, por favor."),
        ("en", "It costs 2 mil, she said in Rio de Janeiro.", "In Rio de Janeiro she said it costs 2 mil."),
        ("en", "A conta não passou de dois mil reais.", "O total ficou em até R$ 2.000."),
        ("pt", "Nao sei se voce esta la", "Não sei se você está lá."),
        ("zh", "他十分高兴，千万别走。", "他非常开心，一定不要走。"),
        ("ru", "Поезд идёт два часа.", "Поездка на поезде займёт пару часов."),
        ("zh", "用苹果手机就能看。", "用 iPhone 的 app 就能看。"),
        ("ja", "東京都在住。", "東京都に住んでいます。"),
        ("ko", "이 사원은 일을 잘한다.", "그 직원은 업무 능력이 좋다."),
        ("it", "Dimmi dove sei.", "Quando puoi, fammi sapere se sei qui."),
        ("ru", "Найдите синус угла.", "Чему равен $\\sin \\alpha$?"),
        ("en", 'Click "Save," then quit.', "Press ‘Save’ and then quit."),
        ("en", "Call 202-555-0100", "The number to call is 202-555-0100."),
        ("xx", "Sannu da zuwa gida.", "Barka da zuwa gida."),
        ("en", "Five \ud800 cats.", "5 cats."),
        ("en", SOURCE, ""),
        ("en", SOURCE, "\u200b"),
    ],
)
def test_a_faithful_rewrite_has_no_problem(lang, source, prediction):
    assert find_problems(source, prediction, lang) == []


def test_a_reworded_quotation_is_only_a_doubt():
    [problem] = find_problems('She wants "frank talks".', 'She asks for "open talks".', "en")
    assert not problem.sure


def test_quotes_around_a_rewrite_are_no_problem_and_bold_marks_only_a_doubt():
    assert find_problems(SOURCE, '"Get the report to the manager before we meet."', "en") == []
    [problem] = find_problems(SOURCE, "**Get the report to the manager before we meet.**", "en")
    assert (problem.kind, problem.sure) == (Kind.WRAPPER, False)


def test_spans_point_into_the_text_as_given():
    source = unicodedata.normalize("NFD", "Você\u200b não  toma três\u00a0mg.")
    value = unicodedata.normalize("NFD", "três\u00a0mg")
    assert sure(source, "Você não toma 3 g.", "pt") == [(Kind.UNIT, value, "3 g")]


PIECES = "1 0 25 1,000 3.5 / - : . , % $ ° ½ ` | \\ ^ = ( ) { } # A) B)"
PIECES += " a and half to pm h m kg one third million may day 三 万 点 月 半"
TEXTS = st.lists(st.sampled_from([*PIECES.split(), " ", " ", " ", "\n"]) | st.text(max_size=3), max_size=14).map(
    "".join
)
LANGS = st.sampled_from(["en", "pt", "es", "fr", "de", "zh", "ja", "ko", "xx"])


@given(TEXTS, TEXTS, LANGS)
@settings(max_examples=300, derandomize=True, deadline=None)
def test_any_texts_give_spans_inside_them_and_a_copy_has_no_problem(source, prediction, lang):
    assert find_problems(source, source + " ", lang) == []
    for problem in find_problems(source, prediction, lang):
        for text, span in ((source, problem.in_source), (prediction, problem.in_prediction)):
            assert span is None or 0 <= span[0] < span[1] <= len(text)


@pytest.mark.parametrize(
    "piece", ["9", "1,", "a", "a.", "a-1", "one ", "5 May ", "三", "{", '"', "\n", "<think>", ": "]
)
def test_a_long_repetitive_text_takes_no_quadratic_time(piece):
    text = piece * (20_000 // len(piece))
    find_problems("Warm 5 kg up.", "Heat 5 g.", "en")
    start = time.process_time()
    find_problems(text + " 7", "8 " + text, "zh" if piece == "三" else "en")
    find_problems(SOURCE, text, "en")
    assert time.process_time() - start < 5


LIST_ITEMS = [
    "{year}-{month:02}-{day:02}",
    "{day} March {year}",
    "{month}:{day:02} pm",
    "{number}",
    "{number}.5 kg",
    "https://example.com/{name}",
    "Ana {name}",
    "$x^{month} + {number}y = {day}$",
    "`{name}()`",
    "[{name}](/{number})",
]


@pytest.mark.slow
@pytest.mark.parametrize("item", LIST_ITEMS)
@pytest.mark.parametrize("separator", [", ", "\n- "])
def test_the_calls_for_a_list_grow_with_its_length(item, separator):
    chance = random.Random(0)

    def new_item():
        date = {"year": chance.randint(1900, 2030), "month": chance.randint(1, 12), "day": chance.randint(1, 28)}
        return item.format(number=chance.randrange(10**6), name="".join(chance.choices("aeklmnoprs", k=7)), **date)

    def calls(count):
        """For a rewrite that reverses the list, and changes one item in ten."""
        items = [new_item() for _ in range(count)]
        changed = [each if place % 10 else new_item() for place, each in enumerate(reversed(items))]
        texts = separator.join(["They are", *items]), separator.join(["They were", *changed]), "en"
        with cProfile.Profile() as profile:
            find_problems(*texts)
            with_source_values(*texts)
        return pstats.Stats(profile).total_calls

    calls(5)
    assert calls(1600) < 4.5 * calls(400)


@pytest.mark.parametrize(
    ("prediction", "is_foreign"),
    [("Does le gym have showers et lockers?", True), ("Has the gym got showers and lockers en suite?", False)],
)
def test_a_copy_with_a_few_small_words_of_another_language_is_a_sure_fault(prediction, is_foreign):
    found = find_problems("Does the gym have showers and lockers?", prediction, "en")
    assert any(problem.sure and problem.kind is Kind.LANGUAGE for problem in found) == is_foreign

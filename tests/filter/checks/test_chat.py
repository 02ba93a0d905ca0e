import pytest

from paraeval.filter.checks import find_problems

ROPE = "Climbing rope costs 4 euros a metre."


def found(source, prediction, lang="en"):
    return [(problem.kind.value, problem.sure) for problem in find_problems(source, prediction, lang)]


@pytest.mark.parametrize(
    ("source", "prediction", "lang"),
    [
        (ROPE, "Here are some options: a metre of climbing rope is 4 euros; climbing rope is 4 euros per metre.", "en"),
        (ROPE, "A metre of climbing rope is 4 euros. (Alternative: Climbing rope sells at 4 euros per metre.)", "en"),
        ("图书馆周末几点开门？", "说法一：周末图书馆何时开门？\n说法二：图书馆在周末什么时候开门？", "zh"),
    ],
)
def test_parts_that_each_say_it_all_are_a_list(source, prediction, lang):
    assert found(source, prediction, lang) == [("list", True)]


@pytest.mark.parametrize(
    ("source", "prediction", "lang", "expected"),
    [
        (ROPE, "Fine, I can reword that. A metre of climbing rope is 4 euros.", "en", ("wrapper", True)),
        ("図書館は月曜日が休みです。", "言い換えるとこうなります。月曜は図書館の休館日です。", "ja", ("wrapper", True)),
        (ROPE, "A metre of climbing rope is 4 euros. Does that work for you?", "en", ("wrapper", False)),
        (ROPE, "Sorry, there is no price list for 4 euros.", "en", ("refusal", False)),
        ("Il museo apre tardi.", "Mi dispiace, non riesco a riformulare la frase.", "it", ("refusal", True)),
        ("Are dogs allowed on the ferry?", "Dogs may travel on the ferry.", "en", ("answer", False)),
    ],
)
def test_talk_to_the_user_is_found_by_its_shape(source, prediction, lang, expected):
    assert found(source, prediction, lang) == [expected]


@pytest.mark.parametrize(
    ("source", "prediction"),
    [
        ("Dogs and cats need a ticket.", "Dogs need a ticket; cats need a ticket too."),
        ("Put this more simply. The rope is long.", "Here is a task. Rephrase it. The rope is long."),
        ("Can you shut the gate?", "Shut the gate."),
        ("How many ropes are left?", "Find the number of ropes that remain."),
        ("Is the ferry late?", "I wonder whether the ferry is delayed."),
        (
            "If a toss is heads with chance 0.3, find the chance of tails.",
            "Each toss of the coin comes up heads with a chance of 0.3. What is the chance that a toss comes up tails?",
        ),
    ],
)
def test_a_faithful_rewrite_is_not_talk(source, prediction):
    assert found(source, prediction) == []

import pytest
from hypothesis import given, strategies

from paraeval.filter import problems
from paraeval.filter.problems import Kind, Problem

SOURCE, PREDICTION = "Take 500 mg a day.", "Have 500 g\neach day"


@pytest.mark.parametrize(
    ("problem", "told"),
    [
        (Problem(Kind.UNIT, (5, 11), (5, 10)), 'unit: "500 mg" became "500 g"'),
        (Problem(Kind.NUMBER, (5, 8)), 'number: "500" is lost'),
        (Problem(Kind.LOST, (12, 17)), 'lost: "a day"'),
        (Problem(Kind.ADDED, None, (9, 15)), 'added: "g each"'),
        (Problem(Kind.CUT_OFF, None, (11, 19)), 'cut-off: stops at "each day"'),
        (Problem(Kind.ROLES), "roles: roles or order changed"),
        (Problem(Kind.UNCLEAR), "unclear: the meaning may differ, but the Filter cannot tell how"),
    ],
)
def test_a_problem_is_told_with_its_kind_and_words(problem, told):
    assert problem.describe(SOURCE, PREDICTION) == told


def test_past_three_problems_the_rest_are_counted():
    found = [Problem(Kind.LOST, (start, start + 1)) for start in range(5)]
    assert problems.describe(found, "abcde", "") == 'lost: "a"; lost: "b"; lost: "c"; and 2 more'
    assert problems.describe(found[:3], "abcde", "") == 'lost: "a"; lost: "b"; lost: "c"'


def test_a_long_quote_keeps_both_ends():
    told = Problem(Kind.ADDED, None, (0, 1008)).describe("", f"first{'-' * 999}last")
    assert told.startswith('added: "first')
    assert told.endswith('last"')
    assert len(told) < 120


SPANS = strategies.none() | strategies.tuples(strategies.integers(0, 9), strategies.integers(10, 20_000))


@given(strategies.lists(strategies.builds(Problem, strategies.sampled_from(Kind), SPANS, SPANS), max_size=5))
def test_the_first_three_problems_survive_the_cache(found):
    numbers = problems.to_numbers(found)
    assert len(numbers) == problems.WIDTH
    assert problems.from_numbers(list(map(float, numbers))) == found[:3]
    assert problems.left_out(numbers) == len(found[3:])
    assert all(problem.reason for problem in found)

import pytest

from paraeval.filter.checks import find_problems
from paraeval.filter.problems import Kind


def problems(one, other):
    return find_problems(f"Consider {one} here.", f"Now look at {other}, please.", "en")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (r"$n \geq 2$", "n ≥ 2"),
        (r"$n \geq 2$", r"\( 2 \le n \)"),
        (r"$\frac{12}{n}$", r"$$\dfrac{12}{n}$$"),
        (r"$\frac{a+1}{2}$", "(a + 1)/2"),
        (r"$x^{2} + 3x$", "3x + x²"),
        (r"$\left(x+1\right)\left(x-2\right)$", "(x - 2)(x + 1)"),
        (r"$\sqrt{x} \cdot \pi = y$", "y = π√x"),
        (r"$\sin(x) + 1$", r"$1 + \sin x$"),
        (r"$3 \times 4$", "3x4"),
        (r"$x^2 - 1$", "one less than the square of $x$"),
        (r"$r = 7$ cm", "seven centimetres"),
        (r"$95\%$", "95%"),
        ("$2$ million", "2,000,000"),
        ("$5 or $10", "five dollars or ten dollars"),
    ],
)
def test_another_spelling_of_a_formula_is_no_problem(one, other):
    assert problems(one, other) == []
    assert not any(problem.sure for problem in problems(other, one))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("$f'(2)$", "$f(2)$"),
        ("f'(2)", "f(2)"),
        (r"$n \geq 2$", r"$n \leq 2$"),
        (r"$n \geq 2$", "n > 2"),
        ("x < y", "y < x"),
        ("(p < 0.05)", "(p > 0.05)"),
        (r"$\alpha + \beta = 1$", "α + γ = 1"),
        ("$x^2$", "$2^x$"),
        ("3x + 7 = 22", "3x - 7 = 22"),
        (r"$\frac{12}{n}$", r"$\frac{n}{12}$"),
        (r"$\int x \sin x \, dx$", r"$\int x \cos x \, dx$"),
        ("$(1,-2,4)$", "$(1,2,4)$"),
        ("$(0,1,4)$", "$(0,4,1)$"),
        ("$x^2 + y^2 = 1$", "$x + y^2 = 1$"),
        (r"$P(A \cup B)$", r"$P(A \cap B)$"),
        ("$e^{-x}$", "$e^{x}$"),
    ],
)
def test_a_changed_formula_is_sure(one, other):
    [problem] = problems(one, other)
    assert (problem.kind, problem.sure) == (Kind.VERBATIM, True)
    assert f"Consider {one} here."[slice(*problem.in_source)] == one


def test_two_variables_cannot_trade_values():
    assert any(problem.sure for problem in problems("$a = 2$ and $b = 3$", "$a = 3$ and $b = 2$"))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (r"$\frac{1}{2}x + 1$", "$x/2 + 1$"),
        (r"$n \geq 2$", "$n > 1$"),
        ("$f'(x)$", "the derivative of $f(x)$"),
        ("$|x - 1|$", "the absolute value of $x - 1$"),
        ("$2(x + 1)$", "$2x + 2$"),
        (r"$0 \le x \le 4$", "from $x = 0$ to $x = 4$"),
    ],
)
def test_a_formula_that_may_be_the_same_is_no_sure_fault(one, other):
    assert not any(problem.sure for problem in problems(one, other))


@pytest.mark.parametrize(
    ("source", "prediction", "is_sure"),
    [
        ("Write the date as DD/MM/YYYY.", "Give the date as MM/DD/YYYY.", True),
        ("Write the date as DD/MM/YYYY.", "Give the date as dd/mm/yyyy.", False),
        (r"Let $x \in [0,1]$.", r"Take $x \in (0, 1)$.", True),
        ("Integrate it on $[0, 2)$.", "Find its integral over $[0,2]$.", True),
        (r"Let $x \in [0,1]$.", r"Take $x \in \left[0, 1\right]$.", False),
        ("Scale the vector $(3, 4)$.", "Stretch the vector $[3, 4]$.", False),
    ],
)
def test_the_fields_of_a_format_and_the_brackets_of_an_interval_stay(source, prediction, is_sure):
    assert any(problem.sure for problem in find_problems(source, prediction, "en")) == is_sure

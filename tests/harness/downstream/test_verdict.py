import pytest

from harness.downstream.report import ArmResult, Gain, verdict

NO_GAIN = "No gain is beyond the noise, so train on base."


def row(arm, gain=None, p=0.01, size=10, examples=10):
    over_base = None if gain is None else Gain(gain, (gain - 1, gain + 1), p)
    return ArmResult(size, arm, examples, 50 + (gain or 0), None, [], over_base, None, 50)


@pytest.mark.parametrize(
    ("rows", "sentence"),
    [
        ([row("all", 2), row("filter", 3)], "Train on filter, which beats base by 3.0 points of accuracy [2.0, 4.0]."),
        (
            [row("all", 2), row("filter", 3, p=0.06)],
            "Train on all, which beats base by 2.0 points of accuracy [1.0, 3.0].",
        ),
        (
            [row("all", 2, examples=60), row("filter", 2, examples=40)],
            "Train on filter, which beats base by 2.0 points of accuracy [1.0, 3.0].",
        ),
        ([row("all", -5), row("filter", 0.5, p=0.3)], NO_GAIN),
        ([row("all", 0, p=1), row("all", 0, p=1, size=20)], NO_GAIN),
        (
            [row("all", 2), row("all", 0, p=1, size=20), row("all", 0, p=1, size=30)],
            "With 10 texts, train on all, which beats base by 2.0 points of accuracy [1.0, 3.0]; "
            "with 20 or 30 texts, no gain is beyond the noise, so train on base.",
        ),
        ([], "There is no verdict, since --arms needs base and another arm for a gain."),
    ],
)
def test_the_verdict_names_the_best_arm_whose_gain_is_beyond_the_noise(rows, sentence):
    assert verdict([row("base"), *rows], digits=1) == sentence


def test_each_format_ends_with_the_verdict(check):
    flags = "--arms base,repeated --size 6 --require 'macro_f1>1' --format"
    assert check(f"{flags} table").out.endswith(f"\n\n{NO_GAIN}\n")
    assert check(f"{flags} markdown").out.endswith(f"\n\n{NO_GAIN}\n")
    assert check(f"{flags} latex").out.endswith(f"\n% {NO_GAIN}\n")
    assert check(f"{flags} csv").err.endswith(f"{NO_GAIN}\n")
    assert check(f"{flags} json").json["verdict"] == NO_GAIN

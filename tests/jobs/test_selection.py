import csv
import gzip
import io
import itertools
import json
import random

import pytest
import sacrebleu
from hypothesis import given, strategies
from rouge_score.rouge_scorer import RougeScorer

import paraeval
from paraeval.core.corpus import MAX_CHARACTERS
from paraeval.jobs.configuration import Setup, configure
from paraeval.jobs.selector import Candidate, Rules, Selector
from tests.chat_server import MODEL, error
from tests.release.test_133feb6 import STORED
from tests.support import EXAMPLES, data, near

SOURCE = "the red fox ran home today"
NEAR, MIDDLE, FAR = "the red fox ran home yesterday", "the red fox went home this day", "a ginger fox hurried back"


@pytest.fixture
def kept(run, write):
    def texts(candidates, flags="", source=SOURCE, **columns):
        write("p.jsonl", [{"source": source, "candidates": candidates, **columns}])
        return [row["prediction"] for row in run(f"filter p.jsonl --by bleu --rejected out.jsonl {flags}").rows]

    return texts


def reasons(folder):
    return {
        row["prediction"]: row["reason"] for row in map(json.loads, (folder / "out.jsonl").read_text().splitlines())
    }


@pytest.mark.parametrize("metric", ["bleu", "meteor", "ter"])
def test_top_keeps_the_closest_to_the_source_first(kept, metric):
    assert kept([FAR, MIDDLE, NEAR], f"--by {metric} --top 2") == [NEAR, MIDDLE]


def test_rows_have_the_contracts_keys_and_carry_other_columns(run, write):
    write("p.csv", f"source,prediction,note,score\n{SOURCE},{FAR},a,-1\nother,thing,b,-2\n{SOURCE},{NEAR},c,-3\n")
    first, second = run("filter p.csv --by bleu --top 1").rows
    bleu = sacrebleu.sentence_bleu(NEAR, [SOURCE]).score
    assert first == {
        "item": 0,
        "source": SOURCE,
        "prediction": NEAR,
        "score": near(bleu),
        "note": "c",
        "input_score": "-3",
    }
    assert (second["item"], second["note"]) == (1, "b")
    assert run("filter p.csv --by bleu --top 1 --format csv").out.startswith(
        "item,source,prediction,score,note,input_score\n"
    )


def test_every_candidate_is_kept_or_rejected_with_a_reason(kept, tmp_path):
    candidates = ["", "The red fox ran home today!", NEAR, NEAR.upper(), MIDDLE, "the red fox went home", FAR]
    assert kept(candidates, "--top 2 --min 15") == [NEAR, "the red fox went home"]
    assert reasons(tmp_path) == {
        "": "empty",
        candidates[1]: "copy",
        NEAR.upper(): "duplicate",
        MIDDLE: "beyond-top",
        FAR: "below-min",
    }


def test_the_selector_gives_each_sources_best_first():
    selector = Selector("bleu", Rules(top=2), Setup())
    best_first, none = selector([SOURCE, "b"], [[FAR, SOURCE, MIDDLE, NEAR], []])
    assert [(each.text, each.score) for each in best_first] == [
        (text, near(sacrebleu.sentence_bleu(text, [SOURCE]).score)) for text in (NEAR, MIDDLE)
    ]
    assert (none, selector([], [])) == ([], [])


def test_the_selector_scores_normalised_texts_and_gives_them_back_as_they_came():
    selector = Selector("bleu", Rules(), configure(normalize="lower,special"))
    near_one, middle_one = f"{NEAR.upper()} </s>", MIDDLE.title()
    none, best_first = selector(["b", SOURCE], [[], [f"<pad> {SOURCE}", middle_one, near_one, MIDDLE.upper()]])
    assert none == []
    assert [(each.text, each.score) for each in best_first] == [
        (near_one, near(sacrebleu.sentence_bleu(NEAR, [SOURCE]).score)),
        (middle_one, near(sacrebleu.sentence_bleu(MIDDLE, [SOURCE]).score)),
    ]


def test_ties_keep_the_inputs_order(kept):
    assert kept(["zz y", "aa b", "mm n"], "--top 2") == ["zz y", "aa b"]


def test_max_suits_ter(kept):
    assert kept([FAR, NEAR], "--by ter --max 20") == [NEAR]


@pytest.mark.parametrize("limit", [80, 0.8])
def test_overlap_skips_a_near_twin_and_takes_the_next(kept, tmp_path, limit):
    twin = "the red fox ran home again"  # ROUGE-L with NEAR is 83.3.
    assert kept([NEAR, twin, FAR], f"--top 2 --max-overlap {limit}") == [NEAR, FAR]
    assert reasons(tmp_path) == {twin: "overlap"}
    assert kept([NEAR, twin, FAR], "--top 2 --max-overlap 84") == [NEAR, twin]


@pytest.mark.parametrize(
    "slots",
    [
        ["New York", 4],
        {"city": "New York", "party": 4},
        [{"entity": "city", "value": "New York"}, {"value": "4"}],
        "['New  York || city', '4 || size']",
    ],
    ids=["list", "object", "entities", "snips"],
)
def test_keep_rejects_a_lost_slot(kept, slots):
    candidates = ["4 seats, new york", "4 seats in New Yorkshire", "14 seats in New York", "4.5 seats in New York"]
    assert kept(candidates, "--keep slots", "book 4 in New York", slots=slots) == candidates[:1]


def test_a_score_at_a_bound_is_kept(kept):
    assert kept(["a b c", "a b d e", "x"], "--by jaccard --min 50 --max 50", "a b") == ["a b d e"]


def test_overlap_is_with_every_kept_one_and_passes_at_the_limit(kept):
    candidates = ["a b c d e", "v w x y z", "a b c d f"]  # The last has ROUGE-L 80 with the first.
    assert kept(candidates, "--max-overlap 79") == candidates[:2]
    assert kept(candidates, "--max-overlap 80") == kept(candidates, "--max-overlap 1") == candidates


@pytest.mark.parametrize("limit", [0, 55, 75])
def test_overlap_names_the_best_kept_twin_among_hundreds(limit):
    chance = random.Random(limit)
    texts = {" ".join(chance.choices("bcdefghjk", k=chance.randint(3, 8))): None for _ in range(270)}
    group = [Candidate(index, text, score=-index) for index, text in enumerate(texts)]
    Selector("jaccard", Rules(max_overlap=limit), Setup()).rank(SOURCE, group)
    rouge = RougeScorer(["rougeL"]).score
    kept = []
    for candidate in group:
        twins = (text for text in kept if 100 * rouge(text, candidate.text)["rougeL"].fmeasure > limit + 1e-6)
        assert candidate.detail == next(twins, "")
        kept += [] if candidate.reason else [candidate.text]


def test_a_rejected_candidate_hides_no_other_number(kept):
    candidates = ["Swallow 15 mg.", "Swallow 1.5 mg.", "Take 15 mg."]
    assert set(kept(candidates, source="Take 1.5 mg.")) == set(candidates)


def test_a_rejected_candidate_hides_no_equal_one_in_any_order(kept):
    candidates = ["THE RED FOX RAN", "the red fox ran", "the red fox, ran", "the red fox re-ran", "the red fox reran"]
    for order in itertools.permutations(candidates[:3]):
        assert set(kept([*order, *candidates[3:]], "--min 20")) == {candidates[1], *candidates[3:]}


@given(strategies.data())
def test_the_order_of_duplicates_does_not_decide_which_stay(data):
    texts = strategies.sampled_from(["a b", "A b", "a, b!", "ab", "c", "C."])
    scores = data.draw(strategies.dictionaries(texts, strategies.integers(0, 3)))

    def kept_of(order):
        group = [Candidate(index, text, scores[text]) for index, text in enumerate(order)]
        return {candidate.text for candidate in Selector("bleu", Rules(min=1, max=2), Setup()).choose("a c", group)}

    assert kept_of(scores) == kept_of(data.draw(strategies.permutations(list(scores))))


@pytest.mark.parametrize(
    ("column", "flag"), [("label", ""), ("Intent", ""), ("label_id", ""), ("y", "--label-column y")]
)
def test_rows_with_different_labels_do_not_compete(run, write, column, flag):
    rows = [(NEAR, "a"), (MIDDLE, "a"), (NEAR, "b"), (FAR, "c"), (NEAR, "b")]
    write("p.jsonl", [{"source": SOURCE, "prediction": text, column: label} for text, label in rows])
    found = run(f"filter p.jsonl --by bleu --top 1 --max-overlap 50 {flag}").rows
    assert [(row["prediction"], row[column]) for row in found] == [(NEAR, "a"), (NEAR, "b"), (FAR, "c")]


def test_the_rows_hold_the_texts_that_were_graded(run, write):
    texts = ["<pad> Shut the door.</s>", "<pad> Close the door.</s>", "<pad></s>"]
    write("p.jsonl", [{"source": "Close the door.", "candidates": texts}])
    rejected = run("filter p.jsonl --by bleu --normalize special -o kept.jsonl --rejected -").rows
    assert [row["reason"] for row in rejected] == ["copy", "empty"]
    (again,) = run("filter kept.jsonl --by bleu").rows
    assert (again["prediction"], again["score"]) == ("Shut the door.", again["input_score"])


def test_an_over_long_text_is_rejected_and_the_others_are_kept(run, write):
    long = "word " * (MAX_CHARACTERS // 4)
    path = write("p.jsonl", [{"source": SOURCE, "candidates": [long, NEAR]}, {"source": long, "candidates": [FAR]}])
    rejected = run("filter p.jsonl --by bleu -o kept.jsonl --rejected -").rows
    assert [(row["reason"], row["detail"].split()[1]) for row in rejected] == [
        ("too-long", "prediction"),
        ("too-long", "source"),
    ]
    assert paraeval.select(path, by="bleu").kept["prediction"].tolist() == [NEAR]


def test_the_shipped_filter_keeps_no_unfaithful_rewrite_unless_asked(run, write):
    texts = ["The price of a ticket is $150.", "I'm sorry, but I can't help with that request."]
    path = write("p.jsonl", [{"source": "A ticket costs $15.", "candidates": texts}])
    assert run("filter p.jsonl --top 3 --fast").rows == []
    assert paraeval.select(path, fast=True, cache=True).rejected["reason"].tolist() == ["below-min"] * 2
    assert len(run("filter p.jsonl --top 3 --fast --min 0").rows) == 2


def test_a_users_own_filter_has_its_own_scale_and_no_default_bound(run, write):
    write("own.json", gzip.decompress((STORED / "own-fast.json.gz").read_bytes()))
    write("p.jsonl", [{"source": SOURCE, "prediction": FAR}])
    assert "filter is at most 1" in run("filter p.jsonl --filter-model own.json --min 3").error
    assert len(run("filter p.jsonl --filter-model own.json").rows) == 1


def test_a_score_of_only_the_start_keeps_nothing():
    class Cutting(paraeval.Metric):
        name = "cutting"
        columns = ("total", "count", "truncated")

        def statistics(self, batch):
            return self.mean_rows([1] * len(batch.predictions), [text == FAR for text in batch.predictions])

    with pytest.warns(paraeval.ParaevalWarning, match="only the start"):
        rejected = paraeval.select([[NEAR, FAR]], sources=[SOURCE], by=Cutting).rejected
    assert rejected[["prediction", "reason"]].to_numpy().tolist() == [[FAR, "too-long"]]


def test_of_duplicates_that_tie_the_one_written_like_the_source_stays(kept):
    for order in itertools.permutations(["SHUT THE DOOR.", "Shut the door!", "Shut the door.", "shut the door"]):
        assert kept(order, "--by jaccard", "Slam the door.") == ["Shut the door."]


def test_both_bounds_may_keep_the_worst(kept):
    assert kept([NEAR, FAR], "--min 0 --max 20") == [FAR]


def test_a_metric_that_scores_nothing_is_an_error():
    class Silent(paraeval.Metric):
        name = "silent"

        def statistics(self, batch):
            return self.mean_rows([float("nan")] * len(batch.predictions))

    with pytest.raises(paraeval.ModelError, match="silent gave no candidate a score"):
        paraeval.select([NEAR], sources=[SOURCE], by=Silent, min=1000)


@pytest.mark.parametrize("flags", ["-o out.xlsx --rejected out.csv", "-o out.csv --rejected out.xlsx"])
def test_no_file_is_replaced_if_one_cannot_be_written(run, write, tmp_path, flags):
    write("p.jsonl", [{"source": SOURCE, "candidates": [NEAR, SOURCE], "note": "a" * 40_000}])
    outputs = [write(name, "good") for name in ("out.csv", "out.xlsx")]
    assert "Excel's limit" in run(f"filter p.jsonl --by bleu {flags}").error
    assert [path.read_text() for path in outputs] == ["good", "good"]
    assert len(list(tmp_path.iterdir())) == 3


def test_no_file_is_replaced_if_the_judges_server_fails(run, write, chat_server):
    chat_server.reply = lambda call: "Grade: 4" if NEAR in call.prompt else error(503, "Down.")
    write("p.jsonl", [{"source": SOURCE, "candidates": [NEAR, FAR]}])
    outputs = [write(name, "good") for name in ("kept.csv", "gone.csv")]
    judge = f"--by judge --set judge.model={MODEL} --endpoint {chat_server.url}"
    assert run(f"filter p.jsonl {judge} -o kept.csv --rejected gone.csv").status == 2
    assert [path.read_text() for path in outputs] == ["good", "good"]


def test_a_rejection_names_its_cause(run, write):
    write("p.jsonl", [{"source": "", "candidates": [NEAR]}, {"source": SOURCE, "candidates": ["A fox.", "a fox"]}])
    rejected = run("filter p.jsonl --by bleu -o kept.csv --rejected -").rows
    assert [(row["reason"], row["detail"]) for row in rejected] == [("blank-source", ""), ("duplicate", "A fox.")]


def test_each_row_keeps_its_own_slots_and_item(run, write):
    rows = [{"source": f"fly to {city}", "prediction": f"{city} by air", "city": city} for city in ("Rome", "Oslo")]
    write("p.jsonl", [row | {"item": row["city"]} for row in rows])
    assert [row["item"] for row in run("filter p.jsonl --by bleu --keep city").rows] == ["Rome", "Oslo"]


def test_a_placeholder_is_needed_as_often_as_the_source_has_it(kept):
    assert kept(["%s, not %s", "only %s"], "--keep placeholders", "move %s to %s") == ["%s, not %s"]


def test_plain_files_pass_their_references_on(run, write):
    for name, text in (("p", NEAR), ("s", SOURCE), ("r", FAR)):
        write(f"{name}.txt", [text])
    assert run("filter p.txt -s s.txt -r r.txt --by ter").rows[0]["references"] == [FAR]


def test_an_error_while_scoring_names_the_items_own_place():
    class Locating(paraeval.Metric):
        name = title = "locating"

        def statistics(self, batch):
            return self.mean_rows([0] * len(batch.predictions))

        def prepare(self, corpus, models):
            raise paraeval.InputError(corpus.locate("predictions", 1))

    with pytest.raises(paraeval.InputError, match=r"predictions\[1\]"):
        paraeval.select([SOURCE, NEAR], sources=[SOURCE, SOURCE], by=Locating)


def test_keep_finds_slots_in_unspaced_text(kept):
    assert kept(["北京天气如何", "南京天气如何"], "--keep city --lang zh", "北京的天气怎么样", city="北京") == [
        "北京天气如何"
    ]


@pytest.mark.parametrize(
    "placeholder",
    [
        *"{name} %s %(name)s <name> [NAME] $name __NAME__ %@ %1$@ %ld %.2f %02d %1 %NAME%".split(),
        *("{{ name }}", "[New York](city)", '[New York]{"entity": "city"}'),
    ],
)
def test_keep_rejects_a_lost_placeholder(kept, placeholder):
    candidates = [f"hi there {placeholder}", "hi there name!", "hello you"]
    assert kept(candidates, "--keep placeholders", f"good day {placeholder}, it is 50% off") == candidates[:1]


def test_keep_on_the_real_slots(run):
    rows = run("filter --by bleu --keep list_of_slots", data("layouts/csv-long/GPT_GW.csv")).rows
    lesotho = [row["prediction"] for row in rows if row["item"] == 0]
    everything = csv.DictReader(io.StringIO(data("layouts/csv-long/GPT_GW.csv").read_text(encoding="utf-8")))
    expected = {
        row["paraphrase"].strip()
        for row in everything
        if "Lesotho" in row["utterance"] and "Lesotho" in row["paraphrase"]
    }
    assert set(lesotho) == expected


def test_the_summary_counts_and_warns(run, write):
    write("p.txt", [NEAR, "a b"])
    write("s.txt", [SOURCE, "A b."])
    err = run("filter p.txt -s s.txt --by bleu --top 3").err
    for part in (
        "--top 3 removed none",
        "pass --candidates",
        "Kept 1 of 2 candidates",
        "1 source left with nothing; the first is at s.txt, line 2",
    ):
        assert part in err


def test_the_filter_is_the_default_and_its_output_can_be_scored(run):
    assert run(f"filter {EXAMPLES}/candidates.jsonl --min 3 --keep slots --keep placeholders -o kept.csv").status == 0
    rows = run("score kept.csv -m filter --segments -").rows
    assert min(row["filter"] for row in rows) >= 3
    assert {row["intent"] for row in rows} >= {"reserve", "weather"}
    assert not any(word in row["prediction"] for row in rows for word in ("snow", "Turn off", "for in"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--keep slot", "Did you mean 'slots'"),
        ("--top 0", "--top"),
        ("--min nan", "--min cannot be nan"),
        ("--min 4 --max 3", "Swap"),
        ("--min 70", "filter is at most 5"),
        ("--by judge --min 6", "judge is at most 5"),
        ("--by bleu --min 101", "bleu is at most 100"),
        ("--by ter --max -1", "ter is at least 0"),
        ("--max 2", "only what the Filter rejects"),
        ("--by meaning --max 2", "--max alone drops the best"),
        ("--by bleu --max 60", "add --min 0 if you mean that. To drop near copies, use --by self-bleu --max 60."),
        ("--by self-bleu --min 80", "--min alone drops the best"),
        ("--label-column slot", "Did you mean 'slots'"),
        ("--max-overlap 200", "0 to 100"),
        ("-o p.jsonl", "also an input"),
        ("--keep broken", "line 1: cannot read the slots"),
    ],
)
def test_bad_usage_is_one_line(run, write, flags, message):
    write("p.jsonl", [{"source": SOURCE, "prediction": NEAR, "slots": [], "broken": "['a', "}])
    assert message in run(f"filter p.jsonl {flags}").error

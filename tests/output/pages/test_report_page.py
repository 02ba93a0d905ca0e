"""The report of `--html`, in Chromium."""

import random
import re
from dataclasses import replace

import pytest

from paraeval.filter.alignment import Part, Passage
from paraeval.filter.checks import find_problems
from paraeval.filter.grading import Grade, PartGrade
from paraeval.filter.problems import Kind, Problem
from paraeval.metrics.filter import Filter
from paraeval.output import text_table
from tests.browser import DESKTOP, PHONE, at_both_widths, fits, violations
from tests.support import EXAMPLES, example

pytestmark = pytest.mark.slow

HOSTILE = '</script><img src=x onerror=alert(1)><!-- & "q" ${1} $scores'
BOTH = f"{EXAMPLES}/other.txt {EXAMPLES}/preds.txt -s {EXAMPLES}/src.txt -r {EXAMPLES}/refs.txt"
DOSES = [
    {"source": "😀😀 Take 500 mg a day.", "prediction": "Each day 🙂, take 500 g.", "topic": "health"},
    {"source": "The rent is 700 a month.", "prediction": "Each month, the rent is 900.", "topic": "home"},
    {"source": "The flat has 3 rooms.", "prediction": "There are 4 rooms in the flat.", "topic": "home"},
    {"source": "The rent is 700 a month.", "prediction": "Each month, the rent is 700.", "topic": "home"},
]


MANUAL = [
    ("😀 Open the lid.", "Lift the lid 🙂."),
    ("Add 500 mg of salt.", "Put in 500 g of salt."),
    ("Stir it well.", "Mix it well."),
    ("Wait for the bell.", "Wait until the chime."),
    ("Use 3 cups.", "Take 4 cups."),
    ("Keep 7 of them.", "Store 8 of them."),
    ("See https://a.example/x now.", "Look at https://b.example/y now."),
]
DOCUMENT = {"source": "\n".join(source for source, _ in MANUAL), "prediction": "\n".join(text for _, text in MANUAL)}


def graded_by_rules(source, prediction):
    """The Filter's exact checks without its models: 2 where they find a problem, and otherwise 4.

    A text's lines are its parts, and a further line of the prediction is an addition to the last.
    """
    before, after = ([line.span() for line in re.finditer(".+", text)] for text in (source, prediction))
    if len(before) < 2:
        found = find_problems(source, prediction, "en")
        return Grade(2 if found else 4, found)
    parts = []
    for old, new in zip(before, after, strict=False):
        found = [
            replace(each, in_source=moved(each.in_source, old), in_prediction=moved(each.in_prediction, new))
            for each in find_problems(source[slice(*old)], prediction[slice(*new)], "en")
        ]
        added = after[len(before) :] if old == before[-1] else []
        found += [Problem(Kind.ADDED, None, (start + 1, end - 2)) for start, end in added]  # It cuts both end words.
        parts.append(
            PartGrade(Part(Passage(source, [old]), Passage(prediction, [new, *added])), 2 if found else 4, found)
        )
    return Grade(min(part.score for part in parts), [each for part in parts for each in part.problems], parts=parts)


def moved(span, line):
    return span and (span[0] + line[0], span[1] + line[0])


def grades_by_rules(metric, items, *models):
    return [graded_by_rules(item.source, prediction) for item in items for prediction in item.predictions]


@pytest.fixture(autouse=True)
def _filter_by_rules(monkeypatch):
    monkeypatch.setattr(Filter, "grades", grades_by_rules)
    monkeypatch.setattr(Filter, "finds_problems", True)
    monkeypatch.setattr(Filter, "uses_model", False)
    monkeypatch.setattr(Filter, "signature", lambda self: {})
    monkeypatch.setattr(Filter, "warnings", lambda self, rows: iter(()))


@pytest.fixture
def report(run, visit):
    def page(command, *more, **options):
        outcome = run(command, *more, "--resamples=20", "--html=r.html")
        assert outcome.status < 2, outcome.err
        return visit("r.html", **options)

    return page


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def table(page, name):
    rows = page.locator(f"#{name} tr")
    return rows.evaluate_all("rows => rows.map((row) => [...row.cells].map((cell) => cell.textContent))")


def test_it_opens_with_the_share_of_each_problem_which_leads_to_its_pairs(report, write):
    write("p.jsonl", DOSES)
    page = report("score p.jsonl -m filter --group-by topic")
    assert texts(page, "h2")[0] == "Problems"
    assert table(page, "problems") == [
        ["Kind", "p", "p: health", "p: home"],
        ["Any problem", "75.0% 3 of 4", "100.0% 1 of 1", "66.7% 2 of 3"],
        ["number a number changed", "50.0% 2 of 4", "0", "66.7% 2 of 3"],
        ["unit a unit changed", "25.0% 1 of 4", "100.0% 1 of 1", "0"],
    ]
    page.get_by_role("button", name="50.0%").click()
    assert texts(page, "#pairs .problem") == ['number: "700" became "900"', 'number: "3" became "4"']
    page.get_by_role("button", name="100.0%").first.click()
    assert texts(page, "#pairs .place") == ["p.jsonl, line 1"]
    page.select_option("#group", "")
    page.select_option("#kind", "none")
    assert texts(page, "#pairs .place") == ["p.jsonl, line 4"]


@pytest.mark.parametrize(("prefix", "flags"), [("", ""), ("<pad> ", "--normalize special")])
def test_the_words_at_fault_are_marked_in_both_texts(report, write, prefix, flags):
    write("p.jsonl", [{side: prefix + DOSES[0][side] for side in ("source", "prediction")}])
    page = report(f"score p.jsonl -m filter {flags}")
    assert (texts(page, ".source mark"), texts(page, ".prediction mark")) == (["500 mg"], ["500 g"])
    page.select_option("#marks", "changes")
    assert (texts(page, "mark"), texts(page, "ins")) == (["500 mg", "500 g"], ["Each", "day"])
    assert texts(page, ".words") == [DOSES[0]["source"], DOSES[0]["prediction"]]


def test_a_document_shows_its_failing_parts_first_each_beside_its_reason(report, write):
    write("p.jsonl", [DOCUMENT])
    page = report("score p.jsonl -m filter")
    assert texts(page, "#pairs .verdict small") == [f"Part {number} of 7: 2.00" for number in (2, 5, 6, 7)]
    first = page.locator("#pairs .failing").first
    assert (texts(first, ".words"), texts(first, "mark")) == (list(MANUAL[1]), ["500 mg", "500 g"])
    assert texts(first, ".problem") == ['unit: "500 mg" became "500 g"']
    boxes = [first.locator(each).bounding_box() for each in (".source", ".prediction", ".verdict")]
    assert boxes[0]["x"] < boxes[1]["x"] < boxes[2]["x"]
    assert max(box["y"] for box in boxes) - min(box["y"] for box in boxes) < 10
    assert texts(page, "#pairs-key span") == ["Words at fault"]

    # The statistics hold only three problems, but the fourth is counted and found too.
    page.click("#problems [data-kind=verbatim]")
    page.fill("#search", "chime")
    assert texts(page, "#pairs .part:not(.failing) .words") == list(MANUAL[3])
    page.get_by_text("2 more parts with no problem").click()
    page.get_by_text("Mix it well.").wait_for()
    page.get_by_text("Whole texts").click()
    assert page.locator("#pairs details:last-child .prediction .words").text_content() == DOCUMENT["prediction"]


@pytest.mark.parametrize(("metric", "tag"), [("filter", "mark"), ("jaccard", "ins")])
def test_only_an_added_chinese_sentence_is_marked_and_in_whole_words(report, write, metric, tag):
    sentences = ["我们的餐厅非常干净。", "这里的服务非常周到。"]
    added = "这里的价格非常便宜。"
    rewritten = [sentences[1], sentences[0], added] if tag == "ins" else [*sentences, added]
    changed = {"source": "这家餐厅非常美味。", "prediction": "这家餐馆非常美味。"}
    write("p.jsonl", [{"source": "\n".join(sentences), "prediction": "\n".join(rewritten)}, changed])
    page = report(f"score p.jsonl -m {metric}")
    page.select_option("#order", "input")
    assert texts(page.locator("#pairs li").first, "mark, ins, del") == [added[:-1]]
    page.select_option("#marks", "changes")
    assert texts(page.locator("#pairs li").last, "del, ins") == ["餐厅", "餐馆"]
    assert texts(page, "#pairs-key span")[-2:] == ["Only in the source", "Only in the prediction"]
    assert page.locator("#pairs .words:not([lang=zh])").count() == 0

    chance = random.Random(0)
    pool = [
        f"{subject}非常{quality}。" for subject in ("这里的服务", "我们的餐厅", "房间") for quality in ("干净", "便宜")
    ]
    cases = []
    for _ in range(50):
        kept = chance.choices(pool[1:], k=chance.randint(1, 80))
        cases.append(["".join(kept), "".join(chance.sample([*kept, pool[0]], len(kept) + 1))])
    marked = page.evaluate(
        """cases => cases.map((both) => changeSpans(...both.map((text) => ({ text })))
            .map((spans, side) => spans.map((span) => both[side].slice(...span)).join("")))""",
        cases,
    )
    assert marked == [["", pool[0][:-1]]] * 50


def test_arabic_and_its_quotes_run_right_to_left_after_a_latin_word(report, write):
    write("p.jsonl", [{"source": "Google باعت 500 هاتف، ثم أغلقت المتجر.", "prediction": "Google باعت 900 هاتف."}])
    page = report("score p.jsonl -m filter")
    shown = "all => all.map((each) => [each.lang, getComputedStyle(each).direction])"
    assert page.locator("#pairs .words, #pairs .problem bdi").evaluate_all(shown) == [["ar", "rtl"]] * 4
    assert texts(page, "#pairs .problem bdi") == ["500", "900"]


def test_search_finds_ids_and_ignores_what_is_not_typed(report, write):
    rows = {
        "q17": "It\u2019s \u201cvery\u201d\r\n  good \u2013 caf\u00e9.",
        "q1": "كَتَبَ الوَلَدُ الدَّرْسَ",
        "q2": "שָׁלוֹם עוֹלָם",
        "q3": "今天天气\n很好",
        "q4": "काम",
    }
    write("p.jsonl", [{"rowId": key, "source": key[1:], "prediction": rows[key], "secret": "xyzzy"} for key in rows])
    page = report("score p.jsonl -m jaccard")
    searches = {
        'it\'s "VERY" good - cafe': ["q17"],
        "كتب الولد": ["q1"],
        "שלום": ["q2"],
        "天气很好": ["q3"],
        "कम": [],
        "Q1": ["q1", "q17"],
    }
    for words, ids in searches.items():
        page.fill("#search", words)
        assert texts(page, "#pairs .id bdi") == ids
    assert "xyzzy" not in page.content()


@pytest.mark.parametrize(("pick", "count"), [("first", 3), ("best", 2)])
def test_picked_pairs_come_first_and_agree_with_the_shares(report, write, pick, count):
    write("p.jsonl", [*DOSES, DOSES[1] | {"prediction": "Each month, the rent is 700. See https://a.example/x"}])
    page = report(f"score p.jsonl -m filter --pick {pick} --baselines")
    assert ["not picked" in facts for facts in texts(page, "#pairs .facts")] == [False] * 3 + [True] * 2
    offered = page.locator("#kind option:not([hidden])").evaluate_all("all => all.map((each) => each.value)")
    assert ("verbatim" in offered) == (pick == "best")
    for kind in offered:
        page.select_option("#kind", kind)
        assert page.locator("#pairs li").count()
    assert table(page, "problems")[1][1].endswith(f"{count} of 3")
    page.click("#problems [data-kind=any]")
    assert page.inner_text("#count") == f"1 to {count} of {count} pairs"


def test_a_link_opens_at_its_list_and_back_returns_from_it(report, write):
    write("p.jsonl", DOSES * 3)
    page = report("score p.jsonl -m filter --group-by topic", height=400)

    def wait_at(element):
        page.wait_for_function("id => Math.abs($(id).getBoundingClientRect().top) < 30", arg=element)

    page.click("#problems [data-kind=number]")
    wait_at("pairs-section")
    link = page.url
    page.go_back()
    page.wait_for_function("() => scrollY === 0 && $('kind').value === ''")
    page.click("nav [data-section=plots]")
    page.go_back()
    page.wait_for_function("() => scrollY === 0")
    for address in (link, link.partition("#")[0] + "#kind=number"):
        page.goto("about:blank")
        page.goto(address)
        wait_at("pairs-section")
        assert page.input_value("#kind") == "number"


def test_compare_keeps_a_groups_systems_together_and_long_names_apart(report, write):
    names = [f"experiments-paraphraser-large-with-warm-up-and-long-decay-checkpoint-{step}" for step in (1000, 2000)]
    for name in names:
        write(f"{name}.jsonl", DOSES[:3])
    page = report(f"compare {names[0]}.jsonl {names[1]}.jsonl -m jaccard --group-by topic", width=PHONE)
    rows = [f"{name}: {topic}" for topic in ("health", "home") for name in names]
    assert [row[0] for row in table(page, "scores")[1:]] == rows
    assert texts(page, "#left option") == [f"experiments-pa…checkpoint-{step}" for step in (1000, 2000)]
    page.select_option("#order", "input")
    assert texts(page, "#pairs .run") == [*rows, *rows[2:]]
    assert page.locator("#wins").bounding_box()["width"] <= PHONE


def test_compare_shows_where_each_system_wins_by_most_in_all_and_by_group(report, write):
    # The Jaccard distance from the source, where more is better: "a" has 75, "a b" 50, "a b c" 25 and "a b c d" 0.
    outputs = {"x": ("a", "a b c d"), "y": ("a b", "a b c"), "z": ("a b c", "a"), "w": ("a b", "a b")}
    for side, name in enumerate(["base", "ours"]):
        rows = [
            {"source": "a b c d", "reference": key, "prediction": both[side], "topic": "one" if key == "x" else "two"}
            for key, both in outputs.items()
        ]
        write(f"{name}.jsonl", rows[:: 1 - 2 * side])
    page = report("compare base.jsonl ours.jsonl -m jaccard --group-by topic")
    assert table(page, "wins") == [
        ["Items", "base wins", "Ties", "ours wins"],
        ["All", "2", "1", "1"],
        ["one", "1", "0", "0"],
        ["two", "1", "1", "1"],
    ]
    assert texts(page, "#left-wins .margin") == ["Better by 75.00", "Better by 25.00"]
    assert texts(page, "#right-wins .words") == ["a b c d", "z", "a b c", "a"]
    assert texts(page, "#right-wins .place") == ["base.jsonl, line 3", "ours.jsonl, line 2"]
    page.get_by_role("button", name="two").click()
    assert texts(page, "#left-wins .reference .words") == ["y"]
    page.select_option("#left", label="ours")
    assert texts(page, "h3") == ["Where ours wins by most in two", "Where base wins by most in two"]


def test_runs_have_labels_and_win_by_their_mean(report, write):
    write("ref.txt", ["a b c d"])  # TER, where less is better, is 25 for each missing word.
    for name, text in {"a1": "a", "a2": "a b c", "b": "a b c d"}.items():
        write(f"{name}.txt", [text])
    page = report("compare a1.txt a2.txt b.txt --name a --name a --name b -r ref.txt -m ter")
    assert texts(page, "#pairs .run") == ["a, run 1", "a, run 2", "b"]
    assert table(page, "runs")[1:] == [["a, run 1", "75.00"], ["a, run 2", "25.00"]]
    assert texts(page, "#right-wins .margin, #right-wins .run") == ["Better by 50.00", "a, run 1", "a, run 2", "b"]
    page.select_option("#run", "2")
    assert texts(page, "#pairs .place") == ["a2.txt, line 1"]


def test_references_lines_and_warnings_are_shown(run, write, visit):
    write("src.txt", ["the cat sat", "a dog ran"])
    write("ref.txt", ["a cat was sitting", "one dog ran"])
    write("p.txt", ["the cat sat", "", "dogs ran", "a dog ran off"])
    outcome = run(
        "score p.txt -s src.txt -r ref.txt --candidates 2 -m bleu --baselines --require 'bleu>99' --html r.html"
    )
    page = visit("r.html")
    said = [line.removeprefix("warning: ") for line in outcome.err.splitlines()]
    assert len(said) >= 2
    assert texts(page, "#warnings li") == said[:-1]
    assert texts(page, "header + #failures li") == said[-1:]
    page.select_option("#order", "input")
    assert texts(page, "#pairs .place") == [f"p.txt, line {line}" for line in (1, 2, 3, 4)]
    assert texts(page, "#pairs .reference .words") == ["a cat was sitting"] * 2 + ["one dog ran"] * 2
    page.select_option("#system", label="copy (baseline)")
    assert texts(page, "#pairs .place") == ["src.txt, line 1", "src.txt, line 2"]


def test_figures_are_those_of_the_terminal(run, visit):
    outcome = run(f"score {BOTH} -m bleu,chrf++ --ci --digits 6 --html r.html --segments s.csv --format json")
    page = visit("r.html")
    entry = outcome.json["systems"][0]["metrics"]["bleu"]
    assert table(page, "scores")[1][1] == "{:.6f} [{:.6f}, {:.6f}]".format(entry["score"], *entry["ci"])
    rows = run(f"score {BOTH} -m chrf++ --segments -").rows
    assert texts(page, "#pairs b") == [f"chrf++ {score:.6f}" for score in sorted(row["chrf++"] for row in rows)]

    chance = random.Random(0)
    values = [2.675, 0.12496, -0.001, *(count / 16 for count in range(-200, 200))]
    values += [chance.uniform(-100, 100) for _ in range(100)]
    cases = [(value, digits) for value in values for digits in (0, 1, 2, 3, 12)]
    shown = page.evaluate("cases => cases.map((each) => figure(...each))", cases)
    assert shown == [text_table.number(*case) for case in cases]


def test_back_forward_and_reload_keep_the_controls_and_the_list_in_step(report):
    page = report(f"compare {BOTH} -m bleu,jaccard")

    def state():
        controls = page.locator("select, input").evaluate_all("all => all.map((each) => each.value)")
        return controls, page.inner_text("main")

    seen = [state()]
    for menu, value in (("#system", "1"), ("#order", "best"), ("#duel-metric", "1"), ("#plot-x", "0")):
        page.select_option(menu, value)
        seen.append(state())
    page.locator("#search").press_sequentially("500 HOMES")
    searched = state()
    assert (texts(page, "#pairs del"), texts(page, "#pairs ins")) == (["200"], ["500"])
    assert page.inner_text("#plot-title") == "Jaccard distance against BLEU"

    page.reload()
    assert state() == searched
    page.goto("about:blank")
    for earlier in [searched, *reversed(seen)]:
        page.go_back()
        assert state() == earlier
    page.go_forward()
    assert state() == seen[1]
    page.goto(page.url.partition("#")[0] + "#sort=9&kind=x&page=-3&left=")
    assert state()[1] == seen[0][1]


def test_one_metric_is_not_plotted_against_itself(report):
    page = report(f"score {BOTH} -m bleu")
    assert texts(page, "#plots h2") == ["BLEU of each pair"]
    assert "score with -m filter" in page.inner_text(".overview")


def test_better_is_up_and_to_the_right(report):
    page = report(f"score {BOTH} -m bleu,self-bleu --baselines")
    assert page.inner_text("#plot-title") == "BLEU against Difference (self-BLEU)"
    ours, copy = (page.locator("#plot circle").nth(at).bounding_box() for at in (1, 2))
    assert (copy["x"] < ours["x"], copy["y"] < ours["y"]) == (True, True)
    assert page.locator("#spread > div").count() == 7


def test_30000_pairs_are_paged_sorted_and_searched(run, write, visit):
    chance = random.Random(0)
    words = " ".join(example("src")).split()
    for name in ["src", *range(10)]:
        write(f"{name}.txt", [f"n{item}x {' '.join(chance.choices(words, k=6))}" for item in range(3000)])
    files = [f"{name}.txt" for name in range(10)]
    rows = run("score -s src.txt -m jaccard --resamples 20 --html r.html --segments -", *files).rows
    page = visit("r.html")
    assert (page.inner_text("#count"), page.locator("#pairs li").count()) == ("1 to 25 of 30000 pairs", 25)
    assert texts(page, "#pairs b")[0] == f"jaccard {min(row['jaccard'] for row in rows):.2f}"
    page.click("#next")
    assert page.inner_text("#count") == "26 to 50 of 30000 pairs"
    page.select_option("#order", "best")
    assert texts(page, "#pairs b")[0] == f"jaccard {max(row['jaccard'] for row in rows):.2f}"
    page.click("#more")
    assert page.locator("#left-wins li").count() == 6
    page.fill("#search", "n2999x")
    assert page.locator("#pairs li").count() == 10


@at_both_widths
def test_hostile_text_stays_text_fits_and_meets_wcag(report, write, width):
    """Ten rows in the table use all ten colours."""
    hostile = {"source": HOSTILE, "prediction": HOSTILE + "x" * 300, "topic": HOSTILE}
    rows = [
        hostile | {"id": HOSTILE},
        DOCUMENT | {"topic": "health"},
        *(DOSES[1] | {"topic": topic} for topic in "abc"),
    ]
    write("p.jsonl", rows)
    write("q.jsonl", [row | {"prediction": row["source"]} for row in rows])
    command = "compare p.jsonl q.jsonl -m filter,jaccard --group-by topic --require 'filter>4' --name q --name"
    page = report(command, HOSTILE, width=width)
    page.select_option("#marks", "changes")
    page.select_option("#system", "0")
    assert table(page, "problems")[0][2] == table(page, "wins")[2][0] == HOSTILE
    assert HOSTILE in texts(page, "#pairs .source .words")
    assert (page.locator("img").count(), page.locator(".legend .c9").count(), fits(page)) == (0, 1, True)
    assert violations(page, ["light", "dark"] if width == DESKTOP else ["light"]) == []

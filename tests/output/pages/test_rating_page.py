"""The raters' page, in Chromium. Ratings here are made by rule, to be counted."""

import json
from pathlib import Path

import pytest

from tests.browser import PHONE, at_both_widths, fits, violations
from tests.support import EXAMPLES

pytestmark = pytest.mark.slow

FILES = f"{EXAMPLES}/preds.txt -s {EXAMPLES}/src.txt -r {EXAMPLES}/refs.txt"
HOSTILE = '</script><img src=x onerror=alert(1)><!-- & "q" ${1}'


@pytest.fixture
def rating(run, visit):
    """Opens a study of four texts, and gives the rater's name if there is one."""

    def page(name="rater 1", scheme="rubric", **options):
        run(f"rate sample {FILES} -n 4 -o study --scheme {scheme}")
        tab = visit("study/rate.html", **options)
        if name:
            tab.keyboard.type(f"{name}\n")
        return tab

    return page


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def rename(page, name):
    page.fill("#rater", name)
    press(page, "Enter")


def grade(page, value):
    return page.locator(f"#choices [value='{value}']")


def reply(page, words):
    page.get_by_role("dialog").get_by_role("button", name=words).click()


def export(page, path="back.jsonl"):
    """The columns of the exported file."""
    with page.expect_download() as download:
        page.keyboard.press("e")
    download.value.save_as(path)
    rows = [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]
    return {column: [row.get(column) for row in rows] for column in ("rater", "rating", "relevance", "fluency")}


def ratings(page):
    return export(page)["rating"]


@pytest.mark.parametrize(("scheme", "score"), [("rubric", 3), ("categories", 100 / 3)])
def test_a_rater_works_by_keyboard_reloads_and_exports(run, rating, scheme, score):
    page = rating(scheme=scheme)
    press(page, "4 f Enter 2 Enter ArrowLeft 4 Enter 1 Enter 5 Backspace")
    page.reload()
    assert page.inner_text("#status") == "Text 4 of 4. 3 rated."
    with page.expect_download() as download:
        page.click("#export")
    download.value.save_as("back.jsonl")
    merged = run("rate merge study back.jsonl --format json")
    (system,) = merged.json["systems"]
    assert (merged.json["raters"], system["texts"], system["score"]) == (["rater 1"], 3, pytest.approx(score))
    assert system["criteria"] == ({"fluency": 100} if scheme == "rubric" else {})
    assert "leaves 1 of 4 texts unrated" in merged.err


def test_one_action_rates_one_text(rating):
    page = rating()
    grade(page, 3).dblclick()
    press(page, "Space")
    grade(page, 5).click()
    for _ in range(4):  # Enter is held down.
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    assert page.inner_text("#status") == "Text 3 of 4. 2 rated."
    # Next was double-clicked, and a longer text has moved a grade under the pointer.
    grade(page, 1).hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert ratings(page) == ["3", "5", None, None]


def test_backspace_and_the_criteria_act_on_the_text_just_rated(rating):
    page = rating()
    press(page, "2 Backspace r r Enter 4")
    page.locator("[name=fluency][value=no]").dblclick()
    assert page.locator("[aria-pressed=true]").evaluate_all("all => all.map((each) => each.value)") == ["4", "no"]
    assert export(page) == {
        "rater": ["rater 1"] * 4,
        "rating": [None, "4", None, None],
        "relevance": ["partly", None, None, None],
        "fluency": [None, "no", None, None],
    }


def test_next_leads_to_the_skipped_texts_and_then_to_one_export(rating):
    page = rating()
    downloads = []
    page.on("download", note := lambda download: downloads.append(download.suggested_filename))
    press(page, "1")
    page.dblclick("#next")
    assert page.inner_text("#status") == "Text 2 of 4. 1 rated."
    press(page, "Enter 3 Enter 4")
    page.dblclick("#previous")
    assert page.inner_text("#status") == "Text 3 of 4. 3 rated."
    press(page, "Enter Enter")
    assert page.inner_text("#status") == "Text 2 of 4. 3 rated."
    press(page, "2 Enter Enter")
    with page.expect_download():
        page.dblclick("#next")
    press(page, "Enter")
    assert "Exported already" in page.inner_text("#notice")
    with page.expect_download():
        press(page, "5 Enter")
    page.remove_listener("download", note)
    assert [name.partition("-")[2] for name in downloads] == ["rater-1.jsonl"] * 2


def test_a_new_name_is_asked_about_and_only_the_last_export_counts(run, rating):
    page = rating("Ana")
    press(page, "4 Enter 5")
    export(page, "z-early.jsonl")
    press(page, "Backspace")
    page.fill("#rater", "Ana Silva")
    grade(page, 1).click()
    press(page, "2 Enter")  # Nothing is rated or answered while the question stands.
    reply(page, "Yes, keep my work")
    assert ratings(page) == ["4", None, None, None]
    Path("back.jsonl").rename("a-late.jsonl")

    rename(page, "__proto__")
    reply(page, "No, start as a new rater")
    page.click("#export")
    assert "Nothing is rated" in page.inner_text("#notice")
    press(page, "2")
    page.reload()
    assert ratings(page) == ["2", None, None, None]
    assert "Ana Silva (1 rated)" in page.inner_text("#others")
    page.fill("#rater", " Ana  Silva ")
    grade(page, 1).click()  # This brings up her text, which she has yet to read.
    assert page.inner_text("#status") == "Text 2 of 4. 1 rated."

    merged = run("rate merge study a-late.jsonl z-early.jsonl back.jsonl -o -")
    assert [(row["rated_by"], row["choices"]) for row in merged.rows] == [(["Ana Silva", "__proto__"], ["4", "2"])]
    assert "z-early.jsonl is left out" in merged.err


@at_both_widths
def test_a_click_straight_from_the_name_field_counts_and_nothing_moves(rating, width):
    page = rating(name=None, width=width)
    box = grade(page, 3).bounding_box()
    edge = (box["x"] + 5, box["y"] + box["height"] - 3)
    page.mouse.click(*edge)
    assert (page.inner_text("#notice"), grade(page, 3).bounding_box()) == ("Type your name first.", box)
    page.keyboard.type("Ana")
    page.mouse.click(*edge)
    assert (grade(page, 3).get_attribute("aria-pressed"), grade(page, 3).bounding_box()) == ("true", box)


def test_a_reopened_page_asks_who_is_rating(rating):
    page = rating("Ana")
    press(page, "4")
    address = page.url
    page.goto("about:blank")
    page.go_back()  # A browser that restores its tabs does the same.
    grade(page, 5).click()
    press(page, "1 Enter")
    assert page.inner_text("#asked") == "Who is rating?"
    page.fill("#rater", "Bo")
    grade(page, 2).click()
    assert (export(page)["rater"][0], ratings(page)[0]) == ("Bo", "2")
    page.goto("about:blank")
    page.goto(address)
    reply(page, "I am Ana (1 rated)")
    assert ratings(page) == ["4", None, None, None]


def test_nothing_is_rated_without_a_name_or_while_one_is_typed(rating):
    page = rating(name=None)
    grade(page, 3).click()
    assert "Type your name" in page.inner_text("#notice")
    page.keyboard.type("r2 d22")
    press(page, "Backspace ArrowLeft ArrowRight Enter")
    assert page.input_value("#rater") == "r2 d2"
    page.uncheck("#shortcuts")
    press(page, "3")
    assert page.inner_text("#status") == "Text 1 of 4. 0 rated."


def test_two_tabs_keep_their_raters_and_lose_nothing(rating):
    one = rating("first")
    press(one, "1 Enter")
    other = one.context.new_page()
    other.goto(one.url)
    rename(other, "second")
    press(other, "5")
    one.locator("#others", has_text="second (1 rated)").wait_for()
    one.reload()
    press(one, "2")
    assert (ratings(one), ratings(other)) == (["1", "2", None, None], ["5", None, None, None])


def test_work_stored_in_version_1_opens_whole(rating):
    page = rating(name=None)
    study = json.loads(Path("study/key.json").read_text("utf-8"))["study"]
    answers = {f"{study}-1": {"rating": "4", "fluency": "yes"}, f"{study}-2": {"rating": "0"}}
    raters = [{"name": "first", "at": 2, "answers": answers}, {"name": "", "at": 0, "answers": answers}]
    stored = json.dumps({"raters": raters, "lastName": "first", "imported": {}, "heir": ""})
    page.evaluate("([key, stored]) => localStorage.setItem(key, stored)", [f"paraeval-raters-1-{study}", stored])
    page.reload()
    reply(page, "I am first")
    assert page.inner_text("#status") == "Text 3 of 4. 2 rated."
    saved = export(page)
    assert (saved["rating"], saved["fluency"][0]) == (["4", "0", None, None], "yes")
    assert "unnamed (2 rated)" in page.inner_text("#others")


def test_a_browser_that_keeps_nothing_says_so_and_still_exports(rating):
    page = rating()
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    press(page, "3 Enter 4")
    assert "Export before you close" in page.inner_text("#notice")
    assert ratings(page) == ["3", "4", None, None]


def test_a_phone_shows_the_texts_every_choice_and_next_at_once(rating):
    page = rating(scheme="categories", width=PHONE, height=740, has_touch=True)
    page.locator("#choices button").last.tap()
    last_grade, bar = (page.locator(each).last.bounding_box() for each in ("#choices button", "#moves"))
    assert page.evaluate("scrollY") == 0
    assert last_grade["y"] + last_grade["height"] <= bar["y"] <= 740 - bar["height"]
    box = page.locator("#next").bounding_box()
    for _ in range(2):  # A double tap.
        page.touchscreen.tap(box["x"] + 5, box["y"] + 5)
    assert page.inner_text("#status") == "Text 2 of 4. 1 rated."


@at_both_widths
def test_hostile_text_stays_text_fits_and_meets_wcag(run, write, visit, width):
    write("p.jsonl", [{"source": HOSTILE, "prediction": "x" * 100}])
    run("rate sample p.jsonl -o study")
    page = visit("study/rate.html", width, height=1200)
    page.keyboard.type(f"{HOSTILE}\n4f")
    rename(page, "second")
    assert (fits(page), violations(page, ["dark"])) == (True, [])
    reply(page, "No")
    press(page, "3 d")
    assert (page.inner_text("#against"), page.locator("img").count(), fits(page)) == (HOSTILE, 0, True)
    assert HOSTILE in page.inner_text("#others")
    assert violations(page) == []


def test_arabic_that_begins_with_a_latin_word_runs_right_to_left(run, write, visit):
    write("p.jsonl", [{"source": "Google أعلنت عن هاتف جديد، وسيصل غدا.", "prediction": "Sorry, I cannot do that."}])
    run("rate sample p.jsonl -o study")
    shown = visit("study/rate.html").locator(".text").evaluate_all("all => all.map((each) => [each.lang, each.dir])")
    assert shown == [["ar", "rtl"], ["en", "ltr"]]

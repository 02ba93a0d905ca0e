"""Paraphrasing with a chat model, against a mock server."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies

import harness
import paraeval
from harness.paraphrasing.config import ParaphraseConfig
from harness.paraphrasing.generators import PARAPHRASE
from harness.paraphrasing.paraphraser import Paraphraser
from harness.paraphrasing.strategies import Stage
from tests.chat_server import KEY, MODEL, Choice, error
from tests.harness.support import labelled, small_grid

SOURCES = ["Close the door.", "The shop opens at nine.", "Where is the station?"]


def text_of(call):
    return re.search(r"<text>\n(.*)\n</text>", call.prompt, re.DOTALL)[1]


def numbered(call):
    return f"{text_of(call)} v{call.number}"


@pytest.fixture
def paraphrase(run, write, chat_server):
    write("src.txt", SOURCES)
    chat_server.reply = numbered
    return lambda flags: run(f"paraphrase {flags} --endpoint {chat_server.url} --model {MODEL}")


def predictions(outcome):
    return [row["prediction"] for row in outcome.rows]


@pytest.mark.parametrize("ignores_n", [False, True])
def test_each_source_gets_its_rows_and_a_second_run_asks_nothing(paraphrase, chat_server, tmp_path, ignores_n):
    chat_server.ignores_n = ignores_n
    first = paraphrase("src.txt -n 2")
    assert [(row["item"], row["source"]) for row in first.rows] == [pair for pair in enumerate(SOURCES) for _ in "12"]
    assert predictions(first) == [f"{text} v{number}" for text in SOURCES for number in range(2)]
    assert "18 completion tokens; 0 of 6 replies came from the cache" in first.err
    chat_server.requests.clear()
    assert paraphrase("src.txt -n 2").out == first.out
    assert not chat_server.requests
    assert paraphrase("src.txt -n 2 --seed 1").out != first.out != paraphrase("src.txt -n 2 --no-cache").out
    assert KEY not in first.out + first.err


def test_a_tables_other_columns_come_out_on_every_row(paraphrase, write):
    write("data.csv", ["id,text,label,item", "7,Close the door.,home,a", "8,Open it.,shop,b"])
    assert paraphrase("data.csv -n 2").rows[2] == {
        "item": 1,
        "source": "Open it.",
        "prediction": "Open it. v0",
        "id": "8",
        "label": "shop",
        "input_item": "b",
    }


def test_wrapping_comes_off_and_a_list_is_several_rows(paraphrase, chat_server):
    def chatty(call):
        options = "".join(f'{number}. "{text_of(call)} v{number}"\n' for number in (1, 2, 3))
        return f"<think>Hm.</think>Sure! Here are three paraphrases:\n\n{options}\nLet me know if you need more!"

    chat_server.reply = chatty
    assert predictions(paraphrase("src.txt -n 3")) == [f"{text} v{number}" for text in SOURCES for number in (1, 2, 3)]


def test_a_paragraph_gets_room_and_keeps_its_lines(paraphrase, write, chat_server, tmp_path):
    paragraph = "Steps:\n- " + "Stir the soup well. " * 100 + "Wait.\n- Serve it."
    write("long.jsonl", [{"text": paragraph}, {"text": "Hi there."}])
    assert predictions(paraphrase("long.jsonl -n 1"))[0] == f"{paragraph} v0"
    short, long = sorted(body["max_tokens"] for body in chat_server.requests)
    assert 80 < short < 100
    assert long > 2 * len(paragraph.split())
    paraphrase("long.jsonl -n 1 -o out.txt")
    assert len((tmp_path / "out.txt").read_text().splitlines()) == 2


def test_a_reply_that_was_cut_is_never_a_row(paraphrase, chat_server):
    chat_server.reply = lambda call: "Whole." if call.body["max_tokens"] > 200 else Choice("Half of", "length")
    assert predictions(paraphrase("src.txt -n 2")) == ["Whole."] * 6
    assert "stopped unfinished at 50 tokens" in paraphrase("src.txt -n 2 --max-length 50").err


@pytest.mark.parametrize(
    "fault",
    [
        error(500, "Broken"),
        error(400, "Too long"),
        error(403, "Your input was flagged"),
        None,
        Choice("The shop op", "abort"),
        Choice("The shop op", "max_tokens"),
        "<think>Only thoughts</think>",
        pytest.param("The shop\0opens.", id="NUL"),
        pytest.param("The shop " * 20_000, id="endless"),
        "I'm sorry, but I can't help with that request.",
        "Okay, the user wants a paraphrase.\nThe subject is a shop, and the time has to stay as it is.",
    ],
)
def test_a_source_that_fails_is_named_and_shifts_no_other(paraphrase, chat_server, tmp_path, fault):
    chat_server.reply = lambda call: fault if text_of(call) == SOURCES[1] else text_of(call).upper()
    outcome = paraphrase("src.txt -n 2")
    assert [(row["item"], row["prediction"]) for row in outcome.rows[1:3]] == [(n, SOURCES[n].upper()) for n in (0, 2)]
    assert "1 source of 3 failed" in outcome.err
    assert "item 1 ('The shop opens at nine.')" in outcome.err
    paraphrase("src.txt -n 2 -o out.txt")
    assert (tmp_path / "out.txt").read_text().splitlines()[1:5] == [SOURCES[0].upper(), "", "", SOURCES[2].upper()]


def test_a_key_inside_a_longer_word_is_taken_out_of_a_warning(paraphrase, chat_server):
    chat_server.reply = lambda call: error(400, f"Bearer%20{KEY}") if text_of(call) == SOURCES[1] else "Fine."
    assert "Bearer%20[key]" in paraphrase("src.txt -n 1").err


def test_a_run_that_can_make_nothing_is_an_error_and_writes_nothing(paraphrase, chat_server, monkeypatch, tmp_path):
    chat_server.reply = lambda call: None
    assert "Every source failed: the server's reply had no content" in paraphrase("src.txt -o out.csv").err
    monkeypatch.setenv("OPENAI_API_KEY", "sk-wrong")
    assert "refused the key" in paraphrase("src.txt -o out.csv").error
    assert not (tmp_path / "out.csv").exists()


def test_a_prompt_file_replaces_the_default(paraphrase, write, chat_server):
    write("src.txt", ["Hello {text} and {n}."])
    chat_server.reply = lambda call: f"Greeting number {call.number} to you."
    write("list.txt", 'Give {n} in {language} as {"a": 1}: {text}')
    write("bare.txt", "Reword this.\n")
    assert len(paraphrase("src.txt -n 2 --prompt list.txt").rows) == 2
    assert len(paraphrase("src.txt -n 2 --prompt bare.txt").rows) == 2
    assert [(body["messages"][0]["content"], body.get("n")) for body in chat_server.requests] == [
        *[('Give 2 in English as {"a": 1}: Hello {text} and {n}.', None)] * 2,
        ("Reword this.\n\nHello {text} and {n}.", 2),
    ]
    assert "also an input" in paraphrase("src.txt --prompt bare.txt -o bare.txt").error


@given(
    strategies.lists(strategies.sampled_from(["{", "}", "{text}", "{n}", "{0}", "\\1", "%s", "$x", " a"])).map("".join)
)
def test_a_source_stays_text_in_any_prompt(source):
    filled = PARAPHRASE.fill(Stage(MODEL, "en", "en", beams=1), source, 5)
    assert filled.endswith(f"<text>\n{source}\n</text>")


@pytest.mark.parametrize(
    ("flags", "made"),
    [
        ("back-translation", ["Portuguese(Japanese(Bom dia.))"]),
        ("back-translation-n -n 2", ["Portuguese(Japanese(Bom dia.))"] * 2),
        ("pivot-paraphrase -n 2", [f"Portuguese(Japanese(Bom dia.) v{number})" for number in range(2)]),
    ],
)
def test_a_chat_model_translates_too(paraphrase, write, chat_server, flags, made):
    def reply(call):
        target = re.match(r"Translate the text below into (\w+)", call.prompt)
        return f"{target[1]}({text_of(call)})" if target else numbered(call)

    chat_server.reply = reply
    write("src.txt", ["Bom dia."])
    assert predictions(paraphrase(f"src.txt --lang pt --pivot ja --strategy {flags}")) == made
    assert chat_server.requests[0]["temperature"] == 0


def test_min_asks_again_only_for_sources_that_are_short(paraphrase, write, chat_server, graded):
    good = ["A man plays guitar.", "Some man plays the guitar."]
    scripts = {
        "A man is playing a guitar.": [good[0], "Moon rock.", good[0].upper(), good[1]],
        "The shop opens at nine.": ["The shop opens at nine.", "Cats purr."] * 3,
    }
    chat_server.reply = lambda call: scripts[text_of(call)][call.number]
    write("src.txt", list(scripts))
    outcome = paraphrase("src.txt -n 2 --min 2.5")
    assert "filter|v:" in outcome.err
    assert sorted(predictions(outcome)) == sorted(good)
    assert outcome.rows[0]["score"] >= outcome.rows[1]["score"] >= 2.5
    assert len(chat_server.requests) == 2 + 3
    assert "1 source of 2 fell short of 2 good paraphrases, and 1 got none: item 1 ('The shop" in outcome.err


def test_python_keeps_the_index_and_the_other_columns(chat_server):
    import datasets

    chat_server.reply = numbered
    asking = {"n": 2, "model": MODEL, "endpoint": chat_server.url}
    frame = pd.DataFrame({"text": SOURCES, "label": [3, 1, 2]}, index=["c", "a", "b"])
    made = harness.paraphrase(frame, concurrency=2, **asking)
    assert list(made.columns) == ["item", "source", "prediction", "label"]
    assert list(zip(made.index, made["label"], strict=True))[1:4] == [("c", 3), ("a", 1), ("a", 1)]
    for texts in (SOURCES, frame["text"], datasets.Dataset.from_dict({"text": SOURCES})):
        assert harness.paraphrase(texts, **asking)["prediction"].tolist() == made["prediction"].tolist()
    assert len(paraeval.select(made, by="bleu", top=1).kept) == 3
    with pytest.raises(paraeval.InputError, match="Did you mean 'temperature'"):
        harness.paraphrase(SOURCES, temprature=1, **asking)


def test_python_takes_numpys_whole_numbers(chat_server):
    two = np.int64(2)
    assert (
        len(harness.paraphrase(SOURCES, n=two, seed=two, concurrency=two, model=MODEL, endpoint=chat_server.url)) == 6
    )


@pytest.mark.slow
def test_downstream_asks_again_for_the_sources_that_failed(run, write, chat_server):
    write("data.jsonl", labelled())
    line = "downstream data.jsonl --split 6,6,6 --classifier linear --arms all --seeds 1 --format json"
    unlucky = run("downstream data.jsonl --split 6,6,6 --export -").out.splitlines()[0]
    chat_server.reply = lambda call: None if text_of(call) == unlucky else numbered(call)
    (row,) = run(f"{line} --paraphraser {MODEL} --endpoint {chat_server.url}").json["results"]
    assert row["train_size"] == 6 + 5 * 5
    chat_server.reply = numbered
    chat_server.requests.clear()
    (row,) = run(f"{line} --paraphraser {MODEL} --endpoint {chat_server.url}").json["results"]
    assert (row["train_size"], len(chat_server.requests)) == (6 + 6 * 5, 1)


@pytest.mark.slow
def test_a_grids_strategy_takes_a_server_and_a_prompt_beside_the_file(run, write, chat_server, t5, tmp_path):
    write("prompt.txt", "Reescreva. <text>\n{text}\n</text>")
    chat_server.reply = numbered
    strategy = f"""
        [strategies.direct]
        model = "{MODEL}"
        endpoint = "{chat_server.url}"
        prompt = "prompt.txt"
        beams = 3
        criteria = "bleu"
        counts = 2
        settings = "T"
    """
    grid = small_grid(tmp_path, t5, strategy)
    grid.write_text(grid.read_text().replace("updates = 12", "updates = 1"))
    assert run("amr run", grid).status == 0
    arms = json.loads((tmp_path / "runs/grid/report/scores.json").read_text())["arms"]
    assert [arm["runs"][0]["examples"] for arm in arms] == [3, 9]
    assert chat_server.requests[0]["messages"][0]["content"].startswith("Reescreva.")


@pytest.mark.parametrize("source", ["Close the door.", "Close the <text> or <answer> tag."])
@pytest.mark.parametrize(
    "shape",
    [
        "<text>\n{rewrite}\n</text>",
        "<text>{source}</text>\n\n{rewrite}",
        "<text>\n{source}\n</text>\n<text>\n{rewrite}\n</text>\n",
        "{prompt}\n\n{rewrite}",
    ],
)
def test_an_echo_of_the_prompt_comes_off(chat_server, source, shape):
    rewrite = source.replace("Close", "Shut")
    chat_server.reply = lambda call: shape.format(prompt=call.prompt, source=source, rewrite=rewrite)
    made = harness.paraphrase([source], n=2, model=MODEL, endpoint=chat_server.url)
    assert made["prediction"].tolist() == [rewrite] * 2


def test_a_reply_that_is_all_echo_is_a_copy(paraphrase, chat_server):
    chat_server.reply = lambda call: call.prompt
    assert predictions(paraphrase("src.txt -n 1")) == SOURCES


def test_no_line_of_a_cut_reply_is_a_paraphrase(paraphrase, write, chat_server):
    write("src.txt", SOURCES[:1])
    chat_server.reply = lambda call: Choice("1. The object is a door.\n2. The door must be shut.\n3. So I", "length")
    outcome = paraphrase("src.txt -n 2")
    assert (outcome.status, outcome.out) == (2, "")
    assert "a reply was cut" in outcome.err
    thoughts = "The user wants other words.\nA door can be shut or pulled.\nSo maybe I could"
    chat_server.reply = lambda call: (
        Choice(thoughts, "length") if call.body["max_tokens"] < 200 else f"{thoughts}</think>Shut the door."
    )
    assert predictions(paraphrase("src.txt -n 1 --no-cache")) == ["Shut the door."]


@pytest.mark.parametrize("fault", [error(500, "Broken"), "I cannot help with that."])
def test_a_run_that_lost_most_sources_leaves_the_output_alone(paraphrase, write, chat_server, tmp_path, fault):
    write("out.txt", ["Earlier work."])
    chat_server.reply = lambda call: "Shut the door." if text_of(call) == SOURCES[0] else fault
    assert paraphrase("src.txt -n 1 -o out.txt").status == 2
    assert (tmp_path / "out.txt").read_text() == "Earlier work.\n"
    chat_server.requests.clear()
    paraphrase("src.txt -n 1")
    assert not any(SOURCES[0] in body["messages"][0]["content"] for body in chat_server.requests)


def test_a_label_is_never_sent_with_its_text(paraphrase, write, chat_server):
    write("train.txt", ["1\tThe bed was soft.", "0\tThe room was cold."])
    assert "tabs" in paraphrase("train.txt").error
    assert not chat_server.requests
    assert predictions(paraphrase("train.txt -n 1 --source-column 2")) == [
        "The bed was soft. v0",
        "The room was cold. v0",
    ]


def test_sources_are_checked_as_in_score(paraphrase, write):
    write("intents.yml", ["nlu:", "- intent: greet"])
    assert "is YAML" in paraphrase("intents.yml").error
    write("src.txt", ["<pad> Close the door.</s>"])
    assert "special tokens" in paraphrase("src.txt -n 1").err


def test_the_language_is_taken_from_the_texts(paraphrase, write, chat_server):
    write("src.txt", ["商店周五很早关门。"])
    write("prompt.txt", "Reword in {language}: <text>\n{text}\n</text>")
    paraphrase("src.txt -n 1 --prompt prompt.txt")
    assert chat_server.requests[0]["messages"][0]["content"].startswith("Reword in Chinese")


def test_extra_fields_reach_the_server_and_tell_runs_apart(paraphrase, chat_server):
    paraphrase("""src.txt -n 1 --extra-body '{"top_k":20}'""")
    harness.paraphrase(SOURCES, n=1, model=MODEL, endpoint=chat_server.url, extra_body={"top_k": 20})
    assert [body["top_k"] for body in chat_server.requests] == [20] * 3  # The second run is cached.
    plain, extended = (
        Paraphraser.of(ParaphraseConfig(model=MODEL, endpoint=chat_server.url, extra_body=body), "en", 1).identity
        for body in ("", '{"top_k":20}')
    )
    assert plain != extended
    assert "extra_body" not in plain["settings"]

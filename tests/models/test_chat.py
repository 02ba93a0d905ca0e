"""The chat client against a mock server with each fault that real ones have."""

import contextlib
import sqlite3
import threading
import time

import pytest

from paraeval import InputError, ModelError, ParaevalWarning
from paraeval.models.chat import Chat, Reply, ReplyCache, Request
from paraeval.models.chat_server import Server
from tests.chat_server import KEY, MODEL, Choice, Response, error

QUOTA = "You exceeded your current quota, please check your plan and billing details."


@pytest.fixture
def connect(chat_server):
    return lambda model=MODEL, **settings: Chat(Server(chat_server.url, model, **settings))


def draws(prompts, count=1):
    return [Request(prompt, 50, temperature=0.9, draw=draw) for prompt in prompts for draw in range(count)]


def texts(replies):
    return [reply.text for reply in replies]


def test_draws_of_a_prompt_share_one_request_and_come_back_in_order(chat_server, connect):
    chat_server.reply = lambda call: f"{call.prompt}{call.number}"
    chat = connect()
    assert texts(chat.ask(draws("aba", 2))) == ["a0", "a1", "b0", "b1", "a0", "a1"]
    assert [body["n"] for body in chat_server.requests] == [2, 2]
    assert str(chat.usage) == "20 prompt tokens and 12 completion tokens; 0 of 4 replies came from the cache"


def test_requests_run_side_by_side_up_to_the_limit(chat_server, connect):
    three = threading.Barrier(3, timeout=10)
    running, peaks = [], []

    def reply(call):
        running.append(call)
        three.wait()
        peaks.append(len(running))
        three.wait()
        running.remove(call)
        return call.prompt

    chat_server.reply = reply
    assert texts(connect(concurrency=3).ask(draws("abcdef"))) == list("abcdef")
    assert max(peaks) == 3


def test_a_server_that_ignores_n_is_asked_again_with_other_seeds(chat_server, connect):
    chat_server.ignores_n = True
    chat_server.reply = lambda call: str(call.body["seed"])
    assert len(set(texts(connect().ask(draws("a", 4))))) == len(chat_server.requests) == 4


@pytest.mark.parametrize("status", [400, 500])
def test_a_server_that_refuses_n_is_asked_one_by_one(chat_server, connect, status):
    chat_server.reply = lambda call: error(status, "Only one choice is allowed") if "n" in call.body else call.prompt
    assert texts(connect(concurrency=1).ask(draws("abc", 2))) == list("aabbcc")
    assert {body["messages"][0]["content"] for body in chat_server.requests if "n" in body} == {"a"}


def test_parameters_that_a_model_refuses_are_renamed_or_left_out(chat_server, connect):
    def reply(call):
        if "max_tokens" in call.body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if "temperature" in call.body:
            return error(400, "Unsupported value: 'temperature' does not support 0.9 with this model.")
        return str(call.body["max_completion_tokens"])

    chat_server.reply = reply
    with pytest.warns(ParaevalWarning, match="refuses to set temperature"):
        assert texts(connect(concurrency=1).ask(draws("ab"))) == ["50", "50"]
    assert len(chat_server.requests) == 4


@pytest.mark.parametrize("fault", [error(429, "Slow down"), error(503, "Loading"), None, " ", Response(200, "<html>")])
def test_a_passing_fault_costs_nothing(chat_server, connect, fault):
    chat_server.reply = lambda call: "fine" if call.number else fault
    assert texts(connect().ask(draws("ab"))) == ["fine", "fine"]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (error(500, f"No luck for {KEY}"), "HTTP 500: No luck for [key]"),
        (error(400, "max_tokens is over the context length"), "over the context length"),
        (None, "no content"),
        (Response(200, {"choices": []}), "no content"),
        (Response(200, {"error": "upstream"}), "upstream"),
        (Response(200, "<html>"), "not a chat completion"),
        (Choice("Half of", "content_filter: RECITATION"), "content filter"),
        (Choice("Half of", "content_filter"), "content filter"),
    ],
)
def test_a_lasting_fault_fails_its_own_request_and_is_not_cached(chat_server, connect, fault, reason):
    chat_server.reply = lambda call: fault if call.prompt == "b" else call.prompt
    first, failed, last = connect().ask(draws("abc"))
    assert (first, failed.text, last) == (Reply("a"), "", Reply("c"))
    assert reason in failed.failure
    chat_server.reply = lambda call: "new"
    assert texts(connect().ask(draws("abc"))) == ["a", "new", "c"]


def test_a_request_that_times_out_is_an_error(chat_server, connect):
    chat_server.reply = lambda call: time.sleep(2)
    with pytest.raises(ModelError, match=r"no reply within 0\.05 seconds"):
        connect(timeout=0.05).ask(draws("a"))


@pytest.mark.parametrize("prompts", [2, 500])
@pytest.mark.parametrize("status", [200, 403, 429, 500, 502])
def test_a_server_that_goes_down_is_an_error_and_its_replies_are_kept(chat_server, connect, status, prompts):
    chat_server.reply = lambda call: "fine" if len(chat_server.requests) == 1 else error(status, "Gone")
    with pytest.raises(ModelError, match=rf"Gave up on {prompts - 1} of {prompts} requests \(HTTP \d+: Gone\)"):
        connect(concurrency=1).ask(draws(map(str, range(prompts))))
    assert len(chat_server.requests) < 100
    assert connect().ask(draws("0")) == [Reply("fine")]


@pytest.mark.parametrize(("status", "failing"), [(429, "b"), (503, "b"), (500, "bcd")])
def test_only_an_internal_error_on_a_few_texts_is_blamed_on_them(chat_server, connect, status, failing):
    chat_server.reply = lambda call: error(status, "No") if call.prompt in failing else "fine"
    with pytest.raises(ModelError, match="Gave up"):
        connect().ask(draws("abcd"))


def test_replies_under_way_are_kept_when_the_credit_runs_out(chat_server, connect):
    both_sent = threading.Barrier(2, timeout=10)

    def reply(call):
        both_sent.wait()
        return error(402, "Pay") if call.prompt == "a" else time.sleep(0.1) or "paid for"

    chat_server.reply = reply
    with pytest.raises(ModelError, match="no credit"):
        connect().ask(draws("ab"))
    chat_server.reply = lambda call: "paid for twice"
    assert connect().ask(draws("b")) == [Reply("paid for")]


def test_a_rate_limit_is_waited_out_for_as_long_as_its_body_says(chat_server, connect):
    limited = Response(429, [{"error": {"code": 429, "message": f"{QUOTA} Please retry in 0.3s."}}], headers={})
    times = []

    def reply(call):
        times.append(time.monotonic())
        return "fine" if call.number else limited

    chat_server.reply = reply
    assert connect().ask(draws("a")) == [Reply("fine")]
    assert times[1] - times[0] >= 0.29


def test_a_top_p_of_1_is_sent_whenever_the_model_samples(chat_server, connect):
    connect(concurrency=1).ask([Request("a", 5, temperature=0.9), Request("b", 5)])
    assert [body.get("top_p") for body in chat_server.requests] == [1, None]


def test_a_server_that_takes_only_one_of_the_two_keeps_the_temperature(chat_server, connect):
    both = error(400, "`temperature` and `top_p` cannot both be specified for this model.")
    chat_server.reply = lambda call: both if "top_p" in call.body else str(call.body["temperature"])
    with pytest.warns(ParaevalWarning, match="refuses to set top_p"):
        assert connect().ask([Request("a", 5, temperature=0.3, top_p=0.98)]) == [Reply("0.3")]


def test_an_error_that_only_echoes_the_request_changes_no_later_one(chat_server, connect):
    echo = error(422, "Too long: {'seed': 1, 'temperature': 0.9}")
    chat_server.reply = lambda call: echo if call.prompt == "a" else str(call.body.get("temperature"))
    assert texts(connect(concurrency=1).ask(draws("ab"))) == ["", "0.9"]


@pytest.mark.parametrize("path", ["", "/", "/chat/completions"])
def test_an_endpoints_query_stays_after_the_path(chat_server, path):
    Chat(Server(f"{chat_server.url}{path}?api-version=2024-10-21", MODEL)).ask(draws("a"))
    assert chat_server.paths == ["/v1/chat/completions?api-version=2024-10-21"]


def test_an_error_for_running_out_of_tokens_gets_more_room(chat_server, connect):
    unfinished = error(400, "Could not finish the message because max_tokens or model output limit was reached.")
    chat_server.reply = lambda call: "done" if call.body["max_tokens"] > 1000 else unfinished
    assert connect().ask(draws("a")) == [Reply("done")]


def test_a_short_context_gives_what_room_it_has(chat_server, connect):
    def reply(call):
        if call.body["max_tokens"] > 4000:
            return error(400, "'max_tokens' or 'max_completion_tokens' is too large for a context of 4096 tokens.")
        return "done" if call.body["max_tokens"] > 1000 else Choice(None, "length")

    chat_server.reply = lambda call: reply(call) if "max_tokens" in call.body else error(400, "Too large")
    assert connect().ask(draws("a")) == [Reply("done")]


def test_the_cache_states_its_version_and_leaves_a_later_one_alone(connect):
    connect().ask(draws("a"))
    with contextlib.closing(sqlite3.connect(ReplyCache().path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        database.execute("PRAGMA user_version = 2")
    with pytest.warns(ParaevalWarning, match="a later paraeval"):
        assert connect().ask(draws("a")) == [Reply("reply 1")]


@pytest.mark.parametrize("thoughts", [None, "<think>The user wants"])
def test_a_model_that_reasons_past_the_limit_gets_more_room(chat_server, connect, thoughts):
    chat_server.reply = lambda call: "done" if call.body["max_tokens"] > 1000 else Choice(thoughts, "length")
    assert connect().ask(draws("a")) == connect().ask(draws("a")) == [Reply("done")]
    assert len(chat_server.requests) == 2


def test_a_truncated_reply_says_so_even_from_the_cache(chat_server, connect):
    chat_server.reply = lambda call: Choice("Half of", "length")
    assert connect().ask(draws("a")) == connect().ask(draws("a")) == [Reply("Half of", truncated=True)]


def test_content_in_parts_loses_its_reasoning(chat_server, connect):
    chat_server.reply = lambda call: [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Yes."}]
    assert connect().ask(draws("a")) == [Reply("Yes.")]


def test_replies_are_cached_as_they_arrive(chat_server, connect):
    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    chat = connect(concurrency=1)
    chat.progress = interrupt
    with pytest.raises(KeyboardInterrupt):
        chat.ask(draws("abcd"))
    chat = connect()
    chat.ask(draws("ab"))
    assert (chat.usage.cached_replies, chat.usage.completion_tokens) == (2, 0)
    assert texts(chat.ask(draws("a", 2))) == ["reply 0", "reply 1"]
    assert KEY.encode() not in ReplyCache().path.read_bytes()


def test_a_damaged_cache_is_a_warning(connect):
    ReplyCache().path.write_bytes(b"not a database" * 100)
    with pytest.warns(ParaevalWarning, match="without the reply cache"):
        assert texts(connect().ask(draws("ab"))) == ["reply 0", "reply 0"]


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        (error(400, "API key not valid."), "refused the key"),
        (error(400, "other is not a valid model ID"), "does not serve the model"),
        (error(403, f"{KEY} has no access"), "forbids"),
        (error(429, QUOTA, code="insufficient_quota"), "no credit"),
        (error(400, "Your credit balance is too low to access the API."), "no credit"),
        (error(200, "The balance is used up", code=402), "no credit.*The balance is used up"),
        (Response(307, headers={"Location": "/elsewhere"}), "redirects"),
    ],
)
def test_what_no_request_can_get_past_stops_the_run(chat_server, connect, fault, told):
    chat_server.reply = lambda call: fault
    with pytest.raises(ModelError, match=told) as raised:
        connect(concurrency=1).ask(draws("abcdefghij"))
    assert {body["messages"][0]["content"] for body in chat_server.requests} == {"a"}
    assert KEY not in str(raised.value)


def test_a_wrong_model_or_key_stops_at_once(chat_server, connect, monkeypatch):
    with pytest.raises(ModelError, match="does not serve the model 'other'"):
        connect("other", concurrency=1).ask(draws("abc"))
    monkeypatch.setenv("OPENAI_API_KEY", "sk-wrong")
    with pytest.raises(ModelError, match="refused the key") as raised:
        connect(concurrency=1).ask(draws("abc"))
    assert "sk-wrong" not in str(raised.value)
    assert len(chat_server.requests) == 2
    monkeypatch.setenv("OPENAI_API_KEY", "sk-one\nsk-two")
    with pytest.raises(InputError, match="Copy the key again"):
        connect().ask(draws("a"))


def test_a_server_that_is_not_running_is_one_error(chat_server, connect):
    chat_server.shutdown()
    chat_server.server_close()
    with pytest.raises(ModelError, match=r"Cannot connect to 127\.0\.0\.1"):
        connect().ask(draws("abc"))


@pytest.mark.parametrize("endpoint", ["", "127.0.0.1:8080/v1", "http://", "http://127.0.0.1:port/v1"])
def test_an_endpoint_must_be_a_url(endpoint):
    with pytest.raises(InputError, match="not a URL"):
        Server(endpoint, MODEL)

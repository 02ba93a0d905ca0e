import sqlite3
import subprocess
import sys

import pytest

import paraeval
from paraeval import ParaevalWarning
from paraeval.engine import compute
from paraeval.engine.cache import Cache, key
from paraeval.models.model_cache import ModelCache
from tests.support import EXAMPLES, S1, S2, SMALL, example, near, result

PREDICTIONS, SOURCES = example("preds"), example("src")
WRITER = """
import sys
from paraeval.engine.cache import Cache, key
for round in range(int(sys.argv[2])):
    Cache().save({key(sys.argv[1], round, row): bytes(5000) for row in range(100)})
    print(flush=True)
"""
strict = pytest.mark.filterwarnings("error::paraeval.ParaevalWarning")


@pytest.fixture
def encoded(monkeypatch):
    """The texts that reach a model."""
    seen, run = [], ModelCache.run
    monkeypatch.setattr(ModelCache, "run", lambda self, *given: (seen.extend(given[-1]), run(self, *given))[1])
    return seen


def cached(predictions=PREDICTIONS, sources=SOURCES, **settings):
    return result("relevance", predictions, sources, cache=True, **SMALL, **settings)


def test_a_repeated_run_loads_no_model(run, monkeypatch):
    command = f"score {EXAMPLES}/preds.txt -s {EXAMPLES}/src.txt --fast --format json --segments s.jsonl"
    first = run(command).json
    monkeypatch.setattr(ModelCache, "_load", None)
    monkeypatch.setattr(ModelCache, "tokenizer", None)
    assert run(command).json == first
    with pytest.raises(TypeError):
        run(f"{command} --no-cache")


def test_a_second_system_does_not_encode_the_sources_again(encoded):
    cached()
    encoded.clear()
    second = cached(example("refs"))
    assert len(encoded) == len(SOURCES)
    assert second.segments == near(result("relevance", example("refs"), SOURCES, **SMALL).segments, 1e-4)


@pytest.mark.parametrize(
    "change",
    [
        {"layer": 2},
        {"precision": "int8"},
        {"options": {"measure": "recall"}},
        {"options": {"idf": True}},
        {"normalize": "detok"},
    ],
    ids=str,
)
def test_another_setting_is_not_served_from_the_cache(change):
    made = [f"{text[:-1]} , is n't it ?" for text in PREDICTIONS]
    plain = cached(made)
    assert cached(made, **change).segments == near(result("relevance", made, SOURCES, **SMALL, **change).segments, 1e-4)
    assert cached(made) == plain


def test_another_source_or_reference_is_not_served_from_the_cache():
    def scores(target):
        return paraeval.score(
            [S1], sources=[target], references=[target], metrics="relevance,bertscore", cache=True, **SMALL
        ).to_dict()

    assert max(scores(S2).values()) < 90
    assert scores(S1) == {"relevance": 100, "bertscore": 100}


def test_an_interrupted_run_resumes(encoded, monkeypatch):
    monkeypatch.setattr(compute, "MODEL_CHARACTERS", 1)
    save = Cache.save_states

    def interrupt(*given):
        if len(encoded) > 8:
            raise KeyboardInterrupt
        save(*given)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Cache, "save_states", interrupt)
        with pytest.raises(KeyboardInterrupt):
            cached()
    encoded.clear()
    resumed = cached()
    assert len(encoded) == len({*PREDICTIONS[4:], *SOURCES[4:]})
    assert resumed.segments == near(result("relevance", PREDICTIONS, SOURCES, **SMALL).segments, 1e-4)


@pytest.mark.parametrize("damage", ["garbage", "cut short", "value changed"])
def test_a_damaged_cache_is_rebuilt_with_a_warning(damage):
    expected, path = cached(), Cache().path
    if damage == "value changed":
        with sqlite3.connect(path) as database:
            database.execute("UPDATE entries SET value = zeroblob(24)")
    else:
        path.write_bytes(b"junk" * 999 if damage == "garbage" else path.read_bytes()[:6000])
    with pytest.warns(ParaevalWarning, match="damaged"):
        assert cached() == expected
    assert Cache().usage().results == len(SOURCES)


def test_scoring_goes_on_where_no_cache_can_be_kept(write, monkeypatch):
    monkeypatch.setenv("PARAEVAL_CACHE", str(write("a-file", "")))
    with pytest.warns(ParaevalWarning, match="Going on without the cache"):
        assert cached([S1], [S1]).score == 100


@strict
def test_a_kill_in_mid_write_leaves_whole_transactions():
    for attempt in range(3):
        with subprocess.Popen([sys.executable, "-c", WRITER, str(attempt), "10000"], stdout=subprocess.PIPE) as writer:
            for _ in range(attempt + 2):
                writer.stdout.readline()
            writer.kill()
        assert Cache().usage().results % 100 == 0
        assert Cache().load([key(str(attempt), 0, 99)]) == {key(str(attempt), 0, 99): bytes(5000)}


@strict
def test_two_processes_write_at_once():
    writers = [
        subprocess.Popen([sys.executable, "-W", "error", "-c", WRITER, name, "15"], stdout=subprocess.DEVNULL)
        for name in "ab"
    ]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert Cache().usage().results == 3000


def test_the_cap_evicts_states_and_then_the_oldest_results():
    cache = Cache(limit=300_000)
    cache.save_states("encoder", {"text": bytes(10_000)})
    for number in range(60):
        cache.save({key(number): bytes(10_000)})
    assert cache.path.stat().st_size <= 300_000
    assert cache.usage().states == 0
    assert list(cache.load([key(0), key(59)])) == [key(59)]


def test_format_1_stays_readable():
    """The key, layout and checksum as first released."""
    name, value = bytes.fromhex("d1ca52676e01e65f94d762b5001599a7"), b"value"
    with sqlite3.connect(Cache().path.with_name("results-1.sqlite")) as database:
        database.execute("CREATE TABLE entries (key BLOB PRIMARY KEY, kind, used, checksum, value)")
        database.execute("INSERT INTO entries VALUES (?, 1, 0, 3100258275, ?)", (name, value))
        database.execute("PRAGMA user_version = 1")
    assert Cache().load([key("signature", "é", None)]) == {name: value}


def test_the_command_shows_and_clears_it(run):
    cached()
    assert run("cache show --format json").json["results"] == len(SOURCES)
    assert f"{len(SOURCES)} results" in run("cache").out
    assert run("cache clear").status == 0
    assert run("cache show --format json").json["results"] == 0

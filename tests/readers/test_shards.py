"""A folder or a glob is one input."""

import gzip
import json
import os

import pandas
import pytest

import paraeval

ROWS = [{"source": f"the fox {number % 3}", "prediction": f"a fox ran {number}", "n": number} for number in range(12)]


def save_jsonl(rows, name):
    with gzip.open(f"{name}.jsonl.gz", "wt") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def save_parquet(rows, name):
    pandas.DataFrame(rows, columns=list(ROWS[0])).to_parquet(f"{name}.parquet")


@pytest.mark.parametrize("save", [save_jsonl, save_parquet])
def test_shards_read_like_one_file_in_order_of_their_numbers(run, write, save):
    os.mkdir("shards")
    save([], "shards/part-0")
    for number, row in enumerate(ROWS, 1):
        save([row], f"shards/part-{number}")
    listed = " ".join(f"shards/{name}" for name in sorted(os.listdir("shards"), key=lambda name: (len(name), name)))
    for name in ("_SUCCESS", "README.md", ".part-1.crc", "dataset_info.json"):
        write(f"shards/{name}", "not rows")
    write("all.jsonl", ROWS)
    expected = run("filter all.jsonl --by bleu --top 2").rows
    for given in ("shards", "'shards/part-*'", listed):
        assert run(f"filter {given} --by bleu --top 2").rows == expected
    assert paraeval.score("shards/part-*", metrics="self-bleu").to_frame()["n"].tolist() == list(range(12))


def test_an_error_names_the_shard_and_its_own_line(run, write):
    write("a1.jsonl", ROWS)
    write("a2.jsonl", [ROWS[0], {"source": "x"}])
    assert "a2.jsonl, line 2: no 'prediction'" in run("score 'a?.jsonl' -m self-bleu").error
    assert "also an input" in run("filter 'a?.jsonl' --by bleu -o a1.jsonl").error


def test_text_shards_line_up_with_one_file_of_sources(run, write):
    write("p1.txt", "a b")
    write("p2.txt", ["", "c d"])
    write("s.txt", ["a b", "x", "c e"])
    outcome = run("score 'p*.txt' -s s.txt -m copy-rate --segments -")
    assert [row["copy-rate"] for row in outcome.rows] == [100, 0, 0]
    assert "p2.txt, line 1" in outcome.err


def test_a_folder_of_several_kinds_is_refused_and_a_name_with_brackets_is_no_glob(run, write):
    write("run[1].jsonl", ROWS)
    write("notes.txt", "a note")
    assert "several kinds" in run("score . -m self-bleu").error
    assert run("score 'run[1].jsonl' -m self-bleu").status == 0


def test_a_partitioned_table_gets_its_column_back(run):
    pandas.DataFrame(ROWS[:2]).assign(label=["a b", "c"]).to_parquet("table", partition_cols=["label"])
    assert [row["label"] for row in run("filter table --by bleu").rows] == ["a b", "c"]

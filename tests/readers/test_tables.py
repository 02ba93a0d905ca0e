import bz2
import csv
import io
import json
import lzma

import numpy as np
import pandas
import pyarrow
import pytest
import sacrebleu
from hypothesis import given, strategies

from paraeval import InputError, ParaevalWarning
from paraeval.core.items import Item
from paraeval.output.rows import render_rows
from paraeval.readers.inputs import Inputs
from tests.support import data, lines, near

ITEMS = [Item(("a, b", "c"), "x", ("r",)), Item(("d",), "y", ("s",))]
ROWS = [
    {"source": "x", "prediction": "a, b", "reference": "r"},
    {"source": "y", "prediction": "d", "reference": "s"},
    {"source": "x", "prediction": "c", "reference": "r"},
]
FRAME = pandas.DataFrame(ROWS)


@pytest.fixture
def read(write):
    return lambda name, content, **flags: Inputs([str(write(name, content))], **flags).read()[0]


def chat(source, prediction):
    turns = [("system", "Reword."), ("user", "u"), ("assistant", "v"), ("user", source), ("assistant", prediction)]
    return [{"role": role, "content": content} for role, content in turns]


def workbook(**sheets):
    buffer = io.BytesIO()
    with pandas.ExcelWriter(buffer) as writer:
        for title, frame in sheets.items():
            frame.to_excel(writer, sheet_name=title, startrow=2)
    return buffer.getvalue()


def arrow(open_writer):
    table = pyarrow.Table.from_pandas(FRAME)
    buffer = io.BytesIO()
    with open_writer(buffer, table.schema) as writer:
        writer.write_table(table, max_chunksize=2)
    return buffer.getvalue()


LAYOUTS = {
    "rows.jsonl": ROWS,
    "rows.txt": ROWS,
    "list.json": json.dumps(ROWS, indent=2),
    "wrapped.json": json.dumps({"model": "m", "data": ROWS}),
    "columns.json": json.dumps(FRAME.to_dict("list")),
    "pandas.json": FRAME.to_json(),
    "lists.jsonl": [
        {"src": "x", "candidates": ["a, b", "c"], "targets": ["r"]},
        "",
        {"src": "y", "candidates": "d", "targets": "s"},
    ],
    "pandas.csv": FRAME.to_csv(),
    "pandas.tsv": FRAME.to_csv(sep="\t", index=False),
    "lists.csv": """input,paraphrases,trg\nx,"['a, b', 'c']",r\ny,['d'],s\n""",
    "wide.csv": 'Source,Output 1,Output 2,Target\nx,"a, b",c,r\ny,d,,s\n',
    "excel.csv": "\ufeffsep=;\r\nUtterance;Hypothesis;Reference;;\r\nx;a, b;r;;\r\n;;;;\r\ny;d;s;;\r\nx;c;r;;\r\n",
    "quoted.tsv": 'source\tprediction\treference\n"x"\t"a, b"\t"r"\n"y"\t"d"\t"s"\n"x"\t"c"\t"r"\n',
    "numpy.csv": """input,output,trg\nx,"['a, b'\n 'c']",['r']\ny,['d'],['s']\n""",
    "tuples.csv": """input,output,trg\nx,"('a, b', 'c')",r\ny,"('d',)",s\n""",
    "scored.csv": """input,output,trg\nx,"[('a, b', 27), (np.str_('c'), np.float32(0.5))]",r\ny,"('d', 0.1)",s\n""",
    "printed.csv": """input,output,trg\nx,"array([u'a, b', u'c'], dtype='<U4')",r\ny,[u'd'],s\n""",
    "tensors.csv": """input,output,trg\nx,"[['a, b' -0.5]\n ['c' 2]]",r\ny,"('d', tensor(1., device='cpu'))",s\n""",
    "scored.jsonl": [{**row, "prediction": [[row["prediction"], 0.5]]} for row in ROWS],
    "chat.jsonl": [{"messages": chat(row["source"], row["prediction"]), "ref": row["reference"]} for row in ROWS],
    "rows.parquet": FRAME.set_axis([4, 9, 2]).to_parquet(),
    "rows.feather": arrow(pyarrow.ipc.new_file),
    "data.arrow": arrow(pyarrow.ipc.new_stream),
    "rows.csv.zst": pyarrow.compress(FRAME.to_csv().encode(), "zstd", asbytes=True),
    "rows.csv.xz": lzma.compress(FRAME.to_csv().encode()),
    "rows.csv.bz2": bz2.compress(FRAME.to_csv().encode()),
    "labelled.csv": FRAME.rename(columns={"source": "Text", "prediction": "paraphrase"}).to_csv(),
    "jsonl.parquet": ROWS,
    "rows.xlsx": workbook(notes=pandas.DataFrame({"note": ["from run 3"]}), results=FRAME),
    "titled.csv": "Results of run 3,,\n\n" + FRAME.to_csv(index=False),
    "unicode-text.txt": FRAME.to_csv(sep="\t", index=False, lineterminator="\r\n").encode("utf-16"),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_items(read, name):
    assert read(name, LAYOUTS[name]).items == ITEMS


def test_rows_keep_their_input_order(read):
    assert [text for _, _, text in read("p.jsonl", ROWS).rows()] == ["a, b", "d", "c"]


def test_columns_go_by_flag(read):
    assert read("p.csv", "q,answer\nx,a\n", columns={"source": "q", "prediction": "answer"}).items == [
        Item(("a",), "x")
    ]


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_cells_that_pandas_would_change_stay_text(read, delimiter):
    cells = ["NA", "null", "None", "1e3", '"', "007", "last"]
    rows = [f"source{delimiter}prediction", *(f"s{at}{delimiter}{cell}" for at, cell in enumerate(cells))]
    assert [item.predictions[0] for item in read("p.csv" if delimiter == "," else "p.tsv", rows).items] == cells


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_users_apostrophes_and_line_breaks_are_unchanged(read, ending):
    cells = ["'-x", "'=1+1", "a\rb", "a\r\nb", "a\nb"]
    rows = ["source,prediction,note", *(f's{at},"{cell}","{cell}"' for at, cell in enumerate(cells)), "t,a\rb, -x"]
    corpus = read("p.csv", ending.join(rows))
    assert [item.predictions[0] for item in corpus.items] == [*cells, "a\rb"]
    assert [row["note"] for row in corpus.columns] == [*cells, " -x"]


@pytest.mark.parametrize("kind", ["csv", "tsv", "jsonl"])
@given(strategies.lists(strategies.text("a \"',;\t\r\n=+@é\u2028", max_size=6).map(str.strip), min_size=1, max_size=4))
def test_what_we_write_reads_back(tmp_path_factory, kind, cells):
    path = tmp_path_factory.mktemp("back") / f"p.{kind}"
    rows = [{"source": f"s{at}", "prediction": cell} for at, cell in enumerate(cells)]
    path.write_bytes("".join(render_rows(rows, ["source", "prediction"], kind)).encode())
    assert [item.predictions[0] for item in Inputs([str(path)]).read()[0].items] == cells


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.jsonl", [ROWS[0], '{"source": "x", oops}'], "line 2: not valid JSON"),
        ("p.jsonl", [ROWS[0], {"source": "y"}], "line 2: no 'prediction'"),
        ("p.jsonl", [ROWS[0], {"source": "y", "prediction": {"a": 1}}], "line 2: 'prediction' holds"),
        ("p.jsonl", [ROWS[0], {"source": ["y", "z"], "prediction": "a"}], "line 2: 2 values for the source"),
        ("p.jsonl", [ROWS[0], '{"source": "y", "prediction": "\\ud800"}'], "line 2: half of a surrogate"),
        ("p.csv", "source,prediction\nx,a\ny,b,c\n", "line 3: 3 cells but the header has 2"),
        ("p.csv", 'source,prediction\nx,"a b\ny,c\n', "line 2: a cell starts with a quote"),
        ("p.csv", "question,answer\nx,a\n", "--prediction-column"),
        ("p.csv", "source,output,prediction\nx,a,b\n", "could each be the prediction"),
        ("p.csv", "source,prediction\n", "has no rows"),
        ("p.csv", "system,source,prediction\none,x,a\ntwo,x,b\n", "line 3: a second system"),
        ("p.jsonl", [ROWS[0], '{"source": "y", "source": "z"}'], "line 2: an object has the key 'source' twice"),
        ("p.jsonl", ['{"prediction": "a", "x": ' + "[" * 200 + "]" * 200 + "}"] * 2, "line 1: nested over the limit"),
        ("p.csv", "source,prediction\nx," + "a" * 200_000 + "\n", "line 2: 200000 characters, over the limit"),
        ("p.tsv", "It rains.\tIt is wet.\nIt snows.\tIt is cold.\n", "no header, give the column's position"),
        ("p.jsonl", [{"id": "a", "reply": {"role": "bot", "text": "It is wet."}}] * 2, r"path such as reply\.text"),
        ("p.txt", "<set>\n<pair>a</pair>\n</set>\n", "is XML"),
        ("p.yml", "- it rains\n- it snows\n", "is YAML"),
        ("p.txt", "version: 2\nintents:\n- name: rain\n  examples: |\n    - is it wet\n", "is YAML"),
        ("p.txt", "- source: it rains\n  prediction: it is wet\n", "is YAML"),
        ("p.zst", b"\x28\xb5\x2f\xfd cut short", "damaged zstd"),
        ("p.txt", "7\tIt rains.\n9\tIt snows.\n", "line 1: the lines hold tabs.*--prediction-column 2"),
        ("p.txt", "output\nIt rains.\nIt snows.\n", "line 1: 'output' is a header"),
        ("p.json", json.dumps({"q1": ROWS[:1], "q2": ROWS[1:]}), "a list of rows under each id"),
        ("p.parquet", b"PAR1\0\0 cut short", "as a Parquet file"),
        ("p.txt", "0 ||| a ||| 1\n2 ||| b ||| 1\n", "line 2: id 2 follows 0"),
        ("p.txt", "S-0\tx\nH-0\t-1\ta\nS-1\ty\n", "line 3: no H-1"),
    ],
    ids=range(27),
)
def test_a_bad_table_names_its_line_and_fix(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


@pytest.mark.parametrize("spell", [json.dumps, repr, lambda texts: str(np.array(texts, dtype=object))])
@given(strategies.lists(strategies.text("a '\"\\,[]nan", max_size=6).map("x {}x".format), min_size=1, max_size=9))
def test_a_list_reads_back_however_it_was_spelled(tmp_path_factory, spell, texts):
    path = tmp_path_factory.mktemp("lists") / "p.csv"
    pandas.DataFrame({"source": ["x"], "prediction": [spell(texts)]}).to_csv(path)
    assert Inputs([str(path)]).read()[0].items == [Item(tuple(texts), "x")]


def test_one_list_among_texts_stays_a_text(read):
    items = read("p.jsonl", [{"prediction": "['a', 'b']"}, {"prediction": "c"}]).items
    assert items == [Item(("['a', 'b']",)), Item(("c",))]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('["a b", "c"]', [("a b",), ("c",)]),
        ('[\n  "a b",\n  "c"\n]', [("a b",), ("c",)]),
        ("['a b', 'c']\n['d']\n\n", [("a b", "c"), ("d",)]),
        ("id\toutput\n1\ta b\n", [("a b",)]),
        ("Note: a b\n- c\n", [("Note: a b",), ("- c",)]),
        ("[1] a b\n[2] c\n", [("[1] a b",), ("[2] c",)]),
        ("<s> a <unk> </s>\n", [("<s> a <unk> </s>",)]),
    ],
)
def test_structure_in_a_text_file(read, content, expected):
    assert [item.predictions for item in read("p.txt", content).items] == expected


def test_token_lists_are_joined_but_sentences_without_spaces_are_not(read):
    row = {"hypothesis": ["it", "is", "very", "wet"], "references": [["it", "rains"], ["it", "pours"]]}
    with pytest.warns(ParaevalWarning, match="tokens of one text"):
        assert read("p.jsonl", [row]).items == [Item(("it is very wet",), None, ("it rains", "it pours"))]
    sentences = ("今天天气很好", "今天天气不错", "今日天气晴朗", "今天是好天气")
    assert read("p.jsonl", [{"prediction": sentences}]).items == [Item(sentences)]


def test_one_line_of_json_lines_is_one_item(read):
    row = {"candidates": ["a", "b"], "references": ["r", "s"]}
    assert read("p.jsonl", [row]).items == [Item(("a", "b"), None, ("r", "s"))]
    assert len(read("p.json", [row]).items) == 2
    assert read("p.jsonl", [{"messages": chat("x", "a")}]).items == [Item(("a",), "x")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.tsv", "x\tr\ta, b\ny\ts\td\nx\tr\tc\n"),
        ("p.txt", "x\tr\ta, b\ny\ts\td\nx\tr\tc\n"),
        ("p.csv", "x;r;a, b\ny;s;d\nx;r;c\n"),
        ("p.jsonl", ['["x", "r", "a, b"]', '["y", "s", "d"]', '["x", "r", "c"]']),
        ("named.csv", '3,1,2\n"a, b",x,r\nd,y,s\nc,x,r\n'),
    ],
)
def test_columns_go_by_position_unless_it_is_their_name(read, name, content):
    assert read(name, content, columns={"source": "1", "reference": "2", "prediction": "3"}).items == ITEMS


def test_a_position_skips_a_plain_header_and_warns_of_a_doubtful_one(read):
    assert read("p.csv", "id,output\n1,a\n", columns={"prediction": "2"}).items == [Item(("a",))]
    with pytest.warns(ParaevalWarning, match="line 1 looks like a header"):
        assert len(read("p.csv", "no,new text\n1,It rains.\n", columns={"prediction": "2"}).items) == 2


@pytest.mark.parametrize(
    ("path", "expected"),
    [("body.choices.0.text", ("a",)), ("body.choices[-1].text", ("b",)), ("body.choices.text", ("a", "b"))],
)
def test_a_path_into_nested_json_and_a_failed_request(read, path, expected):
    rows = [{"body": {"choices": [{"text": "a"}, {"text": "b"}]}}, {"body": None, "error": "timeout"}]
    assert read("p.jsonl", rows, columns={"prediction": path}).items == [Item(expected), Item(("",))]
    assert read("p.json", rows[:1], columns={"prediction": path}).items == [Item(expected)]


def test_other_cells_may_be_long_or_odd(read):
    corpus = read("p.txt", [f'{{"prediction": "a", "n": {7**90}, "k\\ud83d": ["v\\ud83d"]}}'] * 2)
    assert corpus.columns[0] == {"n": 7**90, "k\ud83d": ["v\ud83d"]}
    limit = csv.field_size_limit()
    assert len(read("p.csv", "prediction,log\na," + "b" * 200_000).columns[0]["log"]) == 200_000
    assert csv.field_size_limit() == limit


def test_system_prompts_are_not_systems(read):
    prompts = ["You reword what the user writes.", "Be brief."]
    with pytest.warns(ParaevalWarning, match=r"scored together\. Pass --group-by system"):
        assert len(read("p.jsonl", [{"system": prompt, "output": "a"} for prompt in prompts]).items) == 2
    systems = [{"system": name, "output": "a"} for name in ("t5 large", "GPT-3.5")]
    assert list(read("p.jsonl", systems, group_by="system").split()) == ["t5 large", "GPT-3.5"]


def test_a_fairseq_log_is_put_in_order_and_prefers_detokenised_lines(read):
    log = "| loading\nS-1\ty\nT-1\ts\nH-1\t-1\td@@\nD-1\t-1\td\nP-1\t-1\nS-0\tx\nT-0\tr\nD-0\t-1\ta, b\nD-0\t-2\tc\n"
    assert read("generate-test.txt", log).items == ITEMS


def test_a_real_fairseq_log(run):
    log = data("layouts/fairseq/17-7generate-test.txt")
    made, targets = ([line.split("\t")[-1] for line in lines(log) if line.startswith(kind)] for kind in ("D-", "T-"))
    assert run("score -m bleu --format json", log).scores["bleu"] == near(sacrebleu.corpus_bleu(made, [targets]).score)


def test_a_real_moses_list(run):
    made, *references = (data(f"layouts/moses-nbest/{name}") for name in ("NBEST", "REF.0", "REF.1", "REF.2"))
    firsts = {line.split("|||")[0]: line.split("|||")[1].strip() for line in reversed(lines(made))}
    expected = sacrebleu.corpus_bleu(list(firsts.values())[::-1], list(map(lines, references))).score
    flags = [part for path in references for part in ("-r", path)]
    assert run("score -m bleu --pick first --format json", made, *flags).scores["bleu"] == near(expected)


def test_a_real_csv_with_a_row_for_each_candidate():
    path = data("layouts/csv-long/GPT_GW.csv")
    rows, (corpus,) = list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8")))), Inputs([str(path)]).read()
    assert [text for _, _, text in corpus.rows()] == [row["paraphrase"].strip() for row in rows]
    assert len(corpus.items) == len({row["utterance"].strip() for row in rows})

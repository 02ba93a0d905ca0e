from paraeval.models.checkpoints import MINILM
from tests.leaderboard.support import SOURCES, rows, system


def test_a_suite_that_froze_bert_ibleu_before_it_had_idf_takes_entries(run, write, submit, tmp_path):
    write("src.txt", SOURCES)
    run(f"leaderboard add-suite toy -s src.txt -m bert-ibleu --set bert-ibleu.model={MINILM}")
    suite = tmp_path / "suites/toy-1.toml"
    assert "|idf:no" in suite.read_text()
    suite.write_text(suite.read_text().replace("|idf:no", ""))
    submit("mine", system(0.5))
    assert run("leaderboard build").status == 0
    assert rows()["copy"]["metrics"]["bert-ibleu"]["score"] == 0 < rows()["mine"]["metrics"]["bert-ibleu"]["score"]

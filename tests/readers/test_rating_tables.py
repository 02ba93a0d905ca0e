"""Ratings as people keep them."""

import pytest

from paraeval import InputError, ParaevalWarning
from paraeval.readers.ratings import read_ratings

LONG = (
    "source,prediction,aspect,rater,rating\n"
    "x,a,meaning,ann,5\nx,a,meaning,bo,4\nx,a,fluency,ann,3\ny,b,meaning,ann,1\ny,b,fluency,ann,2\n"
)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("r.csv", "source;prediction;rating\nx;a;4,333\ny;b;1,000\n", [4.333, 1]),
        ("r.tsv", "source\tprediction\trating\nx\ta\t4,333\ny\tb\t1,5\n", [4.333, 1.5]),
        ("r.csv", "source,prediction,rating\nx,a,80%\ny,b,15 %\n", [0.8, 0.15]),
        ("r.csv", "source,prediction,rating\nx,a,Good\ny,b,bad\n", [1, 0]),
        ("r.csv", "source,prediction,rating1,rating2\nx,a,yes,no\ny,b,no,\n", [0.5, 0]),
        ("r.csv", 'source,prediction,ratings\nx,a,"[4, 5]"\ny,b,[1 2]\n', [4.5, 1.5]),
        ("r.jsonl", [{"src": "x", "pred": "a", "rating": True}, {"src": "y", "pred": "b", "rating": False}], [1, 0]),
    ],
)
def test_numbers_and_verdicts(write, name, content, expected):
    assert read_ratings(write(name, content)).values.tolist() == expected


def test_a_table_with_no_header(write):
    path = write("r.txt", "3\tIt rains.\tIt is wet.\n1\tIt snows.\tIt is hot.\n")
    assert read_ratings(path, columns={"rating": 1, "source": 2, "prediction": 3}).values.tolist() == [3, 1]


@pytest.mark.parametrize(("first", "second"), [("good", "so-so"), ("good", "3"), ("2", '"1,000"')])
def test_an_unclear_rating_is_refused(write, first, second):
    with pytest.raises(InputError, match="line 3: the rating"):
        read_ratings(write("r.csv", f"source,prediction,rating\nx,a,{first}\ny,b,{second}\n"))


def test_raters_and_aspects_are_not_more_pairs(write):
    with pytest.raises(InputError, match=r"line 4: .* both meaning and fluency.*--rating-column meaning"):
        read_ratings(write("r.csv", LONG))
    with pytest.warns(ParaevalWarning, match="3 rows for 2 pairs"):
        assert read_ratings(write("r.csv", LONG), columns={"rating": "meaning"}).values.tolist() == [4.5, 1]


def test_a_metric_of_references_needs_no_source(run, write):
    write("r.csv", "prediction,reference,rating\na b,a b,5\nc x,c d,3\ny z,e f,1\n")
    assert "1.000" in run("correlate r.csv -m rouge-1").out
    assert "no source column" in run("correlate r.csv -m rouge-1,self-bleu").error


def test_a_chosen_reference_column_must_exist(write):
    with pytest.raises(InputError, match="no human column among 'source'"):
        read_ratings(write("r.csv", LONG), columns={"reference": "human"})

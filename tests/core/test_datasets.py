import hashlib

import pytest

from paraeval import ModelError
from paraeval.core import datasets
from tests.support import data


@pytest.fixture
def upstream(write, monkeypatch, tmp_path):
    """The one pinned file, at a file:// address."""
    path = write("upstream.txt", "a line")
    pin = {"url": path.as_uri(), "sha256": hashlib.sha256(b"a line").hexdigest()}
    monkeypatch.setattr(datasets, "pins", lambda: {"corpus/test.txt": pin})
    monkeypatch.setenv("PARAEVAL_DATA", str(tmp_path / "data"))
    return path


def test_a_pinned_file_is_downloaded_once(upstream):
    path = datasets.fetch("corpus/test.txt")
    upstream.unlink()
    assert datasets.fetch("corpus/test.txt") == path
    assert path.read_text() == "a line"


def test_a_file_that_has_changed_is_refused_and_not_kept(upstream):
    upstream.write_text("another line")
    with pytest.raises(ModelError, match="differs from the pinned file"):
        datasets.fetch("corpus/test.txt")
    assert datasets.at_hand("corpus/test.txt") is None


def test_where_tests_may_fetch_their_data_they_do_not_skip(upstream, monkeypatch):
    monkeypatch.setenv("PARAEVAL_FETCH_DATA", "1")
    try:
        assert (data("corpus") / "test.txt").read_text() == "a line"
    except pytest.skip.Exception as skipped:
        pytest.fail(str(skipped))

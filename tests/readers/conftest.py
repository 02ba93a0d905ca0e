import pytest

from paraeval.core.errors import naming_flags


@pytest.fixture(autouse=True)
def _as_the_command():
    """These tests call the readers as the command does, so they expect its flags in messages."""
    with naming_flags():
        yield

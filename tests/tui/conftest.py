import pytest

from tests.tui.driver import small_workspace


@pytest.fixture
def root(tmp_path):
    return small_workspace(tmp_path)

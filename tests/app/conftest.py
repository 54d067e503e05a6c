import pytest

from tests.app.driver import small_workspace


@pytest.fixture
def root(tmp_path):
    return small_workspace(tmp_path)

import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")

AGENT_VARIABLES = ("XDG_", "GPTME_", "CLAUDE_", "CODEX_", "LESSON", "HOLDOUT_", "VISUAL", "EDITOR")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees the real home folder, or an agent's logs."""
    folder = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith(AGENT_VARIABLES)]:
        monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "TMPDIR"):
        monkeypatch.setenv(name, str(folder))
    return folder


@pytest.fixture
def root(tmp_path):
    return tmp_path / "agent"

import pytest

from tests.cli.runner import Lab, chatter, scenarios, sessions, titled


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "lessons/kiln.md": titled("Kiln", "kiln door", body="## Rule\nLet it cool first."),
        "lessons/glaze.md": titled(
            "Glaze", "shelf", body="A glaze shelf drips. Dry the glaze shelf."
        ),
        "lessons/old.md": titled("Old", "bellows", status="archived"),
        "lessons/broken.md": titled("Broken", "anvil", status="Active"),
        "journal/2026-03-01/session.md": "# Work\n\nFixed the kiln door.\n",
    }
    labelled = scenarios(
        ("The kiln door.", ["kiln"]),
        ("A glaze shelf.", ["glaze"]),
        ("A shelf.", []),
        ("Tidy a shelf.", []),
        ("One shelf.", []),
    )
    return Lab(
        tmp_path / "agent", files | labelled | sessions("My kiln door.", *chatter(4)), "gptme"
    )

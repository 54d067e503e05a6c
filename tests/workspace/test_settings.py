import pytest

from lessonlab.errors import FileError
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import Settings, read_settings
from tests.builders import write


def test_settings_load_as_editors_save_them(root):
    text = '\ufeffruntime = "GPTME"\r\nsessions = "logs"\r\nsince = 2026-03-01'
    expected = Settings(runtime="gptme", sessions=("logs",), since="2026-03-01")
    assert read_settings(write(root, {"lessonlab.toml": text})) == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("read-only = true", "Did you mean read_only?"),
        ('read_only = "yes"', "Expected `bool`"),
        ('runtime = "claude"', "must be one of"),
        ('since = "01/02/2026"', "not a time window"),
        ("runtime = gptme", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_named_with_its_line(root, line, message):
    with pytest.raises(FileError, match=r"lessonlab\.toml:2: ") as raised:
        read_settings(write(root, {"lessonlab.toml": f"# Mine\n{line}\n"}))
    assert message in str(raised.value)


def test_the_workspace_is_found_from_a_subfolder(root):
    write(root, {"gptme.toml": "", "contrib/lessons/a.md": ""})
    assert Workspace.above(root / "contrib/lessons").root == root
    (root / "gptme.toml").unlink()
    assert Workspace.above(root / "contrib/lessons").root == root / "contrib"

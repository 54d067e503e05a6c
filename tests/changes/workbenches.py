"""Small workspaces to change, and ways to see what a change did."""

import json
import os
import stat

from lessonlab.changes.draft import Draft, ListEdit
from lessonlab.workbench import Workbench
from lessonlab.workspace.root import Workspace
from tests.builders import write

HOOK = {
    ".claude/settings.json": json.dumps(
        {
            "hooks": {
                "PreToolUse": [
                    {"hooks": [{"type": "command", "command": "python match-lessons.py"}]}
                ]
            }
        }
    )
}
GPTME = {".gptme/.gitkeep": ""}
"""Makes it a gptme project, with no configuration."""
RULE = "Pull before you push."


def lesson_text(*keywords, title="Pull First", rule=RULE, extra=""):
    items = "".join(f'    - "{keyword}"\n' for keyword in keywords)
    return (
        f"---\nmatch:\n  keywords:\n{items}{extra}status: active\n---\n\n"
        f"# {title}\n\n## Rule\n{rule}\n\n## Context\nWhen pushing.\n"
    )


def workbench_at(root, files=None):
    return Workbench(Workspace.at(write(root, files or {})))


def tree(root):
    """Every file with its bytes and permissions, every link and every folder."""
    found = {}
    for path in root.rglob("*"):
        name = path.relative_to(root).as_posix()
        if path.is_symlink():
            found[name] = os.readlink(path)
        elif path.is_file():
            found[name] = path.read_bytes(), stat.S_IMODE(path.stat().st_mode)
        else:
            found[name] = "folder"
    return found


def loaded(root, runtime="gptme"):
    return sorted(workbench_at(root).saved.snapshot.loaded(runtime).numbers)


def keywords(root, name):
    return workbench_at(root).saved.library.find(name).keywords


def drafting(workbench, name, add=(), remove=()):
    return Draft((ListEdit.of(workbench.saved.library.find(name), add, remove),))


def edit_keywords(root, name, add=(), remove=(), local=False):
    workbench = workbench_at(root)
    return workbench.commit(workbench.saving(drafting(workbench, name, add, remove), local=local))


def archive(root, *names, **options):
    workbench = workbench_at(root)
    return workbench.commit(workbench.archiving(names, **options))


def restore(root, *names, **options):
    workbench = workbench_at(root)
    return workbench.commit(workbench.restoring(names, **options))


def promoting(workbench, name="pull", target="SOUL.md", section=None, rule=None, local=False):
    return workbench.promoting(name, target=target, section=section, rule=rule, local=local)


def promote(root, name="pull", **options):
    workbench = workbench_at(root)
    return workbench.commit(promoting(workbench, name, **options))


def reverse(root, action="undo"):
    return workbench_at(root).undo_log.reverse(action)


def replace_in(path, old, new):
    """Someone else's edit."""
    content = path.read_bytes()
    assert old.encode() in content
    path.write_bytes(content.replace(old.encode(), new.encode(), 1))

"""Lessons and simulated sessions for the chooser's tests."""

from contextlib import closing

from lessonlab.advice.keywords.chooser import Chooser
from lessonlab.workbench import Workbench
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import Settings
from tests.builders import bash, prompt, reply, write
from tests.cli.runner import titled

ISSUES = """## Rule
Search for existing issues before you create a new one.

## Detection
- About to create an issue, or comment on one, without searching for a duplicate

## Pattern
```shell
gh issue list --search "topic"
gh issue create --title "..." --body "..."
git log --oneline
```
"""
STAGING = """## Rule
Stage files by name. Never use `git add .`, which stages unintended files.

## Detection
- `git add .` before a commit, so that secrets get staged

## Pattern
```shell
git add notes.md
git push
```
"""
ABOUT_NOTHING = [f"The colour issue on page {n} of the garden brochure." for n in range(30)]


def issues(*keywords):
    return {"lessons/issue-search.md": titled("Search Issues First", *keywords, body=ISSUES)}


def staging(*keywords):
    return {"lessons/staging.md": titled("Staging Files", *keywords, body=STAGING)}


def running(command, times):
    return [[prompt("Go on."), bash(command), reply()] for _ in range(times)]


def with_chooser(root, files, ask, runtime="gptme"):
    """What `ask(chooser, library)` answers in a workspace with these files."""
    write(root, files)
    settings = Settings(runtime=runtime, sessions=("logs",))
    with closing(Workbench(Workspace(root, settings))) as workbench:
        return ask(Chooser(workbench.saved), list(workbench.saved.library))


def changes(found):
    """Each proposal as "+text" or "-text", with a "?" after one in doubt."""
    return [f"{'-+'[each.is_added]}{each.text}{'?' * bool(each.doubt)}" for each in found]


def proposals(root, files, runtime="gptme"):
    return with_chooser(root, files, Chooser.propose, runtime)

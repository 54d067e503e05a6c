"""Runs commands in this process, on small workspaces."""

import json
import subprocess

import yaml
from click.testing import CliRunner

from lessonlab.cli.root import lessonlab
from tests.builders import markdown, prompt, reply, write

HOOK = {
    "hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "match-lessons.py"}]}]}
}
RUNTIMES = ("gptme", "claude-hook", "gptme-hook")


def invoke(*arguments, stdin=None):
    """Colour stays on, since click would otherwise strip the very escapes that tests look for."""
    return CliRunner().invoke(
        lessonlab, list(map(str, arguments)), input=stdin, catch_exceptions=False, color=True
    )


def strict_json(text):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


class Lab:
    """A workspace whose transcripts, if any, lie in logs/."""

    def __init__(self, root, files=None, runtime=None):
        self.root = write(root, files or {})
        self.runtime = runtime

    def run(self, *arguments, stdin=None):
        options = ["--workspace", self.root]
        if (self.root / "logs").is_dir():
            options += ["--sessions", self.root / "logs"]
        if self.runtime:
            options += ["--runtime", self.runtime]
        return invoke(*arguments, *options, stdin=stdin)

    def json(self, *arguments, stdin=None):
        done = self.run(*arguments, "--json", stdin=stdin)
        assert done.exit_code in (0, 1), done.stderr
        return strict_json(done.stdout)

    def fires(self, text):
        return [row["lesson"] for row in self.json("preview", "-", stdin=text)["injections"]]

    def files(self):
        paths = (path for path in self.root.rglob("*") if path.is_file())
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in paths}


def titled(title, *keywords, body="", match=None, **fields):
    front = {"match": {"keywords": list(keywords), **(match or {})}, **fields}
    return markdown(front, f"# {title}\n\n{body}\n")


def sessions(*contents):
    """One Claude Code transcript for each prompt or list of records."""
    files = {}
    for number, content in enumerate(contents):
        if isinstance(content, str):
            content = [prompt(content, number * 100), reply(at=number * 100 + 1)]
        files[f"logs/s{number:03}.jsonl"] = content
    return files


def chatter(number):
    return [f"Please tidy shelf {n}." for n in range(number)]


def scenarios(*pairs):
    """From (text, expected lessons)."""
    rows = [
        {"id": f"case-{n}", "session_text": text, "expected_lessons": list(expected)}
        for n, (text, expected) in enumerate(pairs)
    ]
    return {"scenarios/cases.yaml": yaml.safe_dump(rows)}


def git(folder, *arguments):
    settings = ["user.name=Test", "user.email=test@example.com", "protocol.file.allow=always"]
    options = [part for setting in settings for part in ("-c", setting)]
    subprocess.run(
        ["git", *options, *map(str, arguments)], cwd=folder, check=True, capture_output=True
    )


def commit_all(folder):
    git(folder, "init", "-q")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Save")

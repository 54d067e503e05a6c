"""A large simulated workspace, made from the demo's episodes."""

import json
import random
import re
from pathlib import Path

from lessonlab.demo.sessions import episodes, simulate_session
from lessonlab.demo.workspace import write_file

PATTERNS = [r"exit code [1-9]\d*", r"(?:test|lint)s? (?:fail|pass)\w*", r"\d+ files? changed"]
COMMANDS = ["git commit", "git push", "git add", "pytest", "rm"]
EXPECTATIONS = [
    "never: {command: --force}",
    "must: {command: -v}",
    'before: {command: [ruff, gofmt]}, since: {edit: ["*.py", "*.go"]}',
    "after: {command: git status}",
]


def write_lessons(root: Path, count: int) -> None:
    rng = random.Random(1)
    words = re.findall(r"[a-z]{2,}", json.dumps(episodes()).lower())

    def phrase(size: int) -> str:
        start = rng.randrange(len(words) - size)
        return " ".join(words[start : start + size])

    for number in range(count):
        match = {"keywords": [phrase(rng.randint(3, 5)) for _ in range(rng.randint(2, 6))]}
        if rng.random() < 0.2:
            match["keywords"].append(f"{phrase(2)} * {phrase(1)}")
        if rng.random() < 0.03:
            match["patterns"] = [rng.choice(PATTERNS)]
        lists = (
            f"  {key}:\n" + "".join(f"    - {json.dumps(v)}\n" for v in values)
            for key, values in match.items()
        )
        head = f'---\nmatch:\n{"".join(lists)}description: "{phrase(10)}"\nstatus: active\n---\n'
        body = f"# {phrase(4)}\n\n## Rule\n" + "\n".join(phrase(8) for _ in range(20))
        write_file(root / f"lessons/group-{number % 12}/lesson-{number:04}.md", head + body)


def write_checks(root: Path, count: int) -> None:
    """Lessons that have only a check. They take the kinds of check and the commands in turn."""
    for number in range(count):
        command = COMMANDS[number % len(COMMANDS)]
        check = f"{{when: {{command: {command}}}, {EXPECTATIONS[number % len(EXPECTATIONS)]}}}"
        text = f"---\ncheck: {check}\n---\n# Take care with {command}\n"
        write_file(root / f"lessons/checked/check-{number:02}.md", text)


def write_sessions(folder: Path, count: int, padding: int) -> None:
    """One in four is a gptme log. Tool output is padded, as most of a real transcript is."""
    rng = random.Random(2)
    filler = "".join(turn["output"] + "\n" for episode in episodes() for turn in episode["turns"])
    for number in range(count):
        session = simulate_session(rng, 1.7e9 + 900 * number, [], length=12 if padding else 1)
        records = [json.loads(line) for line in session.transcript.splitlines()]
        for record in records:
            content = record["message"]["content"]
            if isinstance(content, list) and content[0]["type"] == "tool_result":
                start = rng.randrange(len(filler))
                content[0]["content"] += "\n" + (filler * 2)[start : start + padding]
                record["toolUseResult"] = content[0]["content"]
        name = f"{session.id}.jsonl" if number % 4 else f"run-{number}/conversation.jsonl"
        lines = records if number % 4 else map(_as_gptme, records)
        write_file(folder / name, "".join(json.dumps(line) + "\n" for line in lines))


def _as_gptme(record: dict) -> dict:
    role = record["type"]
    content = record["message"]["content"]
    if role == "assistant":
        calls = (f"\n\n```shell\n{block['input']['command']}\n```" for block in content[1:])
        content = content[0]["text"] + "".join(calls)
    elif isinstance(content, list):
        role = "system"
        content = content[0]["content"]
    return {"role": role, "content": content, "timestamp": record["timestamp"]}

"""Random libraries and conversations, from so few words that triggers hit often."""

import json
from pathlib import Path

from tests.builders import call, markdown, prompt, record, reply, result, said

WORDS = [
    *("git", "push", "rebase", "Merge", "conflict", "test", "tests", "fail", "failed", "lock"),
    *("pip", "docker", "port", "42", "8080", "a", "x_y", "python", "api", "code", "c++", "src"),
    *("ΟΔΟΣ", "οδοσ", "İstanbul", "ıspanak", "ſtop", "STOP", "5µs", "naïve", "日本語", "\u0345"),
]
GAPS = [" "] * 10 + ["\n", "\n", "-", "", ", ", "—", "  ", ".", "/"]
PATTERNS = [
    *(r"git\s+\w+", r"port \d+", r"^git", r"fail$", r"\bapi\b", r"test.*fail", r"(?s)pip.*lock"),
    *(r"Merge", r"push(?! git)", r"(?<=a )\w+ code", r"(docker|pip) (test|\d+)", r"(\w+) \1\b"),
    *(r"[", r" stop ", r"(?m)^lock$", r"\d{4}", r"σ\b", r"İ\w", r"\A\s*\Z", r"42[^a]+42", r"x?"),
    *(r"push \Bx", r"\S+ \S+ \S+ rebase", r"(?i)CODE\W", r"c\+\+ ++src", r"(?:tests? ){2}"),
]
TOOLS = ["shell", "Patch", "python", "save", "ipython", "text"]
BLOCKS = [
    "\n```shell\n{}\n```\n",
    "\n```SHELL\n{}\n```\n\n",
    "\n```patch a.py\n{}\n```\n\n",
    "\n```python\n{}\n```\n",
    "\n```text\n{}\n```\n\n",
    "\n```save a.md\n```python\n{}\n```\n```\n\n",
    "\n<think>\n```ipython\n{}\n```\n</think>\n",
    '\n@shell(call_1): {{"command": "{}"}}\n',
    "\n<tool-use><shell>{}</shell></tool-use>\n",
]
ODD_FRONTMATTER = [
    "\ufeff---\nmatch: {keywords: [git]}\n---\n",
    "---\r\nmatch:\r\n  keywords: [git]\r\n---\r\n",
    "---\nmatch:\n  keywords: git, push\n---\n",
    "---\nmatch:\n  keywords:\n---\n",
    "---\nmatch:\n---\n",
    "---\nmatch: [git]\n---\n",
    "---\nmatch: {keywords: [42, null, {a: b}, push, push, '', '*']}\n---\n",
    "---\nmatch: {keywords: {git: 1}, tools: shell, patterns: 'port \\d'}\n---\n",
    "---\nmatch: {keywords: [git], tools: {shell: 1}}\n---\n",
    "---\nmatch: {keywords: [git], patterns: 3}\n---\n",
    "---\nmatch:\n  keywords:\n    - pip---lock\n    - git\n---\n",
    "---\ndescription: a: b\nmatch: {keywords: [git]}\n---\n",
    "---\ncreated: 2026-13-45\nmatch: {keywords: [git]}\n---\n",
    "---\nkeywords: [git]\n---\n",
    "---\n- git\n---\n",
    "---\n---\n",
    "---\nname: 42\n---\n",
    "---\nname: [git]\n---\n",
    "---\nname: '-'\n---\n",
    "---\nname: ' '\n---\n",
    "---\nname: git\nstatus:\n---\n",
    "---\nname: git\n",
    "---\nglobs: *.py\nstatus: archived\n---\n",
    "---\nglobs: [src/api/*.cpp, 3]\n---\n",
    "---\nglobs:\nalwaysApply: true\n---\n",
    "---\nglobs: [tests/**/*.lock]\nmatch: {keywords: [git]}\n---\n",
    "# No frontmatter\n",
    b"---\nname: git\n---\n\xff",
]
FOLDERS = ["lessons"] * 5 + ["shared", "shared", "skills", ".gptme/lessons", ".cursor"]
SUBFOLDERS = ["", "", "", "a/", "a-b/", "B/", "archive/", ".hidden/", "worktree/"]
FILE_NAMES = [
    *(f"{letter}.md" for letter in "abcdefghijkl"),
    *("README.md", "todo.md", "my-Template.md", "rule.mdc", "z.MD"),
    *("one/SKILL.md", "two/SKILL.md", "git/SKILL.md", "three/skill.md"),
]


def text(rng, most=8):
    size = rng.randint(0, most)
    joined = "".join(rng.choice(GAPS) + rng.choice(WORDS) for _ in range(size))
    return joined[1:] if rng.random() < 0.9 else joined + rng.choice(GAPS)


def keyword(rng):
    phrase = " ".join(rng.choices(WORDS, k=rng.choice([1, 1, 2, 2, 2, 3])))
    for _ in range(rng.choice([0, 0, 0, 1, 1, 2])):
        at = rng.randint(0, len(phrase))
        phrase = phrase[:at] + "*" + phrase[at + rng.randint(0, 4) :]
    return rng.choice([phrase, phrase, phrase.upper(), f" {phrase} ", phrase[1:-1]])


def fields(rng):
    match = {"keywords": [keyword(rng) for _ in range(rng.randint(0, 3))]}
    if rng.random() < 0.3:
        match["patterns"] = rng.sample(PATTERNS, rng.randint(1, 2))
    if rng.random() < 0.15:
        match["tools"] = rng.sample(TOOLS, rng.randint(1, 2))
    found = {"match": match}
    if rng.random() < 0.3:
        found["name"] = "-".join(rng.choices(WORDS[:4] + WORDS[-10:], k=rng.randint(1, 2)))
    return found


def odd_library(rng):
    files = {}
    for _ in range(rng.choice([8, 30, 70])):
        name = f"{rng.choice(FOLDERS)}/{rng.choice(SUBFOLDERS)}{rng.choice(FILE_NAMES)}"
        status = rng.choice([{}] * 9 + [{"status": s} for s in ("active", "archived", "Active")])
        odd = rng.random() < 0.25
        files[name] = rng.choice(ODD_FRONTMATTER) if odd else markdown(fields(rng) | status)
    files["lessons/link.md"] = Path("..", rng.choice(sorted(files)))
    if rng.random() < 0.4:
        stubs = [
            {"name": rng.choice(WORDS[:4]), "path": path, "keywords": [keyword(rng)]}
            for path in ("one", "a/two/SKILL.md", "git", "../skills/one", "missing", "\ud800", "\0")
        ]
        files[f"{rng.choice(FOLDERS)}/index.json"] = json.dumps({"skills": stubs})
    folders = rng.choice([["lessons", "shared"], ["shared", "lessons"], ["lessons/a", "lessons"]])
    return files | {"gptme.toml": f"[lessons]\ndirs = {json.dumps(folders)}\n"}


def gptme_log(rng, length):
    log = [said("system", text(rng), hide=True, pinned=True)]
    opening = text(rng)
    for _ in range(length):
        role = rng.choices(["user", "assistant", "system"], [2, 4, rng.choice([1, 8])])[0]
        content = opening if rng.random() < 0.15 else text(rng, rng.choice([1, 3, 12]))
        if role == "assistant" and rng.random() < 0.3:
            content += rng.choice(BLOCKS).format(text(rng, 3)) + text(rng, 2)
        elif role == "system" and rng.random() < 0.15:
            content = "# Relevant Lessons\n\n*Path: /old/lessons/gone.md*\n"
        log.append(said(role, content))
    return [*log, said("assistant", text(rng))]


def claude_transcript(rng, length, words=text):
    records, at = [], 0
    for _ in range(length):
        at += rng.choice([1, 7, 15, 40])
        given = {key: words(rng) for key in rng.sample(["description", "command", "body"], 2)}
        hidden = f"{words(rng)}<system-reminder>{words(rng)}</system-reminder>"
        options = [
            prompt(words(rng), at),
            prompt(hidden, at),
            reply(words(rng), at),
            call(rng.choice(["Bash", "Bash", "Read", "Edit"]), given | {"timeout": 5}, at),
            result(rng.choice([words(rng), hidden, "." * 790 + words(rng)]), at),
            record("user", words(rng), at, isMeta=True),
        ]
        records += rng.choices(options, [3, 1, 1, 6, 3, 1])
    return [*records, reply(at=at)]

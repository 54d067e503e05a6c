"""Random lesson files, in the layouts that people write."""

import json
from typing import NamedTuple

AWKWARD = [
    "a --- b",
    "---",
    "-----",
    'error: "kiln" #7 [stuck]',
    "it's",
    "back\\slash",
    "bell\x07 and \x1b[31m",
    "two\nlines",
    "a\tb",
    "x\x85y\u2028z\ufeffw",
    "\x7f",
    "日本語 😀",
    "*star",
    "&anchor",
    "yes",
    "null",
    "404",
    "2026-03-01",
    "a, b]",
    "{x}",
    "- dash",
]
_WORDS = ["git push", "rebase", "naïve café", "no-verify", "a/b.py", "𝒳 wide", "lock file"]
_OTHER_FIELDS = [
    ["status: active"],
    ["tags: [a, b]  # flow"],
    ["description: >", "  Folded over", "  two lines."],
    ["notes: |", "  - not an item", "  keywords: no"],
    ["globs: *.py, src/**/*.ts"],
    ["metadata:", "  keywords:", "  - decoy"],
    ["# a comment: with [signs]", ""],
    ["'quoted key': \"é\""],
]
LISTS = ("block", "flow", "flow lines", "anchored", "empty")
OTHERS = ("string", "null", "no keywords", "null match", "no match", "alias", "no header")


class Case(NamedTuple):
    text: str
    keywords: list


def _scalar(rng, word):
    return rng.choice([word, f"'{word}'", json.dumps(word, ensure_ascii=False)])


def _comment(rng):
    return rng.choice(["", "", f"  # note {rng.randrange(999)}, [x]"])


def _keyword_lines(rng, layout, words, indent):
    items = [_scalar(rng, word) for word in words]
    head = f"{indent}keywords:"
    if layout in ("block", "anchored"):
        lines = [head + (" &own" if layout == "anchored" else "") + _comment(rng)]
        dash = indent + " " * rng.choice([0, 2, 4]) + rng.choice(["- ", "-   "])
        for item in items:
            lines += rng.choice([[], [], [""], [f"{indent}# between"]])
            lines.append(dash + item + _comment(rng))
        return lines
    if layout == "flow":
        pad = rng.choice(["", " "])
        comma = rng.choice([", ", ","])
        return [f"{head} [{pad}{comma.join(items)}{rng.choice(['', ','])}{pad}]{_comment(rng)}"]
    if layout == "flow lines":
        commas = [","] * (len(items) - 1) + [rng.choice(["", ","])]
        rows = [f"{indent}  {i}{c}{_comment(rng)}" for i, c in zip(items, commas, strict=True)]
        return [f"{head} [", *rows, f"{indent}]"]
    value = {"empty": " []", "string": f" {items[0]}", "null": "", "alias": " *shared"}
    return [head + value[layout] + _comment(rng)] if layout in value else []


def random_lesson(rng, layout):
    words = rng.sample(_WORDS, 1 if layout == "string" else rng.randint(1, 4))
    indent = " " * rng.choice([1, 2, 4])
    inside = [_keyword_lines(rng, layout, words, indent)]
    if layout == "no keywords" or (layout != "null match" and rng.random() < 0.5):
        inside.insert(rng.randrange(2), [f"{indent}tools: [shell]"])
    fields = rng.sample(_OTHER_FIELDS, rng.randrange(4))
    if layout != "no match":
        match = ["match:" + _comment(rng), *(line for lines in inside for line in lines)]
        fields.insert(rng.randint(0, len(fields)), match)
    if layout == "alias":
        fields.insert(0, [f"shared: &shared [{', '.join(words)}]"])
    header = ["---", *(line for lines in fields for line in lines), "---"]
    body = ["# Title", "", "---", "keywords: [in, the, body]", rng.choice(["", "no line end"])]
    lines = body if layout == "no header" else header + body
    text = rng.choice(["", "", "\ufeff"]) + rng.choice(["\n", "\r\n"]).join(lines)
    has_words = layout in ("block", "flow", "flow lines", "anchored", "string", "alias")
    return Case(text, words if has_words else [])

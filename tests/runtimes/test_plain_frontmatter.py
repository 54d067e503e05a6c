"""claude-hook's shortcut to the fast YAML loader changes no answer."""

import random

import yaml

from lessonlab.lessons import safe_yaml
from lessonlab.runtimes.claude_hook.loading import _PLAIN_LINES

STARTS = ["", "", "-", "-", "match:", "keywords:", "name:", "_:", "on:", "a" * 1100 + ":"]
SIGNS = [*"ab1 \"'-,.[]{}&*!|>%@`?=<~\\#:\t", "---", "...", "é", "\xa0", "\u2028", "\x85", "😀"]
SIGNS += ["\ufeff", "\u3000", "2026-01-01", "0x", "1_0", "yes", "null"]


def outcome(source, loader):
    try:
        return repr(safe_yaml.load(source, loader))
    except safe_yaml.YamlProblem:
        return "refused"


def random_line(rng):
    value = "".join(rng.choices(SIGNS, k=rng.randint(0, 4)))
    ending = rng.choice(["", "", f' "{value}"', f" a{value}", f"  1{value}", f" {value}"])
    return " " * rng.choice([0, 0, 1, 2, 2, 4]) + rng.choice(STARTS) + ending + "\n"


def test_plain_lines_parse_alike_in_both_loaders():
    rng = random.Random(0)
    sources = ("".join(random_line(rng) for _ in range(rng.randint(1, 5))) for _ in range(15_000))
    plain = {source for source in sources if _PLAIN_LINES.fullmatch(source)}
    assert len(plain) > 1_500
    for source in sorted(plain):
        assert outcome(source, safe_yaml.FastLoader) == outcome(source, yaml.SafeLoader), source

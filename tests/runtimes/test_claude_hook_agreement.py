"""claude-hook's vectorised scores, against a plain reference."""

import random

import pytest

from lessonlab.matching import terms
from tests.builders import markdown, timeline, write
from tests.runtimes import plain_reference, random_cases

WORDS = [f"word{n}" for n in range(60)]
WORDS += ["ci", "go", "agents", "tools", "codes", "works", "status", "class", "analysis", "this"]
WORDS += ["branch", "branchs", "word1s", "word2s", "bugs", "bug", "git", "push", "naïve", "Title"]


def text(rng, most=None):
    return " ".join(rng.choices(WORDS, k=rng.randint(0, most or rng.choice([2, 8, 150]))))


def fields(rng):
    found = random_cases.fields(rng)
    found["match"]["keywords"].append(text(rng, 2))
    optional = {
        "name": text(rng, 3).replace(" ", "-"),
        "description": text(rng, 25),
        "when_to_use": text(rng, 8),
        "metadata": rng.choice([{"tags": text(rng, 4).split()}] * 4 + [{"harness": ["gptme"]}]),
    }
    if rng.random() < 0.2:
        found["match"]["session_categories"] = rng.sample(["Code", "triage", "social"], 2)
    return found | {key: value for key, value in optional.items() if rng.random() < 0.5}


@pytest.mark.parametrize("seed", range(30))
def test_the_same_lessons_are_injected_with_the_same_scores(tmp_path, monkeypatch, seed):
    if seed % 2:  # The sparse product, in many blocks.
        monkeypatch.setattr(terms, "_FEW_TEXTS", 0)
        monkeypatch.setattr(terms, "_BLOCK_CELLS", 1)
    rng = random.Random(seed)
    library = {f"lessons/{n:02}.md": fields(rng) for n in range([1, 2, 3, 12, 45][seed % 5])}
    write(tmp_path, {name: markdown(header) for name, header in library.items()})
    records = random_cases.claude_transcript(rng, 45, text)
    category = rng.choice([None, "CODE", "research"])
    expected = plain_reference.claude_hook_injections(library, records, category)
    fired = timeline(tmp_path, "claude-hook", records, category).injections
    assert [(f.line, f.lesson) for f in fired] == [(line, name) for line, name, _ in expected]
    assert [f.score for f in fired] == pytest.approx([row[2] for row in expected], abs=1e-3)

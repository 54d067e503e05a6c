import random

from lessonlab.advice.keywords import phrases
from lessonlab.advice.keywords.candidates import LessonPhrases, PhraseKind
from tests.builders import snapshot, write
from tests.cli.runner import titled


def offers(root, title, body):
    write(root, {"lessons/kiln.md": titled(title, "x", body=body)})
    (lesson,) = snapshot(root).library
    return {text: offer.kind for text, offer in LessonPhrases(lesson).offers.items()}


def test_inflections_share_their_stems():
    assert phrases.stems("run tests") == phrases.stems("Running the tests")


def test_phrases_neither_start_nor_end_with_a_filler():
    assert phrases.phrases("I want to see") == []
    assert "read the file" in phrases.phrases("Want to read the file?")


def test_every_phrase_occurs_in_its_text():
    rng = random.Random(1)
    parts = ["git", "--hard", "the", " ", " ", "\n", ": ", "a.b", "数据", "の", "テスト", "İ", "'"]
    for _ in range(300):
        text = "".join(rng.choices(parts, k=12))
        assert all(phrase in text.lower() for phrase in phrases.phrases(text))


def test_a_lesson_offers_what_it_is_about_without_the_values_in_its_examples(root):
    body = """## Rule
Run `kiln fire --slow-ramp` on a glaze load. A glaze load cracks otherwise.

## Detection
- `error: cone '6' not found in /var/kiln`, or "door interlock failed"

## Pattern
```bash
ls -la  # look around
kiln fire shelf2 && git status
```
"""
    assert offers(root, "Firing a Glaze Load", body) == {
        "door interlock failed": PhraseKind.ERROR,
        "kiln fire --slow-ramp": PhraseKind.COMMAND,
        "--slow-ramp": PhraseKind.FLAG,
        "glaze load": PhraseKind.TERM,
    }

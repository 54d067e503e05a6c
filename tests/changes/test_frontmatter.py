"""An edit changes the intended value, and no other byte."""

import random
import re

import pytest
import yaml

from lessonlab.changes.frontmatter import REPAIRS, drop_field, edit_list, set_field
from lessonlab.changes.splice import Bare, CannotSplice
from lessonlab.errors import LabError
from lessonlab.lessons.formats.match_block import MATCH_LISTS
from tests.changes.layouts import AWKWARD, LISTS, OTHERS, random_lesson


def cases(layout, number=30):
    rng = random.Random(layout)
    return [(random_lesson(rng, layout), rng.choice(AWKWARD), rng) for _ in range(number)]


def fields_of(text):
    """As the runtimes read it: up to the next three dashes, wherever they stand."""
    text = text.removeprefix("\ufeff")
    if not text.startswith("---"):
        return {}
    source = re.sub(r"(?m)^globs: ([^\r\n]*)", r'globs: "\1"', text.split("---")[1])
    return yaml.safe_load(source) or {}


def with_keywords(text, keywords):
    fields = fields_of(text)
    return fields | {"match": (fields.get("match") or {}) | {"keywords": keywords}}


def shared_start(one, other):
    differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def difference(old, new):
    """The one stretch that was taken out, and the one put in its place."""
    start = shared_start(old, new)
    end = shared_start(old[start:][::-1], new[start:][::-1])
    return old[start : len(old) - end], new[start : len(new) - end]


def assert_layout_survives(old, new):
    assert re.findall("# [^\r\n]*", old) == re.findall("# [^\r\n]*", new)
    assert new[new.index("# Title") :] == old[old.index("# Title") :]
    assert new.startswith("\ufeff") == old.startswith("\ufeff")
    assert new.count("\r\n") == (new.count("\n") if "\r\n" in old else 0)


def swap(text, old, new):
    return edit_list(text, MATCH_LISTS["keywords"], [(old, new)])


@pytest.mark.parametrize("layout", LISTS + OTHERS)
def test_adding_a_keyword_changes_only_that_value(layout):
    for (text, words), new, _ in cases(layout):
        result = swap(text, None, new)
        assert fields_of(result) == with_keywords(text, [*words, new])
        assert_layout_survives(text, result)
        assert swap(result, None, new) == result
        if layout not in ("string", "alias"):
            assert difference(text, result)[0] == ""


@pytest.mark.parametrize("layout", LISTS)
def test_adding_then_removing_gives_the_same_bytes(layout):
    for (text, _), new, _ in cases(layout):
        assert swap(swap(text, None, new), new, None) == text


@pytest.mark.parametrize("layout", ["block", "flow", "flow lines", "anchored", "string", "alias"])
def test_removing_keywords_one_by_one_ends_in_an_empty_list(layout):
    for (text, words), _, rng in cases(layout, 20):
        for word in rng.sample(words, len(words)):
            words.remove(word)
            result = swap(text, word, None)
            assert fields_of(result) == with_keywords(text, words)
            assert_layout_survives(text, result)
            if words and layout != "alias":
                assert difference(text, result)[1] == ""
            text = result


@pytest.mark.parametrize("layout", ["block", "flow", "flow lines", "anchored"])
def test_a_replacement_takes_the_place_of_the_old_keyword(layout):
    for (text, words), new, rng in cases(layout):
        old = rng.choice(words)
        result = swap(text, old, new)
        assert fields_of(result) == with_keywords(text, [new if w == old else w for w in words])
        assert difference(text, result)[0].strip("'\"") in old


@pytest.mark.parametrize("layout", LISTS + OTHERS[:-1])
def test_a_field_is_set_and_dropped_without_a_trace(layout):
    for (text, _), value, _ in cases(layout, 12):
        result = set_field(text, "archived_reason", value)
        assert fields_of(result) == fields_of(text) | {"archived_reason": value}
        assert drop_field(result, "archived_reason") == text


@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_a_status_keeps_its_quotes_and_comment(quote):
    text = f"---\nstatus: {quote}active{quote}  # why\n---\n"
    assert set_field(text, "status", Bare("archived")) == text.replace("active", "archived")


def test_an_edit_that_would_change_an_alias_elsewhere_is_refused():
    text = "---\nmatch:\n  keywords: &k [a]\ntags: *k\n---\n"
    with pytest.raises(CannotSplice, match="without changing another value"):
        swap(text, None, "b")


def test_a_keyword_is_removed_from_the_top_level_list_too():
    text = "---\nkeywords: a, b\nmatch:\n  keywords: [a]\n---\n"
    assert fields_of(swap(text, "a", None)) == {"keywords": ["b"], "match": {"keywords": []}}


def test_an_item_below_its_dash_is_removed_with_the_dash():
    text = "---\nmatch:\n  keywords:\n    -\n      a\n    - b\n---\n"
    assert swap(text, "a", None) == "---\nmatch:\n  keywords:\n    - b\n---\n"
    assert swap(text, None, "c") == text.replace("- b\n", '- b\n    - "c"\n')


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("---\nmatch:\n  keywords: 2026-03-01\n---\n", "date"),
        ("---\rstatus: active\r---\r", "carriage return"),
        ("---\nstatus: active\n", "no closing"),
    ],
)
def test_a_refusal_names_its_cause(text, reason):
    with pytest.raises(CannotSplice, match=reason):
        swap(text, None, "b")


@pytest.mark.parametrize(
    ("code", "broken", "mended"),
    [
        ("bad-yaml", "description: use: this\n", 'description: "use: this"\n'),
        ("bad-yaml", "match:\n\tkeywords: [a]\n", "match:\n  keywords: [a]\n"),
        ("dashes", "name: a --- b  # ----\n", 'name: "a -\\u002d- b"  # --\n'),
        ("not-a-list", "match:\n  keywords:\n", "match:\n  keywords: []\n"),
        ("unquoted", "keywords:\n- 404\n- a: b\n", 'keywords:\n- "404"\n- "a: b"\n'),
        ("unquoted", "keywords:\n- fix #7  # why\n", 'keywords:\n- "fix #7"  # why\n'),
        ("status-case", "status: Active\n", "status: active\n"),
        ("status-nested", "match:\n  status: draft\n", "match: {}\nstatus: draft\n"),
        ("outside-match", "keywords: a\n", 'keywords: a\nmatch:\n  keywords:\n    - "a"\n'),
    ],
)
def test_each_repair_has_one_result(code, broken, mended):
    assert REPAIRS[code](f"---\n{broken}---\nBody\n") == f"---\n{mended}---\nBody\n"


def test_a_line_near_the_size_limit_is_repaired():
    """With a pattern that backtracks, this would not end."""
    gap = " " * 400_000
    text = f"---\nname: a: b{gap}c\nkeywords:\n- a{gap}b\n---\n"
    assert REPAIRS["bad-yaml"](text) == text.replace(f"a: b{gap}c", f'"a: b{gap}c"')


def test_the_fence_repair_uncovers_the_frontmatter():
    assert REPAIRS["fence"]("\ufeff\n----\na: b\n----\nBody\n") == "---\na: b\n---\nBody\n"


DAMAGE = [*"[]{}:,-#&*!|>?'\"\n\t\r \0%", "\n  ", "\n- ", "<<: ", "*own", "? ", "!!set ", "1: "]
DAMAGE += ["2026-03-01", "!!binary ", "\nmatch: 7\n", "\nkeywords: 7\n", "\n...\n", "\x85", ".nan"]


def damaged(rng, text):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(4, max(text.find("# Title"), 5))
        text = text[:at] + rng.choice(["", *DAMAGE]) + text[at + rng.choice([0, 0, 1, 9]) :]
    return text


def test_damaged_frontmatter_is_edited_or_refused_but_never_crashes():
    rng = random.Random(1)
    outcomes = set()
    for _ in range(500):
        text, words = random_lesson(rng, rng.choice(LISTS + OTHERS))
        text = damaged(rng, text)
        old = rng.choice([*words, None])
        for edit, *arguments in (
            (swap, old, rng.choice([None, "new"])),
            (set_field, "status", Bare("archived")),
            (drop_field, "match", "keywords"),
            (rng.choice(list(REPAIRS.values())),),
        ):
            try:
                outcomes.add(type(edit(text, *arguments)))
            except LabError as error:
                outcomes.add(type(error))
    assert outcomes == {str, CannotSplice}


def test_a_repair_reads_past_an_unquoted_cursor_glob():
    text = "---\nglobs: *.py\nstatus: Draft\n---\n"
    assert REPAIRS["status-case"](text) == text.replace("Draft", "draft")

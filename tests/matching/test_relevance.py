"""The score of one moment and one lesson."""

import random
import re
import subprocess
import sys
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlab.matching.relevance import batch, score
from lessonlab.matching.relevance.texts import (
    SAID_SOURCES,
    LessonText,
    MomentText,
    lesson_weights,
    moment_weights,
)
from lessonlab.matching.relevance.words import split_words, terms
from lessonlab.transcripts.session import Source

LEASE = LessonText(
    "force-with-lease",
    "Overwrite a branch only with a lease",
    "",
    "## Rule\nWhen a push is rejected, read the remote commits first.\n\n"
    "## Outcome\nNo colleague loses an afternoon.\n",
)
WORDS = ["push", "Rejected", "the", "file", "404", "/tmp/remote/", "lease", "分支", "é", "\ud800"]
texts = st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=12).map(" ".join)


def relevance(said, seen="", lesson=LEASE, discounts=None):
    moment = moment_weights(MomentText(said, seen))
    return score.probability(score.similarity(moment, lesson_weights(lesson), discounts or {}))


def test_a_lesson_is_relevant_in_its_own_situation_only():
    assert relevance("My push was rejected by the remote.") > 0.5
    assert relevance("Make the footer blue.") < 0.01
    assert relevance("") < 0.01


def test_inflections_letter_case_and_stop_words_make_no_difference():
    assert terms("Pushes were REJECTED") == terms("push rejects")


def test_an_accent_counts_the_same_as_a_separate_character():
    assert terms("cafe\u0301 ferme\u0301") == terms("caf\xe9 ferm\xe9")


def test_the_order_of_words_counts():
    assert relevance("remote commits") > relevance("commits remote")


def test_the_rule_counts_for_more_than_the_outcome():
    assert relevance("remote") > relevance("colleague") > relevance("footer")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_line_endings_make_no_difference(newline):
    saved = LEASE._replace(body=LEASE.body.replace("\n", newline))
    assert lesson_weights(saved) == lesson_weights(LEASE)


def test_what_is_said_counts_for_more_than_what_is_seen():
    assert relevance("push rejected", "blue footer") > relevance("blue footer", "push rejected")


def test_source_marks_part_what_is_said_from_what_is_seen():
    marks = [(0, Source.TOOL_INPUT), (3, Source.TOOL_OUTPUT), (6, Source.AGENT)]
    assert MomentText.of("ls a.bSo.", marks) == MomentText("ls \nSo.", "a.b")
    assert SAID_SOURCES == (Source.USER, Source.AGENT, Source.TOOL_INPUT)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("cat /home/ada/work/notes.md", ["cat", "notes", "md"]),
        ("~/work/notes.md", ["notes", "md"]),
        (r"C:\Users\ada\notes.md", ["c", "notes", "md"]),
        ("gh api repos/x/pulls", ["gh", "api", "repos", "x", "pulls"]),
        ("https://example.org/pull/1", ["https", "example", "org", "pull", "1"]),
        ("snake_case ✓ Größe", ["snake", "case", "größe"]),
    ],
)
def test_only_absolute_paths_lose_their_folders(text, words):
    assert split_words(text) == words


def test_both_ends_of_a_long_text_are_read():
    filler = "blah " * 100_000
    assert relevance(f"push rejected {filler}") > 0.1
    assert relevance(f"{filler} push rejected") > 0.1
    assert relevance(f"{filler} push rejected {filler}") < 0.01


@pytest.mark.parametrize(
    ("rule", "apt", "other"),
    [
        ("推送被拒绝时，先查看远程提交。", "我的推送被拒绝了", "把页脚改成蓝色"),
        ("プッシュが拒否されたら履歴を読む。", "プッシュが拒否されました", "背景を青にして"),
    ],
)
def test_languages_without_spaces_are_scored(rule, apt, other):
    lesson = LessonText("rule", "", "", rule)
    assert relevance(apt, lesson=lesson) > 0.5
    assert relevance(other, lesson=lesson) < 0.1


def test_a_word_that_is_everywhere_counts_for_less():
    history = [MomentText(f"remote job{n}") for n in range(500)]
    library = [lesson_weights(LessonText(f"topic{n}", "", "", "remote")) for n in range(50)]
    for discounts in (score.count_discounts(history, []), score.count_discounts([], library)):
        assert relevance("remote", discounts=discounts) < relevance("remote") / 2
        assert relevance("lease", discounts=discounts) == relevance("lease")


def test_a_few_texts_cannot_make_a_word_common():
    said = "My push was rejected by the remote."
    discounts = score.count_discounts([MomentText(said)] * 3, [lesson_weights(LEASE)])
    assert relevance(said, discounts=discounts) > 0.9 * relevance(said)


def test_a_trigger_is_as_specific_as_the_telling_words_that_it_spells_out():
    assert score.specificity("git", "git", {}) == 1
    assert score.specificity("the detached HEAD", "the detached head", {}) == 2
    assert score.specificity("push.*fail", "push origin main branch fail", {}) == 2
    assert score.probability(0.1, 2) > score.probability(0.1, 1) > score.probability(0.1)


def test_the_words_behind_a_score_are_the_moments_own():
    moment = MomentText("Pushes get the blue footer", "remote commits")
    words = score.words_behind(moment, lesson_weights(LEASE), {})
    assert words == ["pushes", "remote commits"]


@given(st.text("aZ9_ .-→✓│😀é\u0301\u0338=ß\ud800"))
def test_words_are_the_runs_of_letters_and_digits_whatever_else_is_there(text):
    assert split_words(text) == re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text.lower()))


@given(st.lists(st.builds(MomentText, texts, texts), max_size=6), texts)
def test_many_at_once_score_as_each_alone(moments, body):
    lesson = lesson_weights(LessonText("", "", "", body))
    discounts = score.count_discounts(moments * 5, [lesson])
    alone = [score.similarity(moment_weights(moment), lesson, discounts) for moment in moments]
    vector = batch.LessonVector.of(lesson, discounts)
    index = batch.MomentIndex(batch.postings_of(moments), len(moments))
    assert batch.similarities(moments, len(moments), vector) == pytest.approx(alone, abs=1e-6)
    assert index.similarities(vector) == pytest.approx(alone, abs=1e-6)
    expected = [score.probability(similarity) for similarity in alone]
    assert batch.probabilities(np.array(alone)) == pytest.approx(expected)


@pytest.mark.parametrize("moment_count", [0, 40, 1500])
def test_a_library_at_once_scores_as_each_lesson_alone(moment_count):
    rng = random.Random(3)
    vocabulary = [f"word{number}" for number in range(300)]

    def text(size):
        return " ".join(rng.choices(vocabulary, k=size))

    moments = [MomentText(text(8), text(20)) for _ in range(moment_count)]
    weights = [lesson_weights(LessonText("", "", "", text(size))) for size in range(150)]
    lessons = [batch.LessonVector.of(own, {}) for own in weights]
    index = batch.MomentIndex(batch.postings_of(moments), moment_count)
    alone = np.array([index.similarities(lesson) for lesson in lessons])
    lesson, moment = np.nonzero(alone >= 0.1)

    pairs, similarities = index.similar_pairs(lessons, 0.1)
    assert bool(len(pairs)) == bool(moment_count)
    assert pairs.tolist() == ((lesson << 32) + moment).tolist()
    # Processors that fuse a product and a sum round once less.
    assert similarities == pytest.approx(alone[lesson, moment], rel=1e-14)


def test_a_windows_path_loses_its_folders_too():
    assert split_words(r"open C:\Users\ada\notes.md in src\app") == [
        *("open", "c", "notes", "md"),
        *("in", "src", "app"),
    ]


def test_rows_keep_their_numbers_across_blocks():
    moments = [MomentText("footer")] * 3000
    moments[2500] = MomentText("push rejected")
    vector = batch.LessonVector.of(lesson_weights(LEASE), {})
    assert np.flatnonzero(batch.similarities(moments, 3000, vector)).tolist() == [2500]


def test_a_hook_can_score_without_heavy_imports():
    code = "import sys, lessonlab.matching.relevance.score; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "msgspec", "dataclasses"}.isdisjoint(modules)

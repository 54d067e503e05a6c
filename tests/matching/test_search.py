"""Searching the index gives what `re` gives on each step's text."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lessonlab.matching import search
from lessonlab.matching.hits import Matches
from lessonlab.matching.search import find_hits, first_hits, matches
from lessonlab.replay import cache
from lessonlab.replay.searcher import Searcher, queries_for
from lessonlab.runtimes.claude_code.hook import SUGGESTED_WIRING
from lessonlab.runtimes.model import Channel
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.transcripts.masking import MASK
from tests.builders import (
    history_of,
    ids,
    markdown,
    prompt,
    reply,
    said,
    session_of,
    tally_of,
    timeline,
    write,
)
from tests.runtimes import plain_reference, random_cases

HITS = {
    Channel.KEYWORD: plain_reference.keyword_hits,
    Channel.PATTERN: plain_reference.pattern_hits,
    Channel.SKILL_NAME: plain_reference.name_hits,
}
AWKWARD = "aab  \n-—sSſıIİ\u0307σςΣι\u0345é\u212ak😀"


COPIED_RUNTIMES = ("gptme", "claude-hook", "gptme-hook")
"""Those that the plain reference describes."""


@pytest.fixture(autouse=True, params=["small", "large"])
def corpus_size(request, monkeypatch):
    """Each test also runs by the ways that only a large corpus takes."""
    if request.param == "large":
        for name in ("_TINY_CORPUS", "_LARGE_CORPUS", "_TELLING_WILDCARD"):
            monkeypatch.setattr(search, name, 0)


def plainly_matches(runtime, channel, trigger, records):
    steps = plain_reference.step_texts(runtime, records)
    return any(HITS[channel](runtime, trigger, text) for _, text, _ in steps)


def assert_search_is_exact(runtime, triggers, transcripts):
    rules = RUNTIMES[runtime]
    corpus = rules.corpus([rules.pieces(session_of(t), SUGGESTED_WIRING) for t in transcripts])
    own_from = corpus.session_piece[:-1]
    queries = [rules.trigger(channel, text).query for channel, text in triggers]
    together = find_hits(corpus, queries)
    for (channel, text), query in zip(triggers, queries, strict=True):
        wanted = [
            n for n, t in enumerate(transcripts) if plainly_matches(runtime, channel, text, t)
        ]
        for hits in (together[query], first_hits(corpus, query, own_from)):
            found = Matches.unpack(matches(corpus, [query], [hits], own_from)).session
            assert sorted(found.tolist()) == wanted, (channel, text)


def transcript(rng, runtime, length):
    make = random_cases.gptme_log if runtime == "gptme" else random_cases.claude_transcript
    return make(rng, length)


def excerpt_of_a_step(rng, runtime, records):
    """A trigger cut from real text, so that it often lies across several messages."""
    _, text, _ = rng.choice(plain_reference.step_texts(runtime, records) or [(0, "git", 0)])
    start = rng.randrange(len(text))
    letters = list(text[start : start + rng.choice([3, 12, 40, 90])])
    if rng.random() < 0.5:
        letters[rng.randrange(len(letters))] = "*"
    return rng.choice([Channel.KEYWORD, Channel.KEYWORD, Channel.SKILL_NAME]), "".join(letters)


def random_pattern(rng):
    atoms = [*random_cases.WORDS[:12], r"\w+", r"\b", r"\B", ".*", ".", r"\s", r"\W+", "^", "$"]
    atoms += [" ", " ", " ", "(git|a)", "(?:push )?", r"[^\n]", "(?=t)", r"\n", "(lock|)", "ſ", "Σ"]
    return "".join(rng.choices(atoms, k=rng.randint(1, 4)))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("runtime", COPIED_RUNTIMES)
def test_triggers_in_random_conversations(runtime, seed, monkeypatch):
    monkeypatch.setattr(search, "_BYTES_AT_A_TIME", 10 ** (seed + 1))
    rng = random.Random(seed)
    transcripts = [transcript(rng, runtime, rng.choice([1, 3, 8, 25])) for _ in range(10)]
    triggers = [excerpt_of_a_step(rng, runtime, rng.choice(transcripts)) for _ in range(40)]
    triggers += [(Channel.KEYWORD, random_cases.keyword(rng)) for _ in range(20)]
    patterns = random_cases.PATTERNS + [random_pattern(rng) for _ in range(20)]
    assert_search_is_exact(
        runtime, triggers + [(Channel.PATTERN, p) for p in patterns], transcripts
    )


@settings(max_examples=120)
@given(
    texts=st.lists(st.text(AWKWARD, max_size=5), min_size=1, max_size=14),
    triggers=st.lists(st.text(AWKWARD + "***", min_size=1, max_size=4), min_size=1, max_size=6),
)
def test_case_folding_and_message_boundaries(texts, triggers):
    log = [said(("user", "assistant", "user", "system")[n % 4], t) for n, t in enumerate(texts)]
    pairs = [(channel, text) for text in triggers for channel in HITS]
    assert_search_is_exact("gptme", pairs, [[*log, said("assistant", "")]])
    assert_search_is_exact("claude-hook", pairs, [[prompt(text), reply()] for text in texts])


def test_a_phrase_never_runs_from_one_session_into_the_next():
    logs = [[said("user", text), said("assistant", "")] for text in ("git", "push")]
    triggers = [(Channel.KEYWORD, "git push"), (Channel.KEYWORD, "git*push")]
    assert_search_is_exact("gptme", [*triggers, (Channel.PATTERN, "git.?push")], logs)


def test_a_phrase_across_a_boundary_may_have_very_long_words():
    log = [said("user", "start " + "a" * 500), said("user", "b" * 500 + " end")]
    triggers = [(Channel.KEYWORD, "start a* *b end"), (Channel.KEYWORD, "start a* end")]
    assert_search_is_exact("gptme", triggers, [[*log, said("assistant", "")]])


@pytest.mark.parametrize("runtime", ["gptme", "claude-hook"])
def test_a_wildcard_finds_its_match_in_or_after_a_long_word(runtime):
    texts = [f"{letter * 300}{end}" for letter in "aé" for end in (" b", " ab", "b", "—éb", "-a-b")]
    keywords = ("a*b", "é*b", "a*-b", "aa*a*b", "a-*b", "é—*b")
    transcripts = [[prompt(text), reply()] for text in texts]
    if runtime == "gptme":
        transcripts = [[said("user", text), said("assistant", "")] for text in texts]
    assert_search_is_exact(runtime, [(Channel.KEYWORD, k) for k in keywords], transcripts)


@pytest.fixture(params=COPIED_RUNTIMES)
def past(request, tmp_path, monkeypatch):
    """(runtime, transcripts by id, history) over several shards."""
    runtime, rng = request.param, random.Random(7)
    monkeypatch.setattr(cache, "SHARD_BYTES", 15_000)
    transcripts = {f"s{n:02}": transcript(rng, runtime, rng.choice([0, 5, 30])) for n in range(24)}
    write(tmp_path, {f"logs/{name}.jsonl": records for name, records in transcripts.items()})
    history = history_of(tmp_path, runtime=runtime)
    assert len(history.segments) > 1
    return runtime, transcripts, history


def test_each_keystroke_finds_the_same_sessions(past):
    runtime, transcripts, history = past
    searcher, rng = Searcher(history), random.Random(1)
    words = (rng.choices(random_cases.WORDS, k=2) for _ in range(8))
    starred = [f"{first[:2]}* {second}" for first, second in words]
    for keyword in [
        "**git *ush",
        "g* p*h",
        "git * a",
        "t*t",
        *starred,
        *(random_cases.keyword(rng) for _ in range(6)),
    ]:
        for typed in (keyword[:size] for size in range(len(keyword) + 1)):
            queries = queries_for(Channel.KEYWORD, [typed])
            pieces = searcher.pieces(queries)
            sessions = np.flatnonzero(pieces >= 0).tolist()
            assert ids(history, sessions) == [
                name
                for name, records in transcripts.items()
                if plainly_matches(runtime, Channel.KEYWORD, typed, records)
            ]
            for session in sessions if typed.strip("* ") else ():
                hit = searcher.example(session, pieces[session], queries).excerpt.hit
                assert MASK in hit or plain_reference.keyword_hits(runtime, typed, f" {hit} ")


def test_the_tally_equals_one_replay_for_each_session(past, tmp_path):
    runtime, transcripts, history = past
    rng = random.Random(2)
    library = {f"lessons/{n:02}.md": random_cases.fields(rng) for n in range(40)}
    for fields in library.values():
        fields["match"].pop("tools", None)
    write(tmp_path, {name: markdown(fields) for name, fields in library.items()})
    fired = {
        name: {firing.lesson for firing in timeline(tmp_path, runtime, records).injections}
        for name, records in transcripts.items()
    }
    texts = {
        name: [text for _, text, _ in plain_reference.step_texts(runtime, records)]
        for name, records in transcripts.items()
    }
    fresh, cached = tally_of(tmp_path, history), tally_of(tmp_path, history)
    for lesson, fields in library.items():
        matched = [
            name
            for name in transcripts
            if any(plain_reference.trigger_score(runtime, fields, text) for text in texts[name])
        ]
        for tally in (fresh, cached):
            assert ids(history, tally.matched(lesson)) == matched
            sessions = ids(history, tally.injections_of(lesson)["session"])
            assert sessions == [name for name in transcripts if lesson in fired[name]]

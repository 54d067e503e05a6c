"""Joining transcripts, logs and records, and counting what did not join."""

import json
import math
import random

import pytest

from tests.builders import EPOCH, prompt, reply, said, stamp, write
from tests.outcomes.histories import (
    DROPOUT,
    PULL,
    QUOTE,
    RECORDS,
    TRAJECTORIES,
    attachment,
    counts,
    entry,
    graded,
    logged,
    roll,
    runs_of,
    study_of,
)

UUID = "1234abcd-0000-4000-8000-000000000000"
CLAUDE = [prompt("Hi"), reply()]
GPTME = [said("user", "Hi"), said("assistant", "Ho")]
CODEX = [
    {"type": "session_meta", "payload": {"id": UUID}},
    {
        "type": "response_item",
        "payload": {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": "Ho"}],
        },
    },
]
ROLLOUT = f"rollout-2026-05-28T10-00-00-{UUID}.jsonl"
DATED, NAMED = "2026-05-28-red-fox/conversation.jsonl", "my-long-name/conversation.jsonl"


@pytest.mark.parametrize(
    ("file", "lines", "record", "joins"),
    [
        (f"{UUID}.jsonl", CLAUDE, {"trajectory_path": f"C:\\old\\{UUID}.jsonl"}, True),
        (f"{UUID}.jsonl", CLAUDE, {"journal_path": f"/old/{UUID}.jsonl"}, True),
        (f"{UUID}.jsonl", CLAUDE, {"session_id": UUID}, True),
        (f"{UUID}.jsonl", CLAUDE, {"session_name": UUID[:8]}, True),
        (f"{UUID}.jsonl", CLAUDE, {"session_id": UUID[:8]}, False),
        (f"{UUID}.jsonl", CLAUDE, {"session_name": UUID[:8], "trajectory_path": "x.jsonl"}, False),
        (DATED, GPTME, {"trajectory_path": f"/old/{DATED}"}, True),
        (DATED, GPTME, {"trajectory_path": "/old/2026-05-28-red-fox/"}, True),
        (DATED, GPTME, {"session_name": "red-fox"}, True),
        (NAMED, GPTME, {"session_name": "my-long-name"}, True),
        (ROLLOUT, CODEX, {"trajectory_path": f"/old/{ROLLOUT}"}, True),
        (ROLLOUT, CODEX, {"session_id": UUID}, True),
    ],
)
def test_a_record_finds_its_transcript(root, file, lines, record, joins):
    study = study_of(root, {f"logs/{file}": lines, RECORDS: [record | {"trajectory_grade": 0.7}]})
    (run,) = (run for run in study.ledger.runs if run.number is not None)
    assert run.rewards == ({"trajectory_grade": 0.7} if joins else {})


def test_a_name_that_fits_two_sessions_joins_neither(root):
    files = {f"logs/2026-05-{day}-fox/conversation.jsonl": GPTME for day in (27, 28)}
    study = study_of(root, files | {RECORDS: [{"session_name": "fox", "trajectory_grade": 1}]})
    assert counts(study, "session records") == (1, 0, {"no log of its injections": 1})


def test_each_scale_is_kept_apart(root):
    grades = {"Harm": 0.9, "alignment": None}
    records = [
        graded("a", 0.0, outcome="noop", grades=grades, llm_judge_score=0.4),
        graded("b", "n/a", outcome="unknown"),
        graded("c", "0.75"),
    ]
    runs = runs_of(study_of(root, {RECORDS: records}))
    assert runs["a"].rewards == {"trajectory_grade": 0, "outcome": 0, "harm": 0.9, "alignment": 0.4}
    assert (runs["b"].rewards, runs["c"].rewards) == ({}, {"trajectory_grade": 0.75})


def test_every_row_is_joined_or_left_out_for_a_reason(root, home):
    write(home, {".local/share/gptme-sessions/session-records.jsonl": [graded("theirs")]})
    records = [
        graded("a"),
        graded("a", None),
        graded("a", duplicate_of="x"),
        graded("ungraded", None, outcome="productive"),
        graded("unlogged", harness="codex"),
    ]
    lines = [logged("a", PULL, QUOTE), logged("unknown", PULL), logged("lost", PULL), logged("a")]
    files = {
        RECORDS: "".join(json.dumps(record) + "\n" for record in records) + '{"session_id": "cu',
        TRAJECTORIES: [*lines, logged("ungraded", PULL), logged("a", PULL) | {"ts": None}],
        DROPOUT: [roll("a"), roll("ungraded"), roll("a", epsilon=None)],
    }
    study = study_of(root, files)
    reasons = [
        "damaged line",
        "marked as a duplicate",
        "of another workspace",
        "another record of the same session",
        "no log of its injections",
        "no trajectory_grade",
    ]
    assert counts(study, "session records") == (7, 1, dict.fromkeys(reasons, 1))
    assert study.effects.sessions == 1
    reasons = [
        "no session id",
        "no time",
        "names no lesson",
        "neither a transcript nor a reward joins its session",
    ]
    assert counts(study, "lesson-trajectories") == (7, 3, dict.fromkeys(reasons, 1))
    reasons = ["no epsilon", "no reward joins its session"]
    assert counts(study, "dropout rolls") == (3, 1, dict.fromkeys(reasons, 1))


def telemetry(name, **extra):
    fields = {"match_type": "skill_name", "injection_point": "PreToolUse"}
    return fields | {"lesson_file": f"/x/{name}", "timestamp_inject": stamp(1), **extra}


def test_an_injection_in_three_logs_counts_once(root, home):
    write(home, {f"cc-session-{s}-lessons.jsonl": [telemetry(PULL)] for s in ("a", "theirs")})
    files = {
        "logs/a.jsonl": [prompt("Hi"), attachment(PULL, 2), reply(at=3)],
        TRAJECTORIES: [logged("a", PULL, at=1)],
    }
    study = study_of(root, files)
    (injection,) = runs_of(study)["a"].injections[PULL]
    assert (injection.line, injection.channel, injection.time) == (2, "skill name", EPOCH + 1)
    assert counts(study, "injections in transcripts") == (1, 1, {})
    for source in ("lesson-trajectories", "telemetry"):
        assert counts(study, source) == (1, 0, {"also in another log": 1})


def test_a_row_without_a_time_does_not_erase_the_sessions(root, home):
    write(home, {"cc-session-a-lessons.jsonl": [telemetry(PULL, timestamp_inject=None)]})
    assert runs_of(study_of(root, {"logs/a.jsonl": CLAUDE}))["a"].time == EPOCH


def test_no_log_means_unknown_unless_the_hook_was_logging_then(root):
    times = {"day before": -86400, "same day": 600, "month after": 30 * 86400}
    files = {f"logs/{name}.jsonl": [prompt("Hi", at), reply(at=at)] for name, at in times.items()}
    files |= {f"logs/{DATED}": GPTME, f"logs/{ROLLOUT}": CODEX}

    def known(more):
        return {run.key for run in study_of(root, files | more).ledger.runs if run.is_logged}

    assert known({}) == {"2026-05-28-red-fox"}
    assert known({TRAJECTORIES: [logged("a", PULL)]}) == {"2026-05-28-red-fox", "a", "same day"}


def draws_of(run):
    return {name: (draw.kept, draw.epsilon, draw.time) for name, draw in run.first_draws.items()}


def test_the_oldest_dropout_format_takes_the_kept_from_the_trajectories(root):
    early = "lessons/before-dropout.md"
    files = {
        DROPOUT: [roll("a", PULL, at=100), roll("a", QUOTE, at=110)],
        TRAJECTORIES: [
            logged("a", early),
            logged("a", QUOTE, at=100.1),
            logged("a", PULL, at=110.1),
        ],
        "logs/a.jsonl": [prompt("Hi"), attachment(QUOTE, at=200), reply(at=201)],
    }
    assert draws_of(runs_of(study_of(root, files))["a"]) == {
        PULL: (False, 0.2, EPOCH + 100),
        QUOTE: (True, 0.2, EPOCH + 100),
        early: (True, 0.0, EPOCH),
    }


@pytest.mark.parametrize(
    "extra", [{}, {"assignment_id": "x", "event": "PreToolUse"}], ids=["gptme", "later hook"]
)
def test_the_newer_dropout_formats_list_the_kept_with_their_own_rates(root, extra):
    rolls = [
        roll("a", PULL, matched=[entry(QUOTE, effective_epsilon=0.05)], **extra),
        roll("a", QUOTE, at=5, matched=[entry(PULL, effective_epsilon=0.2)], **extra),
    ]
    run = runs_of(study_of(root, {DROPOUT: rolls}))["a"]
    assert draws_of(run) == {PULL: (False, 0.2, EPOCH), QUOTE: (True, 0.05, EPOCH)}
    assert run.injections.keys() == {PULL, QUOTE}


def test_a_time_window_applies_to_every_source(root):
    times = {"old": -30 * 86400, "new": 0}
    files = {f"logs/{name}.jsonl": [prompt("Hi", at), reply(at=at)] for name, at in times.items()}
    files |= {
        RECORDS: [graded(name, at=at) for name, at in times.items()],
        TRAJECTORIES: [logged(name, PULL, at=at) for name, at in times.items()],
        DROPOUT: [roll(name, at=at) for name, at in times.items()],
        "journal/2026-04-01.md": "",
        "journal/2026-05-28.md": "",
    }
    study = study_of(root, files, "since = 2026-05-20")
    assert list(runs_of(study)) == ["new"]
    for source in ("transcripts", "session records", "lesson-trajectories", "dropout rolls"):
        assert counts(study, source) == (2, 1, {"outside the time window": 1})
    assert counts(study, "journal entries") == (2, 1, {"outside the time window": 1})


ODD = [None, True, -1, 1e308, 10**400, math.nan, "", "/", "\0", "\ud83d", [], [[]], [{}], {"a": {}}]


def spoiled(rng, value):
    if rng.random() < 0.1:
        return rng.choice(ODD)
    if isinstance(value, dict):
        return {key: spoiled(rng, item) for key, item in value.items()}
    return [spoiled(rng, item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("seed", range(6))
def test_logs_with_any_value_in_any_field_are_read_and_add_up(root, home, seed):
    rng, ids = random.Random(seed), [f"s{n}" for n in range(200)]
    more = {"grades": {"harm": 1}, "duration_seconds": 9, "journal_path": "a.md", "model": "m"}
    files = {
        RECORDS: [graded(s, rng.random(), **more) for s in ids],
        TRAJECTORIES: [logged(s, rng.choice([PULL, QUOTE]), matched_by=["a"]) for s in ids],
        DROPOUT: [roll(s, PULL) for s in ids[::3]]
        + [roll(s, matched=[entry(PULL, effective_epsilon=0.1)]) for s in ids[1::3]],
        "logs/s1.jsonl": [prompt("push rejected"), reply()],
        home / "cc-session-s1-lessons.jsonl": [telemetry(PULL)] * 30,
    }
    files = {name: [spoiled(rng, row) for row in rows] for name, rows in files.items()}
    study = study_of(root, files | {"journal/2026-05-28/autonomous-session-s2.md": "outcome: noop"})
    assert counts(study, "session records")[:2] == (200, study.effects.sessions)
    assert all(0 <= tally.joined <= tally.read for tally in study.ledger.inputs)
    assert math.isfinite(study.effects.pooled.p)
    assert study.usage.total.used == 0 and study.recall.groups["monitoring"].should_fire == 0

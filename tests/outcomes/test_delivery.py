"""Figures count what reached the model."""

from lessonlab.outcomes.rewards import RewardSample
from lessonlab.study.caveats import caveats
from lessonlab.study.table import table_rows
from tests.builders import markdown, prompt, reply, stamp
from tests.outcomes.histories import (
    HOOK,
    PULL,
    QUOTE,
    RECORDS,
    TRAJECTORIES,
    graded,
    logged,
    runs_of,
    study_of,
)

LONG = HOOK | {
    PULL: markdown({"match": {"keywords": ["rejec", "push"]}}, "# Pull First\n" + "x" * 9000),
    QUOTE: markdown({"match": {"keywords": ["spac"]}}, "# Quote Paths\n" + "x" * 3000),
}
BOTH = [prompt("push rejected, spaces"), reply("See quote.md", at=5)]


def test_the_table_keeps_emitted_apart_from_arrived(root):
    study = study_of(
        root, LONG | {"logs/a.jsonl": BOTH, "logs/b.jsonl": [prompt("spaces"), reply()]}
    )
    rows = {row.lesson: row for row in table_rows(study, study)}
    pull, quote = rows[PULL], rows[QUOTE]
    assert (pull.injected_sessions, pull.delivered_sessions, pull.cut_sessions) == (1, 1, 1)
    assert (quote.injected_sessions, quote.delivered_sessions, quote.delivery_rate) == (2, 1, 0.5)
    assert pull.tokens < 2000 / 3
    assert quote.tokens == study.snapshot.loaded("claude-hook").tokens[QUOTE]
    assert any("(1 lost and 1 cut, of 3)" in note for note in caveats(study))


def test_use_loo_and_recall_leave_out_what_the_hook_logged_and_the_client_cut_off(root):
    logs = {TRAJECTORIES: [logged("a", PULL, QUOTE)], RECORDS: [graded("a", category="code")]}
    study = study_of(root, LONG | logs | {"logs/a.jsonl": BOTH})
    assert list(study.usage.by_lesson) == [PULL]
    assert study.usage.left_out == {"it never reached the model": 1}
    assert dict(RewardSample(study.ledger.runs, ("trajectory_grade",)).exposed) == {PULL: [0]}
    assert study.recall.groups["counted"].causes == {"cut off by the client": 1}


def test_a_transcript_that_shows_the_cut_outranks_todays_lengths(root):
    preview = f"## Matched Lessons\n\n### Pull\n*Source: /srv/{PULL}*\n\nPull bef\n...\n"
    text = f"<persisted-output>\nOutput too large (24KB).\n\nPreview (first 2KB):\n{preview}"
    details = {"type": "hook_additional_context", "content": [text + "</persisted-output>"]}
    shown = {"type": "attachment", "timestamp": stamp(0), "attachment": details}
    files = {"logs/a.jsonl": [*BOTH, shown], TRAJECTORIES: [logged("a", PULL, QUOTE)]}
    run = runs_of(study_of(root, HOOK | files))["a"]
    found = {name: [entry.delivery.label for entry in own] for name, own in run.injections.items()}
    assert found == {PULL: ["cut"], QUOTE: ["lost"]}


def test_the_dates_of_history_and_claude_codes_clean_up_are_told(root, monkeypatch):
    files = {"logs/a.jsonl": [prompt("a", at=-40000), reply(at=5 * 86400 - 40000)]}
    files[".claude/settings.local.json"] = '{"cleanupPeriodDays": 90}'
    assert not any("History covers" in note for note in caveats(study_of(root, files)))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(root))
    (root / "projects").symlink_to("logs")
    (note,) = (note for note in caveats(study_of(root, files)) if "History covers" in note)
    assert "2026-05-28 to 2026-06-02" in note
    assert "after 90 days" in note

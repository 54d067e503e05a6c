import pytest
from pytest import approx

from lessonlab.text import day
from tests.builders import EPOCH
from tests.outcomes.histories import (
    PULL,
    RECORDS,
    TRAJECTORIES,
    counts,
    graded,
    logged,
    runs_of,
    study_of,
)


def entries(root, files):
    return study_of(root, {f"journal/{name}": text for name, text in files.items()}).ledger.journal


def test_every_layout_is_read_and_the_rest_is_counted(root):
    names = ["/240000-topic", "/topic", "/autonomous-session-e1c2", "-topic", ""]
    files = {f"journal/2026-03-01{name}.md": "Text." for name in names}
    files |= {f"journal/{name}.md": "" for name in ("templates/2026-01-01", "README", "ideas")}
    study = study_of(root, files | {"journal/2026-03-02.md": "é".encode("utf-16")})
    assert [entry.date for entry in study.ledger.journal] == ["2026-03-01"] * 5
    left_out = {"no date in its path": 1, "unreadable, or not UTF-8": 1}
    assert counts(study, "journal entries") == (7, 5, left_out)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\noutcome: productive\n---\n", ("productive", 0, 0, 0.5)),
        ("-\xa0Outcome:\xa0partial", ("partial", 0, 0, 0.3)),
        ('\ufeffOutcome: "Blocked"\r\n', ("blocked", 0, 0, 0.1)),
        ("# T\n```yaml\ncategory: code\noutcome: noop\n```\n", ("noop", 0, 0, 0)),
        ("**Outcome**: partial\nCommitted abc1234.", ("partial", 1, 0, 0.4)),
        ("**Outcome:** ✅ Completed\nOpened PR #12", ("completed", 0, 1, 0.6)),
        ("## Commits\n- `abc1234` one\n- abc1234def again\n- 99ff00e", (None, 2, 0, 0.7)),
        ("Merged PR a/b#3, https://example.org/a/b/pull/3 and PR 4", (None, 0, 2, 0.7)),
        ("Nothing to do: a no-op.", ("noop", 0, 0, 0)),
        ("---\ntitle: Note\npermalink: x\n---\nThought.", (None, 0, 0, None)),
        ("Created project-42 and a process2 file. Read PR", (None, 0, 0, None)),
        ("Read the files of PR #9.", (None, 0, 0, None)),
        ("No commit in run 1234abcd-0000-4000-8000-00000000000a", (None, 0, 0, None)),
    ],
)
def test_an_entry_is_scored_by_its_outcome_and_work(root, text, expected):
    (entry,) = entries(root, {"2026-03-01/a.md": text})
    assert (entry.outcome, entry.commits, entry.pull_requests, entry.effectiveness) == expected


def test_a_days_file_is_cut_into_its_sessions(root):
    text = (
        "# Daily session journal\n## Session 1\nOutcome: failed\n## Session 2\nOutcome: success\n"
    )
    assert [entry.outcome for entry in entries(root, {"2026-03-01.md": text})] == [
        "failed",
        "success",
    ]


def test_a_journal_rewards_the_one_session_that_it_describes(root):
    records = [
        graded("by path", None, journal_path="/old/journal/2026-05-28/a.md"),
        graded("by tag", None, session_id="e1c2"),
        graded("one of two", None, journal_path="journal/2026-05-27.md"),
    ]
    files = {
        RECORDS: records,
        TRAJECTORIES: [logged("by path", PULL)],
        "journal/2026-05-28/a.md": "outcome: partial",
        f"journal/{day(EPOCH)}/autonomous-session-e1c2.md": "outcome: blocked",
        "journal/2026-09-09/autonomous-session-e1c2.md": "outcome: productive",
        "journal/2026-05-27.md": "## Session 1\noutcome: noop\n## Session 2\noutcome: success",
    }
    study = study_of(root, files)
    rewards = {key: run.rewards.get("journal") for key, run in runs_of(study).items()}
    assert rewards == {"by path": 0.3, "by tag": 0.1, "one of two": None}
    assert study.effects.reward == "journal"


def test_journals_alone_give_rates_and_an_association(root):
    texts = ["Push rejected, push rejected.\noutcome: blocked"] * 5 + ["outcome: success"] * 5
    files = {f"journal/2026-03-01/{n}.md": text for n, text in enumerate([*texts, *["Hm."] * 10])}
    proxy = study_of(root, files).proxies[0]
    assert (proxy.lesson, proxy.rate, proxy.triggers) == (PULL, 0.25, {"push rejected": 5})
    assert proxy.delta == approx(-0.4)

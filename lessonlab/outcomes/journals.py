"""Journal entries as scored sessions, and keyword rates in them, which are only a proxy."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lessonlab.lessons.files import MAX_LESSON_BYTES
from lessonlab.outcomes.inputs import UNREADABLE_TEXT, Input
from lessonlab.outcomes.observed import LEAST_WITH
from lessonlab.outcomes.statistics import welch
from lessonlab.replay.transcript_scan import find_in_texts
from lessonlab.runtimes.model import LoadedLibrary
from lessonlab.text import epoch
from lessonlab.workspace.root import Workspace

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_SESSION_TITLE = r" [^\n]{0,30}\bsession\b(?! (?:summary|notes|log))"
_COMMIT = re.compile(
    r"(?<![\w-])(?=[0-9a-f]*[a-f])(?=[0-9a-f]*\d)(?:[0-9a-f]{7,12}|[0-9a-f]{40})(?![\w-])"
)
_PULL_REQUEST = re.compile(
    r"(?:\b(?:PR|pull request)s?[ :*`\[(]{0,5}(?:[\w./-]{0,60}#)?|/pull/)(\d+)\b", re.I
)
_WORKED_ON = re.compile(r"\b(?:open|creat|submit|merg|push|ship|land|filed)", re.I)
_NOTHING_DONE = re.compile(r"\bno-?op\b|\bno (?:work|action)s? (?:needed|taken|done)", re.I)
_BASE_SCORES = {"noop": 0.0, "failed": 0.0, "blocked": 0.1, "partial": 0.3} | dict.fromkeys(
    ("productive", "completed", "success"), 0.5
)
PROXY_NOTE = "A proxy: journals are the agent's own summaries, and no runtime matches on them."


@dataclass(frozen=True)
class JournalEntry:
    """The agent's own account of one session."""

    path: str
    date: str
    tag: str
    category: str
    outcome: str | None
    commits: int
    pull_requests: int
    text: str

    @property
    def time(self) -> float:
        return epoch(f"{self.date}T12:00")

    @property
    def effectiveness(self) -> float | None:
        """The entry's score, or None if it shows neither an outcome nor any work."""
        work = 0.1 * min(self.commits, 3) + 0.1 * min(self.pull_requests, 2)
        if self.outcome is None:
            return round(0.5 + work, 2) if work else None
        return 0.0 if self.outcome == "noop" else round(_BASE_SCORES[self.outcome] + work, 2)


def journal_files(workspace: Workspace) -> list[Path]:
    folder = workspace.root / "journal"
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() == ".md")


def read_journals(workspace: Workspace, tally: Input) -> list[JournalEntry]:
    entries = []
    for path in journal_files(workspace):
        name = workspace.name_of(path)
        dated = _DATE.search(name)
        if "/templates/" in name or path.name.lower() == "readme.md":
            continue
        tally.places = [str(workspace.root / "journal")]
        if not dated or not epoch(dated[0]) >= 0:
            tally.skip("no date in its path")
            continue
        try:
            if path.stat().st_size > MAX_LESSON_BYTES:
                tally.skip(f"over {MAX_LESSON_BYTES:,} bytes")
                continue
            text = path.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeDecodeError):
            tally.skip(UNREADABLE_TEXT)
            continue
        parts = _sessions_of_day(text) if path.stem == dated[0] else [text]
        tally.read += len(parts)
        entries += [_entry(name, dated[0], part) for part in parts]
    return entries


def _sessions_of_day(text: str) -> list[str]:
    """Cut a day's file at the highest level of heading that names several sessions."""
    for level in ("#", "##", "###"):
        _, *sessions = re.split(f"^(?={level}{_SESSION_TITLE})", text, flags=re.I | re.M)
        if len(sessions) > 1:
            return sessions
    return [text]


def _label(text: str, name: str) -> str:
    """Read a label's value from frontmatter, a fenced YAML block or either bold style."""
    found = re.search(rf"^[-* \t\xa0]*{name}\**:\**[^\S\n]*(\S.*)", text, re.I | re.M)
    return found[1].strip(" \t\"'`*").lower() if found else ""


def _outcome(text: str) -> str | None:
    stated = _label(text, "outcome")
    if _NOTHING_DONE.search(stated):
        return "noop"
    if word := re.match(r"\W*(fail|block|partial|productive|complet|success)", stated):
        return next(outcome for outcome in _BASE_SCORES if outcome.startswith(word[1]))
    return None


def _entry(name: str, date: str, text: str) -> JournalEntry:
    commits: set[str] = set()
    pulls: set[str] = set()
    heading = ""
    for line in text.split("\n"):
        heading = line.lower() if line.startswith("#") else heading
        listed = "commit" in heading or "deliverable" in heading
        if listed or re.search("commit|push", line, re.IGNORECASE):
            commits.update(sha[:7] for sha in _COMMIT.findall(line))
        if listed or _WORKED_ON.search(line):
            pulls.update(_PULL_REQUEST.findall(line))
    outcome = _outcome(text)
    if outcome is None and not (commits or pulls) and _NOTHING_DONE.search(text):
        outcome = "noop"
    tag = re.search(r"autonomous-session-(.+)\.md$", name)
    category = _label(text, "category")
    return JournalEntry(
        name, date, tag[1] if tag else "", category, outcome, len(commits), len(pulls), text
    )


@dataclass(frozen=True)
class Proxy:
    """How often one lesson's triggers occur in journal entries."""

    lesson: str
    entries: int
    rate: float
    triggers: dict[str, int]
    delta: float | None
    """Mean effectiveness of the entries that it matches, less that of the others."""
    p: float | None


def journal_proxies(entries: Sequence[JournalEntry], loaded: LoadedLibrary) -> list[Proxy]:
    if not entries:
        return []
    hits = find_in_texts([entry.text for entry in entries], loaded.queries)
    score = np.array([entry.effectiveness for entry in entries], float)
    found = []
    for rule in loaded.rules:
        matched = np.zeros(len(entries), bool)
        for trigger in rule.triggers:
            matched[hits[trigger.query]] = True
        arms = [score[side & ~np.isnan(score)] for side in (matched, ~matched)]
        estimate = welch(*arms) if min(map(len, arms)) >= LEAST_WITH else None
        triggers = {trigger.text: len(hits[trigger.query]) for trigger in rule.triggers}
        figures = (estimate.value, estimate.p) if estimate else (None, None)
        found.append(
            Proxy(rule.name, int(matched.sum()), float(matched.mean()), triggers, *figures)
        )
    return sorted(found, key=lambda proxy: -proxy.entries)

"""Moves a lesson's rule into a file that the agent always reads."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from lessonlab.changes.always_loaded import make_loaded
from lessonlab.changes.archive import archive
from lessonlab.changes.change import Change
from lessonlab.changes.plan import Plan
from lessonlab.changes.splice import newline_of
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.text import count, estimate_tokens, one_line

SOUL = "SOUL.md"
_HEADING = re.compile(r"(#{1,6})[ \t]+(.*?)[ \t#]*$")
_LIST_ITEM = re.compile(r"(?:[-*+]|\d+[.)]) ")


def default_section(target: str) -> str:
    return "Behavioral Pull" if Path(target).name.upper() == SOUL.upper() else "Rules"


def _headings(lines: list[str]) -> Iterator[tuple[int, str]]:
    fence = ""
    for number, line in enumerate(lines):
        line = line.lstrip("\ufeff").rstrip("\r\n")
        if marker := re.match(r" {0,3}(`{3,}|~{3,})", line):
            if not fence:
                fence = marker[1]
            elif marker[1].startswith(fence):
                fence = ""
        elif not fence and (found := _HEADING.match(line)):
            yield number, found[2]


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def sections_of(text: str) -> list[str]:
    lines = _lines(text)
    return [name for n, name in _headings(lines) if lines[n].startswith("##")]


def as_item(rule: str, newline: str) -> str:
    """The rule as a list item, so that a heading inside it cannot split the section."""
    first, *rest = rule.strip().replace("\r\n", "\n").split("\n")
    if _LIST_ITEM.match(first) and not any(line.startswith("#") for line in rest):
        return newline.join([first, *rest, ""])
    return newline.join([f"- {first}", *(f"  {line}" if line else "" for line in rest), ""])


def _holds(text: str, rule: str) -> bool:
    """Only whole lines count: "Never" before the same words makes another rule."""
    words = r"\s+".join(map(re.escape, rule.split()))
    pattern = rf"^[ \t]*+(?:{_LIST_ITEM.pattern})?{words}[ \t\r]*$"
    return bool(re.search(pattern, text, re.MULTILINE))


def with_rule(text: str, section: str, rule: str, title: str) -> str:
    newline = newline_of(text)
    item = as_item(rule, newline)
    if _holds(text, rule):
        return text
    lines = _lines(text or f"# {title}\n")
    if not lines[-1].endswith("\n"):
        lines[-1] += newline
    headings = list(_headings(lines))
    start = next((n for n, name in headings if name.lower() == section.lower()), None)
    if start is None:
        gap = newline if lines[-1].strip() else ""
        return "".join([*lines, gap, f"## {section}", newline, newline, item])
    end = next((n for n, _ in headings if n > start), len(lines))
    while not lines[end - 1].strip():
        end -= 1
    in_list = _LIST_ITEM.match(lines[end - 1]) or lines[end - 1].startswith("  ")
    return "".join([*lines[:end], "" if in_list else newline, item, *lines[end:]])


def promote(
    plan: Plan,
    lesson: Lesson,
    *,
    target: str = SOUL,
    section: str | None = None,
    rule: str | None = None,
    local: bool = False,
) -> None:
    text = (lesson.section("Rule") if rule is None else rule).strip()
    if not text:
        raise LabError(f"{lesson.name} has no `## Rule` text. Give the rule with --text.")
    path = Path(os.path.normpath(plan.workspace.path_of(target)))
    if path.suffix.lower() != ".md" or os.path.realpath(path) == lesson.entry.real:
        raise LabError(f"A rule cannot go into {target}. Name a Markdown file such as {SOUL}.")
    heading = one_line(section or "").lstrip("# ") or default_section(target)
    name, before = plan.workspace.name_of(path), plan.text(path)
    plan.rewrite(path, lambda old: with_rule(old, heading, text, path.stem))
    if (after := plan.text(path)) == before:
        plan.notes.append(f"{name} already holds this rule.")
    else:
        added = estimate_tokens(after) - estimate_tokens(before)
        plan.notes.append(f"{name} adds about {count(added, 'token')} to every session.")
    make_loaded(plan, path)
    archive(plan, [lesson], f"promoted to {name}", local=local)
    if after != before:  # Either the lesson or its local copy may be restored later.
        plan.promoted |= dict.fromkeys(plan.retired, (name, text))


def promoted_rule(plan: Plan, lesson: Lesson, past: Iterable[Change]) -> tuple[str, str] | None:
    """The file that still holds this lesson's promoted rule, and the rule."""
    reason = lesson.text_field("archived_reason")
    places = [change.promoted[lesson.name] for change in past if lesson.name in change.promoted]
    if reason.startswith("promoted to ") and lesson.section("Rule"):
        places.append((reason.removeprefix("promoted to "), lesson.section("Rule")))
    for name, rule in places:
        text = plan.text(plan.workspace.path_of(name))
        if without_rule(text, rule) != text:
            return name, rule
    return None


def without_rule(text: str, rule: str) -> str:
    newline = newline_of(text)
    # An indented line after it means that someone has made the rule their own.
    item = re.escape(as_item(rule, newline).removesuffix(newline))
    item += rf"(?:{newline}(?![ \t]+\S)|\Z)"
    # A rule that stood alone takes the blank line before it along.
    alone = rf"(?<=\n){newline}{item}(?={newline}|\Z)"
    return re.sub(rf"{alone}|^{item}", "", text, count=1, flags=re.MULTILINE)

"""Moves a lesson's rule into a file that the agent always reads."""

import os
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lessonlab.changes.always_loaded import loaded_copies, make_loaded, readers_of
from lessonlab.changes.archive import archive
from lessonlab.changes.bounds import refuse_strays
from lessonlab.changes.change import Change
from lessonlab.changes.check_edits import (
    items_of,
    joined,
    set_section_check,
    with_check,
    written_check,
)
from lessonlab.changes.plan import Plan
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.sections import SectionRule
from lessonlab.text import count, one_line
from lessonlab.workspace.always_loaded import markdown

SOUL = "SOUL.md"
_LIST_ITEM = re.compile(r"(?:[-*+]|\d+[.)]) ")
_LINE_START = r"(?:^|(?<=\A\ufeff))"
PROMOTED_TO = "promoted to "


class PromotedRule(NamedTuple):
    """A rule, and the name of the file that it was moved to."""

    file: str
    text: str


def default_section(target: str, lesson: Lesson) -> str:
    """Name the section for a rule. One with a check gets its own, and so keeps its figures."""
    if "check" in lesson.fields:
        return one_line(lesson.title).strip("# ")
    return "Behavioral Pull" if Path(target).name.upper() == SOUL.upper() else "Rules"


def sections_of(text: str) -> list[str]:
    return [heading.title for heading in markdown.headings(text) if heading.level > 1]


def promote(
    plan: Plan,
    lesson: Lesson,
    *,
    target: str = SOUL,
    section: str | None = None,
    rule: str | None = None,
    local: bool = False,
) -> None:
    """Plan the move. It is refused unless every client would then read the rule."""
    text = (lesson.section("Rule") if rule is None else rule).strip()
    if not text:
        raise LabError(
            f"{lesson.name} has no `## Rule` text. Give the rule in the form, or with --text."
        )
    path = Path(os.path.normpath(plan.workspace.path_of(target)))
    if path.suffix.lower() != ".md" or os.path.realpath(path) == lesson.entry.real:
        raise LabError(f"A rule cannot go into {target}. Name a Markdown file such as {SOUL}.")
    heading = one_line(section or "").lstrip("# ") or default_section(target, lesson)
    name = plan.workspace.name_of(path)

    plan.bounds.allow(path)
    before = plan.text(path)
    plan.rewrite(path, partial(with_rule, section=heading, rule=text, title=path.stem))
    refuse_strays(plan.edits.values(), plan.workspace)  # A link explains why it would not load.
    after = plan.text(path)
    if after == before:
        plan.notes.append(f"{name} already holds this rule.")
    else:
        added = markdown.tokens_of(after) - markdown.tokens_of(before)
        plan.notes.append(f"{name} adds about {count(added, 'token')} to every session.")
    make_loaded(plan, path)
    plan.notes.append(
        f"Read at every start by: {', '.join(client.title for client in readers_of(plan))}."
    )
    archive(plan, [lesson], PROMOTED_TO + name, local=local)

    if not all(_holds(copy.sent, text) for copy in loaded_copies(plan, path)):
        raise LabError(f"Refused: in {name}, the rule would be part of a comment or of code.")
    if after != before:  # Either the lesson or its local copy may be restored later.
        plan.promoted |= dict.fromkeys(plan.retired, (name, text))
    if "check" in lesson.fields:
        _carry_check(plan, lesson, PromotedRule(name, text))


def _carry_check(plan: Plan, lesson: Lesson, rule: PromotedRule) -> None:
    section = _section_holding(plan, rule)
    if section is None:
        plan.notes.append(f"Its check stays behind: {rule.file} is not this workspace's own.")
        return
    set_section_check(plan, section.name, joined(map(written_check, (section, lesson))))
    plan.notes.append(f"Its check goes on as that of {section.name}.")


def _section_holding(plan: Plan, rule: PromotedRule) -> SectionRule | None:
    real = os.path.realpath(plan.workspace.path_of(rule.file))
    in_file = (each for each in plan.snapshot.library.sections.values() if each.entry.real == real)
    return next((each for each in reversed(list(in_file)) if _holds(each.body, rule.text)), None)


def take_back_rule(plan: Plan, lesson: Lesson, rule: PromotedRule) -> None:
    """Plan to take a restored lesson's rule, and its check, out of the file that it went to."""
    path = plan.workspace.path_of(rule.file)
    section = _section_holding(plan, rule)
    plan.rewrite(path, partial(without_rule, rule=rule.text))
    if section is None or "check" not in section.fields:
        return
    left = plan.snapshot.library.sections.get(section.name)
    if left and left.body:
        own = items_of(written_check(lesson))
        others = (item for item in items_of(written_check(section)) if item not in own)
        set_section_check(plan, section.name, joined(others))
        return
    # The section was this rule's alone, so its check, as edited since, is the lesson's.
    restored = plan.snapshot.library.documents.get(lesson.name)
    if restored:
        plan.rewrite(restored.entry.real, partial(with_check, value=written_check(section)))
        set_section_check(plan, section.name, None)
        plan.rewrite(path, partial(_without_empty_section, title=section.title))


def _without_empty_section(text: str, title: str) -> str:
    """Remove a heading that `with_rule` added, with the blank line before it."""
    heading = rf"(?<=\n)\r?\n## {re.escape(title)}\r?\n(?=\s*(?:\Z|^##? ))"
    found = _live_match(heading, text)
    return text[: found.start()] + text[found.end() :] if found else text


def promoted_rule(plan: Plan, lesson: Lesson, past: Iterable[Change]) -> PromotedRule | None:
    """The file that still holds this lesson's promoted rule, and the rule."""
    reason = lesson.text_field("archived_reason")
    places = [change.promoted[lesson.name] for change in past if lesson.name in change.promoted]
    for name, _ in places:
        plan.bounds.allow(plan.workspace.path_of(name))
    if reason.startswith(PROMOTED_TO) and lesson.section("Rule"):
        places.append((reason.removeprefix(PROMOTED_TO), lesson.section("Rule")))
    for name, rule in places:
        text = plan.text(plan.workspace.path_of(name))
        if without_rule(text, rule) != text:
            return PromotedRule(name, rule)
    return None


def with_rule(text: str, section: str, rule: str, title: str) -> str:
    """The text with the rule at the end of a section. An empty text gets `title` first."""
    if _holds(text, rule):
        return text
    text = text or f"# {title}\n"
    closed = markdown.closed_part(text)
    lines = markdown.lines_of(closed)
    end = _end_of(section, closed)
    above = "".join(lines[:end])
    below = text.removeprefix(above)
    newline = markdown.last_line_end(above or text)

    added = _item_lines(rule)
    if end is None:
        added = [f"## {section}", "", *added]
    if above.lstrip("\ufeff"):
        last = markdown.lines_of(above)[-1]
        continues_list = end is not None and (_LIST_ITEM.match(last) or last.startswith("  "))
        if last.strip() and not continues_list:
            added.insert(0, "")
        if not last.endswith("\n"):
            above += newline
    return above + "".join(line + newline for line in added) + below


def without_rule(text: str, rule: str) -> str:
    """The text without the rule, where it stands as `with_rule` wrote it."""
    item = r"\r?\n".join(map(re.escape, _item_lines(rule)))
    # An indented line after it means that someone has made the rule their own.
    item += r"(?:\r?\n(?![ \t]+\S)|\Z)"
    # A rule that stood alone takes the blank line before it along.
    alone = rf"(?<=\n)\r?\n{item}(?=\r?\n|\Z)"
    found = _live_match(rf"{alone}|^{item}", text)
    return text[: found.start()] + text[found.end() :] if found else text


def _end_of(section: str, text: str) -> int | None:
    """The number of the line after a section's last text; None if there is no such section."""
    lines = markdown.lines_of(text)
    headings = markdown.headings(text)
    named = [heading for heading in headings if heading.title.lower() == section.lower()]
    if not named:
        return None
    later = [heading.line for heading in headings if heading.line > named[0].line]
    end = min(later, default=len(lines))
    while not lines[end - 1].strip():
        end -= 1
    return end


def _item_lines(rule: str) -> list[str]:
    """The rule as a list item, so that a heading inside it cannot split the section."""
    first, *rest = rule.strip().replace("\r\n", "\n").split("\n")
    is_list = _LIST_ITEM.match(first) and not any(line.startswith("#") for line in rest)
    if is_list and markdown.closed_part(rule) == rule:
        return [first, *rest]
    return [f"- {first}", *(f"  {line}" if line else "" for line in rest)]


def _holds(text: str, rule: str) -> bool:
    """Whether the rule is in force. Only whole lines count: "Never" before it makes another."""
    words = r"\s+".join(map(re.escape, rule.split()))
    pattern = rf"{_LINE_START}[ \t]*+(?:{_LIST_ITEM.pattern})?{words}[ \t\r]*$"
    return _live_match(pattern, text) is not None


def _live_match(pattern: str, text: str) -> re.Match[str] | None:
    """The first match whose opening line is neither a comment nor code."""
    live = markdown.live_text(text)
    for found in re.finditer(pattern, text, re.MULTILINE):
        start = found.end() - len(found[0].lstrip())
        opening = markdown.lines_of(found[0].lstrip())[0]
        live_opening = live[start : start + len(opening)]
        if re.sub(_LIST_ITEM, "", live_opening, count=1).strip():
            return found
    return None

"""Which lessons the hook loads, and its policy. It reads a file as its author meant it."""

import os
import tomllib
from pathlib import Path
from typing import NamedTuple

from lessonlab.hook import output
from lessonlab.hook.selection import CLAUDE_CODE, CODEX, LessonFacts, Limits
from lessonlab.lessons.document import top_level_items
from lessonlab.lessons.files import Files
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.library import FOREIGN_FOLDERS, Library
from lessonlab.matching.folding import encode
from lessonlab.matching.relevance.library_text import LibraryText
from lessonlab.matching.relevance.texts import LessonText
from lessonlab.runtimes.gptme.loading import triggers_of
from lessonlab.runtimes.model import Channel, LoadedLibrary, Rule, Skip, utf16_length
from lessonlab.runtimes.own_hook.approval import UNAPPROVED, Boundary, folder_of
from lessonlab.text import estimate_tokens, one_line
from lessonlab.workspace.config import lookup
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import SETTINGS_FILE, HookSettings, hook_settings

LONG_SKILL_TOKENS = 500
_FOLDER_CHARACTERS = 150
"""The room in an output that is kept for the path of a lesson's folder."""


class Blocks(NamedTuple):
    """The two ways in which a lesson is printed."""

    whole: str
    pointer: str

    @classmethod
    def of(cls, path: str, text: LessonText) -> "Blocks":
        whole = output.whole_block(
            text.title, path, text.body.removeprefix(f"# {text.title}\n").strip()
        )
        return cls(whole, output.pointer_block(text.title, path, one_line(text.description)))


def printed_path(workspace: Workspace, name: str) -> str:
    """Absolute, so that the agent can follow a pointer from any folder."""
    return str(workspace.root / name)


def settings_of(files: Files) -> HookSettings:
    """Return the hook's settings, as a draft has them."""
    path = files.workspace.root / SETTINGS_FILE
    drafted = files.changes.get(os.path.realpath(path))
    if drafted is None:
        return files.workspace.settings.hook
    text = drafted.decode("utf-8-sig")
    return hook_settings(tomllib.loads(text), path, text)


def limits_of(settings: HookSettings) -> Limits:
    def bits(labels: tuple[str, ...]) -> int:
        return sum(1 << channel for channel in Channel if channel.label in labels)

    return Limits(
        threshold=settings.threshold,
        trigger_floor=settings.trigger_floor,
        prompt_channels=bits(settings.on_prompt),
        tool_channels=bits(settings.after_tool),
        pointers=settings.pointers,
        budget=settings.budget,
    )


def load_library(runtime: str, files: Files, *, is_installed: bool = True) -> LoadedLibrary:
    """Load the lessons that the hook sends, or would send once `hook install` has run."""
    workspace = files.workspace
    loaded = LoadedLibrary(runtime)
    library = Library(files, workspace.hook_folders)
    boundary = Boundary(files, approves_all=not is_installed)
    owners: dict[str, Lesson] = {}
    texts = {}

    def add(lesson: Lesson, *, by_trigger: bool) -> None:
        description = lesson.text_field("description")
        text = texts[lesson.name] = LessonText(lesson.stem, lesson.title, description, lesson.body)
        facts = _measure(lesson, text)
        if by_trigger:
            loaded.rules.append(_rule(lesson, facts))
        else:
            facts = facts._replace(keywords_only=True)
            loaded.rules.append(Rule(lesson.name, (), facts=facts, checks=lesson.checks))
        loaded.tokens[lesson.name] = facts.tokens

    for name, lesson in library.documents.items():
        if lesson.folder not in workspace.hook_folders or lesson.renamed_away:
            continue
        if not name.lower().endswith(".md"):
            continue
        if name not in library.lessons:
            loaded.skipped[name] = Skip("file-name", "it is not a lesson")
        elif skip := _claim(lesson, owners) or _why_off(lesson) or boundary.why_unsent(lesson):
            loaded.skipped[name] = skip
        else:
            add(lesson, by_trigger=True)
    for lesson in library.checked:
        is_a_clients = lesson.format.native_reader and lesson.folder not in workspace.hook_folders
        if is_a_clients and not (
            lesson.renamed_away or _why_off(lesson) or boundary.why_unsent(lesson)
        ):
            add(lesson, by_trigger=False)  # Its client loads it, so only a breach brings it again.
    loaded.text = LibraryText(texts)
    return loaded


def unapproved_folders(files: Files) -> list[Path]:
    """Return the folders outside the checkout whose lessons wait for approval."""
    library = Library(files, files.workspace.hook_folders)
    skipped = load_library("", files).skipped
    waiting = (library[name] for name, skip in skipped.items() if skip.code == UNAPPROVED)
    return sorted(set(map(folder_of, waiting)))


def _claim(lesson: Lesson, owners: dict[str, Lesson]) -> Skip | None:
    """Take a lesson's name, or say who has it. An archived lesson takes its name too."""
    if foreign := FOREIGN_FOLDERS.intersection(lesson.subfolders):
        return Skip("hidden", f"it skips everything under {min(foreign)}")
    twin = owners.setdefault(lesson.entry.real, lesson)
    if twin is not lesson:
        return Skip("same-file", f"it is the same file as {twin.name}", twin.name)
    kind = "skill" if lesson.format.owns_folder else "lesson"
    owner = owners.setdefault(f"{kind} {lesson.stem}", lesson)
    if owner.folder != lesson.folder:
        reason = f"{owner.name} has the same file name and loads first"
        return Skip("shadowed", reason, owner.name)
    return None


def _why_off(lesson: Lesson) -> Skip | None:
    if lesson.unreadable:
        return Skip("unreadable", lesson.unreadable)
    if "archive" in lesson.subfolders:
        return Skip("archive-folder", "it skips folders named `archive`")
    if lesson.status != "active":
        return Skip("status", f"its status is {lesson.status}")
    if not lesson.body:
        return Skip("empty", "it has no text to inject")
    return None


def _measure(lesson: Lesson, text: LessonText) -> LessonFacts:
    """Measure a lesson, so that where its folder lies on this machine changes no selection."""
    path = "/".join(lesson.entry.parts)
    folder_length = max(_FOLDER_CHARACTERS, utf16_length(os.path.join(lesson.folder, "")))
    blocks = Blocks.of(path, text)
    tokens = estimate_tokens(blocks.whole)
    missed = [output.missed_line(each.demand) for each in lesson.checks]
    missed_extra = max(map(_extra_bytes, missed), default=0)
    listed = top_level_items(lookup(lesson.fields, "metadata", "harness"))
    harnesses = set(map(str.lower, listed)) or {CLAUDE_CODE, CODEX}
    return LessonFacts(
        name=lesson.name,
        length=utf16_length(blocks.whole) + folder_length,
        tokens=tokens,
        pointer_length=utf16_length(blocks.pointer) + folder_length,
        pointer_tokens=estimate_tokens(blocks.pointer),
        is_long_skill=lesson.format.owns_folder and tokens > LONG_SKILL_TOKENS,
        keywords_only=str(lookup(lesson.fields, "match", "keywords_only")).lower() == "true",
        categories=tuple(category.lower() for category in lesson.items("session_categories")),
        missed_length=max(map(utf16_length, missed), default=0),
        extra_bytes=_extra_bytes(blocks.whole) + missed_extra,
        pointer_extra_bytes=_extra_bytes(blocks.pointer) + missed_extra,
        clients=tuple(client for client in (CLAUDE_CODE, CODEX) if client in harnesses),
    )


def _extra_bytes(text: str) -> int:
    return 0 if text.isascii() else len(encode(text)) - utf16_length(text)


def _rule(lesson: Lesson, facts: LessonFacts) -> Rule:
    skill_name = None if facts.keywords_only else lesson.text_field("name")
    return Rule(
        lesson.name,
        triggers_of(lesson.keywords, skill_name, lesson.items("patterns")),
        categories=facts.categories,
        other_harness=not facts.clients,
        facts=facts,
        checks=lesson.checks,
    )

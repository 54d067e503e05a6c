"""Labels: verdicts on real moments. They hold transcript text, so they live in the state folder."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

import msgspec

from lessonlab.errors import FileError, LabError
from lessonlab.lessons.files import stamp
from lessonlab.lessons.identity import Identities
from lessonlab.lessons.lesson import Lesson, stem_of
from lessonlab.lessons.library import Library
from lessonlab.matching.corpus import Kind
from lessonlab.transcripts.session import Source
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.storage import claim_state, digest, write_private

FORMAT = 1

MomentKind = Literal["hit", "overlap", "near"]
"""`hit` if a trigger matched, `overlap` if only shared words injected the lesson, else `near`."""


class StepPart(msgspec.Struct, frozen=True):
    """A part of a step's text."""

    start: int
    end: int


class LabelledStep(msgspec.Struct, frozen=True):
    """All that a runtime read at one step: for gptme, the whole window."""

    runtime: str
    kind: Kind
    text: str
    tools: tuple[str, ...]
    category: str | None


class LessonMark(msgspec.Struct, frozen=True):
    """A lesson's name, and what it can be known by after a move."""

    name: str
    title: str
    body: str
    """A digest."""

    @classmethod
    def of(cls, lesson: Lesson) -> "LessonMark":
        return cls(lesson.name, lesson.title, digest(lesson.body.split()))


class LabelledMoment(msgspec.Struct, frozen=True):
    """One line of one session, as a question about one lesson."""

    id: str
    lesson: LessonMark
    kind: MomentKind
    place: str
    """Names the session and the line, whatever the lesson."""
    session: str
    line: int
    source: Source
    step: LabelledStep
    passage: StepPart
    """The line's own part of the step."""
    hit: StepPart


class SamplingDraw(msgspec.Struct, frozen=True):
    """How a moment came to be asked about."""

    how: Literal["fair", "chosen"] = "chosen"
    among: Literal["library", "lesson"] | None = None
    """Whose injections a fair draw was made from, uniformly at random."""


class Label(msgspec.Struct, frozen=True):
    """A verdict on a moment."""

    moment: LabelledMoment
    should_fire: bool
    draw: SamplingDraw
    relevance: float | None
    """The score when it was judged, before any label was taken into account."""
    time: float
    format: int = FORMAT

    @property
    def id(self) -> str:
        return self.moment.id


class _Versioned(msgspec.Struct):
    format: int


@dataclass
class Labels:
    """A workspace's labels as they were read, oldest first."""

    folder: Path
    stamps: dict[Path, tuple[int, int] | None]
    by_id: dict[str, Label] = field(default_factory=dict)
    problems: list[FileError] = field(default_factory=list)

    def outdated(self) -> bool:
        return _stamps(self.folder) != self.stamps


def label_file(workspace: Workspace, label_id: str) -> Path:
    """Return a label's own file. With one each, neither a kill nor a rival loses another."""
    return _folder(workspace) / f"{label_id}.json"


def read_labels(workspace: Workspace) -> Labels:
    """Read the labels. A file that cannot be read is reported and left alone."""
    folder = _folder(workspace)
    labels = Labels(folder, _stamps(folder))
    found = []
    for path in labels.stamps:
        try:
            found.append(_read(path))
        except FileNotFoundError:  # Another process has just forgotten it.
            continue
        except _Newer as error:
            labels.problems.append(error)
        except (OSError, ValueError) as error:
            labels.problems.append(FileError(path, 1, f"not a readable label ({error})"))
    labels.by_id = {label.id: label for label in sorted(found, key=lambda label: label.time)}
    return labels


def save_labels(workspace: Workspace, labels: Iterable[Label]) -> None:
    """Save labels, each in place of any earlier one with its id."""
    for label in labels:
        path = label_file(workspace, label.id)
        try:
            _refuse_newer(path)
            if not workspace.settings.read_only:  # A claim leaves a mark in git's folder.
                claim_state(workspace.root)
            write_private(path, [_encoded(label)], durable=True)
        except OSError as error:
            raise LabError(f"Cannot save the label {path}: {error.strerror}.") from None


def forget_labels(workspace: Workspace, labels: Iterable[Label]) -> None:
    for label in labels:
        path = label_file(workspace, label.id)
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise LabError(f"Cannot remove the label {path}: {error.strerror}.") from None


class _Newer(FileError):
    """A label in a format that this version does not know."""


def _folder(workspace: Workspace) -> Path:
    return workspace.state / "labels"


def _stamps(folder: Path) -> dict[Path, tuple[int, int] | None]:
    return {path: stamp(path) for path in sorted(folder.glob("*.json"))}


def _encoded(label: Label) -> bytes:
    """Encode a label with `json`, which unlike msgspec takes invalid Unicode."""
    return json.dumps(msgspec.to_builtins(label)).encode()


def _read(path: Path) -> Label:
    stored = json.loads(path.read_bytes())
    if msgspec.convert(stored, _Versioned).format > FORMAT:
        raise _Newer(path, 1, "written by a newer lessonlab. Upgrade to use it.")
    return msgspec.convert(stored, Label)


def _refuse_newer(path: Path) -> None:
    with suppress(FileNotFoundError, ValueError):
        _read(path)


class LessonFinder:
    """Finds the lesson that a label is about, after any move or rename that can be known."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._identities = Identities(library)

    def name_now(self, mark: LessonMark) -> str | None:
        if mark.name in self._library.lessons:
            return mark.name
        same_text = self._by_body.get(mark.body, [])
        if len(same_text) == 1:
            return same_text[0]
        name = self._identities.resolve(mark.name)
        if name is None or name not in self._library.lessons:
            return None
        lesson = self._library[name]
        # Only git can have told of a new name. An equal one may be a mere namesake.
        was_renamed = lesson.stem != stem_of(mark.name)
        return name if was_renamed or lesson.title == mark.title else None

    @cached_property
    def _by_body(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for lesson in self._library:
            if lesson.body.strip():
                names.setdefault(LessonMark.of(lesson).body, []).append(lesson.name)
        return names

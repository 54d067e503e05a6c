"""One thing that `check` has to say about a file."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from lessonlab.changes.draft import Edit, Repair
from lessonlab.changes.frontmatter import REPAIRS
from lessonlab.errors import LabError
from lessonlab.lessons.document import NOT_A_MAPPING
from lessonlab.lessons.faults import Fault
from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.interface import Runtime

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")


@dataclass(frozen=True)
class Finding:
    file: str
    line: int
    severity: Severity
    code: str
    message: str
    cure: str = ""
    runtimes: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()
    """The one right repair, if there is one."""
    archives: bool = False
    """The repair is to archive the lesson properly."""

    @property
    def key(self) -> str:
        """What a dismissal knows it by."""
        return f"{self.code}:{self.file}:{self.message}"

    @property
    def fixable(self) -> bool:
        return bool(self.edits) or self.archives


def names_of(runtimes: Iterable[Runtime]) -> tuple[str, ...]:
    return tuple(runtime.name for runtime in runtimes)


def finding_of(lesson: Lesson, fault: Fault, severity: Severity, effect: str = "") -> Finding:
    """A fault in words: its effect, then its cause. It carries the repair, if one works."""
    if effect:
        message = f"{effect}: {fault.cause}."
    else:
        message = f"{fault.cause[0].upper()}{fault.cause[1:]}."
    edits = (Repair(lesson.name, fault.code),) if _has_repair(lesson, fault) else ()
    return Finding(lesson.name, fault.line, severity, fault.code, message, fault.cure, edits=edits)


def _has_repair(lesson: Lesson, fault: Fault) -> bool:
    if fault.code not in REPAIRS:
        return False
    is_prose = lesson.yaml_problem and lesson.yaml_problem.problem == NOT_A_MAPPING
    if fault.code == "fence" and is_prose:
        return False  # Once the hook can see prose between the fences, it crashes.
    try:
        return REPAIRS[fault.code](lesson.text) != lesson.text
    except LabError:
        return False

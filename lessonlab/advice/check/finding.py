"""One thing that `check` has to say about a file."""

from dataclasses import dataclass
from typing import Literal

from lessonlab.changes.draft import Edit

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
    def fixable(self) -> bool:
        return bool(self.edits) or self.archives

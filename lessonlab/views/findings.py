"""What `check` found."""

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.check.finding import Finding
from lessonlab.views.elements import (
    BAD,
    GOOD,
    NOTE,
    QUIET,
    WARN,
    indented,
    plain,
    stack,
)

_KIND_STYLES = {"error": BAD, "harmful": BAD, "warning": WARN, "info": QUIET, "dormant": QUIET}


def kind_label(kind: str) -> Text:
    return Text(kind, _KIND_STYLES.get(kind, NOTE))


def finding_view(finding: Finding) -> RenderableType:
    head = plain(f"{finding.file}:{finding.line}: ", "bold")
    head.append_text(kind_label(finding.severity))
    head.append(f" {finding.code}", "not bold")
    if finding.runtimes:
        head.append(f" ({', '.join(finding.runtimes)})", "not bold")
    cure = plain(f" {finding.cure}", QUIET)
    if finding.fixable:
        cure.append(" [fixable]", GOOD)
    return stack(head, indented(plain(finding.message).append_text(cure)))

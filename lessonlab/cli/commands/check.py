"""`lessonlab check`."""

from collections import Counter

import click
from msgspec import UNSET, UnsetType
from rich.console import RenderableType

from lessonlab.advice.check.checker import with_history_findings
from lessonlab.cli import FAILED_GATE
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import all_rows, command
from lessonlab.cli.shapes.shape import Shape
from lessonlab.runtimes.choice import explain_hypothetical_replay
from lessonlab.text import count
from lessonlab.views.elements import WARN, heading, notes, stack
from lessonlab.views.findings import finding_view
from lessonlab.views.overview import needs
from lessonlab.workbench.planner import Checked


class FindingJson(Shape):
    file: str
    line: int
    severity: str
    code: str
    message: str
    cure: str
    runtimes: list[str]
    fixable: bool


class CheckJson(Shape):
    runtimes: list[str]
    findings: list[FindingJson]
    fixed: list[FindingJson] | UnsetType = UNSET


@command("check", writes=True)
@click.option("--fix", is_flag=True, help="Repair whatever has one right repair.")
@click.option("--strict", is_flag=True, help="Exit 1 on warnings too.")
@all_rows
def check(call: Invocation, fix: bool, strict: bool, everything: bool) -> None:
    """Find files that will not do what their author meant. Exits 1 on errors.

    \b
    lessonlab check --runtime claude-hook
    lessonlab check --fix --dry-run
    """
    checked = call.workbench.checking(fix=fix)
    checked = checked._replace(findings=with_history_findings(checked.findings, call.study))
    reply = CheckJson.of(checked, fixed=checked.fixed if fix else UNSET)

    def view() -> RenderableType:
        shown = [found for found in checked.findings if everything or found.severity != "info"]
        return stack(
            *map(finding_view, shown),
            heading(_summary(checked, everything=everything, offer_fix=not fix)),
            None if checked.lessons else notes(needs(call.study), WARN),
        )

    if fix:
        call.write(checked.change, reply, view)
    else:
        call.reply(reply, view)
    if story := explain_hypothetical_replay(call.workspace, call.study.snapshot.in_use):
        call.note([story])
    severities = {finding.severity for finding in checked.findings}
    if "error" in severities or (strict and "warning" in severities):
        raise SystemExit(FAILED_GATE)


def _summary(checked: Checked, *, everything: bool, offer_fix: bool) -> str:
    counts = Counter(finding.severity for finding in checked.findings)
    totals = [count(counts["error"], "error"), count(counts["warning"], "warning")]
    if counts["info"] and not everything:
        totals.append(f"{count(counts['info'], 'note')} (--all)")
    runtimes = " and ".join(checked.runtimes)
    summary = f"{count(checked.lessons, 'lesson')} under {runtimes}: {', '.join(totals)}."
    fixable = sum(finding.fixable for finding in checked.findings)
    if fixable and offer_fix:
        summary += f" --fix repairs {fixable}."
    return summary

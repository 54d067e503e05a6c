"""`lessonlab check`."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import all_rows, command
from lessonlab.text import count

if TYPE_CHECKING:
    from rich.console import RenderableType

    from lessonlab.advice.check.finding import Finding
    from lessonlab.cli.invocation import Invocation


def _finding_reply(finding: Finding) -> dict[str, object]:
    own = {key: value for key, value in vars(finding).items() if key not in ("edits", "archives")}
    return own | {"fixable": finding.fixable}


@command("check", writes=True)
@click.option("--fix", "repair", is_flag=True, help="Repair whatever has one right repair.")
@click.option("--strict", is_flag=True, help="Exit 1 on warnings too.")
@all_rows
def check(call: Invocation, repair: bool, strict: bool, everything: bool) -> None:
    """Find files that will not do what their author meant. Exits 1 on errors.

    \b
    lessonlab check --runtime claude-hook
    lessonlab check --fix --dry-run
    """
    from lessonlab.advice.check import checker

    plan = call.workbench.plan()
    fixed = checker.fix(plan) if repair else []
    findings, runtimes = checker.check(plan.snapshot), plan.base.in_use
    counts = Counter(finding.severity for finding in findings)

    def view() -> RenderableType:
        from lessonlab.views.advice import finding_view
        from lessonlab.views.elements import WARN, heading, notes, stack
        from lessonlab.views.overview import needs

        lessons = len(plan.snapshot.library)
        totals = [count(counts["error"], "error"), count(counts["warning"], "warning")]
        if counts["info"] and not everything:
            totals.append(f"{count(counts['info'], 'note')} (--all)")
        summary = f"{count(lessons, 'lesson')} under {' and '.join(runtimes)}: {', '.join(totals)}."
        fixable = sum(finding.fixable for finding in findings)
        if fixable and not repair:
            summary += f" --fix repairs {fixable}."
        shown = (finding_view(f) for f in findings if everything or f.severity != "info")
        return stack(*shown, heading(summary), None if lessons else notes(needs(call.study), WARN))

    reply = {"runtimes": runtimes, "findings": list(map(_finding_reply, findings))}
    if repair:
        call.write(
            plan.change(f"Repair {count(len(fixed), 'fault')}"),
            reply | {"fixed": list(map(_finding_reply, fixed))},
            view,
        )
    else:
        call.reply(reply, view)
    if counts["error"] or (strict and counts["warning"]):
        raise SystemExit(1)

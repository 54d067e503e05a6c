"""check, eval, compare and scenario."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import all_rows, command
from lessonlab.errors import LabError, did_you_mean
from lessonlab.text import count

if TYPE_CHECKING:
    from rich.console import RenderableType

    from lessonlab.advice.finding import Finding
    from lessonlab.cli.invocation import Invocation

Texts = tuple[str, ...]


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
    from lessonlab.advice import check as checker

    plan = call.bench.plan()
    fixed = checker.fix(plan) if repair else []
    findings, runtimes = checker.check(plan.snapshot), plan.base.in_use
    counts = {
        level: sum(f.severity == level for f in findings) for level in ("error", "warning", "info")
    }

    def view() -> RenderableType:
        from lessonlab.views.advice import finding_view
        from lessonlab.views.elements import heading, stack

        shown = (finding_view(f) for f in findings if everything or f.severity != "info")
        summary = f"{count(len(plan.snapshot.library), 'lesson')} under {' and '.join(runtimes)}: "
        summary += f"{count(counts['error'], 'error')}, {count(counts['warning'], 'warning')}"
        summary += (
            f", {count(counts['info'], 'note')} (--all)."
            if counts["info"] and not everything
            else "."
        )
        fixable = sum(finding.fixable for finding in findings)
        return stack(*shown, heading(summary + (f" --fix repairs {fixable}." if fixable else "")))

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


@command("eval", writes=True)
@click.option("--save-baseline", is_flag=True, help="Write scenarios/baseline.json.")
@click.option("--tag", "tags", multiple=True, help="Only scenarios with this tag. Repeatable.")
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request or an issue.")
@all_rows
def evaluate(
    call: Invocation, save_baseline: bool, tags: Texts, markdown: bool, everything: bool
) -> None:
    """Run the scenarios. Exits 1 on a regression against the baseline.

    \b
    lessonlab eval --save-baseline
    lessonlab eval --tag git --markdown
    """
    from lessonlab.cli.replies import quality
    from lessonlab.evidence.baseline import read_baseline, regressions
    from lessonlab.evidence.scoring import Scores

    study, files = call.study, call.study.past.scenario_files
    if files.problems:
        raise LabError("\n".join(map(str, files.problems)))
    if not files.scenarios:
        raise LabError(
            f"There are no scenarios in {files.folder}. Make some with `lessonlab judge LESSON`."
        )
    known = {tag.lower() for scenario in files.scenarios for tag in scenario.tags}
    for tag in (wanted := set(map(str.lower, tags))) - known:
        raise LabError(f"No scenario has the tag {tag!r}.{did_you_mean(tag, known)}")
    if tags and save_baseline:
        raise LabError("A baseline holds all scenarios. Leave out --tag.")
    call.note(study.scenario_problems)
    scores = Scores(
        [
            r
            for r in study.scores.results
            if not wanted or wanted & set(map(str.lower, r.scenario.tags))
        ]
    )
    runtime, baseline = (
        study.past.scenario_runtime,
        None if save_baseline else read_baseline(call.workspace),
    )
    call.note(
        f"{name} crashes {runtime}: {reason}."
        for name, reason in study.for_scenarios.crashes.items()
    )
    if baseline and baseline.runtime != runtime:
        raise LabError(
            f"The baseline was saved under {baseline.runtime}, not {runtime}. Leave out "
            "--runtime, or save a new one."
        )
    worse = regressions(baseline, scores, study.reasons) if baseline else None
    rows = [
        {"id": r.scenario.id, "name": r.scenario.name, "tags": r.scenario.tags, "passes": r.passes}
        | quality(r.counts)
        | {
            "hits": r.hits,
            "false_hits": r.false_hits,
            "misses": r.misses,
            "matched_by": study.reasons.get(r.scenario.id, {}),
        }
        for r in scores.results
    ]
    noisiest = [{"lesson": name} | vars(counts) for name, counts in scores.noisiest]
    reply = {
        "runtime": runtime,
        **quality(scores),
        "scenarios": rows,
        "noisiest": noisiest,
        "regressions": worse,
    }

    def view() -> RenderableType:
        from lessonlab.views import scenarios
        from lessonlab.views.elements import BAD, notes, plain, sections

        shown = [result for result in scores.results if everything or not result.passes]
        gate = notes((f"Regression: {r}" for r in worse or ()), BAD) or (
            plain("No regression against the baseline.") if baseline else None
        )
        return sections(
            scenarios.result_table(shown) if shown else None,
            scenarios.noisiest(scores, 5),
            scenarios.score_summary(scores, runtime),
            gate,
        )

    if save_baseline:
        call.write(call.bench.saving_baseline(), reply, view)
    elif markdown and not call.as_json:
        from lessonlab.views.scenarios import as_markdown

        click.echo(as_markdown(scores, runtime, worse))
    else:
        call.reply(reply, view)
    if worse:
        raise SystemExit(1)


@command("compare")
@click.argument("a")
@click.argument("b", default="saved")
@all_rows
def compare(call: Invocation, a: str, b: str, everything: bool) -> None:
    """Compare two lesson sets on this workspace's scenarios and sessions.

    Each is a workspace or lesson folder, several joined by +, a git revision, or `saved`: this
    workspace as it is, which is the default for B.

    \b
    lessonlab compare HEAD~5
    lessonlab compare saved saved+../shared/lessons
    """
    from lessonlab.advice.compare import compare as run

    comparison = run(call.study, a, b)

    def view() -> RenderableType:
        from lessonlab.views.advice import blame_table, comparison_summary
        from lessonlab.views.elements import sections

        return sections(
            comparison_summary(comparison),
            blame_table(comparison.lessons[: None if everything else 20]),
        )

    call.reply(vars(comparison), view)


@command("scenario", writes=True)
@click.argument("scenario_id", metavar="ID")
@click.option("--text", help="What the user says.")
@click.option("--name")
@click.option("--expect", multiple=True, metavar="LESSON", help="Should fire. Repeatable.")
@click.option("--forbid", multiple=True, metavar="LESSON", help="Must not fire. Repeatable.")
@click.option("--tag", "tags", multiple=True, help="Repeatable.")
@click.option("--partial/--whole", default=None, help="Judge only the lessons named, or all.")
@click.option("--remove", is_flag=True, help="Delete the scenario.")
def scenario(
    call: Invocation,
    scenario_id: str,
    text: str | None,
    name: str | None,
    expect: Texts,
    forbid: Texts,
    tags: Texts,
    partial: bool | None,
    remove: bool,
) -> None:
    """Create, change or delete one scenario.

    \b
    lessonlab scenario spaces --text "cd fails on a path with spaces" --expect quote-paths
    """
    from lessonlab.advice.scenario_edits import deleting, saving

    existing = next(
        (s for s in call.study.past.scenario_files.scenarios if s.id == scenario_id), None
    )
    given = {
        "name": name,
        "session_text": text,
        "expected_lessons": list(expect),
        "forbidden_lessons": list(forbid),
        "tags": list(tags),
    }
    fields = (
        {"id": scenario_id}
        | {key: value for key, value in given.items() if value}
        | ({} if partial is None else {"partial": partial})
    )
    if remove and not existing:
        raise LabError(f"No scenario has the id {scenario_id!r}.")
    call.write(
        deleting(call.bench.plan(), existing)
        if remove and existing
        else saving(call.bench.plan(), existing, fields)
    )

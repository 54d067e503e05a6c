"""check, eval, compare and scenario."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import all_rows, command
from lessonlab.errors import LabError, did_you_mean
from lessonlab.text import count

if TYPE_CHECKING:
    from rich.console import RenderableType

    from lessonlab.advice.check.finding import Finding
    from lessonlab.cli.invocation import Invocation
    from lessonlab.evidence.study import Study
    from lessonlab.scenarios.baseline import Baseline
    from lessonlab.scenarios.scoring import Result, Scores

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


def _scores(study: Study, tags: Texts) -> Scores:
    """Of the scenarios with one of these tags, or of all. A gate does not pass on broken files."""
    from lessonlab.scenarios.scoring import Scores

    files = study.suite.files
    if files.problems:
        raise LabError("\n".join(map(str, files.problems)))
    if not files.scenarios:
        raise LabError(
            f"There are no scenarios in {files.folder}. Make some with `lessonlab judge LESSON`."
        )
    wanted = set(map(str.lower, tags))
    known = {tag.lower() for scenario in files.scenarios for tag in scenario.tags}
    if unknown := sorted(wanted - known):
        raise LabError(f"No scenario has the tag {unknown[0]!r}.{did_you_mean(unknown[0], known)}")
    if not wanted:
        return study.scores
    results = study.scores.results
    return Scores([r for r in results if wanted.intersection(map(str.lower, r.scenario.tags))])


def _baseline(study: Study) -> Baseline | None:
    from lessonlab.scenarios.baseline import read_baseline

    baseline, runtime = read_baseline(study.workspace), study.suite.runtime
    if baseline and baseline.runtime != runtime:
        raise LabError(
            f"The baseline was saved under {baseline.runtime}, not {runtime}. Leave out "
            "--runtime, or save a new one."
        )
    return baseline


def _result_reply(study: Study, result: Result) -> dict[str, object]:
    from lessonlab.cli.replies import quality

    scenario = result.scenario
    return {
        "id": scenario.id,
        "name": scenario.name,
        "tags": scenario.tags,
        "passes": result.passes,
        **quality(result.counts),
        "hits": result.hits,
        "false_hits": result.false_hits,
        "misses": result.misses,
        "matched_by": study.reasons.get(scenario.id, {}),
    }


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
    from lessonlab.scenarios.baseline import regressions

    if tags and save_baseline:
        raise LabError("A baseline holds all scenarios. Leave out --tag.")
    study = call.study
    scores, runtime = _scores(study, tags), study.suite.runtime
    baseline = None if save_baseline else _baseline(study)
    call.note(study.scenario_problems)
    crashes = study.for_scenarios.crashes
    call.note(f"{name} crashes {runtime}: {reason}." for name, reason in crashes.items())
    worse = regressions(baseline, scores, study.reasons) if baseline else None
    reply = {
        "runtime": runtime,
        **quality(scores),
        "scenarios": [_result_reply(study, result) for result in scores.results],
        "noisiest": [{"lesson": name} | vars(counts) for name, counts in scores.noisiest],
        "regressions": worse,
    }

    def view() -> RenderableType:
        from lessonlab.views import scenarios
        from lessonlab.views.elements import BAD, notes, plain, sections

        shown = [result for result in scores.results if everything or not result.passes]
        gate: RenderableType | None = None
        if worse:
            gate = notes((f"Regression: {regression}" for regression in worse), BAD)
        elif baseline:
            gate = plain("No regression against the baseline.")
        return sections(
            scenarios.result_table(shown) if shown else None,
            scenarios.noisiest(scores, 5),
            scenarios.score_summary(scores, runtime),
            gate,
        )

    if save_baseline:
        call.write(call.workbench.saving_baseline(), reply, view)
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
    from lessonlab.advice.compare.comparison import compare as run

    comparison = run(call.study, a, b)
    call.note(call.study.suite.files.problems)
    if not (comparison.sessions or comparison.scenarios):
        call.note(["There are no sessions and no scenarios to compare on. Try --sessions PATH."])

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
    from lessonlab.changes.scenario_edits import deleting, saving

    scenarios = call.study.suite.files.scenarios
    existing = next((own for own in scenarios if own.id == scenario_id), None)
    if remove:
        if existing is None:
            hint = did_you_mean(scenario_id, [own.id for own in scenarios])
            raise LabError(f"No scenario has the id {scenario_id!r}.{hint}")
        call.write(deleting(call.workbench.plan(), existing))
        return
    given = {
        "id": scenario_id,
        "name": name,
        "session_text": text,
        "expected_lessons": list(expect),
        "forbidden_lessons": list(forbid),
        "tags": list(tags),
    }
    fields: dict[str, object] = {key: value for key, value in given.items() if value}
    if partial is not None:
        fields["partial"] = partial
    call.write(saving(call.workbench.plan(), existing, fields))

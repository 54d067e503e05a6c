"""`lessonlab eval`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import all_rows, command
from lessonlab.errors import LabError, did_you_mean

if TYPE_CHECKING:
    from rich.console import RenderableType

    from lessonlab.cli.invocation import Invocation
    from lessonlab.evidence.study import Study
    from lessonlab.scenarios.baseline import Baseline
    from lessonlab.scenarios.scoring import Result, Scores

Texts = tuple[str, ...]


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

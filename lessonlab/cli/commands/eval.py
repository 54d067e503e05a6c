"""`lessonlab eval`."""

import click
from rich.console import RenderableType

from lessonlab.cli import FAILED_GATE
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, all_rows, command
from lessonlab.cli.shapes.edit_effect import ScoreJson, TotalsJson
from lessonlab.cli.shapes.shape import Shape
from lessonlab.errors import LabError, did_you_mean
from lessonlab.scenarios.baseline import (
    Baseline,
    Regression,
    check_regressions,
    read_baseline,
    regressions,
)
from lessonlab.scenarios.files import LessonNames
from lessonlab.scenarios.scoring import Result, SuiteScores
from lessonlab.study.study import Study
from lessonlab.views.compare import scores_report
from lessonlab.views.elements import BAD, notes, plain, sections
from lessonlab.views.scenarios import noisiest, result_table, score_summary

_NOISIEST_SHOWN = 5


class ResultJson(ScoreJson):
    id: str
    name: str
    tags: list[str]
    passes: bool
    hits: list[str]
    false_hits: list[str]
    misses: list[str]
    matched_by: dict[str, list[str]]


class NoisyLessonJson(TotalsJson):
    lesson: str


class RegressionJson(Shape):
    scenario: str
    lesson: str
    kind: str
    matched_by: list[str]


class EvalJson(ScoreJson):
    runtime: str
    scenarios: list[ResultJson]
    noisiest: list[NoisyLessonJson]
    regressions: list[RegressionJson] | None


@command("eval", writes=True)
@click.option("--save-baseline", is_flag=True, help="Write scenarios/baseline.json.")
@click.option("--tag", "tags", multiple=True, help="Only scenarios with this tag. Repeatable.")
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request or an issue.")
@all_rows
def evaluate(
    call: Invocation, save_baseline: bool, tags: Texts, markdown: bool, everything: bool
) -> None:
    """Run the scenarios. Exits 1 on a regression against the baseline, or a failed check.

    \b
    lessonlab eval --save-baseline
    lessonlab eval --tag git --markdown
    """
    if tags and save_baseline:
        raise LabError("A baseline holds all scenarios. Leave out --tag.")
    study = call.study
    scores = _scores(study, tags)
    runtime = study.suite.runtime
    baseline = None if save_baseline else _baseline(study)
    call.note(study.scenario_problems)
    for name, reason in study.for_scenarios.crashes.items():
        call.note([f"{name} crashes {runtime}: {reason}."])
    worse = regressions(baseline, scores, study.reasons) if baseline else None
    if baseline is None and not save_baseline:
        worse = check_regressions(scores) or None
    reply = _json(study, scores, worse)

    def view() -> RenderableType:
        shown = [result for result in scores.results if everything or not result.passes]
        return sections(
            result_table(shown) if shown else None,
            noisiest(scores, _NOISIEST_SHOWN),
            score_summary(scores, runtime),
            _gate_view(worse),
        )

    if save_baseline:
        call.write(call.workbench.saving_baseline(), reply, view)
    elif markdown and not call.as_json:
        click.echo(scores_report(scores, runtime, worse, LessonNames(study.library).portable))
    else:
        call.reply(reply, view)
    if worse:
        raise SystemExit(FAILED_GATE)


def _scores(study: Study, tags: Texts) -> SuiteScores:
    """Score the scenarios with one of these tags, or all. A broken file fails the gate."""
    files = study.suite.files
    if files.problems:
        raise LabError("\n".join(map(str, files.problems)))
    if not files.shared:
        raise LabError(
            f"There are no scenarios in {files.folder}. Write one with `lessonlab scenario`, or "
            "share a label with `lessonlab judge --share ID`."
        )
    wanted = {tag.lower() for tag in tags}
    known = {tag.lower() for scenario in files.shared for tag in scenario.tags}
    if unknown := sorted(wanted - known):
        raise LabError(f"No scenario has the tag {unknown[0]!r}.{did_you_mean(unknown[0], known)}")
    if not wanted:
        return study.scores.shared

    def is_wanted(result: Result) -> bool:
        return any(tag.lower() in wanted for tag in result.scenario.tags)

    return SuiteScores(list(filter(is_wanted, study.scores.shared.results)))


def _baseline(study: Study) -> Baseline | None:
    baseline = read_baseline(study.workspace)
    runtime = study.suite.runtime
    if baseline and baseline.runtime != runtime:
        raise LabError(
            f"The baseline was saved under {baseline.runtime}, not {runtime}. Leave out "
            "--runtime, or save a new one."
        )
    return baseline


def _json(study: Study, scores: SuiteScores, worse: list[Regression] | None) -> EvalJson:
    return EvalJson.of(
        scores,
        runtime=study.suite.runtime,
        scenarios=[_result_json(study, result) for result in scores.results],
        noisiest=[NoisyLessonJson.of(counts, lesson=name) for name, counts in scores.noisiest],
        regressions=worse,
    )


def _result_json(study: Study, result: Result) -> ResultJson:
    scenario = result.scenario
    return ResultJson.of(
        result.counts,
        id=scenario.id,
        name=scenario.name,
        tags=scenario.tags,
        passes=result.passes,
        hits=result.hits,
        false_hits=result.false_hits,
        misses=result.misses,
        matched_by=study.reasons.get(scenario.id, {}),
    )


def _gate_view(worse: list[Regression] | None) -> RenderableType | None:
    if worse is None:
        return None
    if not worse:
        return plain("No regression against the baseline.")
    return notes((f"Regression: {regression}" for regression in worse), BAD)

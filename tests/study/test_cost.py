import pytest

from lessonlab.matching.corpus import Kind
from lessonlab.runtimes.model import Channel
from lessonlab.study.cost import Spend
from lessonlab.study.table import fits_filter, table_rows
from lessonlab.study.what_ifs import what_ifs_of
from lessonlab.views.lessons import sort_rows
from lessonlab.workbench import Workbench
from lessonlab.workspace.root import Workspace
from tests.builders import EPOCH, bash, markdown, prompt, reply
from tests.changes.workbenches import lesson_text
from tests.cli.runner import Lab, chatter, sessions, titled
from tests.outcomes.histories import HOOK, PULL, QUOTE, study_of

SKILL = "lessons/deploy/SKILL.md"
FILES = HOOK | {
    # Keywords that end inside a word share no word with the text, which keeps BM25 out.
    PULL: markdown({"match": {"keywords": ["rejec"]}}, "x" * 300),
    QUOTE: markdown({"match": {"keywords": ["spac"]}}, "x" * 30),
    SKILL: markdown({"name": "deploy"}, "x" * 3000),
    "logs/a.jsonl": [prompt("push rejected"), bash("push rejected, spaces", at=50)],
    "logs/b.jsonl": [prompt("deploy", at=100), bash("push rejected", at=150)],
    "scenarios/a.yaml": "session_text: push rejected, spaces\nexpected_lessons: [pull]\n",
}


@pytest.fixture
def study(root):
    return study_of(root, FILES)


def test_tokens_add_up_by_lesson_route_and_session(study):
    cost = study.cost
    assert cost.by_lesson == {PULL: Spend(2, 200), QUOTE: Spend(1, 10), SKILL: Spend(1, 1000)}
    assert cost.by_route[Kind.PROMPT, Channel.KEYWORD] == Spend(1, 100)
    assert sum(spend.tokens for spend in cost.by_route.values()) == cost.total.tokens == 1210
    assert (sorted(cost.by_session), cost.per_session) == ([110, 1100], 605)


def test_what_ifs_are_replayed_and_show_the_hits_lost(study):
    found = {
        w.change: (w.tokens_saved, w.scenario_hits_lost, w.false_hits_gone)
        for w in what_ifs_of(study)
    }
    # The lesson that the prompt no longer fires comes at the next tool call instead.
    assert found["no keyword channel at UserPromptSubmit"] == (0, 1, 1)
    assert found["no keyword channel at PreToolUse"] == (110, 0, 0)


def test_without_scenarios_what_a_what_if_loses_is_unknown(root):
    files = {name: text for name, text in FILES.items() if not name.startswith("scenarios/")}
    what_ifs = what_ifs_of(study_of(root, files))
    assert {(w.scenario_hits_lost, w.false_hits_gone) for w in what_ifs} == {(None, None)}


def test_a_what_if_promises_what_hook_set_reports(root):
    hook = '[hook]\non_prompt = ["keyword"]\npointers = false\n'
    files = {
        "lessons/kiln.md": titled("Firing", "kiln", body="Let it cool first."),
        SKILL: markdown({"name": "deploy", "match": {"keywords": ["deploy"]}}, "Ship it. " * 400),
        "scenarios/a.yaml": "session_text: the kiln\nexpected_lessons: [kiln]\n",
        "lessonlab.toml": 'runtime = "lessonlab"\nsessions = "logs"\n' + hook,
    }
    lab = Lab(root, files | sessions("the kiln", "deploy it", *chatter(3)))
    promised = {each["change"]: each for each in lab.json("usage")["what_ifs"]}
    workbench = Workbench(Workspace.at(root))
    what_ifs = what_ifs_of(workbench.saved)
    workbench.close()
    assert any(each["tokens_saved"] for each in promised.values())
    assert any(each["scenario_hits_lost"] for each in promised.values())
    for what_if in what_ifs:
        ((key, value),) = what_if.settings.items()
        text = ",".join(value) if isinstance(value, tuple) else str(value).lower()
        gain = lab.json("hook", "set", f"{key}={text}", "--dry-run")["gain"]
        figures = promised[what_if.change]
        fixed = figures["false_hits_gone"] - figures["scenario_hits_lost"]
        assert gain["tokens_saved"] == figures["tokens_saved"], what_if.change
        assert gain["scenario_hits_fixed"] == fixed, what_if.change


def test_a_higher_bm25_threshold_drops_word_overlap(root):
    files = {f"lessons/{n}.md": lesson_text(f"never{n}", title="Kiln") for n in range(5)}
    files["lessons/kiln.md"] = lesson_text("unsaid", title="Glaze kiln firing")
    files["logs/a.jsonl"] = [prompt("glaze kiln firing"), reply()]
    study = study_of(root, HOOK | files)
    raised = [w for w in what_ifs_of(study) if "BM25" in w.change]
    assert list(study.cost.by_route) == [(Kind.PROMPT, Channel.BM25)]
    assert max(w.share_saved for w in raised) == 1


def test_the_table_shows_rates_trend_and_last_firing(study):
    rows = {row.lesson: row for row in table_rows(study, study)}
    assert (rows[QUOTE].match_rate, rows[QUOTE].trend) == (0.5, [1, 0])
    assert (rows[PULL].last_fired, rows[PULL].precision) == (EPOCH + 150, 1)
    assert rows[PULL].use_rate is rows[PULL].verdict is rows[SKILL].precision is None
    for reverse, order in ((False, [PULL, QUOTE, SKILL]), (True, [QUOTE, PULL, SKILL])):
        assert [r.lesson for r in sort_rows(rows.values(), "precision", reverse=reverse)] == order
    assert [n for n, row in rows.items() if fits_filter(row, "status:act !category:git s/")] == [
        SKILL,
        QUOTE,
    ]

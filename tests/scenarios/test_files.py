"""Reading scenario files."""

import random

import pytest

from lessonlab.scenarios.files import read_scenarios
from lessonlab.workspace.root import Workspace
from tests.builders import write
from tests.outcomes.histories import study_of

GOOD = "- id: a\n  session_text: push rejected\n  expected_lessons: [pull]\n"


def read(root, text, name="a.yaml"):
    return read_scenarios(Workspace.at(write(root, {f"scenarios/{name}": text})))


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        "\ufeff" + GOOD.replace("\n", "\r\n"),
        GOOD.replace("\n", "\r"),
        f"%YAML 1.1\n---\n# Mine\n\n{GOOD}...\n",
        GOOD.strip(),
        GOOD.replace(": ", ":\t"),
        "session_text: 'push rejected'  \nExpected_Lessons: pull\nforbidden_lessons:\ntags: ~\n",
        '{"id": "a",\n\t"session_text": "push rejected", "expected_lessons": ["pull"]}',
    ],
)
def test_files_load_as_editors_save_them(root, text):
    files = read(root, text, "a.YML")
    assert not files.problems
    assert [(s.id, s.text, s.expected) for s in files.scenarios] == [
        ("a", "push rejected", ("pull",))
    ]


def test_numbers_and_no_stay_text(root):
    (scenario,) = read(root, "id: 010\nsession_text: no\nexpected_lessons: [404]\n").scenarios
    assert (scenario.id, scenario.text, scenario.expected) == ("010", "no", ("404",))


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (GOOD.replace("expected_lessons", "expected"), 3, "Did you mean expected_lessons?"),
        (GOOD.replace("pull", "pul"), 1, "Did you mean pull?"),
        (GOOD + GOOD, 4, "is taken: scenarios/a.yaml:1"),
        (GOOD + GOOD.replace("- id: a", "  id: b"), 4, "given twice"),
        (GOOD + "  partial: maybe\n", 4, "true or false"),
        (GOOD + "  messages: [{role: user, text: a}]\n", 2, "either"),
        ("expected_lessons: []\nmessages: [{role: bot, text: a}]\n", 2, "'bot' is not one of"),
        ("session_text: a\n", 1, "expected_lessons is missing"),
        (GOOD + "  name: a: b\n", 4, "not valid YAML"),
        (f"{GOOD}---\n{GOOD}", 4, "as one list"),
        (GOOD.encode("utf-16"), 1, "save it as UTF-8"),
        ("[" * 100 + "]" * 100, 1, "nested"),
        ("a: &a [*a]", 1, "expands"),
    ],
)
def test_a_fault_is_named_with_its_place_and_the_rest_loads(root, text, line, message):
    files = {"scenarios/a.yaml": text, "scenarios/z.yaml": GOOD.replace("id: a", "id: z")}
    study = study_of(root, files)
    (problem,) = study.scenario_problems
    assert (problem.file, problem.line) == ("scenarios/a.yaml", line)
    assert message in problem.problem
    assert study.scores.results[-1].hits == ["lessons/git/pull.md"]


def test_damaged_files_give_scenarios_or_problems_and_never_crash(root):
    rng, files = random.Random(1), {}
    whole = GOOD + "- messages:\n  - {role: tool, text: a}\n  forbidden_lessons: [quote]\n"
    noise = [*"[]{}:,-#&*!|>?'\"\n\t\0/", "!!int ", "<<: ", "&a ", "*a", '"\\ud83d"', "\n  ", "~"]
    for n in range(400):
        text = whole.replace("id: a", f"id: a{n}")
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(noise) + text[at + rng.choice([0, 1, 6]) :]
        files[f"scenarios/{n}.yaml"] = text
    study = study_of(root, files)
    loaded = {study.workspace.name_of(result.scenario.file) for result in study.scores.results}
    assert loaded | {problem.file for problem in study.scenario_problems} == files.keys()

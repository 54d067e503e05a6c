"""One lesson, whatever path a log gives it."""

from itertools import pairwise

import pytest

from lessonlab.lessons.identity import Identities, creation_times
from tests.builders import EPOCH
from tests.changes.workbenches import workbench_at
from tests.outcomes.histories import PULL, QUOTE, commit, git, study_of

NAMESAKES = {
    "gptme.toml": '[lessons]\ndirs = ["lessons", "contrib/lessons"]\n',
    "contrib/lessons/git/pull.md": "# Shared\n",
    "skills/deploy/SKILL.md": "# Deploy\n",
}


@pytest.mark.parametrize(
    ("logged", "name"),
    [
        (f"/home/ada/{PULL}", PULL),
        (PULL, PULL),
        ("C:\\agent\\lessons\\git\\pull.md", PULL),
        ("/srv/tree/contrib/lessons/git/pull.md", "contrib/lessons/git/pull.md"),
        ("/home/ada/lessons/moved/quote.md", QUOTE),
        ("/home/ada/lessons/git/gone.md", "lessons/git/gone.md"),
        ("/srv/tree/lessons/git/gone.md", "lessons/git/gone.md"),
        ("/home/ada/skills/gone/SKILL.md", "skills/gone/SKILL.md"),
        ("pull.md", None),
    ],
)
def test_a_logged_path_resolves_by_its_longest_suffix(root, logged, name):
    assert Identities(study_of(root, NAMESAKES).library).resolve(logged) == name


def test_a_lesson_keeps_its_identity_and_its_age_through_renames(root):
    study_of(root, {})
    commit(root, at=0)
    names = [PULL, "lessons/git/né w.md", "lessons/third.md", "lessons/last.md"]
    for old, new in pairwise(names):
        commit(root, at=500)
        git(root, "mv", old, new)
    library = workbench_at(root).saved.library
    identities = Identities(library)
    assert {identities.resolve(f"/elsewhere/{name}") for name in names} == {names[-1]}
    assert creation_times(library, identities) == {names[-1]: EPOCH, QUOTE: EPOCH}

"""What an edit is said to gain and lose."""

from lessonlab.advice.suggest.gain import Gain, gain_of_triggers
from lessonlab.changes.draft import ListEdit
from lessonlab.workbench import Workbench
from lessonlab.workspace.root import Workspace
from tests.advice.suggest.studio import DUE, KILN, kiln, lab_with, paintwork
from tests.builders import prompt, reply
from tests.cli.runner import chatter


def test_a_right_hit_after_a_wrong_first_one_counts_as_lost(tmp_path):
    both = [prompt(paintwork(1)[0]), reply(at=1), prompt(DUE, 2), reply(at=3)]
    settings = {"lessonlab.toml": 'sessions = "logs"\nruntime = "gptme"\n'}
    lab_with(tmp_path, kiln("run", "bisque"), [both, *paintwork(4), *chatter(9)], settings)
    study = Workbench(Workspace.at(tmp_path)).saved
    lesson = study.library[KILN]

    removal = gain_of_triggers(study, ListEdit.of(lesson, remove=["run"]))
    assert (removal.sessions_won, removal.sessions_lost) == (0, 1)
    assert "kilnctl" in removal.lost_examples[0].excerpt.after

    narrowing = gain_of_triggers(study, ListEdit.of(lesson, ["kilnctl unlatch"], ["run"]))
    assert (narrowing.sessions_won, narrowing.sessions_lost) == (1, 0)
    assert narrowing.tokens_saved > 0


def test_a_gain_is_told_in_round_figures():
    gain = Gain(tokens_saved=-12_345, sessions_won=3, sessions_lost=1)
    assert str(gain) == "Wins up to 3 likely-right sessions, loses 1, wastes ~12,000 more tokens."

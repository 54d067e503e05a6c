from rich.console import Console

from lessonlab.demo.workspace import write_demo
from lessonlab.lessons.lesson import stem_of
from lessonlab.views.effects import effect_table
from lessonlab.views.elements import rows_table
from lessonlab.workbench import Workbench
from lessonlab.workspace.root import Workspace


def test_names_stay_whole_beside_the_plot_at_any_usual_width(tmp_path):
    write_demo(tmp_path, 200)
    effects = Workbench(Workspace.at(tmp_path)).saved.effects.lessons
    assert any(effect.randomized for effect in effects)
    for width in range(100, 200, 10):
        console = Console(width=width)
        with console.capture() as drawn:
            console.print(rows_table(*effect_table(effects, width)))
        assert all(stem_of(effect.lesson) in drawn.get() for effect in effects)

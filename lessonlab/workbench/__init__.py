"""The one door for both front ends: the saved state, the draft, and every write.

The functions and constants here are those that a form needs before there is a change to plan.
"""

from lessonlab.changes.draft import problem_with
from lessonlab.changes.promote import SOUL, default_section
from lessonlab.changes.scenario_edits import fields_of
from lessonlab.changes.scenario_files import as_yaml
from lessonlab.workbench.core import Workbench, titled
from lessonlab.workbench.results import Checked, Created, PastChange, Promotion

__all__ = [
    "SOUL",
    "Checked",
    "Created",
    "PastChange",
    "Promotion",
    "Workbench",
    "as_yaml",
    "default_section",
    "fields_of",
    "problem_with",
    "titled",
]

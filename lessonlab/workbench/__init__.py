"""The one door for both front ends: the saved state, the draft, and every write.

The functions and constants here are those that a form needs before there is a change to plan.
"""

from lessonlab.changes.draft import problem_with
from lessonlab.changes.promote import SOUL, default_section
from lessonlab.changes.scenario_edits import as_yaml, fields_of
from lessonlab.workbench.core import PastChange, Workbench
from lessonlab.workbench.planner import Checked, Created, Promotion, titled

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

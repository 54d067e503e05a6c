"""The one door for both front ends: the saved state, the draft, and every write."""

from lessonlab.workbench.core import Workbench

__all__ = ["Workbench"]

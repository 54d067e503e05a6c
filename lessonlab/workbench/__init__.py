from lessonlab.workbench.core import Workbench, titled

__all__ = ["Workbench", "titled"]

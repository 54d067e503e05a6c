"""A workbench for an agent's lessons."""

__version__ = "0.2.0"

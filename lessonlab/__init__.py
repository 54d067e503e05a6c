"""A workbench for an agent's lessons."""

__version__ = "0.3.0"

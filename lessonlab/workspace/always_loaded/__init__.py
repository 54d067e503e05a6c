"""The files that each client reads at every start."""

from lessonlab.workspace.always_loaded.claude_code import ClaudeCode
from lessonlab.workspace.always_loaded.client import Client, Contents, LoadedFile
from lessonlab.workspace.always_loaded.codex import Codex
from lessonlab.workspace.always_loaded.gptme import GptmeClient

__all__ = ["CLIENTS", "Client", "Contents", "LoadedFile"]

CLIENTS: dict[str, Client] = {"gptme": GptmeClient(), "claude-code": ClaudeCode(), "codex": Codex()}
"""By the name of the harness."""

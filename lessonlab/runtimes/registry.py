"""The runtimes by name."""

from lessonlab.runtimes.claude_hook.runtime import ClaudeHook
from lessonlab.runtimes.gptme.runtime import Gptme
from lessonlab.runtimes.gptme_hook import GptmeHook
from lessonlab.runtimes.interface import Runtime
from lessonlab.runtimes.own_hook.runtime import OwnHook

OWN_HOOK = OwnHook("lessonlab")
RUNTIMES: dict[str, Runtime] = {
    runtime.name: runtime
    for runtime in (Gptme("gptme"), ClaudeHook("claude-hook"), GptmeHook("gptme-hook"), OWN_HOOK)
}
"""A client's first runtime here stands in where none is set up."""

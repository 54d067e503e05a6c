"""Which runtimes apply to a workspace, to a transcript, and to plain text."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from lessonlab.runtimes.claude_code.hook import line_in
from lessonlab.runtimes.model import Problem
from lessonlab.runtimes.registry import OWN_HOOK, RUNTIMES
from lessonlab.workspace.root import Workspace

_ONLY_GPTME_READS = ("skills", ".gptme")


@dataclass(frozen=True)
class RuntimeChoice:
    """The one answer to "which runtime?". `--runtime` overrides all of it."""

    forced: str | None
    hooks: tuple[str, ...]
    """Those that the clients' settings register. Transcripts replay under the first."""
    has_gptme_toml: bool
    """Without one, what would run is our own hook."""
    expects_gptme: bool
    """Whether it has that file, or a folder of lessons that only gptme would find."""

    @classmethod
    def of(cls, workspace: Workspace) -> "RuntimeChoice":
        others = (runtime for runtime in RUNTIMES.values() if runtime is not OWN_HOOK)
        hooks = [runtime.name for runtime in others if runtime.handlers(workspace)]
        if OWN_HOOK.is_set_up(workspace):
            hooks.insert(0, OWN_HOOK.name)
        has_toml = workspace.config_file.is_file()
        has_folder = any((workspace.root / name).is_dir() for name in _ONLY_GPTME_READS)
        return cls(workspace.settings.runtime, tuple(hooks), has_toml, has_toml or has_folder)

    def for_harness(self, harness: str) -> str:
        """Name a transcript's runtime. A client with no lesson runtime is taken as Claude Code."""
        if self.forced:
            return self.forced
        if harness == "gptme":
            return _first_of("gptme")
        if self.hooks:
            return self.hooks[0]
        return _first_of("claude-code") if self.has_gptme_toml else OWN_HOOK.name

    def for_text(self, sessions: Callable[[], Counter[str]]) -> str:
        """Name the runtime for plain text and scenarios: that of most sessions."""
        if self.forced:
            return self.forced
        commonest = (name for name, _ in sessions().most_common())
        is_gptmes = self.expects_gptme and OWN_HOOK.name not in self.hooks
        return next(commonest, self.for_harness("gptme" if is_gptmes else "claude-code"))

    def in_use(self, gptme_ran_here: Callable[[], bool]) -> list[str]:
        """Name the runtimes that `check` and every change answer to."""
        if self.forced:
            return [self.forced]
        if (self.hooks or not self.expects_gptme) and not gptme_ran_here():
            return list(self.hooks) or [OWN_HOOK.name]
        return [*self.hooks, self.for_harness("gptme")]


def explain_hypothetical_replay(workspace: Workspace, in_use: Sequence[str]) -> str | None:
    """Say so if this user's Claude Code sessions replay under a runtime that is not in use."""
    replaying = RuntimeChoice.of(workspace).for_harness("claude-code")
    may_have_sessions = workspace.settings.sessions or RUNTIMES[replaying].client.is_installed()
    if replaying in in_use or not may_have_sessions:
        return None
    return (
        "Only gptme loads these lessons: Claude Code has no lesson hook here. So `list` shows what "
        f"{replaying} would have sent in its sessions, and `--runtime {replaying}` checks for that."
    )


def doubled_hooks(workspace: Workspace) -> Iterator[Problem]:
    """Yield a problem for each lesson hook beside the one that transcripts replay under."""
    hooks = RuntimeChoice.of(workspace).hooks
    for name in hooks[1:]:
        handler = RUNTIMES[name].handlers(workspace)[0]
        cure = f"Take {name} out of this file."
        if handler.in_project:
            cure = "`lessonlab hook install --replace` leaves only lessonlab's own."
        message = f"Two lesson hooks run, {hooks[0]} and {name}, so lessons can come twice."
        line = line_in(handler.file, handler.command.partition('"')[0] or handler.event)
        yield Problem(handler.file, line, "warning", "two-hooks", message, cure)


def _first_of(harness: str) -> str:
    return next(name for name, runtime in RUNTIMES.items() if runtime.harness == harness)

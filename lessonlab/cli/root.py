"""The `lessonlab` command, which opens the app, and the list of its subcommands."""

import os
import sys
from contextlib import suppress
from importlib import import_module
from inspect import getmembers
from typing import Any

import click
from click.shell_completion import CompletionItem

from lessonlab import __version__
from lessonlab.cli import BAD_INPUT, CLOSED_PIPE, INTERRUPTED
from lessonlab.cli.workspace_options import WORKSPACE_OPTIONS, open_app, open_workspace
from lessonlab.errors import LabError, did_you_mean
from lessonlab.text import printable

COMMANDS = {
    "Looking": {
        "list": "List lessons with their match rate, precision and evidence.",
        "show": "Show a lesson's triggers, rates, evidence and hits.",
        "preview": "Show what a transcript or a text would trigger.",
        "status": "Show the folders, runtimes, sessions and logs that were found.",
    },
    "Editing": {
        "keywords": "Edit a lesson's keywords, and show the effect.",
        "expect": "Show, set or remove a rule's check, and replay it.",
        "archive": "Retire lessons, and check that no runtime still loads them.",
        "restore": "Bring archived lessons back.",
        "promote": "Move a lesson's rule to SOUL.md, and archive the lesson.",
        "demote": "Turn a section of an always-loaded file into a lesson or rule.",
        "new": "Create a lesson from the template.",
        "edit": "Open a lesson in $EDITOR.",
    },
    "Undoing": {
        "undo": "Take back the last change.",
        "redo": "Make the last undone change again.",
        "history": "List the changes that can be undone or redone, newest first.",
    },
    "Testing": {
        "check": "Find files that will not do what their author meant.",
        "eval": "Run the scenarios.",
        "ci": "Run `check` and the scenarios, as one gate.",
        "compare": "Compare two lesson sets on scenarios and sessions.",
        "scenario": "Create, change or delete one scenario.",
    },
    "Improving": {
        "judge": "List real hits to label, and record labels.",
        "suggest": "Rank what to fix next.",
        "tidy": "List the fixes as a checklist, and make the ticked ones.",
        "failures": "List the failed tool calls that recur across sessions.",
        "search": "Find a text in past sessions, tool output included.",
        "hook": "Install or remove lessonlab's own hook.",
        "tune": "Search for keywords that score better on the scenarios.",
    },
    "Measuring": {
        "loo": "Show each lesson's association with reward, and its effect.",
        "usage": "Show what a session pays, and how often lessons are used.",
        "recall": "Compare the lessons that should have fired with the logs.",
        "journals": "Score journal entries, and show keyword rates in them.",
    },
    "Housekeeping": {
        "demo": "Open a scratch copy of the example library.",
        "cache": "Show the size of the transcript cache, or clear it.",
        "completion": "Print the script that completes commands in a shell.",
    },
}
"""Each command's summary, by heading. The help and completion so need not import any command."""
_SUMMARIES = {name: summary for group in COMMANDS.values() for name, summary in group.items()}
_SHARED_MODULES = {
    "restore": "archive",
    "promote": "archive",
    "redo": "undo",
    "history": "undo",
    "tune": "tidy",
    "loo": "outcomes",
    "recall": "outcomes",
    "journals": "outcomes",
    "edit": "new",
}
"""The module of each command that has none of its own name."""


class Commands(click.Group):
    """Runs a command, importing its module on demand, and turns errors into exit statuses."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _SUMMARIES:
            return None
        module = import_module(f"lessonlab.cli.commands.{_SHARED_MODULES.get(cmd_name, cmd_name)}")
        commands = (found for _, found in getmembers(module) if isinstance(found, click.Command))
        return next(command for command in commands if command.name == cmd_name)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        commands = [
            CompletionItem(name, help=summary)
            for name, summary in _SUMMARIES.items()
            if name.startswith(incomplete)
        ]
        return commands + click.Command.shell_complete(self, ctx, incomplete)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if args[0] not in names and not ctx.resilient_parsing:
            ctx.fail(f"No such command {args[0]!r}.{did_you_mean(args[0], names)}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _SUMMARIES))
        for heading, summaries in COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), text) for name, text in summaries.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            raise click.UsageError(printable(error.format_message()), error.ctx) from None
        except KeyboardInterrupt:
            click.echo("lessonlab: interrupted.", err=True)
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            # Python flushes standard output once more on its way out.
            with suppress(OSError), open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), sys.stdout.fileno())
            ctx.exit(CLOSED_PIPE)
        except (LabError, OSError) as error:
            click.echo(f"lessonlab: {printable(str(error))}", err=True)
            ctx.exit(BAD_INPUT)


@click.group(
    cls=Commands,
    invoke_without_command=True,
    params=list(WORKSPACE_OPTIONS),
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="%(prog)s %(version)s")
@click.pass_context
def lessonlab(context: click.Context, /, **options: Any) -> None:
    """See what a change to an agent's lessons would do to every past session.

    \b
    lessonlab                  open the app on the workspace around this folder
    lessonlab demo             open it on an example with a simulated history
    lessonlab check            find lessons that will not do what was meant
    lessonlab COMMAND --help   options and examples
    """
    if context.invoked_subcommand is None:
        open_app(open_workspace(options))
    elif any(options.values()):
        raise click.UsageError(
            f"Options follow the command: lessonlab {context.invoked_subcommand} --option"
        )

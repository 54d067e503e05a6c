"""The `lessonlab` command, which opens the app, and the list of its subcommands."""

import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from lessonlab import __version__
from lessonlab.cli import BAD_INPUT, CLOSED_PIPE, INTERRUPTED
from lessonlab.cli.options import open_workspace, workspace_options
from lessonlab.errors import LabError, did_you_mean
from lessonlab.text import printable

COMMANDS = {
    "looking": ("list", "show", "preview", "status"),
    "editing": ("keywords", "archive", "restore", "promote", "new", "edit"),
    "undoing": ("undo", "redo", "history"),
    "testing": ("check", "eval", "compare", "scenario"),
    "improving": ("judge", "suggest", "tune"),
    "measuring": ("loo", "usage", "recall", "journals"),
    "housekeeping": ("demo", "cache", "completion"),
}
"""By heading in the help. Each is a module in commands/."""


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in COMMANDS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        found = vars(import_module(f"lessonlab.cli.commands.{cmd_name}")).values()
        return next(c for c in found if isinstance(c, click.Command) and c.name == cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if args[0] not in names and not ctx.resilient_parsing:
            ctx.fail(f"No such command {args[0]!r}.{did_you_mean(args[0], names)}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in COMMANDS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(heading.capitalize()):
                formatter.write_dl([(f"{c.name:<10}", c.get_short_help_str(64)) for c in commands])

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
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="%(prog)s %(version)s")
@workspace_options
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
        from lessonlab.cli.app import open_app

        open_app(open_workspace(options))
    elif any(options.values()):
        raise click.UsageError(
            f"Options follow the command: lessonlab {context.invoked_subcommand} --option"
        )

"""The command line. A command is the function `command` in the module of its name.

Commands import the rest of the hub inside their functions, which keeps `--help` quick.
"""

import io
import pkgutil
import sys
from importlib import import_module
from typing import Any

import click

from aggregation_hub.cli._starting import let_idle_threads_sleep, spare_the_collector
from aggregation_hub.errors import HubError, InputError


class _Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        # A label may be in any script, and Windows gives redirected output a code page, such as
        # cp1252. What does not fit is printed as an escape, as Python does on standard error.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().main(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = (module.name for module in pkgutil.iter_modules(__path__))
        return sorted(name.replace("_", "-") for name in modules if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except HubError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2 if isinstance(error, InputError) else 1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="aggregation-hub")
def main() -> None:
    """Turn many annotators' answers into labels that a team can trust."""
    spare_the_collector()
    let_idle_threads_sleep()

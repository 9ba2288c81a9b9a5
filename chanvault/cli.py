"""The entry point. Commands load on demand, so that `--help` never waits for Scrapy."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from chanvault import commands
from chanvault.advice import advice_on_command, advice_on_option
from chanvault.context import Context
from chanvault.errors import BadUsage, Failure
from chanvault.options import HASH_LIKE_OPTION

_TAKE_HASHES = ("resolve", "remove", "hide", "unhide", "label", "export", "import", "run", "scrape", "watch")


@contextmanager
def _reporting_errors() -> Iterator[None]:
    """Turn the errors that a user can act on into messages. Any other is a bug, and keeps its traceback."""
    try:
        yield
    except (BrokenPipeError, click.ClickException, click.exceptions.Exit):
        raise  # click handles these; a broken pipe ends it quietly, as `| head` expects
    except Exception as error:
        from config import ConfigError
        from storage.errors import ArchiveError, DatabaseError

        if not isinstance(error, Failure | ConfigError | ArchiveError | DatabaseError | OSError):
            raise
        prefix = "the archive's database: " if isinstance(error, DatabaseError) else ""
        click.echo(f"Error: {prefix}{error}", err=True)
        kind = error if isinstance(error, Failure) else BadUsage if isinstance(error, ConfigError) else Failure
        raise click.exceptions.Exit(kind.exit_status) from error


class Commands(click.Group):
    """Each module of `chanvault.commands` is a command; `import_.py` is `import`."""

    def _modules(self) -> dict[str, str]:
        found = pkgutil.iter_modules(commands.__path__)
        return {module.name.rstrip("_").replace("_", "-"): module.name for module in found}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self._modules())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if not (module := self._modules().get(cmd_name)):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{module}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """One URL-safe MD5 in 64 starts with a hyphen. Its prefix keeps click from taking it for options."""
        name, command, rest = super().resolve_command(ctx, args)
        if name in _TAKE_HASHES:
            rest = [f"md5:{arg}" if HASH_LIKE_OPTION.fullmatch(arg) else arg for arg in rest]
        return name, command, rest

    def invoke(self, ctx: click.Context) -> object:
        try:
            with _reporting_errors():
                return super().invoke(ctx)
        except click.NoSuchCommand as error:
            if advice := advice_on_command(error.command_name, ctx.invoked_subcommand):
                raise click.UsageError(f"No such command {error.command_name!r}. {advice}", error.ctx) from None
            if error.ctx is not ctx:
                raise
            # click takes its suggestions from the commands that are loaded
            raise click.NoSuchCommand(error.command_name, possibilities=self._modules(), ctx=ctx) from None
        except click.NoSuchOption as error:
            if advice := advice_on_option(error.option_name, ctx.invoked_subcommand):
                raise click.UsageError(advice, ctx) from None
            raise


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--config", type=click.Path(path_type=Path), help="Settings file.  [default: ./chanvault.toml]")
@click.option("--archive", type=click.Path(path_type=Path), help="Archive folder, in place of the config's.")
@click.version_option(package_name="chanvault")
@click.pass_context
def main(ctx: click.Context, config: Path | None, archive: Path | None) -> None:
    """Archive imageboards, and give every thread a name that lasts.

    To begin, save a thread with `chanvault scrape URL` or follow a board with `chanvault run 4chan/po`, and then read
    it with `chanvault serve`.
    """
    ctx.obj = Context(config, archive)

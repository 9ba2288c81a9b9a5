"""`chanvault completion`: tab completion for a shell."""

from __future__ import annotations

import click


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@click.pass_context
def command(ctx: click.Context, shell: str) -> None:
    """Print a script for completion in a shell.

    \b
    bash: chanvault completion bash >> ~/.bashrc
    zsh:  chanvault completion zsh >> ~/.zshrc
    fish: chanvault completion fish > ~/.config/fish/completions/chanvault.fish
    """
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(ctx.find_root().command, {}, "chanvault", "_CHANVAULT_COMPLETE").source())

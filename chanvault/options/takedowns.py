"""The options that `hide` and `remove` share."""

from __future__ import annotations

import click

from chanvault.options import combined
from chanvault.options.name_lists import list_option

list_options = combined(
    list_option,
    click.option("--reason", help="A note for your own records; it is never published."),
)
takedown_options = combined(
    list_options,
    click.option("--with-files", is_flag=True, help="Also its files, in every other post that has them or will."),
    click.option("--dry-run", is_flag=True, help="Say what would go and what would stay public, and change nothing."),
)


class NamesCommand(click.Command):
    """Takes a URL-safe MD5 that starts with a hyphen for a name, where click would see a run of short options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        from chancore.values import read_hash

        hashes = [] if "--" in args else [arg for arg in args if arg.startswith("-") and read_hash(arg)]
        return super().parse_args(ctx, [*(arg for arg in args if arg not in hashes), "--", *hashes] if hashes else args)

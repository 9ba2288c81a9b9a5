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

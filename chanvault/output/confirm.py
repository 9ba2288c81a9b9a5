"""The question that a command asks before it destroys anything."""

import click


def confirmed() -> bool:
    try:
        return click.confirm("This cannot be undone. Go on?", err=True)
    except click.Abort:
        return False

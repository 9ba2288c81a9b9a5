"""Results, formatted for a terminal. Commands import this module, so it loads no library but click."""

import click


def say(message: str) -> None:
    """Print one line on stderr, with any control characters in it spelt out."""
    from chancore.printable import printable

    click.echo(printable(message), err=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

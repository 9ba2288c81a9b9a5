"""`chanvault verify`: check the database, the search index and every file."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from chanvault.context import Context
from chanvault.errors import Failure
from chanvault.output import counted
from chanvault.output.progress import progress_bar

if TYPE_CHECKING:
    from storage.maintenance import Finding, Verifier

_LABELS = {"harmless": "note", "repairable": "fault", "unrepairable": "fault", "repaired": "repaired"}


@click.command()
@click.option("--repair", is_flag=True, help="Rebuild the index and other derived data; queue damaged files again.")
@click.pass_obj
def command(context: Context, repair: bool) -> None:
    """Check the database, the search index and every file's hash.

    Prints one line for each finding, and exits with 1 if a fault remains. It is safe beside a running daemon.
    """
    from chancore.printable import printable
    from storage.maintenance import Verifier

    tally: Counter[str] = Counter()
    with context.write(create=False) if repair else context.read(may_upgrade=False) as archive:
        verifier = Verifier(archive, time.time(), repair)
        for finding in _findings(verifier):
            tally[finding.state] += 1
            click.echo(f"{_LABELS[finding.state]}: {printable(finding.message)}")
    if tally["unrepairable"]:
        raise Failure(
            f"{counted(tally['unrepairable'], 'fault')} cannot be repaired: restore the archive from a backup"
        )
    if tally["repairable"]:
        raise Failure(f"found {counted(tally['repairable'], 'fault')}: run `chanvault verify --repair`")
    outcome = f"made {counted(tally['repaired'], 'repair')}" if tally["repaired"] else "all is sound"
    checked = f"the database, the search index and {counted(verifier.files_checked, 'file')}"
    click.echo(f"Checked {checked}: {outcome}.", err=True)


def _findings(verifier: Verifier) -> Iterator[Finding]:
    """Each step's findings come once its progress bar is gone."""
    with progress_bar("Checking the database"):
        corruption = list(verifier.pages())
        found = corruption or list(verifier.tables())
    yield from found
    if corruption:
        return
    with progress_bar("Checking the search index"):
        found = [*verifier.index(), *verifier.cluster()]
    yield from found
    with progress_bar("Checking files") as progress:
        found = [*verifier.files(progress), *verifier.strays(), *verifier.parts()]
    yield from found

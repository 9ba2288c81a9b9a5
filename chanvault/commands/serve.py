"""`chanvault serve`: read the archive in a browser."""

from __future__ import annotations

import click

from chanvault.context import Context

LOOPBACK = "127.0.0.1"


@click.command()
@click.option("--host", default=LOOPBACK, show_default=True, help="Address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free port.")
@click.option("--workers", type=click.IntRange(1, 256), default=1, show_default=True, help="Number of processes.")
@click.pass_obj
def command(context: Context, host: str, port: int, workers: int) -> None:
    """Serve the archive's web interface.

    It only reads, so it can run beside `chanvault run`.
    """
    from publish.server.listen import serve

    context.read().close()  # say now if there is no archive, not at the first request

    def announce(url: str) -> None:
        click.echo(f"Serving {context.config.path} until Ctrl-C, at:", err=True)
        click.echo(url)

    serve(context.config, host.strip().strip("[]") or LOOPBACK, port, announce, workers)

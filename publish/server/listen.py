"""Listening for requests."""

from __future__ import annotations

import gc
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import uvicorn
from starlette.applications import Starlette
from uvicorn.supervisors import Multiprocess

from config import Config
from publish.server.app import create_app

SHUTDOWN_SECONDS = 3  # a browser may hold a video's connection open for ever


def serve(config: Config, host: str, port: int, announce: Callable[[str], None], workers: int = 1) -> None:
    """Answer until interrupted. `announce` gets the URL once the port is ours; port 0 takes any that is free."""
    app = _tuned_app(config)  # even for several workers, so that a fault in the settings is reported once
    settings = uvicorn.Config(
        app if workers == 1 else partial(_tuned_app, config),
        factory=workers > 1,
        workers=workers,
        log_level="warning",
        server_header=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    with _listen(host, port) as listener, suppress(KeyboardInterrupt):
        address = f"{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        announce(f"http://{address}{config.serve.base_path}/")
        if workers == 1:
            uvicorn.Server(settings).run([listener])
        else:
            Multiprocess(settings, [listener]).run()


def _tuned_app(config: Config) -> Starlette:
    """A page makes thousands of short-lived objects, and by default each page would set off several collections."""
    app = create_app(config)
    gc.freeze()
    gc.set_threshold(50_000)
    bytes(8 * 1024**2)  # once glibc has freed so large a block, it keeps a page's memory for the next page
    return app


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise OSError(
            f"cannot listen on {host}, port {port}: {error.strerror}; choose another --host or --port"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio does this only for sockets of its own
    return listener

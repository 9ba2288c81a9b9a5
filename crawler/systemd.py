"""Tells systemd how the daemon is doing, by the protocol of sd_notify(3). Without systemd, it does nothing."""

from __future__ import annotations

import logging
import os
import socket
import time

log = logging.getLogger(__name__)


def notify(message: str) -> None:
    """Never blocks or raises: trouble with the supervisor must not stop the crawl."""
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        return
    if address.startswith("@"):  # the abstract namespace
        address = f"\0{address[1:]}"
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(message.encode(errors="replace"), address)
    except OSError as error:
        log.warning("cannot notify systemd: %s", error)


def watchdog_interval() -> float | None:
    """Seconds between calls of `watchdog`: half of systemd's limit. None if this process is not being watched."""
    limit = os.environ.get("WATCHDOG_USEC", "")
    ours = os.environ.get("WATCHDOG_PID") in (None, str(os.getpid()))
    return int(limit) / 2e6 if ours and limit.isdecimal() and int(limit) else None


def ready() -> None:
    """Start-up is over, or a reload is, whether or not the new config was good."""
    notify("READY=1")


def reloading() -> None:
    notify(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")


def stopping() -> None:
    notify("STOPPING=1")


def watchdog() -> None:
    notify("WATCHDOG=1")


def status(text: str) -> None:
    """A line for `systemctl status`. A line break would start another assignment."""
    notify(f"STATUS={' '.join(text.split())}")

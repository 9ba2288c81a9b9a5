"""What to type in place of the commands and options that newcomers expect, and that no spelling check would find."""

from __future__ import annotations

import shlex

# By the group that the word was typed after, if any.
_MEANT: dict[str | None, dict[str, str]] = {
    None: {
        **dict.fromkeys(("download", "fetch", "get", "save", "archive"), "scrape"),
        **dict.fromkeys(("start", "daemon", "crawl"), "run"),
        **{word: f"watch {word}" for word in ("add", "list", "drop")},
        "help": "--help",
        "version": "--version",
    },
    "watch": dict.fromkeys(("remove", "rm", "delete", "stop"), "watch drop"),
}
_TAKES_TARGETS = {None: "scrape", "watch": "watch add"}
_DESTINATIONS = ("-o", "-d", "--output", "--destination", "--directory", "--path")


def advice_on_command(word: str, group: str | None) -> str | None:
    if "/" in word and group in _TAKES_TARGETS:
        return f"To archive it, run: chanvault {_TAKES_TARGETS[group]} {shlex.quote(word)}"
    meant = _MEANT.get(group, {}).get(word)
    return f"Did you mean `chanvault {meant}`?" if meant else None


def advice_on_option(option: str, command: str | None) -> str | None:
    if option in ("--config", "--archive"):
        return f"{option} goes before the command, as in: chanvault {option} PATH {command}"
    if option in _DESTINATIONS and command in ("scrape", "run", "watch"):
        return (
            f"{command} has no {option}, because it stores into the archive, which is chosen with --archive. "
            "For a folder of pictures, run this afterwards: chanvault export --format files --output FOLDER"
        )
    return None

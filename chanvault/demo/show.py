"""The demo itself: runs the real daemon against a simulated site, and prints what it archived."""

from __future__ import annotations

import math
import shlex
import shutil
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import click

from chancore import ThreadRecord
from chanvault.demo import Site, YotsubaApi
from chanvault.demo.daemon import Daemon, held_threads, watch, write_config
from chanvault.demo.scenes import Scene, make_crowd, prepare_scenes
from chanvault.demo.server import Server
from chanvault.output import counted


def run_demo(folder: Path, seconds: float) -> Path:
    """Archive the site into `folder` for about `seconds`, and print a summary. Returns the config file."""
    now = time.time()
    crowd = make_crowd(now)
    site = crowd.site
    scenes = prepare_scenes(site, now)

    with Server(YotsubaApi(site), crowd) as server:
        config_file = write_config(folder, server, watch("*", media="full"))
        click.echo(f"A simulated imageboard is up at {server.url}, and `chanvault run` is archiving it.", err=True)
        with Daemon(config_file) as daemon:
            daemon.wait_for(lambda: _caught_up(server, held_threads(config_file), until=now))
            _play_scenes(scenes, server, daemon, end=now + seconds)
            server.crowd = None
            daemon.wait_for(lambda: _all_archived(scenes, server, held_threads(config_file)))

    held = held_threads(config_file)
    _print_summary(site, scenes, held)
    _print_next_steps(config_file, held)
    return config_file


def _play_scenes(scenes: Sequence[Scene], server: Server, daemon: Daemon, end: float) -> None:
    pause = max(0, end - time.time()) / (len(scenes) + 1)
    for scene in scenes:
        time.sleep(pause)
        daemon.check()
        with server.lock:
            scene.act(time.time())
        click.echo(f"  {scene.title} ...", err=True)
    time.sleep(pause)


def _caught_up(server: Server, held: Sequence[ThreadRecord], until: float = math.inf) -> bool:
    """Whether the archive has every standing post that was made by `until`, with its files."""
    complete = {
        (thread["boards"][-1], post["number"], post["time"])
        for thread in held
        for post in thread["posts"]
        if all(file["stored"] and file["thumb_sha256"] for file in post["files"])
    }
    with server.lock:
        return all(
            (board.name, post.number, post.time) in complete
            for board in server.api.site.boards.values()
            for post in board.posts.values()
            if post.time <= until and not post.thread.shadow_of
        )


def _all_archived(scenes: Sequence[Scene], server: Server, held: Sequence[ThreadRecord]) -> bool:
    return _caught_up(server, held) and all(scene.outcome(held) for scene in scenes)


def _print_summary(site: Site, scenes: Sequence[Scene], held: Sequence[ThreadRecord]) -> None:
    posts = [post for thread in held for post in thread["posts"] if "left_behind_at" not in post]
    pictures = {file["sha256"] for post in posts for file in post["files"] if file["stored"]}
    kept = f"{len(posts):,} of the {counted(site.post_count, 'post')} made"
    _heading(f"Archived {kept}, in {counted(len(held), 'thread')}, with {counted(len(pictures), 'picture')}.")
    for scene in scenes:
        if outcome := scene.outcome(held):
            _heading(scene.title)
            click.echo(f"  {outcome.description}")
            for uri in outcome.uris:
                click.secho(f"  {uri}", fg="cyan")


def _print_next_steps(config_file: Path, held: Sequence[ThreadRecord]) -> None:
    moved = next(thread for thread in held if thread["moves"])
    old_name = f"chan:{moved['suppliers'][0]}/{moved['boards'][0]}/{moved['ids'][0]}"
    ours = shlex.join([_program(), "--config", str(config_file)])
    export = shlex.join(["export", "--format", "jsonl", "--output", str(config_file.with_name("threads.jsonl"))])
    _heading(f"The archive is in {config_file.parent}; delete it when you like. Try:")
    for command in ("serve", "search --deleted", f"resolve {old_name}", "status", export):
        click.echo(f"  {ours} {command}")
    _heading("Then follow a real board:")
    click.echo(f"  {shlex.quote(_program())} run 4chan/po")


def _heading(text: str) -> None:
    click.secho(f"\n{text}", bold=True)


def _program() -> str:
    """How to start this chanvault from the user's shell, where its environment may not be on the PATH."""
    script = Path(sys.executable).with_name("chanvault")
    on_path = shutil.which("chanvault")
    if not script.exists() or (on_path and script.samefile(on_path)):
        return "chanvault"
    return str(script.relative_to(Path.cwd()) if script.parent.parent.parent == Path.cwd() else script)

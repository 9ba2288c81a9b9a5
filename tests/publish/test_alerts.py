"""Alerts, from a crawl in virtual time to a hook on loopback."""

import io
import logging

import pytest

from config import ConfigError
from publish.alerts import Alerter
from publish.alerts.messages import Entry, Message
from tests.crawler.test_stored_watches import Steered, name
from tests.crawler.world import HOME, reply
from tests.support.hook import SECRET, Hook


@pytest.fixture
def hook():
    with Hook() as hook:
        yield hook


@pytest.fixture
def make_world(tmp_path, hook):
    def make(alert='query = "thinkpad"', urls=(hook.url,), **options):
        worlds.append(Steered(tmp_path, more=f"[[alert]]\nnotify = {list(urls)}\n{alert}\n", **options))
        return worlds[-1]

    worlds = []
    yield make
    worlds[0].archive.close()


def scrape(world):
    """A pass, and then the alerts as a new process would run them."""
    world.scrape()
    return Alerter(world.archive.config).run()


@pytest.mark.parametrize("engine", ["yotsuba", "vichan"])
def test_only_posts_made_after_the_first_crawl_are_sent_and_a_burst_is_one_digest(make_world, hook, engine):
    world = make_world(engine=engine)
    old = world.start(text="an old thinkpad")
    for _ in range(8):
        world.reply(old, "another old thinkpad")
    assert scrape(world) == [] and hook.messages == []

    new = [world.reply(old, "a new thinkpad") for _ in range(8)] + [world.start(text="thinkpad general").opener]
    world.reply(old, "a macbook")
    assert scrape(world) == [] and scrape(world) == []
    [digest] = hook.messages
    assert digest["title"] == "chanvault: thinkpad (9)" and "old" not in digest["message"]
    assert all(post.marker in digest["message"] for post in new) and digest["message"].count(f"{HOME}/a/") == 9


def test_back_fill_that_arrives_after_a_new_post_sends_nothing(make_world, hook):
    world = make_world()
    thread = world.start(text="thinkpad")
    old = [world.reply(thread, "old thinkpad") for _ in range(8)]
    world.overrides["thread/"] = reply(500)
    scrape(world)
    world.overrides.clear()
    new = world.reply(thread, "new thinkpad")
    scrape(world)
    assert all(map(world.holds, old)) and hook.count(new.marker) == 1 and not hook.count("old")


def test_a_failed_delivery_is_retried_after_a_restart_and_only_where_it_failed(make_world, hook, caplog, monkeypatch):
    for logger in (None, "crawler", "publish", "chanvault"):  # an earlier command may have raised their levels
        caplog.set_level(logging.DEBUG, logger)
    log = io.StringIO()  # unlike `caplog`, it gets only what reaches the program's own log
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(log)])
    with Hook() as other:
        world = make_world(urls=[hook.url, other.url])
        thread = world.start()
        scrape(world)
        kept, removed = world.reply(thread, "a thinkpad"), world.reply(thread, "a doomed thinkpad")
        hook.status = 503
        [error] = scrape(world)
        status = world.cli("status").stdout
        assert "URL 1" in error and "HTTP 503" in error and "HTTP 503" in status
        assert SECRET not in error + status + log.getvalue() and "catalog" in log.getvalue()
        assert not any(SECRET.encode() in file.read_bytes() for file in world.archive.folder.glob("archive.db*"))
        world.cli("remove", f"{name(thread)}#{removed.number}", "--yes")
        hook.status = 200
        assert scrape(world) == [] and "HTTP 503" not in world.cli("status").stdout
        assert (hook.count(kept.marker), hook.count("doomed"), other.count(kept.marker)) == (1, 0, 1)
    assert not world.archive.value("SELECT count(*) FROM alert_events")


def test_a_running_alerter_holds_later_posts_back_for_one_digest(make_world, hook, monkeypatch):
    world, clock = make_world('query = "thinkpad"\nevery = "1m"'), [1000]
    monkeypatch.setattr("publish.alerts.alerter.time.monotonic", lambda: clock[0])
    thread, alerter = world.start(), Alerter(world.archive.config)
    world.scrape()
    for _ in range(4):
        world.reply(thread, "thinkpad")
        world.scrape()
        alerter.run()
        clock[0] += 20
    assert [message["title"] for message in hook.messages] == ["chanvault: thinkpad", "chanvault: thinkpad (3)"]


def test_follow_keeps_the_matching_thread_with_its_files(make_world):
    world = make_world('query = "thinkpad"\nfollow = true')
    matching, other = world.start(pictures=[1]), world.start(pictures=[2])
    scrape(world)
    world.reply(matching, "thinkpad")
    scrape(world)
    world.scrape()
    assert [world.has_full_file(thread.opener) for thread in (matching, other)] == [True, False]
    assert world.rows()[name(matching)]["source"] == "alert"


def test_health_tells_once_of_a_problem_of_its_end_and_of_the_end_of_a_named_thread(make_world, hook):
    world = make_world("health = true", watched="")
    thread = world.start()
    world.cli("watch", "add", name(thread))
    scrape(world)
    for has_stray_bytes in (True, True, False):
        world.archive.state.unscrubbed_pages.set(has_stray_bytes)
        scrape(world)
    world.site.delete_thread(thread, world.tick())
    for _ in range(3):
        scrape(world)
    assert [message["message"].split(":")[0] for message in hook.messages] == ["Problem", "Over", "chan"]
    assert hook.messages[-1]["message"].endswith("has ended: it is gone")


def test_a_posts_text_can_mention_nobody_and_format_nothing():
    text = "@everyone <@123> <!channel> **bold** [a](http://x) `code` ||spoiler||\r\n# Bcc: x\x1b[2J\u202e"
    message = Message("title", [Entry("chan:sim/a/1#2", text, "http://sim/a/thread_1")])
    for reads_markup in (False, True):
        body = message.body(reads_markup)
        assert not any(part in body for part in ("@everyone", "@123", "<!", "\r", "\x1b", "\u202e"))
        assert body.startswith("chan:sim/a/1#2\n") and body.endswith("\nhttp://sim/a/thread_1")
    assert "**bold**" in message.body(False)
    assert set("*[]`|#<>").isdisjoint("".join(message.body(True).splitlines()[1:-1]))


def test_the_test_command_sends_to_a_url_from_the_environment(make_world, hook, monkeypatch):
    world = make_world(urls=["${HOOK}"])
    assert "environment variable HOOK" in world.cli("alert", "test", status=2).stderr
    monkeypatch.setenv("HOOK", hook.url)
    world.cli("alert", "test")
    assert hook.count("This is a test") == 1
    hook.status = 500
    assert SECRET not in world.cli("alert", "test", "thinkpad", status=1).output


@pytest.mark.parametrize(
    ("alert", "advice"),
    [
        (f'query = "a"\nnotify = "nonesuch://{SECRET}"', "URL 1 of the alert 'a' is not a URL"),
        (f'query = "a"\nnotify = "{SECRET}"', "expected Apprise URLs"),
        (f'query = "a"\nnotify = [json://{SECRET}]', "not valid TOML"),
        (f'query = "since:never"\nnotify = "json://127.0.0.1/{SECRET}"', "is not a date"),
        (f'notify = "json://127.0.0.1/{SECRET}"', "add a query, or health"),
    ],
)
def test_a_bad_alert_is_refused_without_its_secret(make_world, alert, advice):
    with pytest.raises(ConfigError, match=advice) as caught:
        Alerter(make_world().configure("", f"[[alert]]\n{alert}"))
    assert SECRET not in str(caught.value)

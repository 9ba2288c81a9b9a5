"""Write the sample of today's database format: `python -m tests.release.write_sample`.

A released sample stands for users' archives, so it is never written again. A new format adds another.
Until its format is released, delete a sample's folder to write it again.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from urllib.parse import quote

from chanvault.demo import Site, YotsubaApi
from chanvault.demo.virtual import VirtualCrawl
from config import Mirror
from crawler.mirrors.pull import pull
from publish.alerts import Alerter
from storage.database import Archive
from storage.federation import Labels
from storage.migrations import FORMAT
from tests.chanvault.demo.answers import answers_of
from tests.crawler.mirrors import support as peers
from tests.release.sample import HOME, SAMPLES, Sample
from tests.support.hook import Hook

START = 1_700_000_000
CONFIG = f"""\
[archive]
domain = "archive.example"
founded = 2023-11-14
offer = ["tea/*"]
min_free_space = 0

[suppliers.tea]
engine = "yotsuba"
url = "{HOME}"
volatile_ids = true

[[watch]]
boards = ["tea/a", "tea/b", "tea/c"]
media = "full"
"""
QUERIES = ["cranes", "crane*", '"jam first"', "東京", "sheets -rain", "is:deleted", "is:op board:tea/c", "doxxed"]
QUERIES += ["private", "subject:scones", "lamp"]
COMMANDS = ["removals --json", "watch list --json", "stats --by hour --json", "export --include-hidden"]


class Story:
    """One of each thing that can befall a thread."""

    def __init__(self, sample, archive):
        self.sample, self.site = sample, Site("a", "b", "c", "d", keep_truth=False)
        self.api = YotsubaApi(self.site)
        self.crawl = VirtualCrawl(archive, answers_of(self.api), START)

    def tick(self):
        self.crawl.now += 60
        return self.crawl.now

    def look(self):
        self.tick()
        assert self.crawl.scrape(full=True) == []

    def do(self, *arguments):
        result = self.sample.run(*arguments)
        assert result.exit_code == 0, result.output

    def tell(self):
        site, tick = self.site, self.tick
        self.cranes = cranes = site.start("a", tick(), "Folded 612 cranes", subject="Cranes", pictures=[1])
        advert = site.reply(cranes, tick(), "Buy my paper")
        typo = site.reply(cranes, tick(), "Mine took 1,000 sheep", quotes=[advert], name="Zoë")
        unlawful = site.reply(cranes, tick(), "Someone is doxxed here", pictures=[2])
        self.last = site.reply(cranes, tick(), "東京の折り紙", pictures=[3])
        scones = site.start("a", tick(), "Jam first?", subject="Scones", pictures=[4])
        site.reply(scones, tick(), "Wrong board", quotes=[scones.opener])
        party = site.start("b", tick(), "Friday, on the hill", subject="Party")
        spite = site.start("b", tick(), "Everyone is doxxed here")
        twin = site.start("b", tick(), "More about scones")
        site.start("c", tick(), "Anything with a lighthouse", subject="Book club")
        self.look()

        site.delete_reply(advert, tick())
        site.edit(typo, tick(), typo.text.replace("sheep", "sheets"))
        site.delete_thread(party, tick())
        site.move(scones, "b", tick(), notice=True)
        site.reset("c", tick())
        site.start("c", tick(), "Number 1 again", subject="Where did it all go?")
        self.look()
        site.merge(twin, scones, tick())
        self.look()

        self.do("label", "add", "折り紙 club", f"tea/a/{cranes.number}")
        self.do("remove", "--yes", f"tea/a/{cranes.number}#{unlawful.number}", "--reason", "a complaint")
        self.do("remove", "--yes", f"tea/b/{spite.number}")
        [found] = self.sample.lines("resolve", "--json", f"tea/a/{cranes.number}#{self.last.number}")
        self.do("remove", "--yes", found["post"]["files"][0]["sha256"])

    def use_what_format_2_added(self):
        """Stored and dropped watches, things hidden and shown again, pruned and lost files, and an unsent alert."""
        site, tick = self.site, self.tick
        picked = site.start("d", tick(), "Kites for beginners", subject="Kites", pictures=[5])
        site.reply(picked, tick(), "Its picture is lost", pictures=[6])
        site.boards["d"].uploads.pop(picked.posts[-1].files[0].tim)
        private = site.reply(self.cranes, tick(), "A private address", pictures=[7])
        quarrel = site.start("b", tick(), "A private quarrel")
        restored = site.start("b", tick(), "Hidden by mistake", pictures=[8])
        dropped = site.start("b", tick(), "No longer followed")
        self.do("watch", "add", f"tea/d/{picked.number}", "--media", "full")
        self.crawl.scrape(full=True)

        self.do("watch", "drop", f"tea/b/{dropped.number}")
        self.do("hide", f"tea/a/{private.number}", "--reason", "under review")
        self.do("hide", f"tea/b/{quarrel.number}", f"tea/b/{restored.number}")
        self.do("unhide", f"tea/b/{restored.number}")
        [found] = self.sample.lines("resolve", "--json", f"tea/b/{restored.number}")
        self.do("hide", found["posts"][0]["files"][0]["sha256"])
        self.do("prune", f"tea/d/{picked.number}", "--before", "2023-11-16", "--yes")

        with Hook() as hook:
            hook.status = 500
            self.crawl.archive.reconfigure(config := self.sample.with_alert(hook.url))
            site.reply(self.cranes, tick(), "Selling a paper lamp")
            self.crawl.scrape(full=True)
            assert Alerter(config).run()
        site.reply(self.cranes, tick(), "Another lamp, not yet matched")
        self.crawl.scrape(full=True)
        site.reply(dropped, tick(), "Never fetched")

    def go_on(self):
        """What the site shows after the archive's last look. Kept as responses, since the simulation may change."""
        self.site.delete_reply(self.last, self.tick())
        self.site.reply(self.cranes, self.tick(), "Written after the upgrade", quotes=[self.cranes.opener])
        self.site.start("c", self.tick(), "Started after the upgrade")
        paths = ["/boards.json"]
        for name, board in self.site.boards.items():
            paths += [f"/{name}/catalog.json", f"/{name}/archive.json"]
            paths += [f"/{name}/thread/{number}.json" for number in board.threads]
        now = self.tick()
        return {"now": int(now), "pages": {path: self.api.answer(path, {}, now).body.decode() for path in paths}}


def mirror_a_thread(sample, scratch):
    peer = peers.Site(scratch / "peer", "peer.example")
    peer.see(peers.post(1, "Cranes on another archive", file="crane"), peers.post(2))
    peer.run("label", "add", "birds", "lain/a/1")
    with peer.cleanup:
        assert pull(sample.config, Mirror(peer.url, peer.domain), Event()).errors == []


def expectations(sample, scratch):
    records = sample.records()
    posts = [post for record in records.values() for post in record["posts"]]
    ours = [each for each in (*records.values(), *posts) if "archive.example" in each["tag"]]
    names = ["chan:tea/a/6", "chan:tea/a/6#7", "chan:tea/c/1", "chan:lain/a/1"]
    names += [each[key] for each in ours for key in ("uri", "message_id", "tag")]
    files = sample.site_files(scratch / "site")
    paths = [f"/{quote(file)}" for file in files] + [f"/r/{each['tag']}" for each in ours]
    paths += [path.replace(".html", ".json") for path in paths if "/thread/" in path and path.endswith(".html")]
    paths += [path.replace("/thread/", "/gallery/") for path in paths if "/thread/" in path and path.endswith(".html")]
    paths += ["/", "/search?q=cranes", "/search.json?q=cranes", "/resolve?uri=chan:tea/a/6%237", "/mirror/feed"]
    paths += [f"/.well-known/webfinger?resource={ours[0]['tag']}", f"/mirror/files/{posts[0]['files'][0]['sha256']}"]
    return {
        "records": records,
        "labels": sample.lines("label", "list", "--json"),
        "searches": {query: sample.search(query) for query in QUERIES},
        "names": {name: sample.resolve(name) for name in names},
        "commands": {command: sample.lines(*command.split()) for command in COMMANDS},
        "site_files": files,
        "statuses": {path: status for path, status in sample.statuses(paths).items() if status != 404},
        "monitoring_names": sample.monitoring_names(),
    }


def write(folder, scratch):
    folder.mkdir(parents=True)
    (folder / "chanvault.toml").write_text(CONFIG, encoding="utf-8")
    sample = Sample(folder)
    with Archive.write(sample.config) as archive:
        story = Story(sample, archive)
        story.tell()
        story.use_what_format_2_added()
        mirror_a_thread(sample, scratch)
        # After the pull, which would ask the peer's domain about the match.
        Labels(archive).add_match("折り紙 club", peers.tag("label", "birds", "peer.example"))
    for name, data in {"expected.json": expectations(sample, scratch), "later.json": story.go_on()}.items():
        (folder / name).write_text(json.dumps(data, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
    Archive.write(sample.config).close()  # only a writer clears the write-ahead log away
    (sample.config.path / "exports.jsonl").unlink()  # it names the scratch folder
    assert sorted(path.name for path in sample.config.path.iterdir()) == ["archive.db", "media"]


if __name__ == "__main__":
    if (place := SAMPLES / f"format_{FORMAT}").exists():
        sys.exit(f"{place} exists, and a released sample is never written again")
    with TemporaryDirectory() as temporary:
        write(place, Path(temporary))

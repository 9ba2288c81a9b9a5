"""Checks of a thumbnail and a full file, and the search for where a site really keeps them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from chancore import File, Snapshot
from chancore.hosts import site_of
from crawler.check.client import Answer
from crawler.check.report import Step, Verdict
from crawler.check.site import CheckedSite
from crawler.ingest.flaws import Offer
from crawler.ingest.incoming import attachment_of
from crawler.jobs.media import MAX_THUMB_SIZE
from spiders.base import Settings
from storage.media import Kind, measure

FILES_TRIED = 2  # one file may be gone by chance
_STEPS: dict[Kind, Step] = {"thumb": Step.THUMBNAIL, "full": Step.FILE}
_SHA256 = re.compile(r"[0-9a-f]{64}")


class Sample(NamedTuple):
    """One of a thread's files, by its place there, since its URLs change with the settings."""

    post: int
    file: int

    def of(self, snapshot: Snapshot) -> File:
        return snapshot.posts[self.post].files[self.file]


class FileCheck:
    def __init__(self, site: CheckedSite, snapshot: Snapshot, max_size: int) -> None:
        self.site, self.snapshot, self.max_size = site, snapshot, max_size
        self._approved = site.supplier  # a host that only the site's own pages name is not asked for anything

    async def run(self) -> None:
        for kind, step in _STEPS.items():
            samples = self._samples(kind)
            if not samples:
                self.site.report.add(
                    step, Verdict.SKIP, f"/{self.snapshot.board}/{self.snapshot.number} has none to try"
                )
            elif not self._note_unlisted_hosts(kind, samples):
                await self._check(kind, samples[:FILES_TRIED])

    def _samples(self, kind: Kind) -> list[Sample]:
        """The smallest first, but those of unknown size last."""
        posts = enumerate(self.snapshot.posts)
        every = (Sample(index, nth) for index, post in posts for nth in range(len(post.files)))
        usable = [sample for sample in every if _urls(sample.of(self.snapshot), kind)]
        return sorted(usable, key=lambda sample: sample.of(self.snapshot).size or self.max_size)

    def _note_unlisted_hosts(self, kind: Kind, samples: list[Sample]) -> bool:
        """Return whether any of the thread's files is only on hosts that the supplier doesn't list."""
        each = [_urls(sample.of(self.snapshot), kind) for sample in samples]
        unapproved = [urls[0] for urls in each if not any(map(self._approved.owns, urls))]
        if unlisted := [url for url in unapproved if not self.site.supplier.owns(url)]:
            self._add_hosts(kind, f"{unlisted[0]} is on a host that is not listed for the site", unlisted)
        elif unapproved:  # an earlier line has named the host
            self.site.report.add(_STEPS[kind], Verdict.SKIP, "not tried until its host is in the config")
        return bool(unapproved)

    def _add_hosts(self, kind: Kind, problem: str, urls: Sequence[str]) -> None:
        try:
            hosts = list(dict.fromkeys([*self.site.supplier.media_hosts, *map(site_of, urls)]))
        except ValueError:
            self.site.report.add(_STEPS[kind], Verdict.FAIL, f"{problem}, and media_hosts can't name such a host")
        else:
            self._adopt_untried(kind, problem, {"media_hosts": hosts})

    def _adopt_untried(self, kind: Kind, problem: str, settings: Settings) -> None:
        self.site.adopt(_STEPS[kind], problem, settings)
        if not self.site.is_registered:
            self.site.report.add(
                _STEPS[kind], Verdict.NOTE, f"{problem}; add the entry below, and check again to try it"
            )

    async def _check(self, kind: Kind, samples: list[Sample]) -> None:
        site, step, first_failure = self.site, _STEPS[kind], None
        for sample in samples:
            file = sample.of(self.snapshot)
            answer = await self._fetch(kind, file)
            if not answer.problem:
                self._report_found(kind, file, answer)
                return
            if (target := answer.response.location) and not self._approved.owns(target):
                self._add_hosts(kind, answer.describe(), [target])
                return
            first_failure = first_failure or answer
            if not answer.is_missing:
                first_failure = answer
                break
            if await self._find(kind, sample, answer):
                return
        folder = "file_dir" if kind == "full" else "thumb_dir and thumb_ext"
        if first_failure:
            site.fail(step, first_failure, f"check media_url and, on vichan, {folder}")

    async def _fetch(self, kind: Kind, file: File) -> Answer:
        """Try its addresses in turn, as capture does. If it is at none, the first answer is returned."""
        answers = []
        for url in filter(self._approved.owns, _urls(file, kind)):
            answer = await self.site.client.file(
                self._approved, url, self.max_size if kind == "full" else MAX_THUMB_SIZE
            )
            if not answer.problem:
                data = answer.response.body
                answer = answer._replace(problem=Offer(attachment_of(file, answer.at), kind, data).flaw())
            if not answer.is_missing:
                return answer
            answers.append(answer)
        return answers[0]

    async def _find(self, kind: Kind, sample: Sample, failed: Answer) -> bool:
        """Look for the file among the links of its thread's web page, and return whether it is there."""
        site, board, tried = self.site, self.snapshot.board, _urls(sample.of(self.snapshot), kind)[0]
        links = await site.links_on(site.supplier.thread_url(board, self.snapshot.number))
        for settings in site.spider.file_settings(board, tried, kind == "thumb", links):
            if not (other := site.with_settings(settings)) or not (snapshot := await self._reread(other)):
                continue
            file = sample.of(snapshot)
            if not any(map(self._approved.owns, _urls(file, kind))):
                self._adopt_untried(kind, f"{failed.describe()}, but its page links to another host", settings)
            elif not (answer := await self._fetch(kind, file)).problem:
                site.adopt(_STEPS[kind], failed.describe(), settings)
                if not site.is_registered:
                    self._report_found(kind, file, answer)
            else:
                continue
            self.snapshot = snapshot
            return True
        return False

    async def _reread(self, site: CheckedSite) -> Snapshot | None:
        """The same response, which the client has kept, with the URLs that other settings give."""
        board, number = self.snapshot.board, self.snapshot.number
        answer = await site.client.page(site.supplier, site.spider.thread_url(board, number))
        return site.spider.read_thread(board, number, site.spider.decode(answer.response.body))

    def _report_found(self, kind: Kind, file: File, answer: Answer) -> None:
        blob, step, report = measure(answer.response.body), _STEPS[kind], self.site.report
        what = f"{blob.size:,} bytes of {blob.type}"
        if kind == "thumb":
            report.add(step, Verdict.OK, what)
        elif blob.md5 == file.md5 or blob.sha256 == file.key:
            report.add(step, Verdict.OK, f"{what}, with the hash that its post states")
        elif file.md5 or _SHA256.fullmatch(file.key or ""):
            text = f"{answer.response.url} has another hash than its post states; the site or its CDN alters files"
            report.add(step, Verdict.NOTE, text)
        else:
            report.add(step, Verdict.OK, f"{what}; its post states no hash")


def _urls(file: File, kind: Kind) -> tuple[str, ...]:
    return file.urls if kind == "full" else file.thumb_urls

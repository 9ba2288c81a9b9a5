"""What is captured beside a post's comment reaches its page."""

from dataclasses import replace

from parsel import Selector

from tests.support.holdings import Vault, picture, post


def page_of(tmp_path, vault):
    vault.run("export", "--format", "html", "--output", tmp_path / "site")
    [page] = (tmp_path / "site").glob("*/thread/*.html")
    return Selector(page.read_text())


def test_marks_are_shown_as_text_and_load_nothing(tmp_path):
    extra = {
        "banMessage": "(<b>BANNED</b>)",
        "embed": '<iframe src="https://video.example/1"></iframe>',
        "flagName": "<i>Tea</i>",
        "pinned": True,
        "locked": True,
    }
    vault = Vault(tmp_path)
    vault.see("a", post(1, 0, "hello", extra=extra))
    shown = page_of(tmp_path, vault).css("article")
    assert shown.css(".ban::text").getall() == ["(<b>BANNED</b>)"]
    assert shown.css(".embed a::attr(href)").getall() == ["https://video.example/1"]
    assert shown.css(".country").xpath("string()").getall() == ["<i>Tea</i>"]
    assert shown.css(".badge::text").getall() == ["sticky", "locked"]
    assert not shown.css("iframe")


def test_a_mark_that_the_site_no_longer_sends_is_lifted(tmp_path):
    vault = Vault(tmp_path)
    vault.see("g", post(1, 0, "hello", extra={"sticky": 1, "closed": 1}), site="4chan")
    vault.see("g", post(1, 0, "hello", extra={"closed": 1}), site="4chan")
    assert page_of(tmp_path, vault).css("article .badge::text").getall() == ["locked"]


def test_a_spoiler_hides_its_files_name(tmp_path):
    vault = Vault(tmp_path)
    files = (replace(picture("ending.png"), spoiler=True), replace(picture("twist.png", b"other"), spoiler=True))
    vault.keep(vault.see("a", post(1, 0, "hello", files=files)).post_ids[0])
    page = page_of(tmp_path, vault)
    for name in ("ending", "twist"):
        [text] = page.xpath(f"//text()[contains(., '{name}')]/..")
        assert text.xpath("ancestor-or-self::*[contains(@class, 'spoiler')]")

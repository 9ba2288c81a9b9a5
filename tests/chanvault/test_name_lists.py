"""Lists of targets, as people keep them."""

import pytest

from chancore import Registry
from chanvault.operations.name_lists import parse_lines, read_lines
from config import parse_target
from tests.support.holdings import Vault, post

LIST = """# wallpapers
https://boards.4chan.org/wg/thread/1#p12   # the good one

  4chan/po\t
"4chan/diy"
4chan/po
"""


def parsed(data):
    found = parse_lines(read_lines(data, "list.txt"), lambda text: parse_target(text, Registry.builtin()))
    return list(map(str, found.values)), found.problems


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_comments_blank_lines_and_duplicates_are_passed_over(encoding, newline):
    assert parsed(LIST.replace("\n", newline).encode(encoding)) == (["chan:4chan/wg/1#12", "4chan/po", "4chan/diy"], [])


def test_a_bad_line_is_named_and_costs_only_itself():
    targets, problems = parsed(b"# caf\xe9\n4chan/po\n\n4chna/g\n\xef\xbb\xbf4chan/diy")
    assert targets == ["4chan/po", "4chan/diy"]
    assert len(problems) == 1 and problems[0].startswith("list.txt, line 4: '4chna' is not a known supplier")


@pytest.mark.parametrize(
    "line", ["4chan/g/1#2,,", ';"4chan/g/1#2";', "\t4chan/g/1#2\t\t", "A, b; c <chan:4chan/g/1#2>"]
)
def test_empty_cells_and_the_rest_of_a_citation_are_passed_over(line):
    assert parsed(line.encode()) == (["chan:4chan/g/1#2"], [])


@pytest.mark.parametrize("between", [",", ";", "\t", " "])
def test_no_second_name_on_a_line_is_lost_in_silence(between):
    urls = (f"https://boards.4chan.org/g/thread/{number}/a-title" for number in (1, 2))
    targets, [problem] = parsed(between.join(urls).encode())
    assert targets == [] and "is more than one name" in problem


THREAD_PAGES = [
    "http://127.0.0.1:9/a/res/1.html#2",
    "/a/thread/1/#2",
    "/2023-11/thread/lain{2f}a{2f}1.1700000000.html#2",
]


@pytest.fixture
def vault(tmp_path):
    vault = Vault(tmp_path)
    vault.see("a", post(1, 0, "opener"), post(2, 1, "reply"))
    return vault


@pytest.mark.parametrize("page", THREAD_PAGES)
def test_what_follows_a_posts_anchor_never_widens_a_takedown_to_its_thread(vault, page):
    for tail in ("", ".", ",", ").", ":~:text=reply"):
        said = vault.run("remove", page + tail, "--dry-run").stderr
        assert "the post chan:lain/a/1" in said and "the thread" not in said
    for tail in ("x", ",DMCA", " and 3", "-5", "#3"):
        assert "something after the post's number" in vault.run("remove", page + tail, "--dry-run", status=2).stderr


def test_an_anchor_that_names_no_post_means_the_thread(vault):
    assert "the thread" in vault.run("hide", "http://127.0.0.1:9/a/res/1.html#bottom", "--dry-run").stderr

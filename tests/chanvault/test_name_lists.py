"""Lists of targets, as people keep them."""

import pytest

from chancore import Registry
from chanvault.operations.name_lists import parse_lines, read_lines
from config import parse_target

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

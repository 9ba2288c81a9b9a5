"""Block lists as people have them."""

import pytest

from chanvault.errors import BadUsage
from chanvault.operations.block_lists import hashes_in

ONE, TWO = "9e107d9d372bb6826bd81d3542a419d6", "e4d909c290d0fb1ca068ffaddf22cbd0"


@pytest.mark.parametrize(
    "text",
    [
        f"md5,reason\r\n{ONE},spam\r\n,\r\n{TWO},asked\r\n",
        f'md5;reason\n{ONE};"two\nlines, and ""quotes"""\n;\n{TWO};x\n',
        f'reason\tmd5\n"two\nlines"\t{ONE}\n\t\n\t{TWO}',
        f"Our block list\n\nwhy,MD5 hash\nx,{ONE}\ny,{TWO}\n",
        f'# a comment, "unclosed\n{ONE}  my "cat".png\nMD5 (dog.png) = {TWO}\n',
        f"{ONE}\r\ufeff{TWO}\r",
    ],
)
def test_a_block_list_is_read_as_it_was_saved(text):
    assert hashes_in(text.encode()) == [ONE, TWO]


@pytest.mark.parametrize(
    "first",
    [
        f"md5:{ONE[:-1]}",
        "md5:9e1",
        f"{ONE[:-1]}  hash.png",
        f"{ONE[:15]}O{ONE[16:]},bad hash",
        "shanBB9nTcrtoJr2B01QqQZ1g==",
        "oops",
        f"{ONE[1:]},like {TWO}",
    ],
)
def test_a_mistyped_hash_is_never_taken_for_a_heading(first):
    with pytest.raises(BadUsage, match="line 1 "):
        hashes_in(f"{first}\n{TWO}\n".encode())


def test_a_bad_row_is_named_by_its_line():
    with pytest.raises(BadUsage, match="line 4 "):
        hashes_in(f'md5,why\n{ONE},"two\nlines"\n,forgot it\n'.encode())

"""What a takedown leaves public."""

from chancore import Quote
from storage.takedowns import find_leftovers
from tests.storage.building import add_thread, move, new_archive, post_id, said


def quoting(number, board, quoted):
    return said(number, f">>{quoted}", quotes=(Quote(board, quoted),))


def test_quotes_are_found_from_any_board_and_under_any_number_that_the_post_has_had(tmp_path):
    with new_archive(tmp_path) as archive:
        thread = add_thread(archive, "4chan/g", said(7), quoting(8, None, 7), said(9, "7 is only a number here"))
        add_thread(archive, "4chan/b", quoting(20, "g", 7), quoting(21, None, 7))
        move(archive, thread, "v", {7: 30})
        add_thread(archive, "4chan/v", quoting(40, None, 30))
        uris = find_leftovers(archive, [post_id(archive, 7)], []).quoting
    assert [uri.rpartition("#")[2] for uri in uris] == ["8", "20", "40"]

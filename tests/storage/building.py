"""Small archives, built by handing changes straight to the writer."""

from chancore import Post, Registry
from config import Config
from crawler.ingest.incoming import from_snapshot
from storage.database import Archive
from storage.rows import load_thread
from storage.write import (
    Changes,
    Relocation,
    add_hop,
    apply_changes,
    create_thread,
    ensure_board,
    get_file,
    get_post,
    holders_of,
    posts_of_thread,
    refresh_thread,
    stops_of_posts,
    touch_thread,
)
from storage.write.files import update_file

DAY = 86_400
NEW_YEAR = 1_767_225_600  # 2026-01-01


def new_archive(folder, **settings):
    return Archive.write(Config(folder, Registry.builtin(), **settings))


def said(number, text=None, time=None, **fields):
    return Post(number, NEW_YEAR + number if time is None else time, text=text, **fields)


def add_thread(archive, place, *shown, stamped=False, state="live", last_seen=None, authority=""):
    """A thread on a board such as "4chan/g", opened by the first of the posts."""
    with archive.transaction():
        board = ensure_board(archive, *place.split("/"), authority)
        seen = last_seen or shown[-1].time
        stamped = stamped or bool(holders_of(archive, board.id, shown[0].number))
        thread = create_thread(
            archive, board, shown[0].number, shown[0].time, stamped=stamped, state=state, seen=(seen, seen)
        )
        add_posts(archive, thread, *shown)
    return load_thread(archive, thread.id)


def add_posts(archive, thread, *shown, archives=""):
    now = shown[-1].time + 0.5
    ids = apply_changes(archive, thread.id, Changes([from_snapshot(p, thread.here, archives, now) for p in shown]), now)
    refresh_thread(archive, thread.id)
    return ids


def post_id(archive, first_number):
    (id,) = archive.column("SELECT id FROM posts WHERE first_number = ? AND NOT sub_number", first_number)
    return id


def rewrite(archive, id, post):
    thread = load_thread(archive, get_post(archive, id).thread_id)
    apply_changes(archive, thread.id, Changes(edits=[(id, from_snapshot(post, thread.here, "", 0))]), 0)


def relocate(archive, id, hop, post):
    stop = from_snapshot(post, hop, "", 0).first_stop
    relocation = Relocation(id, [*stops_of_posts(archive, [id])[id], stop], stop, None)
    apply_changes(archive, hop.thread_id, Changes(relocations=[relocation]), 0)


def ban(archive, file_id):
    file = get_file(archive, file_id)
    update_file(archive, file._replace(banned=True))
    sql = "SELECT thread_id FROM files f JOIN posts p ON p.id = f.post_id WHERE f.id = ?"
    touch_thread(archive, archive.value(sql, file_id))


def move(archive, thread, board, numbers):
    """`numbers` gives the new number of each post that came along, the opening post first."""
    board_id = ensure_board(archive, thread.supplier, board).id
    thread = add_hop(archive, thread.id, board_id, next(iter(numbers.values())), thread.ts, "notice", NEW_YEAR)
    for held in posts_of_thread(archive, thread.id):
        if held.number in numbers:
            relocate(archive, held.id, thread.here, Post(numbers[held.number], held.time))
    refresh_thread(archive, thread.id)
    return load_thread(archive, thread.id)

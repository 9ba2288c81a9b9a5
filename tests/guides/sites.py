"""The sites that the guides speak of, and the files that their readers bring from other archivers."""

import json
from datetime import UTC, datetime

from chanvault.demo import Board, Site, YotsubaApi
from tests.support import dumps
from tests.support.vichan import VichanApi

START = datetime(2026, 1, 15, 9, tzinfo=UTC).timestamp()
MINUTE, HOUR, DAY = 60, 3600, 86400
NEW_YORK = -5 * HOUR


def fourchan():
    site = Site("po", "diy", "g", keep_truth=False)
    site.boards["po"].last_number = 122
    cranes = site.start("po", START, "Show me what you fold.", subject="Paper cranes", pictures=[1])
    view = site.reply(cranes, START + 5 * MINUTE, "The view from my desk.", name="Alice", pictures=[2])
    site.reply(cranes, START + 9 * MINUTE, "I know that street.", quotes=[view])
    boxes = site.start("po", START + HOUR, "No glue allowed.", subject="Modular boxes", pictures=[3])
    site.reply(boxes, START + 2 * HOUR, "Saved this from the crane thread.", pictures=[2])

    site.boards["diy"].last_number = 300
    bench = site.start("diy", START, "Oak or pine?", subject="Workbench", pictures=[4])
    site.reply(bench, START + HOUR, "Pine, with an oak top.")

    site.boards["g"].last_number = 400
    desks = site.start("g", START, "Post your desks.", subject="Desktop thread", pictures=[5])
    for day, keyboards in enumerate([2, 5, 3]):
        for count in range(10):
            text = "My keyboard is louder." if count < keyboards else "Nice wallpaper."
            when = START + day * DAY + (count + 1) * HOUR
            post = site.reply(desks, when, text, name="Anonymous" if count else "Bob", quotes=desks.posts[-1:])
            if (day, count) == (1, 7):
                site.delete_reply(post, when + MINUTE)
    return YotsubaApi(site)


def tea_house():
    site = Site(Board("a", archive_size=0), keep_truth=False)
    thread = site.start("a", START, "What is in your pot?", subject="Green tea", pictures=[6])
    site.reply(thread, START + HOUR, "Sencha.", pictures=[7])
    return VichanApi(site)


def _get(api, path):
    return api.answer(path, {}, START).body


def _posts(api, board, number):
    return json.loads(_get(api, f"/{board}/thread/{number}.json"))["posts"]


def _lay_files(api, board, post, full, thumb=None):
    if "tim" in post:
        dumps.save(full, _get(api, f"/{board}/{post['tim']}.png"))
        if thumb:
            dumps.save(thumb, _get(api, f"/{board}/{post['tim']}s.jpg"))


def _asagi_rows(api, board, media, clock=0):
    """A board's rows in Asagi's schema. Its files are laid out under `media`."""
    rows = []
    for thread in api.site.boards[board].threads.values():
        for source, post in zip(thread.posts, _posts(api, board, thread.number), strict=True):
            cells = {"name": source.name, "title": source.subject, "comment": source.text}
            if tim := str(post.get("tim", "")):
                cells |= {"media_orig": f"{tim}.png", "preview_orig": f"{tim}s.jpg", "media_hash": post["md5"]}
                cells |= {"media_filename": f"{post['filename']}.png", "media_size": post["fsize"]}
                full, thumb = (media / board / kind / tim[:4] / tim[4:6] for kind in ("image", "thumb"))
                _lay_files(api, board, post, full / f"{tim}.png", thumb / f"{tim}s.jpg")
            rows.append(dumps.row(source.number, source.time + clock, thread.number, **cells))
    return rows


def lay_foolfuuka_dump(api, folder):
    def literal(value):
        return "NULL" if value is None else repr(value)

    rows = _asagi_rows(api, "po", folder / "boards", NEW_YORK)
    columns = ", ".join(f"`{name}`" for name in rows[0])
    values = ",\n".join(f"({','.join(map(literal, row.values()))})" for row in rows)
    (folder / "asagi.sql").write_text(f"INSERT INTO `po` ({columns}) VALUES\n{values};\n")


def lay_other_archivers(api, folder):
    for post in _posts(api, "po", 123):
        if "tim" in post:
            file = folder / f"gallery-dl/4chan/po/123 Paper cranes/{post['tim']} {post['filename']}.png"
            _lay_files(api, "po", post, file)
            about = {"board": "po", "thread": "123", "category": "4chan", "subcategory": "thread", "extension": "png"}
            file.with_suffix(".png.json").write_text(json.dumps(post | about))

    saved = folder / "basc/4chan/diy/301"
    dumps.save(saved / "301.json", _get(api, "/diy/thread/301.json"))
    for post in _posts(api, "diy", 301):
        _lay_files(api, "diy", post, saved / f"images/{post.get('tim')}.png", saved / f"thumbs/{post.get('tim')}s.jpg")

    rows = _asagi_rows(api, "g", folder / "ritual/media")
    dumps.database(folder / "ritual/ritual.db", g=rows)

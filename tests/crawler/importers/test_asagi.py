import base64
import hashlib
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chancore.asagi_markup import asagi_to_html
from chancore.markup import read_comment
from crawler.importers.asagi_rows import spelled_number, text_and_quotes
from storage.asagi.schema import POST_COLUMNS, PUBLIC_COLUMNS
from tests.support.dumps import database, row, save, spreadsheet
from tests.support.holdings import JPEG, PNG, T, Vault, post

HASH = base64.b64encode(hashlib.md5(PNG).digest()).decode()
NAME = f"{T}123456"
COMMENT = '>>100\n[spoiler]a, "b"[/spoiler]; c:\\new\tand <i>'
WINTER = 5 * 3600


def thread(behind=0):
    file = {"media_hash": HASH, "media_orig": f"{NAME}.png", "preview_orig": f"{NAME}s.jpg", "media_filename": "é.png"}
    private = {"poster_ip": "3232235777", "delpass": "hunter2"}
    return [
        row(100, T - behind, title="Subject", comment="NULL", capcode="M", poster_country="Finland", **file),
        row(200, T + 5 - behind, 200, comment="another thread", timestamp_expired=T + 900 - behind),
        row(101, T + 60 - behind, comment=COMMENT, deleted=1, timestamp_expired=T + 99 - behind),
        row(101, T + 999 - behind, subnum=1, comment="boo", **private),
    ]


def check(vault):
    first, second = vault.records()
    opener, reply, ghost = first["posts"]
    assert (first["uri"], first["subject"], second["state"]) == ("chan:4chan/g/100", "Subject", "archived")
    assert [p["time"] for p in first["posts"]] == [T, T + 60, T + 999]
    assert (opener["capcode"], opener["country"], opener["extra"]) == ("mod", None, {"country_name": "Finland"})
    assert (opener["files"][0]["name"], opener["files"][0]["md5"]) == ("é.png", hashlib.md5(PNG).hexdigest())
    assert reply["text"] == '>>100\na, "b"; c:\\new\tand <i>'
    assert (reply["deleted"], reply["quotes"], reply["name"]) == (True, [f"4chan/g/100.{T}"], None)
    assert ghost["message_id"] == f"asagi/g/101_1.{T + 999}"
    held = b"".join(path.read_bytes() for path in vault.folder.glob("archive.db*"))
    assert b"hunter2" not in held
    assert b"3232235777" not in held
    return reply


@pytest.mark.parametrize(("behind", "deleted_at"), [(0, None), (WINTER, T + 99)])
def test_either_clock_is_detected_and_importing_twice_changes_nothing(vault, tmp_path, behind, deleted_at):
    path = database(tmp_path / "ritual.db", g=thread(behind))
    vault.run("import", path)
    assert check(vault)["deleted_at"] == deleted_at
    before = vault.records(), vault.changes()
    vault.run("import", path)
    assert (vault.records(), vault.changes()) == before


def test_an_unknown_clock_is_said_aloud_and_the_repeated_hour_is_told_apart(vault, tmp_path):
    one_thirty = 1_699_147_800  # on 2023-11-05, a reading that New York's clocks showed twice
    path = database(tmp_path / "a.db", g=[row(100, one_thirty + 1200), row(101, one_thirty - 1200)])
    assert "--clock utc is assumed" in vault.run("import", path, "--until", "2000").stderr
    vault.run("import", path, "--clock", "new-york")
    assert [p["time"] - one_thirty for p in vault.posts().values()] == [1200 + 4 * 3600, WINTER - 1200]


SUTRA = HASH.replace("+", "-").replace("/", "_")


@pytest.mark.parametrize(
    ("full", "thumb"),
    [
        (f"media/g/image/1700/00/{NAME}.png", f"media/g/thumb/1700/00/{NAME}s.jpg"),
        ("g/image/1600/00/1600000000.png", "g/thumb/1600/00/1600000000s.jpg"),
        (
            f"img/{SUTRA[:2]}/{SUTRA[2:4]}/{SUTRA[4:6]}/{SUTRA}.png",
            f"thb/{SUTRA[:2]}/{SUTRA[2:4]}/{SUTRA[4:6]}/{SUTRA}.jpg",
        ),
    ],
)
@pytest.mark.parametrize("banned", [0, 1])
def test_files_are_found_in_each_layout_unless_banned(vault, tmp_path, full, thumb, banned):
    image = {"media_hash": HASH, "media": "1600000000.png", "preview_op": "1600000000s.jpg", "banned": banned}
    save(tmp_path / full, PNG)
    save(tmp_path / thumb, JPEG)
    vault.run("import", database(tmp_path / "a.db", g=thread(), g_images=[image]))
    [file] = vault.records()[0]["posts"][0]["files"]
    assert (file["type"], file["thumb_type"]) == ((None, None) if banned else ("image/png", "image/jpeg"))


def test_a_name_from_a_row_never_leads_out_of_the_media_folder(vault, tmp_path):
    save(tmp_path / "in/g/thumb/keep", b"")
    save(tmp_path / "outside.jpg", JPEG)
    rows = [row(100, T, media_orig="x.png", preview_orig=name) for name in (str(tmp_path / "outside.jpg"),)]
    rows.append(row(101, T, media_orig="x.png", preview_orig="../../../../../outside.jpg"))
    assert "0 files" in vault.run("import", database(tmp_path / "in/a.db", g=rows)).stderr


def test_takedowns_become_tombstones_that_no_later_capture_undoes(vault, tmp_path):
    gone = [row(102, T + 70, comment="unlawful"), row(300, T, 300, comment="unlawful")]
    vault.run("import", database(tmp_path / "a.db", g=[*thread(), gone[0]], g_deleted=gone))
    vault.see("g", post(100, 0, "NULL"), post(102, 70, "unlawful"), site="4chan")
    assert vault.posts()[f"4chan/g/102.{T + 70}"]["removed"]
    assert vault.records("4chan/g/300")[0]["state"] == "removed"
    assert "unlawful" not in vault.run("export").stdout


def test_an_archives_posts_join_our_own_and_keep_their_chain(vault, tmp_path):
    vault.see("g", post(100, 0, "ours"), site="4chan")
    vault.run("import", database(tmp_path / "a.db", g=thread()), "--supplier", "desu", "4chan/g/100")
    [held] = vault.records()
    assert (held["state"], held["posts"][0]["text"]) == ("live", "ours")
    assert [p["uri"] for p in held["posts"]] == [
        "chan:4chan/g/100#100", "chan:4chan-desu/g/100#101", "chan:4chan-desu/g/100?ghost=1#101",
    ]  # fmt: skip


def test_boards_can_be_chosen_and_a_bad_row_costs_only_itself(vault, tmp_path):
    path = database(tmp_path / "a.db", **{"3": [*thread(), row(105, "soon")], "int": thread()})
    assert "it has 3, int" in vault.run("import", path, "--board", "x", status=1).stderr
    assert "table 3, num 105: timestamp is 'soon'" in vault.run("import", path, "--board", "3", status=1).stderr
    assert [(r["uri"], len(r["posts"])) for r in vault.records()] == [("chan:4chan/3/100", 3), ("chan:4chan/3/200", 1)]
    assert "not a known supplier" in vault.run("import", path, "--supplier", "4chn", status=2).stderr


def mysql(rows, columns, delimiter, null, quote, line_break):
    def cell(value):
        text = str(value).replace("\\", "\\\\").replace("\n", line_break)
        return (
            null
            if value is None
            else quote + (text.replace('"', '\\"') if quote else text.replace("\t", "\\t")) + quote
        )

    return "".join(delimiter.join(cell(r[column]) for column in columns) + "\n" for r in rows)


@pytest.mark.parametrize(
    "dump",
    [
        lambda rows: spreadsheet(rows).encode(),
        lambda rows: spreadsheet(rows, ";").replace(";", "; ").replace(";  c:", "; c:").encode(),
        lambda rows: ("sep=;\r\nMy dump\r\n\r\n" + spreadsheet(rows, ";") + ";;;\r\n").encode("utf-8-sig"),
        lambda rows: spreadsheet(rows, "\t").replace(str(T - WINTER), f"{T - WINTER:,}").encode("utf-16"),
        lambda rows: mysql(rows, PUBLIC_COLUMNS, ",", "\\N", '"', "\\\n").encode(),
        lambda rows: mysql(rows, POST_COLUMNS, "\t", "\\N", "", "\\\n").encode(),
        lambda rows: ("\t".join(POST_COLUMNS) + "\n" + mysql(rows, POST_COLUMNS, "\t", "NULL", "", "\\n")).encode(),
    ],
)
def test_a_dump_imports_whichever_tool_wrote_it(vault, tmp_path, dump):
    vault.run("import", save(tmp_path / "g.csv", dump(thread(WINTER))))
    check(vault)


def test_a_dumps_bad_rows_are_reported_by_line_and_its_takedowns_are_read(vault, tmp_path):
    text = spreadsheet([*thread(), row(107, "1.7E+09")]) + "1,2,3\r\n"
    save(tmp_path / "in/dump_deleted.csv", spreadsheet([row(101, T + 60)]).encode())
    save(tmp_path / "in/dump.csv", text.encode())
    said = vault.run("import", tmp_path / "in", "--board", "/g/", status=1).stderr
    assert "line 7: timestamp is" in said
    assert "line 8: the row has 3 cells, not 32" in said
    assert vault.posts()[f"4chan/g/101.{T + 60}"]["removed"]


@pytest.mark.parametrize(
    ("cell", "number"),
    [(" 12 ", 12), ("12.0", 12), ("1 234", 1234), ("1.234.567", 1234567), ("TRUE", 1), ("1.01E+02", 101)]
    + [(unsure, None) for unsure in ("1.234", "1.7E+09", "1.5", "-1", "9" * 30)],
)
def test_a_number_is_read_only_if_it_is_certain(cell, number):
    assert spelled_number(cell) == number


def test_marks_file_names_and_ghost_quotes_keep_their_meaning(vault, tmp_path):
    rows = [
        row(100, T, sticky=1, locked=1, media_hash=HASH, media_filename="Bob&#039;s R&D &amp;amp; more.png"),
        row(101, T + 1, comment=">>100,1 of us agree"),
        row(101, T + 2, subnum=1, comment="boo"),
        row(101, T + 3, subnum=2, comment=">>101,1\n>>101\n>>101,9"),
    ]
    vault.run("import", database(tmp_path / "a.db", g=rows))
    opener, reply, ghost, answer = vault.posts().values()
    assert (opener["extra"], opener["files"][0]["name"]) == ({"sticky": 1, "locked": 1}, "Bob's R&D &amp; more.png")
    assert (reply["quotes"], answer["quotes"]) == ([opener["message_id"]], [ghost["message_id"], reply["message_id"]])
    assert answer["text"] == rows[3]["comment"]
    for format, output in (("jsonl", "all.jsonl"), ("asagi", "asagi")):
        vault.run("export", "--format", format, "--output", tmp_path / output)
        again = Vault(tmp_path / f"from-{format}")
        again.run("import", tmp_path / output)
        opener_again, *_, answer_again = again.posts().values()
        assert (opener_again["extra"], answer_again["references"]) == (opener["extra"], answer["references"])
        assert opener_again["files"][0]["name"] == opener["files"][0]["name"]


WORDS = [
    ">",
    ">>",
    ">>>/g/",
    "/",
    "12",
    "0",
    "9" * 19,
    ",1",
    "a",
    "\n",
    " ",
    "\t",
    "<br>",
    "&amp;",
    "(OP)",
    "[b]",
    "[/b]",
]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=2), min_size=1).map("".join), st.booleans())
def test_a_plain_comment_reads_as_its_html_would(comment, is_ghost):
    html = asagi_to_html(comment, is_ghost)
    assert text_and_quotes(comment, html) == read_comment(html, "foolfuuka")


def test_a_table_of_takedowns_that_cannot_be_read_is_not_passed_over(vault, tmp_path):
    path = database(tmp_path / "a.db", g=thread())
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("CREATE TABLE g_deleted AS SELECT num, timestamp FROM g")
    assert "g_deleted has no column thread_num" in vault.run("import", path, status=1).stderr
    assert vault.records() == []

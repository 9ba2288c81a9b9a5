import json
import shutil
from pathlib import Path

import pytest

from chanvault.commands.import_ import DIALECTS
from crawler.importers import csv_dumps, streams
from storage.asagi import PUBLIC_COLUMNS
from tests.support.dumps import row, save, spreadsheet
from tests.support.holdings import T, Vault

MARIADB = Path(__file__).parent / "fixtures/mariadb"
TEXTS = [text.replace("\0", "\ufffd") for text in json.loads((MARIADB / "texts.json").read_text())]


def texts(vault):
    return [post["text"] for post in vault.posts().values()]


@pytest.mark.parametrize("name", [path.name for path in sorted(MARIADB.iterdir()) if path.suffix != ".json"])
def test_every_column_of_a_real_dump_comes_in_as_it_was_typed(vault, name, monkeypatch):
    monkeypatch.setattr(streams, "HEAD", 3000)
    monkeypatch.setattr(streams, "MAX_ROW", 3000)
    vault.run("import", MARIADB / name, "--board", "g")
    [record] = vault.records()
    *posts, ghost = [post for post in record["posts"] if not post.get("removed")]
    for offset, (post, typed) in enumerate(zip(posts, TEXTS, strict=True)):
        if (name, typed) == ("batch.tsv", "NULL"):  # the client writes this word and an absent value alike
            continue
        assert [post["name"], post["subject"], post["extra"]["email"], post["files"][0]["name"]] == [typed] * 4
        assert (post["text"], post["trip"]) == (typed.replace("\r", "").rstrip(), typed.strip())
        assert (post["time"], post["extra"]["exif"]) == (T + offset, {"x": typed.replace("\ufffd", "")})
    assert (ghost["text"], ghost["name"], ghost["capcode"]) == ("boo", None, None)
    assert b"hunter2" not in b"".join(path.read_bytes() for path in vault.folder.glob("archive.db*"))


@pytest.mark.parametrize("name", ["all.sql", "ansi.sql"])
def test_an_sql_dump_gives_every_board_with_its_side_tables_and_runs_nothing(vault, name):
    said = vault.run("import", MARIADB / name).stderr
    assert "Rows: 22 read = 22 added + 0 already held + 0 refused\n" in said
    assert "hold no posts: jp_local." in said
    three, g, jp = sorted(vault.records(), key=lambda record: record["uri"])
    assert (three["uri"], three["posts"][0]["extra"]) == ("chan:4chan/3/7", {"sticky": 1})
    assert [post["number"] for post in g["posts"] if post.get("removed")] == [150]
    assert [post["number"] for post in g["posts"] if post["files"] and post["files"][0]["banned"]] == [101]
    opener, reply = jp["posts"]
    assert (opener["time"], opener["files"][0]["name"], reply["quotes"]) == (T, "mine.png", [opener["message_id"]])


CHUMP = """CREATE TABLE IF NOT EXISTS `a` (`doc_id` int, `num` int, `thread_num` int, `timestamp` int, `comment` text);
\ufeffINSERT INTO `a` (`num`, `thread_num`, `timestamp`, `comment`) VALUES
(1, 1, 1700000000, 'first;
(2, 1, 1700000001, ''not a row''),'),
{}
(4, 1, 1700000003, 'last');
"""


@pytest.mark.parametrize(
    ("third", "fault"),
    [
        ("(3, 1, 1700000002),", "line 5: the row has 3 values, not 4"),
        ("(3, 1, NOW(), 'x'),", "line 5: the row is not a list of plain values"),
        ("(3, 1, 'soon', 'x'),", "line 5, table a, num 3: timestamp is 'soon'"),
        ("(3, 1, 1700000002, 'caf\udce9'),", "line 5: the text is not UTF-8"),
    ],
)
def test_mysqlchumps_dump_is_read_and_a_bad_row_costs_only_itself(vault, tmp_path, third, fault):
    dump = save(tmp_path / "dump", CHUMP.format(third).encode(errors="surrogateescape"))
    said = vault.run("import", dump, status=1).stderr
    assert fault in said
    assert "Rows: 3 read = 2 added + 0 already held + 1 refused\n" in said
    assert texts(vault) == ["first;\n(2, 1, 1700000001, 'not a row'),", "last"]


@pytest.mark.parametrize("lost", [2, 6, 29])
def test_a_dump_that_ends_inside_a_statement_says_so(vault, tmp_path, lost):
    said = vault.run("import", save(tmp_path / "a.sql", CHUMP.format("").encode()[:-lost]), status=1).stderr
    assert said.count("cut off") == 1
    assert texts(vault)[0].startswith("first")


def test_side_tables_are_read_from_their_own_sql_files(vault, tmp_path):
    save(tmp_path / "in/a.sql", CHUMP.format("").encode())
    side = b"INSERT INTO a_deleted (num, thread_num, timestamp) VALUES (4, 1, 1700000003);"
    save(tmp_path / "in/a_deleted.sql", side)
    assert "side table" in vault.run("import", tmp_path / "in/a_deleted.sql", status=1).stderr
    assert "3 read = 2 added + 1 already held" in vault.run("import", tmp_path / "in").stderr
    assert texts(vault)[1:] == [None]


def test_a_structure_that_fits_several_dialects_stops_only_where_they_differ(vault, tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "HEAD", 100)
    lines = ["num\tthread_num\ttimestamp\tcomment", *(f"{n}\t1\t{T + n}\tplain" for n in range(1, 20))]
    dump = save(tmp_path / "g.tsv", "\n".join([*lines, f"20\t1\t{T + 20}\tC:\\new"]).encode())
    said = vault.run("import", dump, status=1).stderr
    assert "read line 21 differently: give --dialect csv or --dialect batch" in said
    assert not vault.records()
    vault.run("import", dump, "--dialect", "csv")
    assert texts(vault)[-1] == "C:\\new"
    vault.run("import", save(tmp_path / "a.tsv", "\n".join(lines).encode()))
    assert tuple(csv_dumps.DIALECTS) == DIALECTS


@pytest.mark.parametrize("delimiter", ",\t")
def test_what_posters_type_does_not_change_a_spreadsheets_dialect(vault, tmp_path, delimiter):
    typed = ["\\N", "\\N", "NULL", "NULL", "C:\\new", '"quoted"']
    rows = [row(100 + n, T + n, comment=text, name=text) for n, text in enumerate(typed)]
    vault.run("import", save(tmp_path / "g.csv", spreadsheet(rows, delimiter).encode()))
    assert texts(vault) == typed


def test_32_columns_that_begin_at_num_are_told_from_asagis_own(vault, tmp_path):
    cells = [row(100, T, comment="hi")[name] for name in PUBLIC_COLUMNS] + [1, 2, 3, 4]
    line = ",".join("\\N" if cell is None else f'"{cell}"' for cell in cells)
    assert "last 7 columns" in vault.run("import", save(tmp_path / "v.csv", line.encode()), "--clock", "utc").stderr
    assert {id: post["text"] for id, post in vault.posts().items()} == {f"4chan/v/100.{T}": "hi"}


@pytest.mark.parametrize(
    ("name", "site", "board"),
    [("G.csv", "4chan", "g"), ("tech.csv", "lain", "tech"), ("g.2019.csv", "desu", "g")]
    + [(name, "4chan", None) for name in ("tg_18_03_2018.csv", "dump.csv", "g (1).csv")]
    + [("tech_2019.csv", "lain", None)],
)
def test_a_files_name_is_a_board_only_if_it_can_be_one(vault, tmp_path, name, site, board):
    dump = shutil.copy(MARIADB / "enclosed.csv", tmp_path / name)
    said = vault.run("import", dump, "--supplier", site, status=0 if board else 1).stderr
    assert [record["boards"] for record in vault.records()] == ([[board]] if board else [])
    assert board or "--board" in said


@pytest.mark.parametrize(
    ("supplier", "uri", "ghost"),
    [("https://My-Archive.example/", "4chan-my..archive.example", "my..archive.example"), ("own", "own", "own")],
)
def test_the_operators_dead_archive_gives_ghost_posts_its_name(tmp_path, supplier, uri, ghost):
    vault = Vault(tmp_path, '[suppliers.own]\nengine = "foolfuuka"\nurl = "http://127.0.0.1:11"\nonline = false')
    vault.run("import", MARIADB / "outfile.tsv", "--board", "g", "--supplier", supplier)
    [record] = vault.records()
    assert record["posts"][0]["uri"].startswith(f"chan:{uri}/g/100")
    assert record["posts"][-1]["message_id"] == f"{ghost}/g/116_1.{T + 99}"
    again = Vault(tmp_path / "again")
    again.run("import", save(tmp_path / "all.jsonl", vault.run("export").stdout.encode()))
    assert again.posts().keys() == vault.posts().keys()

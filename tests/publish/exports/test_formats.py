import base64
import csv
import email
import email.policy
import hashlib
import mailbox
import sqlite3
from contextlib import closing
from dataclasses import replace

import duckdb
import pytest
from pathvalidate import validate_filename

from publish.exports import parquet
from storage.read import Selected
from storage.write import remember_supplier
from tests.storage.building import ban
from tests.support.holdings import JPEG, PNG, T, Vault, fill, picture, post, write_records

FORMATS = ["jsonl", "csv", "mbox", "parquet", "asagi", "files"]


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    return fill(Vault(tmp_path_factory.mktemp("origin")))


@pytest.fixture
def vault(tmp_path):
    return Vault(tmp_path / "vault")


def exported(vault, format, folder, *narrowing):
    vault.run("export", "--format", format, "--output", folder / "out", *narrowing)
    return folder / "out"


def standing(vault):
    return {id: post["text"] for id, post in vault.posts().items() if not post.get("removed")}


def test_a_thread_is_one_line_whatever_its_text(origin):
    lines = origin.run("export").stdout.splitlines()
    assert len(lines) == 7
    assert "hello\\u2028world" in lines[0]


@pytest.mark.parametrize("format", [format for format in FORMATS if format != "files"])
def test_a_failed_export_leaves_everything_as_it_was(origin, tmp_path, monkeypatch, format):
    def failing(selected):
        yield next(real(selected))
        raise OSError(28, "No space left on device")

    real = Selected.records
    monkeypatch.setattr(Selected, "records", failing)
    if format in FORMATS[:3]:
        (tmp_path / "out").write_text("yesterday's")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "No space" in origin.run("export", "-f", format, "-o", tmp_path / "out", status=1).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_bad_requests_say_what_to_do(origin, tmp_path):
    (tmp_path / "mine").write_text("precious")
    assert "new or empty folder" in origin.run("export", "-f", "files", "-o", tmp_path, status=1).stderr
    assert "is a folder" in origin.run("export", "-o", tmp_path, status=1).stderr
    assert "--output" in origin.run("export", "-f", "parquet", status=2).stderr
    assert "archive itself" in origin.run("export", "-o", origin.folder / "archive.db", status=2).stderr
    assert "2026-01-31" in origin.run("export", "--since", "01/02/2024", status=2).stderr
    assert "nothing of lain/zz" in origin.run("export", "lain/zz", status=1).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_csv_has_a_row_for_each_post(origin, tmp_path):
    origin.run("export", "--output", tmp_path / "posts.csv")
    rows = read_csv(tmp_path / "posts.csv")
    assert {row["message_id"]: row["text"] for row in rows} == standing(origin)
    assert [(r["board"], r["thread"], r["number"], r["deleted"]) for r in rows[1:3]] == [
        ("b", "7", "8", "FALSE"), ("a", "3", "5", "TRUE"),
    ]  # fmt: skip
    assert (rows[0]["time"], rows[0]["file_names"]) == ("2023-11-14 22:13:20", "cat.png")


def test_no_cell_is_a_formula_or_overflows(vault, tmp_path):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\n =1"]
    replies = [post(n, n, text, name=text, files=(picture(text),)) for n, text in enumerate(formulas, 2)]
    vault.see("a", post(1, 0, "😀" * 20_000), *replies)
    long, *rows = read_csv(exported(vault, "csv", tmp_path))
    assert [(r["text"], r["name"], r["file_names"]) for r in rows] == [(f"'{text}",) * 3 for text in formulas]
    assert long["text"] == "😀" * 16_000 + "…"


@pytest.mark.parametrize("cramped", [False, True])
def test_duckdb_reads_the_parquet_partitions(origin, tmp_path, monkeypatch, cramped):
    if cramped:
        monkeypatch.setattr(parquet, "BUFFERED_CHARACTERS", 1)
        monkeypatch.setattr(parquet, "OPEN_FILES", 1)
    out = exported(origin, "parquet", tmp_path)
    posts = f"read_parquet('{out}/**/*.parquet', hive_partitioning = true)"
    assert dict(duckdb.sql(f"SELECT message_id, text FROM {posts}").fetchall()) == standing(origin)
    query = f"SELECT supplier, board, month, epoch(time), files[1].name FROM {posts} WHERE number = 7"
    assert duckdb.sql(query).fetchall() == [("lain", "b", "2023-11", T, "cat.png")]


def read_mail(path):
    with closing(
        mailbox.mbox(path, lambda file: email.message_from_binary_file(file, policy=email.policy.default))
    ) as box:
        return list(box)


def test_a_mail_reader_sees_the_tree(origin, tmp_path):
    mails = read_mail(exported(origin, "mbox", tmp_path, "lain/b"))
    ids = [mail["Message-ID"] for mail in mails]
    assert ids[0] == f"<lain/a/3.{T}@chanvault.invalid>"
    assert [mail["In-Reply-To"] for mail in mails] == [None, ids[0], ids[0], ids[0], ids[1]]
    assert mails[4]["References"].split() == ids[:2]
    assert (mails[1]["Subject"], mails[1]["Date"].datetime.timestamp()) == ("Re: Cats", T + 60)


def test_a_post_cannot_forge_a_header_or_a_message(vault, tmp_path):
    text = "From me\n\nFrom you\n>From them\r\n" + "é" * 2000
    names = ["x\r\nBcc: a@b", '"Eve" <e@v>, z', "=?utf-8?q?typed?=", "名無し"]
    vault.see("a..é", *(post(n, n, text, name=name, subject=name) for n, name in enumerate(names, 1)))
    mails = read_mail(exported(vault, "mbox", tmp_path))
    assert [mail.get_content() for mail in mails] == [f"{text}\n"] * 4
    assert [mail["Subject"] for mail in mails] == ["x Bcc: a@b", *names[1:]]
    assert {sender.addr_spec for mail in mails for sender in mail["From"].addresses} == {"anonymous@chanvault.invalid"}
    assert not any(mail["Bcc"] or mail.defects or mail["Message-ID"].defects for mail in mails)


def test_asagi_has_its_side_tables_and_its_media_layout(origin, tmp_path):
    out = exported(origin, "asagi", tmp_path)
    with closing(sqlite3.connect(out / "asagi.db")) as db:
        assert db.execute("SELECT num, thread_num, op, timestamp FROM b").fetchall() == [
            (7, 7, 1, T), (8, 7, 0, T + 60), (9, 7, 0, T + 200),
        ]  # fmt: skip
        assert db.execute("SELECT thread_num, time_bump, nreplies, nimages FROM b_threads").fetchall() == [
            (7, T + 200, 3, 1)
        ]
        [(packed, full, thumb)] = db.execute(
            "SELECT i.media_hash, media, preview_op FROM b JOIN b_images i USING (media_id)"
        )
        assert db.execute("SELECT num, subnum FROM g").fetchall() == [(100, 0), (101, 1)]
        assert db.execute("SELECT num, comment FROM g_deleted").fetchall() == [(101, None)]
    assert base64.b64decode(packed) == hashlib.md5(PNG).digest()
    assert (out / "media/b/image/1700/00" / full).read_bytes() == PNG
    assert (out / "media/b/thumb/1700/00" / thumb).read_bytes() == JPEG


def test_asagi_keeps_reused_numbers_apart_and_imports_again(vault, tmp_path):
    vault.keep(vault.see("g", post(1, 0, ">[b]typed[/b]", files=(picture(),)), site="4chan").post_ids[0])
    vault.see("g", post(1, 5, "another site"))
    vault.see("g", post(1, 9000, "after a reset"))
    again = Vault(tmp_path / "again")
    again.run("import", exported(vault, "asagi", tmp_path))
    posts = again.posts()
    assert standing(again) == {
        f"4chan/g/1.{T}": ">[b]typed[/b]", f"4chan/g_2/1.{T + 5}": "another site",
        f"4chan/g_3/1.{T + 9000}": "after a reset",
    }  # fmt: skip
    assert posts[f"4chan/g/1.{T}"]["files"][0]["stored"]


def test_files_get_their_uploaders_names_made_safe_and_unique(vault, tmp_path):
    names = [
        "Cat.png",
        "cat.PNG",
        "../../up.png",
        "CON.png",
        'a<b>:"?.png ',
        "thread.txt",
        "\u202egnp.exe",
        "é" * 300,
        "",
    ]
    contents = [PNG + bytes([n]) for n in range(len(names))]
    stored = vault.see("a", post(1, 0, "hi\x1b", subject="../Pets?", files=tuple(map(picture, names, contents))))
    for index, data in enumerate(contents):
        vault.keep(stored.post_ids[0], data, index=index)
    [folder] = (exported(vault, "files", tmp_path) / "lain/a").iterdir()
    saved = {path.read_bytes(): path.name for path in folder.iterdir()}
    assert [saved[data] for data in contents] == [
        "Cat.png", "cat (2).PNG", "_.._up.png", "CON_.png", "a_b____.png", "thread (2).txt", "gnp.exe",
        "é" * 50 + ".png", "1.png",
    ]  # fmt: skip
    validate_filename(folder.name, "windows")
    assert "File: cat (2).PNG\n" in (folder / "thread.txt").read_text("utf-8")
    assert (folder / "thread.txt").read_text("utf-8").endswith("    hi\ufffd\n")


def test_a_lost_file_does_not_lose_the_export(vault, tmp_path):
    vault.keep(vault.see("a", post(1, 0, "hi", files=(picture(),))).post_ids[0])
    next(vault.folder.rglob("*.png")).unlink()
    assert "verify" in vault.run("export", "-f", "files", "-o", tmp_path / "out", status=1).stderr
    assert "cat.png (not stored)" in (tmp_path / "out/lain/a/1 hi/thread.txt").read_text()


def test_html_is_the_static_site(origin, tmp_path):
    assert (exported(origin, "html", tmp_path) / "2023-11/index.html").is_file()


def test_every_format_gives_the_canonical_url_and_says_that_a_mirrored_copy_is_one(origin, vault, tmp_path):
    [record] = origin.records("lain/b")
    thread, opener = (f"tag:peer.example,2026-01-01:{kind}/{record['message_id']}" for kind in ("thread", "post"))
    copy = record | {"tag": thread, "mirrored_from": "relay.example"}
    vault.run("import", write_records(tmp_path / "copy.jsonl", [copy]))
    names = (opener, f"https://peer.example/r/{opener}", "relay.example")

    row = read_csv(exported(vault, "csv", tmp_path / "csv"))[0]
    assert (row["tag"], row["canonical_url"], row["mirrored_from"]) == names
    table = f"'{exported(vault, 'parquet', tmp_path / 'parquet')}/**/*.parquet'"
    assert duckdb.sql(f"SELECT tag, canonical_url, mirrored_from FROM {table} WHERE opens_thread").fetchall() == [names]
    mail = read_mail(exported(vault, "mbox", tmp_path / "mbox"))[0]
    assert mail["Archived-At"] == f"<{names[1]}>" and "not the original" in mail["Comments"]
    transcript = next(exported(vault, "files", tmp_path).rglob("thread.txt")).read_text("utf-8")
    assert f"https://peer.example/r/{thread}" in transcript and "not the original" in transcript


def test_no_name_of_a_board_stops_an_export(vault, tmp_path):
    names = ["sqlite", "SQLite_x", "板" * 30, '%41=<"é']
    for board in [*names, "板" * 90]:
        vault.see(board, post(1, 0, board))
    table = f"'{exported(vault, 'parquet', tmp_path / 'parquet')}/**/*.parquet'"
    found = dict(duckdb.sql(f"SELECT text, board FROM {table}").fetchall())
    assert found.pop("板" * 90).startswith("~") and found == {board: board for board in names}
    assert len(list(exported(vault, "files", tmp_path / "files").rglob("thread.txt"))) == 5
    again = Vault(tmp_path / "again")
    again.run("import", exported(vault, "asagi", tmp_path))
    assert sorted(standing(again).values()) == sorted(standing(vault).values())


def test_asagi_keeps_both_holders_of_a_number_in_one_thread(vault, tmp_path):
    vault.see("a", post(1, 0, "opens"), post(2, 1, "first"))
    [record] = vault.records()
    record["posts"].append(record["posts"][1] | {"message_id": f"lain/a/2.{T + 9}", "time": T + 9, "html": "second"})
    vault.run("import", write_records(tmp_path / "a.jsonl", [record]))
    with closing(sqlite3.connect(exported(vault, "asagi", tmp_path) / "asagi.db")) as db:
        assert db.execute("SELECT a.comment, a_2.comment FROM a JOIN a_2 USING (num)").fetchall() == [
            ("first", "second")
        ]


def test_asagi_reads_a_post_in_the_markup_of_the_site_that_it_came_from(vault, tmp_path):
    vault.see("a", replace(post(1, 0, "hidden"), html="<s>hidden</s>"), archives="desu")
    with vault.open() as archive:
        remember_supplier(archive, archive.config.registry["desu"])
    with closing(sqlite3.connect(exported(vault, "asagi", tmp_path) / "asagi.db")) as db:
        assert db.execute("SELECT comment FROM a").fetchall() == [("[spoiler]hidden[/spoiler]",)]


def test_a_banned_file_is_not_handed_out(vault, tmp_path):
    vault.keep(vault.see("a", post(1, 0, "hi", files=(picture(),))).post_ids[0])
    with vault.open() as archive:
        ban(archive, 1)
    [transcript] = (exported(vault, "files", tmp_path) / "lain/a/1 hi").iterdir()
    assert "cat.png (banned by the source)" in transcript.read_text()

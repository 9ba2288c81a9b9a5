"""A researcher's exports, opened with the programs that researchers use."""

import csv
import html
import json
import sqlite3
import tempfile
from contextlib import chdir, closing
from pathlib import Path

import duckdb
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from chancore import File, Quote
from chanvault.cli import main
from config.exports import FOLDERS, STREAMS
from storage.takedowns import erase_posts
from tests.publish.test_visibility import exported_bytes
from tests.storage.building import DAY, NEW_YEAR, add_thread, new_archive, post_id, said

AWKWARD = ["=1+1 \"cats\", 'a';b\tc", " cats\r\nleading space\rand returns ", "cats " + "猫" * 140_000, "NA"]


def run(folder, *arguments, status=0):
    result = CliRunner().invoke(main, ["--archive", str(folder), *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def table(path):
    csv.field_size_limit(2**30)
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def vault(tmp_path_factory):
    """Three days of /3/, of which the second was missed, and a thread that goes on from the first into the third."""
    folder = tmp_path_factory.mktemp("vault")
    with new_archive(folder) as archive:
        first = [said(number, text, name="Alice") for number, text in enumerate(AWKWARD, 1)]
        late = said(51, "cats again", NEW_YEAR + 2 * DAY, quotes=(Quote(None, 1), Quote(None, 20), Quote("g", 7)))
        add_thread(archive, "4chan/3", *first, said(5, "dogs", NEW_YEAR + DAY - 1), late)
        add_thread(archive, "4chan/3", *(said(n, f"dogs {n}", NEW_YEAR + 2 * DAY + n) for n in range(52, 72)))
        erase_posts(archive, [post_id(archive, 71)], NEW_YEAR)
    return folder


@pytest.fixture(scope="module")
def package(vault, tmp_path_factory):
    folder = tmp_path_factory.mktemp("package") / "out"
    run(vault, "export", "--format", "dataset", "--output", folder)
    return folder


def test_frictionless_validates_the_package_and_notices_a_change(package, vault, tmp_path):
    import frictionless

    assert frictionless.validate(package / "datapackage.json").flatten(["type", "note"]) == []
    run(vault, "export", "-f", "dataset", "-o", tmp_path / "none", "--query", "absent", "--whole-threads")
    assert frictionless.validate(tmp_path / "none" / "datapackage.json").valid
    (tmp_path / "none" / "quotes.csv").write_text("source,target,held,board,number,time\n")
    assert ["hash-count"] in frictionless.validate(tmp_path / "none" / "datapackage.json").flatten(["type"])


def test_pandas_and_duckdb_read_the_exact_text(package):
    code = (package / "README.md").read_text().split("```")[1].removeprefix("python")
    names = {}
    with chdir(package):  # the README's own example, less the graph
        exec(code.replace("networkx, ", "").partition("replies =")[0], names)
    posts = names["posts"]
    assert (list(posts.text[:4]), posts.board[0], posts.time[0].timestamp()) == (AWKWARD, "3", NEW_YEAR + 1)
    assert [
        text for (text,) in duckdb.read_csv(str(package / "posts.csv")).select("text").limit(4).fetchall()
    ] == AWKWARD


def test_the_package_says_what_is_missing(package, vault):
    assert [(row["target"], row["held"]) for row in table(package / "quotes.csv")] == [
        (f"4chan/3/1.{NEW_YEAR + 1}", "true"), ("4chan/3/20", "false"), ("4chan/g/7", "false"),
    ]  # fmt: skip
    days = [(row["period"], int(row["posts"]), float(row["coverage"])) for row in table(package / "coverage.csv")]
    assert days == [("2026-01-01", 5, 0.9999), ("2026-01-02", 0, 0), ("2026-01-03", 20, 1)]
    counted = map(json.loads, run(vault, "stats", "--by", "day", "--json").stdout.splitlines())
    assert [(row["period"], row["posts"], row["coverage"]) for row in counted] == days
    facts = json.loads((package / "datapackage.json").read_text())["chanvault"]
    assert (facts["posts_left_out"], facts["suppliers"][0]["id"]) == ({"removed": 1, "hidden": 0}, "4chan")


def test_stats_prints_a_table_or_csv_and_refuses_a_bad_query(vault):
    assert run(vault, "stats", "cats", "-again").stdout.splitlines()[2].split()[:4] == ["2026-01-01", "3", "5", "1"]
    assert run(vault, "stats", "--by", "month", "--csv").stdout.splitlines()[1] == "4chan/3,2026-01,25,25,2,0.3662,"
    run(vault, "stats", "absent", status=1)
    run(vault, "stats", "since:soon", status=2)


@pytest.mark.parametrize("query", ["cats", "since:2026-01-03", "cats since:2026-01-02", "dogs -60"])
def test_a_query_exports_what_search_finds(vault, query):
    found = [json.loads(line) for line in run(vault, "search", "--json", "-n", 0, query).stdout.splitlines()]
    threads = map(json.loads, run(vault, "export", "--query", query).stdout.splitlines())
    assert sorted((post for thread in threads for post in thread["posts"]), key=str) == sorted(found, key=str)


def test_whole_threads_are_marked_and_the_summary_names_the_rule(vault, tmp_path):
    said = run(vault, "export", "-q", "cats since:2026-01-03", "--whole-threads", "-o", tmp_path / "a.csv").stderr
    assert [(row["number"], row["matched"]) for row in table(tmp_path / "a.csv")][-2:] == [
        ("5", "FALSE"),
        ("51", "TRUE"),
    ]
    assert "6 posts in 1 thread" in said and "own time" in said
    assert table(tmp_path / "a.csv")[-1]["unheld_quotes"] == "4chan/3/20\n4chan/g/7"
    said = run(vault, "export", "--since", "2026-01-03", "-o", tmp_path / "b.csv").stderr
    assert table(tmp_path / "b.csv")[0]["number"] == "52" and "thread began" in said


def test_a_sample_is_repeatable_and_grows_by_adding(vault):
    def drawn(size, seed):
        lines = run(vault, "export", "-q", "dogs", "--sample", size, "--seed", seed).stdout.splitlines()
        return {post["number"] for line in lines for post in json.loads(line)["posts"]}

    assert drawn(5, 1) == drawn(5, 1) != drawn(5, 2)
    assert drawn(5, 1) < drawn(9, 1) and (len(drawn(5, 1)), len(drawn(500, 1))) == (5, 20)


def test_parquet_keeps_its_types_and_its_provenance(vault, tmp_path):
    import pandas
    from pyarrow import parquet

    for query, boards in (("again", ["3"]), ("absent", [])):
        run(vault, "export", "-f", "parquet", "-q", query, "-o", folder := tmp_path / query)
        rows = duckdb.read_parquet(f"{folder}/**/*.parquet", hive_partitioning=True).select("board, unheld_quotes")
        assert rows.fetchall() == [(board, ["4chan/3/20", "4chan/g/7"]) for board in boards]
        frame = pandas.read_parquet(folder)
        assert list(frame.board) == boards and "captured_at" in frame
        assert json.loads((folder / "_provenance.json").read_text())["query"] == query
    metadata = parquet.read_metadata(next(tmp_path.rglob("part-*"))).metadata
    assert json.loads(metadata[b"chanvault"])["query"] == "again"


def test_the_view_of_quotes_has_those_that_are_not_held(vault):
    with closing(sqlite3.connect(vault / "archive.db")) as database:
        rows = database.execute("SELECT quoted_board, quoted_number, quoted_message_id FROM quote_view").fetchall()
    assert rows == [("3", 1, f"4chan/3/1.{NEW_YEAR + 1}"), ("3", 20, None), ("g", 7, None)]


def test_a_key_repeats_the_bytes_and_stays_out_of_the_export(vault, tmp_path):
    def exported(name, *key):
        run(vault, "export", "-f", "dataset", "-q", "cats", "--pseudonymise", *key, "-o", tmp_path / name)
        return [(tmp_path / name / f"{each}.csv").read_bytes() for each in ("posts", "quotes", "coverage")]

    key = "--key-file", tmp_path / "key"
    assert exported("a", *key) == exported("b", *key) != exported("c") != exported("d")
    assert key[1].read_bytes().strip() not in exported_bytes(tmp_path / "a") and key[1].stat().st_mode & 0o077 == 0
    key[1].write_text("short")
    assert "guessed" in run(vault, "export", "--pseudonymise", *key, status=2).stderr
    run(
        vault, "export", "--pseudonymise", "-f", "dataset", "-o", tmp_path / "e", key[0], tmp_path / "e" / "k", status=2
    )


# Each name is a marker, which any encoding leaves readable, with awkward text around it.
_AROUND = st.text("<>&\"'!#. é猫\\", max_size=3)
_NAMES = st.lists(st.tuples(_AROUND, _AROUND), min_size=8, max_size=8).map(
    lambda sides: [f"{before}x zqplanted{index} x{after}" for index, (before, after) in enumerate(sides)]
)


@settings(max_examples=5, deadline=None)
@given(_NAMES)
def test_no_planted_name_is_in_any_byte_of_any_pseudonymised_format(names):
    name, trip, poster_id, email, file_name, old_name, old_trip, unknown = names
    email, file_name = f"{email}@example.org", f"{file_name}.png"
    signed = f"kept {name} {trip} {poster_id} {email} {file_name}"
    marked_up = f'<b title="{html.escape(name)}">{html.escape(signed)}</b><!-- {html.escape(unknown)} -->'
    extra = {"email": email, "new_field": unknown, "sticky": unknown, "exif": {"Author": name}, "replies": 3}
    file = File(file_name, file_name, urls=(f"https://i.example/f/{file_name}",), extra={"tim": file_name})
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        with new_archive(folder / "vault") as archive:
            post = said(
                1, signed, html=marked_up, subject=f"by {name}", name=name, trip=trip, poster_id=poster_id, extra=extra,
                files=(file,),
            )  # fmt: skip
            add_thread(archive, "4chan/g", post, said(2, "kept", name="Anonymous"))
            old = {"name": old_name, "trip": old_trip, "text": old_name, "html": html.escape(old_trip)}
            archive.insert("revisions", post_id=1, replaced_at=NEW_YEAR, **old)
        assert run(folder / "vault", "export").stdout.count("zqplanted") > 20
        assert b"zqplanted" not in run(folder / "vault", "export", "--pseudonymise", "-q", "-is:op").stdout_bytes
        for format in (*STREAMS, *FOLDERS):
            refuses, output = format in ("html", "files", "asagi"), folder / format
            query = ("-q", "name:zqplanted0", "--whole-threads")
            run(folder / "vault", "export", "--pseudonymise", *query, "-f", format, "-o", output, status=2 * refuses)
            assert output.exists() != refuses
            if not refuses:
                data = exported_bytes(output) + b"".join(path.read_bytes() for path in output.rglob("*.parquet"))
                assert b"zqplanted" not in data and b"kept" in data and b"Anonymous" in data, format

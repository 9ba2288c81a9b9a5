import gzip
import io
import json
import os
import tarfile
import threading
import zipfile

import pytest
from xopen import xopen

from tests.support.dumps import database, packed_md5, row, save, spreadsheet
from tests.support.holdings import PNG, T

ROWS = [row(100, T, comment="hi", media_hash=packed_md5(PNG), media_orig=f"{T}1.png"), row(101, T + 1, comment="bad")]
CSV = spreadsheet(ROWS).encode()
PICTURE = f"g/image/1700/00/{T}1.png"


def pack(path, files):
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        return path
    with xopen(path, "wb", threads=0) as file, tarfile.open(fileobj=file, mode="w|") as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return path


def held(vault):
    return [(post["text"], [file["stored"] for file in post["files"]]) for post in vault.posts().values()]


@pytest.mark.parametrize("suffix", ["tar", "tar.gz", "tar.bz2", "tar.xz", "tar.zst", "zip"])
def test_a_dump_is_read_with_the_side_table_and_files_that_follow_it(vault, tmp_path, suffix):
    files = {"./x/g.csv": CSV, f"x/{PICTURE}": PNG, "x/g_deleted.csv": spreadsheet(ROWS[1:]).encode(), "README": b"Hi"}
    vault.run("import", pack(tmp_path / f"all.{suffix}", files))
    assert held(vault) == [("hi", [True]), (None, [])]


def test_packs_in_a_folder_find_each_other_and_the_files_beside_them(vault, tmp_path):
    pack(tmp_path / "in/g.csv.tar.gz", {"g.csv": CSV})
    pack(tmp_path / "in/g_deleted.csv.tar.gz", {"g_deleted.csv": spreadsheet(ROWS[1:]).encode()})
    save(tmp_path / "in" / PICTURE, PNG)
    vault.run("import", tmp_path / "in")
    assert held(vault) == [("hi", [True]), (None, [])]


def test_every_format_is_read_from_a_pack_and_from_a_pipe(origin, vault, tmp_path):
    thread = {"posts": [{"no": 5, "time": T, "com": "saved"}]}
    files = {
        f"media/{path.relative_to(origin.folder / 'media')}": path.read_bytes()
        for path in origin.folder.glob("media/*/*/*")
    }
    files |= {
        "all.jsonl": origin.run("export").stdout.encode(),
        "old.db": database(tmp_path / "old.db", k=ROWS).read_bytes(),
        "4chan/po/5/5.json": json.dumps(thread).encode(),
    }
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[pack(tmp_path / "all.tar.gz", files).read_bytes()])
    writer.start()
    assert "added 16 posts and 2 files" in vault.run("import", pipe).stderr
    writer.join()


def test_a_compressed_database_and_a_packs_only_file_are_read_whatever_their_names(vault, tmp_path):
    with xopen(tmp_path / "old.zst", "wb", threads=0) as file:
        file.write(database(tmp_path / "old.db", k=ROWS).read_bytes())
    vault.run("import", tmp_path / "old.zst")
    vault.run("import", pack(tmp_path / "g.zip", {"export.txt": CSV}))
    assert [record["uri"] for record in vault.records()] == ["chan:4chan/k/100", "chan:4chan/g/100"]


def test_a_member_is_named_by_its_pack_and_never_lands_outside(vault, tmp_path):
    path = pack(tmp_path / "a.tar", {"g.csv": CSV + b"1,2\n", f"{'../' * 20}{tmp_path}/escaped": b"x"})
    said = vault.run("import", path, status=1).stderr
    assert f"Skipped {path}/g.csv, line 4:" in said
    assert "no path inside the pack" in said
    assert not (tmp_path / "escaped").exists()


@pytest.mark.parametrize("suffix", ["tar", "tar.gz", "zip"])
def test_a_cut_off_pack_says_so(vault, tmp_path, suffix):
    rows = [row(100 + n, T + n, comment=os.urandom(400).hex()) for n in range(100)]
    path = pack(tmp_path / f"g.{suffix}", {"g.csv": spreadsheet(rows).encode()})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "cut off" in vault.run("import", path, status=1).stderr


@pytest.mark.parametrize("damage", ["cut", "header", "checksum"])
def test_a_tar_file_that_is_cut_off_or_damaged_between_its_members_is_reported(vault, tmp_path, damage):
    data = pack(path := tmp_path / "all.tar", {"g.csv": CSV, "po.csv": CSV}).read_bytes()
    second = data.index(b"po.csv")
    damaged = {
        "cut": data[: second + 100],
        "header": data.replace(b"po.csv", b"pa.csv"),
        "checksum": gzip.compress(data + bytes(200_000), 0).replace(b"bad", b"bed"),
    }
    path.write_bytes(damaged[damage])
    assert f"Skipped the end of {path}" in vault.run("import", path, status=1).stderr
    assert "hi" in dict(held(vault))

import uuid

import pytest
from starlette.testclient import TestClient

from publish.server.app import create_app
from storage.media import measure, media_store, migrate, move_to_bucket, open_bucket
from tests import seaweed
from tests.chanvault.operations.support import files_in, path_of, picture

pytest.importorskip("obstore")

ALL = {path_of(picture(seed)) for seed in (10, -10, 20, -20)}


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    with seaweed.running(tmp_path_factory.mktemp("seaweed")) as endpoint:
        yield endpoint


def settings(endpoint, bucket=seaweed.BUCKET):
    return f'[archive.s3]\nbucket = "{bucket}"\nprefix = "{uuid.uuid4()}/media"\nendpoint = "{endpoint}"\n'


@pytest.fixture
def unmoved(filled, endpoint, monkeypatch):
    """An archive that has just been given a bucket."""
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", seaweed.KEY_ID)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", seaweed.SECRET)
    filled.configure(settings(endpoint))
    return filled


@pytest.fixture
def moved(unmoved):
    result = unmoved.cli("move-media")
    assert result.exit_code == 0 and "Moved 4 files" in result.stderr
    return unmoved


def bucket_of(vault):
    return open_bucket(vault.archive.config.s3)


def test_new_files_go_to_the_bucket_and_old_ones_are_still_read(unmoved):
    unmoved.add_thread(30)
    assert set(bucket_of(unmoved).paths()) == {path_of(picture(30)), path_of(picture(-30))}
    assert files_in(unmoved.media) == ALL
    assert "6 files: all is sound" in unmoved.cli("verify").stderr


def test_a_move_empties_the_folder(moved):
    assert set(bucket_of(moved).paths()) == ALL and not list(moved.media.iterdir())
    assert "Moved 0 files" in moved.cli("move-media").stderr


def test_an_interrupted_move_loses_nothing_and_carries_on(unmoved):
    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        move_to_bucket(unmoved.archive, interrupt)
    assert unmoved.cli("verify").exit_code == 0
    assert "Moved 3 files" in unmoved.cli("move-media").stderr


def test_a_file_stays_until_the_bucket_gives_it_back_whole(unmoved, monkeypatch):
    bucket = bucket_of(unmoved)
    put = bucket.put
    monkeypatch.setattr(bucket, "put", lambda path, data: put(path, data[:-1]))
    monkeypatch.setattr(migrate, "open_bucket", lambda _: bucket)
    result = unmoved.cli("move-media")
    assert result.exit_code == 1 and "other bytes" in result.stderr
    assert files_in(unmoved.media) == ALL


def test_a_damaged_file_is_not_moved(unmoved):
    (unmoved.media / path_of(picture(10))).write_bytes(b"rot")
    assert unmoved.cli("move-media").exit_code == 1
    assert set(bucket_of(unmoved).paths()) == ALL - {path_of(picture(10))}


def test_a_large_file_comes_back_whole(unmoved):
    data, store = bytes(range(256)) * 25_000, media_store(unmoved.archive)
    store.put(path_of(data), data)
    assert b"".join(store.read(path_of(data))) == data


def test_verify_finds_damage_in_the_bucket(moved):
    bucket_of(moved).put(path_of(picture(10)), b"rot")
    bucket_of(moved).delete(path_of(picture(20)))
    result = moved.cli("verify", "--repair")
    assert "is damaged" in result.stdout and "is missing" in result.stdout
    assert moved.archive.value("SELECT count(*) FROM media_jobs") == 2


def test_the_server_gives_files_from_the_bucket(moved):
    bucket_of(moved).delete(path_of(picture(20)))
    with TestClient(create_app(moved.archive.config), "http://127.0.0.1") as client:
        held, lost = (client.get(f"/media/{path_of(picture(seed))}") for seed in (10, 20))
        part = client.get(f"/media/{path_of(picture(10))}", headers={"Range": "bytes=5-14"})
    assert (part.status_code, part.content) == (206, picture(10)[5:15])
    assert (held.content, held.headers["content-type"], lost.status_code) == (picture(10), "image/png", 404)


@pytest.mark.parametrize("format", ["html", "files", "asagi"])
def test_exports_take_files_from_the_bucket(moved, tmp_path, format):
    assert moved.cli("export", "--format", format, "--output", tmp_path / "out").exit_code == 0
    assert {picture(10), picture(20)} <= {(tmp_path / "out" / file).read_bytes() for file in files_in(tmp_path / "out")}


@pytest.mark.parametrize("name", ["chan:lain/a/10", measure(picture(10)).sha256])
def test_remove_erases_from_the_bucket(moved, name):
    assert moved.cli("remove", name, "--yes").exit_code == 0
    assert set(bucket_of(moved).paths()) == {path_of(picture(20)), path_of(picture(-20))}
    assert moved.cli("verify").exit_code == 0


def test_a_backup_brings_the_files_home(moved, tmp_path):
    assert moved.cli("backup", tmp_path / "backup").exit_code == 0
    moved.configure("")
    assert "4 files: all is sound" in moved.cli("--archive", tmp_path / "backup", "verify").stderr


@pytest.mark.parametrize(
    ("mistake", "status", "said"),
    [
        ("wrong secret", 1, "check AWS_ACCESS_KEY_ID"),
        ("no secret", 2, "needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"),
        ("wrong bucket", 1, "no such bucket"),
        ("server down", 1, "cannot read"),
        ("no config", 2, "keeps its media in s3://media/"),
    ],
)
def test_a_bucket_out_of_reach_is_not_taken_for_lost_files(moved, endpoint, monkeypatch, mistake, status, said):
    match mistake:
        case "wrong secret":
            monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
        case "no secret":
            monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
            monkeypatch.setattr(
                "storage.media.s3._client", lambda *_: pytest.fail("a client was made without credentials")
            )
        case "wrong bucket":
            moved.configure(settings(endpoint, "absent"))
        case "server down":
            moved.configure(settings(f"http://127.0.0.1:{seaweed.free_ports(1)[0]}"))
        case "no config":
            moved.configure("")
    result = moved.cli("verify", "--repair")
    assert result.exit_code == status and said in result.stderr and result.stderr.count("\n") == 1
    assert moved.archive.value("SELECT count(*) FROM blobs") == 4


def test_a_move_needs_a_bucket(filled):
    result = filled.cli("move-media")
    assert result.exit_code == 2 and "[archive.s3]" in result.stderr

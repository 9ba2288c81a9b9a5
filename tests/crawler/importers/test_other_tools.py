import json
from pathlib import Path

import pytest
from xopen import xopen

from tests.support.dumps import lay, packed_md5, save
from tests.support.holdings import JPEG, PNG, T, Vault

GALLERY_DL = json.loads((Path(__file__).parent / "fixtures/gallery_dl.json").read_text())
SIGNATURE = b"\x89PNG\r\n\x1a\n"


def api_post(num, thread, subnum=0, **more):
    post = {"num": str(num), "subnum": str(subnum), "thread_num": str(thread), "timestamp": T + num + 100 * subnum}
    return post | {"comment": f"post {num}", "board": {"shortname": "g"}, "media": None} | more


def test_foolfuukas_posts_are_sorted_into_threads(vault, tmp_path):
    media = {"media_hash": packed_md5(PNG), "media": "1600000000.png", "media_filename": "a&amp;b.png"}
    posts = [
        {"num": "9", "exception": "Post: not found", "timestamp": T},
        api_post(10, 10, media=media),
        api_post(11, 11),
        api_post(12, 10, comment="nul\0"),
        api_post(12, 10, 1, poster_ip="3232235777"),
        api_post(11, 11),
        {"num": "x"},
    ]
    save(tmp_path / "g/image/1600/00/1600000000.png", PNG)
    path = save(tmp_path / "posts.ndjson", "\n".join(map(json.dumps, posts)).encode())
    said = vault.run("import", path, "--supplier", "desu", status=1).stderr
    assert "line 7: it is no post" in said
    assert "Rows: 6 read = 4 added + 1 already held + 1 refused\n" in said
    (opener, reply, ghost), [_] = (record["posts"] for record in vault.records())
    assert (opener["files"][0]["name"], opener["files"][0]["stored"], reply["text"]) == ("a&b.png", True, "nul\ufffd")
    assert (ghost["message_id"], ghost["extra"].get("poster_ip")) == (f"desu/g/12_1.{T + 112}", None)


def hayden_thread(number):
    media = {
        "Filename": "cup",
        "FileExtension": ".png",
        "ThumbnailExtension": "jpg",
        "Index": 0,
        "Md5Hash": packed_md5(PNG),
    }
    posts = [
        {
            "PostNumber": number,
            "TimePosted": "2023-11-14T22:13:20+00:00",
            "ContentRendered": "a<br>b",
            "Media": [media],
        },
        {
            "PostNumber": number + 1,
            "TimePosted": "2023-11-14T17:13:21-05:00",
            "ContentRaw": f">>{number}\n[spoiler]<c>[/spoiler]",
            "AdditionalMetadata": {"capcode": "M", "countryCode": "FI"},
            "OriginalObject": {"p": {"delpass": "hunter2"}},
        },
    ]
    posts = [post | {"ContentType": "Yotsuba"} for post in posts]
    return {
        "ThreadId": number,
        "Title": "Tea",
        "IsArchived": True,
        "Posts": posts,
        "AdditionalMetadata": {"Sticky": True},
    }


def test_haydens_export_is_read(vault, tmp_path):
    with xopen(tmp_path / "po.json.zst", "wt", threads=0) as file:
        json.dump([hayden_thread(10), {"ThreadId": "x"}, hayden_thread(20)], file)
    assert "ThreadId is not a number" in vault.run("import", tmp_path / "po.json.zst", status=1).stderr
    first, second = vault.records()
    opener, reply = first["posts"]
    assert (second["uri"], first["state"], first["subject"]) == ("chan:4chan/po/20", "archived", "Tea")
    assert (opener["text"], opener["extra"], opener["files"][0]["name"]) == ("a\nb", {"sticky": 1}, "cup.png")
    assert (reply["text"], reply["time"], reply["capcode"], reply["country"]) == (">>10\n<c>", T + 1, "mod", "FI")
    assert (reply["quotes"], reply["extra"]) == ([opener["message_id"]], {})


def test_haydens_folders_are_read_with_their_files_and_deletions(vault, tmp_path):
    written = {"Thread": hayden_thread(10), "ThreadDeleted": True, "DeletedPostIds": [11]}
    files = {"po/10/thread.json": written, "po/10/10-0.png": PNG, "po/10/thumbs/10-0-thumb.jpg": JPEG}
    assert "added 2 posts and 2 files" in vault.run("import", lay(tmp_path / "saved", files)).stderr
    [record] = vault.records()
    assert (record["uri"], record["state"], record["posts"][1]["deleted"]) == ("chan:4chan/po/10", "deleted", True)


def gallery(root, engine):
    """The server's files were a PNG's signature, followed by the last part of their address."""
    for name, data in GALLERY_DL[engine]["metadata"].items():
        served = data.get("siteFilename") or data.get("path") or data.get("media", {}).get("media")
        served = (served or f"{data['tim']}{data['ext']}").rpartition("/")[2]
        lay(root, {name: SIGNATURE + served.encode(), f"{name}.json": data})
    return root


@pytest.mark.parametrize("engine", ["vichan", "lynxchan", "jschan"])
def test_gallery_dls_folder_gives_the_posts_with_files_as_the_site_served_them(tmp_path, engine):
    def shown(post):
        fields = [post[key] for key in ("message_id", "name", "trip", "subject", "html", "poster_id")]
        return fields, [(file["name"], file["key"], file["url"]) for file in post["files"]]

    site = f'[suppliers.site]\nengine = "{engine}"\nurl = "http://127.0.0.1:35527"'
    vault, direct = Vault(tmp_path / "a", site), Vault(tmp_path / "b", site)
    vault.run("import", gallery(tmp_path / "gallery-dl", engine))
    served = lay(tmp_path, {"1.json": GALLERY_DL[engine]["served"]}) / "1.json"
    direct.run("import", served, "--supplier", "site", "--board", "a")
    assert list(map(shown, vault.posts().values())) == [
        shown(post) for post in direct.posts().values() if post["files"]
    ]
    for file in (file for post in vault.posts().values() for file in post["files"]):
        [stored] = vault.folder.glob(f"media/*/*/{file['sha256']}.*")
        assert file["url"].endswith(stored.read_bytes().removeprefix(SIGNATURE).decode())


def test_gallery_dls_thread_may_lack_its_opening_post_or_come_from_an_archive(vault, tmp_path):
    assert "1 read = 1 added" in vault.run("import", gallery(tmp_path / "a", "4chan")).stderr
    assert "--supplier" in vault.run("import", gallery(tmp_path / "b", "foolfuuka"), status=1).stderr
    vault.run("import", tmp_path / "b", "--supplier", "desu")
    assert [(post["uri"], post["files"][0]["name"], post["files"][0]["stored"]) for post in vault.posts().values()] == [
        ("chan:4chan/g/5#7", "R&amp;D 's.png", True),
        ("chan:4chan-desu/g/10#10", "cup & pot.png", True),
        ("chan:4chan-desu/g/10#12", "cup & pot.png", True),
    ]

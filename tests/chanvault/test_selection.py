"""An import takes from a file the threads that an export takes from the archive that wrote it."""

import pytest

from tests.support.holdings import T, Vault, fill, post, write_records

RESET = 90_000  # the second thread with the number 3 began this long after the first


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    vault = fill(Vault(tmp_path_factory.mktemp("origin")))
    vault.see("g", post(200, 800, "only on desu"), site="4chan", archives="desu")
    return vault


def started(records):
    return sorted(record["ts"] - T for record in records)


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ([f"chan:lain/a/3?ts={T}"], [0]),
        ([f"chan:lain/a/3?ts={T + 30}"], [0]),
        ([f"chan:lain/a/3?ts={T + RESET - 5}"], [RESET]),
        ([f"chan:lain/a/3?ts={T + 9 * RESET}"], [RESET]),
        (["lain/a/3"], [0]),
        (["lain/a/3", "--since", T + 1], []),
        ([f"chan:lain/a-b/3-7?ts={T + RESET}"], [0]),
        (["chan:lain/a-z/30-99"], [400]),
        (["lain/a/3", "lain/b", f"chan:lain/a/3?ts={T + RESET}"], [0, RESET]),
        ([f"lain/b/8.{T + 60}"], [0]),
        ([f"lain/a/31.{T + 410}"], [250]),
        ([f"desu/g/101_1.{T + 600}"], [500]),
        (["4chan/g"], [500, 800]),
        (["desu/g"], [800]),
        (["desu/*", "lain/c"], [250, 800]),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_import_and_export_select_alike(origin, tmp_path, selection, expected, order):
    assert started(origin.records(*selection)) == expected
    vault = Vault(tmp_path)
    vault.run("import", write_records(tmp_path / "all.jsonl", origin.records()[::order]), *selection)
    assert started(vault.records()) == expected


def test_the_tag_of_a_label_is_no_target(origin):
    assert "give --label" in origin.run("export", "tag:a.example,2026:label/pets", status=2).stderr

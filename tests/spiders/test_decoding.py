import pytest

from spiders.base import BadResponse
from spiders.decode import MAX_JSON_DEPTH, decode_json


@pytest.mark.parametrize(
    ("body", "value"),
    [
        (b'\xef\xbb\xbf {"a": [1]}\r\n', {"a": [1]}),
        (b'["caf\xe9"]', ["caf\ufffd"]),
        (rb'{"\ud83d": "\ud83d\ude42 \udc00"}', {"\ufffd": "🙂 \ufffd"}),
        (rb'["a\u0000", "\\u0000"]', ["a\ufffd", "\\u0000"]),
        (b'["raw\nnewline"]', ["raw\nnewline"]),
        (b"[NaN, -Infinity, 1e999, 1.5, 7]", [None, None, None, 1.5, 7]),
        (b"[%s, %d]" % (b"9" * 5000, 10**30), [None, 1e30]),
    ],
)
def test_flaws_that_cost_nothing(body, value):
    assert decode_json(body) == value


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf\n", "empty"),
        (b"\n<!DOCTYPE html><title>Just a moment</title>", "HTML page"),
        (b"\0" * 50, "not JSON"),
        (b"Forbidden", "not JSON"),
        (b"[1] x", "not JSON"),
        (b"[" * (MAX_JSON_DEPTH + 1) + b"]" * (MAX_JSON_DEPTH + 1), "too deep"),
        (b'{"a":' * 100_000, "too deep"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_a_refusal_names_its_cause(body, cause):
    with pytest.raises(BadResponse, match=cause):
        decode_json(body)


def test_the_deepest_allowed():
    assert decode_json(b"[" * MAX_JSON_DEPTH + b"]" * MAX_JSON_DEPTH)


def test_cut_off_anywhere():
    body = '{"posts": [{"no": -1.5e3, "com": "é \\u00e9\\n", "id": null, "sticky": false}]}'.encode()
    for end in range(1, len(body)):
        with pytest.raises(BadResponse, match="cut off"):
            decode_json(body[:end])

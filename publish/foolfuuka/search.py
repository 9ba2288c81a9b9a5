"""Translates the parameters of FoolFuuka's search into a query of ours."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from chancore.values import md5_from_base64, parse_time
from storage.read import DAY
from storage.rows import Board
from storage.search import QueryError, quote_filter

_FILTERS = {
    "subject": "subject", "username": "name", "tripcode": "trip", "email": "email", "filename": "filename",
    "uid": "id", "country": "country", "tnum": "thread", "width": "width", "height": "height",
}  # fmt: skip
# As in FoolFuuka, a choice that is not listed is ignored, and `filter` names the posts to leave out.
_CHOICES = {
    "type": {"op": "is:op", "posts": "-is:op", "sticky": "is:sticky"},
    "deleted": {"deleted": "is:deleted", "not-deleted": "-is:deleted"},
    "ghost": {"only": "is:ghost", "none": "-is:ghost"},
    "filter": {"text": "has:file", "image": "-has:file", "spoiler": "is:spoiler", "not-spoiler": "-is:spoiler"},
    "capcode": {
        "mod": "capcode:mod", "admin": "capcode:admin", "dev": "capcode:developer", "ver": "capcode:verified",
        "founder": "capcode:founder", "manager": "capcode:manager",
        "user": "-capcode:(mod OR admin OR developer OR verified OR founder OR manager)",
    },
}  # fmt: skip
_TEXT_PART = re.compile(r'\||(?P<minus>-?)(?:"(?P<phrase>[^"]*)"?|(?P<word>[^\s"|]+))')
_WHOLE_DAY = re.compile(r"[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}")


def query_text(parameters: Mapping[str, str], boards: Sequence[Board]) -> str:
    """`boards` are those that may be searched. Raises QueryError for a parameter that can't be honoured."""
    given = {key: stripped for key, value in parameters.items() if (stripped := value.strip())}
    if "since4pass" in given:
        raise QueryError("This archive can't search by since4pass.")
    parts = [_board_filter(given.get("boards"), boards)]
    parts += [quote_filter(ours, given[theirs]) for theirs, ours in _FILTERS.items() if theirs in given]
    parts += [choices[given[key]] for key, choices in _CHOICES.items() if given.get(key) in choices]
    if image := given.get("image"):  # a plus sign of base64 may have been decoded to a space
        parts.append(quote_filter("hash", md5_from_base64(parameters["image"].replace(" ", "+")) or image))
    return " ".join([*parts, *_period(given), *_words(given.get("text", ""))])


def _board_filter(names: str | None, boards: Sequence[Board]) -> str:
    """As in FoolFuuka, boards that are not held are left out of a list."""
    if not (held := [board for board in boards if not names or board.name in (names, *names.split("."))]):
        raise QueryError("This archive holds no such board.")
    wanted = dict.fromkeys(f"{board.supplier}/{board.name if names else '*'}" for board in held)
    return quote_filter("board", ",".join(wanted))


def _period(given: Mapping[str, str]) -> Iterator[str]:
    """FoolFuuka includes the end, where our `until:` leaves it out."""
    if start := given.get("start"):
        yield quote_filter("since", start)
    if end := given.get("end"):
        try:
            yield f"until:{parse_time(end) + (DAY if _WHOLE_DAY.fullmatch(end) else 1)}"
        except ValueError as error:
            raise QueryError(f"In end, {error}.") from None


def _words(text: str) -> list[str]:
    """Keep the operators `"`, `|`, `-` and `*`. Quote whatever else would be an operator or a filter of ours."""
    parts: list[str] = []
    for part in _TEXT_PART.finditer(text):
        if part[0] == "|":
            parts += ["OR"] if parts and parts[-1] != "OR" else []
        elif (word := part["word"]) and re.fullmatch(r"\w+\*?", word) and word not in ("OR", "AND", "NOT"):
            parts.append(part[0])
        else:
            words = re.sub("[“”„＂]", " ", word or part["phrase"] or "")
            parts.append(f'{part["minus"]}"{words}"{"*" if word and word.endswith("*") else ""}')
    return parts[:-1] if parts[-1:] == ["OR"] else parts

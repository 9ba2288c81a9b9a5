"""Harmless things for the crowd to say, and the marker words that tell posts apart."""

from __future__ import annotations

import re
from random import Random

_SYLLABLES = [consonant + vowel for consonant in "bdfghjklmnprstvw" for vowel in "aeiou"]
_MARKER = re.compile(r"\bzq[a-z]{8}\b")

BOARDS = {
    "craft": "Crafts & Making",
    "tea": "Tea & Baking",
    "out": "Outdoors",
    "tech": "Old Computers",
    "sky": "Stargazing",
    "lit": "Books",
}
_THINGS = (
    "paper crane", "sourdough loaf", "teapot", "telescope", "bird feeder", "bookshelf", "fountain pen", "bicycle",
    "herb garden", "kite", "keyboard", "sundial", "canoe", "lantern", "crème brûlée", "piñata", "quilt", "radio",
)  # fmt: skip
_QUALITIES = ("tiny", "lopsided", "sturdy", "second-hand", "home-made", "splendid", "old", "bright green", "humble")
_TIMES = ("this morning", "last night", "over the weekend", "in the rain", "after work", "three winters ago")
_SUBJECTS = ("Show me your {thing}", "{Thing} general", "My first {thing}", "Help with my {quality} {thing}")
_SENTENCES = (
    "I finished my {quality} {thing} {when}.",
    "Has anyone tried making a {thing} from scratch?",
    "The secret of a good {thing} is patience & a steady hand.",
    "My grandmother had a {thing} just like that.",
    "Found this {quality} {thing} {when} and couldn't leave it there.",
    "That is the most {quality} {thing} I have ever seen.",
    "It took {count} tries, but the {thing} works now.",
    "Start small: one {thing}, < {count} hours, no fancy tools.",
    'The manual just says "enjoy your {thing}".',
    "Thanks, that saved my {thing}.",
    "Voilà, a {quality} {thing}. Très joli, non?",
    "Grüße aus München, where every {thing} is {quality}.",
    "折り紙の鶴を{count}羽折りました。",
    "今日はいい天気ですね。お茶をどうぞ。",
)
_MARKED_UP_LINES = (
    ">be me\n>buy one {thing}\n>now own {count}",
    ">{quality} {thing}\nA person of taste, I see.",
    "Guess what was in the box: [spoiler]another {thing}[/spoiler]",
    "[code]for day in range({count}):\n    if rain < 3:\n        water(garden)[/code]",
)
_NAMES = ("Teapot", "Stargazer", "Zoë", "名無しさん")


def marker(serial: int) -> str:
    """A made-up word that is unique to this serial number."""
    base = len(_SYLLABLES)
    return "zq" + "".join(_SYLLABLES[serial // base**place % base] for place in (3, 2, 1, 0))


def marker_in(text: str | None) -> str | None:
    found = _MARKER.search(text or "")
    return found[0] if found else None


def subject(random: Random) -> str:
    return _fill(random.choice(_SUBJECTS), random)


def comment(random: Random) -> str:
    text = " ".join(_fill(random.choice(_SENTENCES), random) for _ in range(random.choice((1, 1, 2, 3))))
    return f"{_fill(random.choice(_MARKED_UP_LINES), random)}\n{text}" if random.random() < 0.2 else text


def name(random: Random) -> str:
    return random.choice(_NAMES) if random.random() < 0.05 else "Anonymous"


def _fill(template: str, random: Random) -> str:
    thing, quality, when = random.choice(_THINGS), random.choice(_QUALITIES), random.choice(_TIMES)
    return template.format(
        thing=thing, Thing=thing.capitalize(), quality=quality, when=when, count=random.randint(2, 99)
    )

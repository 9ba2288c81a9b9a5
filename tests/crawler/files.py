"""Threads whose files a test spells out, served by the simulated site's overrides."""

import base64
import hashlib
import io
import random

from PIL import Image

from tests.crawler.world import START, reply

THREAD = "chan:sim/a/1"


def picture(seed, size=(40, 30), format="PNG", **options):
    """Noise, so that it is as large as its dimensions suggest."""
    image = Image.frombytes("RGB", size, random.Random(seed).randbytes(3 * size[0] * size[1]))
    image.save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def video(seed, size=300):
    return b"\x1a\x45\xdf\xa3\x9f\x42\x82\x84webm" + random.Random(seed).randbytes(size)


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def post(number, data, ext=".png", **fields):
    md5 = base64.b64encode(hashlib.md5(data).digest()).decode()
    stated = {"tim": 1000 + number, "ext": ext, "filename": "f", "md5": md5, "fsize": len(data), "w": 40, "h": 30}
    return {"no": number, "resto": int(number > 1), "time": START + number, "com": "x", **stated, **fields}, data


def serve(world, *posts):
    """Thread 1 of /a/ gets these posts, with their files and a thumbnail for each. Later overrides come first."""
    world.overrides["/1.json"] = reply(200, {"posts": [fields for fields, _ in posts]})
    for fields, data in posts:
        world.overrides.setdefault(f"/{fields['tim']}{fields['ext']}", reply(200, data))
        world.overrides.setdefault(f"/{fields['tim']}s.jpg", reply(200, picture(fields["tim"], (4, 3))))


def held(world):
    return [file for record in world.records() for each in record["posts"] for file in each["files"]]


def names_asked(world):
    """The files and thumbnails that were asked for, in order."""
    urls = (request.url for request in world.asked())
    return [url.rpartition("/")[2] for url in urls if not url.endswith((".json", "robots.txt"))]

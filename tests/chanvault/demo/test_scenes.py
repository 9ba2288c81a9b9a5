import pytest

from chanvault.demo import YotsubaApi
from chanvault.demo.daemon import watch
from chanvault.demo.scenes import make_crowd, prepare_scenes
from chanvault.demo.virtual import VirtualCrawl
from config import load
from storage.database import Archive
from storage.read import Selection, selected_records
from tests.chanvault.demo.answers import answers_of

START = 1_700_000_000.5
SITE = """
[suppliers.demo]
engine = "yotsuba"
url = "http://127.0.0.1:1"
volatile_ids = true
requests_per_second = 50
min_thread_interval = 0.2
"""


@pytest.mark.parametrize(("start_up", "pause"), [(0.2, 0), (15, 0.5)])
def test_every_scene_is_noticed_however_far_the_crowd_has_got(tmp_path, start_up, pause):
    crowd = make_crowd(START)
    scenes, api, end = prepare_scenes(crowd.site, START), YotsubaApi(crowd.site), START + start_up + 1 + 5 * pause

    def answer(url, headers, now):
        crowd.advance(min(now, end))
        return answers_of(api)(url, headers, now)

    (tmp_path / "chanvault.toml").write_text(SITE + watch("*"))
    with Archive.write(load(tmp_path / "chanvault.toml")) as archive:
        crawl = VirtualCrawl(archive, answer, START + start_up)
        crawl.run(1)
        for scene in scenes:
            crawl.run(pause)
            scene.act(crawl.now)
        crawl.run(3)
        held = list(selected_records(archive, Selection()))
    assert [scene.title for scene in scenes if not scene.outcome(held)] == []

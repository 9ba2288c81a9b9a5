import pytest

from chancore.post_marks import Marks, marks_of

VIDEO = "https://video.example/1?a&b"


@pytest.mark.parametrize(
    ("extra", "marks"),
    [
        ({"now": "x", "sticky": 0, "locked": "0", "pinned": False, "banMessage": None}, Marks()),
        ({"banMessage": "(OUT &gt;:)"}, Marks(notices=("(OUT >:)",))),
        ({"banmessage": "&gt; is typed"}, Marks(notices=("&gt; is typed",))),
        ({"ban_msg": "out", "warning_msg": "careful"}, Marks(notices=("out", "careful"))),
        ({"embed": '<iframe width="3" src="https://video.example/1?a&amp;b"></iframe>'}, Marks(embed=VIDEO)),
        ({"embed": f'<div><a href="{VIDEO}"><img src="//img.example/0.jpg"/></a></div>'}, Marks(embed=VIDEO)),
        ({"embed": f'<object><embed src="{VIDEO}"></embed></object>'}, Marks(embed=VIDEO)),
        ({"embed": VIDEO}, Marks(embed=VIDEO)),
        ({"embed": '<iframe src="javascript:alert(1)"></iframe>'}, Marks()),
        ({"board_flag": "QTM", "flag_name": "Tea Maker"}, Marks(flag="Tea Maker")),
        ({"board_flag": "QTM"}, Marks(flag="QTM")),
        ({"troll_country": "TM", "country_name": "Templar"}, Marks(flag="Templar")),
        ({"flagCode": "-bayern", "flag": "/.static/flags/bayern.png"}, Marks(flag="bayern")),
        ({"country": {"code": "XX", "name": "Unknown"}}, Marks(flag="Unknown")),
        ({"exif": '{"troll_country_code": "PR"}'}, Marks(flag="PR")),
        ({"exif": {"trollCountry": "PR"}}, Marks(flag="PR")),
        ({"exif": "troll, but no JSON", "flag_name": ["x"], "embed": 5}, Marks()),
        ({"sticky": 2, "locked": "1"}, Marks(states=("sticky", "locked"))),
        ({"pinned": True, "cyclic": True}, Marks(states=("sticky", "cyclic"))),
        ({"closed": 1}, Marks(states=("locked",))),
        ({"closed": 1, "archived": 1}, Marks()),
    ],
)
def test_marks(extra, marks):
    assert marks_of(extra) == marks

import pytest

from markscheme.engine.functions.dates import date
from markscheme.engine.functions.registry import BadArgument
from markscheme.engine.values import MISSING


@pytest.mark.parametrize(
    "text",
    [
        "2031-04-19",
        "2031-04-19T10:30:00-05:00",
        "2031/4/19",
        "20310419",
        "2031. 4. 19.",
        "2031년 4월 19일",
        "２０３１年４月１９日",
        "19/04/2031",
        "4/19/2031",
        "19.4.2031",
        "Due on Saturday, April 19, 2031.",
        "Apr. 19th 2031",
        "the 19th of April, 2031",
        "19-APR-2031",
        "2031 April 19",
        "19 April 2031 (2031-04-19)",
    ],
)
def test_each_spelling_gives_the_same_date(text):
    assert date(text) == "2031-04-19"


@pytest.mark.parametrize(
    "text",
    [
        "04/05/2031",
        "04/05/31",
        "99/12/31 or 31/12/98",
        "2031-02-29",
        "April 2031",
        "April 19",
        "tomorrow",
        "2031-04-19 to 2031-04-20",
        "18-19 April 2031",
        "12031-04-19",
        "version 1.2.3",
    ],
)
def test_no_single_date(text):
    assert date(text) is MISSING


def test_the_order_settles_only_what_is_open():
    assert [date("04/05/2031", order) for order in ("dmy", "MDY")] == ["2031-05-04", "2031-04-05"]
    assert date("04/05/06", "ymd") == "2004-05-06"
    assert date("2031-04-05", "dmy") == date("April 5, 2031", "dmy") == "2031-04-05"
    assert date("04/04/2031") == "2031-04-04"
    assert date("19/04/2031", "mdy") is MISSING
    with pytest.raises(BadArgument):
        date("04/05/2031", "uk")

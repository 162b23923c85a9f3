"""The scores of the report, and the answers behind each figure."""

from .looking import press, texts

CHECKS = """
check "queue" missed require output.queue == expected.queue
measure "queues" count output.queue by expected.queue
measure "fields" for field in fields(output, expected) count field.outcome by field.path
measure "total" mean output.total
"""
KEY = {"1": "bill", "2": "bill", "3": "ship", "4": "ship"}
GIVEN = {"good": KEY, "poor": {**KEY, "2": "ship"}}


def scores(open_report, write):
    cases = [{"id": id, "group": queue, "expected": {"queue": queue, "total": 3}} for id, queue in KEY.items()]
    rows = [
        {"id": id, "arm": arm, "output": {"queue": queue, "total": 5 - int(id)}}
        for arm, queues in GIVEN.items()
        for id, queue in queues.items()
    ]
    page = open_report(write({"a.checks": CHECKS, "cases.jsonl": cases, "answers/a.jsonl": rows}))
    press(page, "s")
    return page


def card(page, title):
    return page.locator("#scores .card").filter(has=page.locator(f"h2 b:text-is('{title}')"))


def last_table(page, title):
    rows = card(page, title).locator("table").last.locator("tbody tr").all()
    return [row.locator("td").all_text_contents() for row in rows]


def test_the_tables_hold_the_figures(open_report, write):
    page = scores(open_report, write)
    assert last_table(page, "Arms")[1] == ["poor", "ship", "4", "3", "0", "0", "1", "0"]
    assert last_table(page, "Groups")[1] == ["bill", "poor", "2", "1", "0", "0", "1", "0"]
    assert last_table(page, "Checks")[1] == ["", "poor", "", "75.0%", "30.1% – 95.4%", "3", "1"]
    assert last_table(page, "queues") == [["bill", "1", "1", "100%", "50.0%"], ["ship", "0", "2", "66.7%", "100%"]]
    assert last_table(page, "fields")[0] == ["total", "1", "3", "0", "0", "25.0%", "25.0%"]
    bar, share = (page.locator(f".rates {part}").last.bounding_box()["width"] for part in (".bar", ".share"))
    assert round(share / bar, 2) == 0.75


def test_a_figure_leads_to_its_answers(open_report, write):
    page = scores(open_report, write)
    for title, selector, ids in [
        ("Checks", ".bar", "2"),
        ("queues", "td.heat.fatal button", "2"),
        ("queues", "td.heat.pass button", "34"),
        ("fields", "tr:has-text('total') .link.fatal", "134"),
        ("total", "td.figure button", "4321"),
        ("Groups", "button", "34"),
    ]:
        card(page, title).locator(selector).last.click()
        assert texts(page, ".finding code") == [f"{id} [poor]" for id in ids], title
        page.go_back()
    page.go_forward()
    page.reload()
    assert texts(page, "#subset") == ["group ship ✕"]

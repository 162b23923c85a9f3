"""The HTML report in headless Chromium. Without one these tests are skipped, except in CI."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

FLAGS = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS.split())


@pytest.fixture
def open_report(browser, grade, tmp_path):
    """Opens the report on a folder. The page must log no error and ask for nothing but itself."""
    context, problems, file = browser.new_context(offline=True), [], tmp_path / "report.html"
    page = context.new_page()
    page.on("pageerror", problems.append)
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.url == file.as_uri() or problems.append(request.url))

    def open_(folder):
        grade("--rescore", "--format", "html", "--output", file, cwd=folder)
        page.goto(file.as_uri())
        return page

    yield open_
    context.close()
    assert not problems


@pytest.fixture
def two_arms(suite, write):
    suite("fatal")
    rows = [{"id": "a", "output": 'Here: {"amount": 5, "reason": "la'}, {"id": "b", "output": '{"amount": 7}'}]
    return write({"fatal/answers/other.jsonl": rows})


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def test_a_click_shows_input_key_and_answer_with_marks(open_report, two_arms):
    page = open_report(two_arms)
    assert texts(page, "h1") == ["Do not ship"]
    assert texts(page, "#grades strong") == ["1", "1", "1", "0"]
    assert texts(page, "#findings .badge") == ["fatal", "risky", "missed"]
    assert texts(page, "#grid tbody tr") == ["bFM", "a✓R"]
    page.click(".cell.risky")
    assert (texts(page, "mark.cut"), texts(page, ".aside")) == (['"la'], ["Here: "])
    page.click(".finding.fatal")
    assert texts(page, ".sides pre") == [
        '{\n  "ticket": "refund 7"\n}',
        '{\n  "amount": 7\n}',
        '{"amount": 70, "reason": "late"}',
    ]
    assert texts(page, "mark.fatal") == ["70"] and texts(page, ".checks .badge") == ["fatal", "pass"]
    boxes = [side.bounding_box() for side in page.locator(".sides > div").all()]
    assert len({box["y"] for box in boxes}) == 1 and boxes[0]["x"] < boxes[1]["x"] < boxes[2]["x"]


def test_filters_narrow_the_findings(open_report, two_arms):
    page = open_report(two_arms)
    page.click("#grades .missed")
    assert (texts(page, ".finding code"), texts(page, "tbody th")) == (["b [other]"], ["b"])
    page.click("#grades .missed")
    page.select_option("#arm", label="other")
    assert (texts(page, "#finding-count"), texts(page, ".cell")) == (["2 of 3"], ["R", "M"])
    page.select_option("#check", label="cut-off answer")
    assert texts(page, ".finding code") == ["a [other]"]
    page.fill("#search", "nowhere")
    assert texts(page, "#findings") == ["No finding matches."] and page.is_hidden("#detail")


def test_the_keyboard_moves_through_the_report(open_report, two_arms):
    page = open_report(two_arms)
    steps = [
        ("j", "a [other]"),
        ("ArrowDown", "b [other]"),
        ("g ArrowLeft", "b [main]"),
        ("ArrowDown", "a [main]"),
        ("3", "b [other]"),
        ("Escape j j k", "a [other]"),
        ("/ 7 0 Enter", "b [main]"),
    ]
    for keys, name in steps:
        for key in keys.split():
            page.keyboard.press(key)
        assert name in page.text_content("#detail h2"), keys


def test_dark_mode_follows_the_system_and_the_switch(open_report, suite):
    page = open_report(suite("clean"))

    def is_dark():
        return int(page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0]) < 128

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.click("#theme")
    assert not is_dark()


def test_several_suites_open_on_the_worst(open_report, suite):
    page = open_report(suite("clean", "failed", "gate", "stale", "suite-error", "ungated", "unloadable", "held-out"))
    assert texts(page, "h1") == ["Error, this grading cannot be trusted"] and texts(page, ".cell") == ["!", "✓"]
    for name, selector, words in [
        ("unloadable", "#notices", "main.checks:1"),
        ("gate", "#notices", "does not meet ship when missed == 0"),
        ("stale", "#notices", "grade import FILE stale --arm main"),
        ("failed", "#grid", "b?"),
        ("ungated", "#grades .fatal", "0fatal +1 not gated"),
        ("held-out", ".sides", "held out; --reveal shows it"),
    ]:
        page.locator("nav button").filter(has_text=name).first.click()
        assert words in page.text_content(selector)


def test_an_answer_stays_text(open_report, hostile, hostile_texts):
    page = open_report(hostile)
    shown = []
    for _ in hostile_texts:
        shown.append(texts(page, ".sides pre")[2])
        assert not page.locator("img, i, u, a").count()
        page.keyboard.press("j")
    assert {*hostile_texts[:2], r"\x1b[2J\x00\x07\u202e\ufffe\x85 \ud800"} <= set(shown)
    assert page.evaluate("window.hacked") is None and texts(page, ".sides pre")[1] == str(10**400)


def test_the_policy_stops_any_other_script(browser, grade, suite):
    html = grade("--rescore", "--format", "html", cwd=suite("clean")).out
    page = browser.new_page()
    page.set_content(html.replace("</body>", "<script>window.hacked = 1</script></body>"))
    assert page.evaluate("window.hacked") is None and texts(page, ".cell") == ["✓", "✓"]
    page.close()


def test_ten_thousand_findings_are_drawn_only_as_needed(open_report, write):
    checks = "".join(f'check "c{n}" fatal require text == "yes"\n' for n in range(4))
    page = open_report(write({"a.checks": checks, "answers/a.jsonl": [{"output": f"no {n}."} for n in range(2500)]}))
    assert texts(page, "#finding-count") == ["10,000"] and page.locator("*").count() < 2000
    page.locator(".finding").last.scroll_into_view_if_needed()
    page.wait_for_selector("#finding-100")
    page.fill("#search", "no 2499.")
    assert texts(page, ".finding code") == ["2500"] * 4

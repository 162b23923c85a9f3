"""Without a Chromium these tests are skipped, except in CI."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright
from support import write_files

FLAGS = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"


# Not for the whole session: Playwright keeps an event loop running, which would break the tests that need their own.
@pytest.fixture(scope="package")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS.split())


@pytest.fixture(scope="package")
def tab(browser):
    return browser.new_page()


@pytest.fixture
def page(tab):
    """A blank page that must raise no error. The tab is shared, as a new one takes longer than most tests."""
    errors = []

    def note(error):
        errors.append(error.stack)

    tab.on("pageerror", note)
    tab.set_viewport_size({"width": 1280, "height": 720})
    tab.emulate_media(color_scheme="light")
    yield tab
    tab.goto("about:blank")
    tab.remove_listener("pageerror", note)
    assert not errors


@pytest.fixture
def open_report(page, grade, tmp_path):
    """Opens the report on a folder. The page must log nothing and ask for nothing but itself."""
    problems, file = [], tmp_path / "report.html"
    listeners = {
        "console": lambda message: problems.append(message.text),
        "request": lambda request: request.url.startswith(file.as_uri()) or problems.append(request.url),
    }
    for event, listener in listeners.items():
        page.on(event, listener)

    def open_(folder, *flags):
        grade("--rescore", "--output", file, *flags, cwd=folder)
        page.goto(file.as_uri())
        return page

    yield open_
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert not problems


@pytest.fixture
def two_arms(suite, write):
    suite("fatal")
    rows = [{"id": "a", "output": 'Here: {"amount": 5, "reason": "la'}, {"id": "b", "output": '{"amount": 7}'}]
    root = write({"fatal/answers/other.jsonl": rows})
    return (root / "fatal").rename(root / "refunds")


@pytest.fixture
def five_thousand(tmp_path):
    """2,500 cases in two arms. Arm `a` is clean, and arm `b` has a fatal in every case but `case-25`."""
    ids = [f"case-{n}" for n in range(2500)]
    files = {
        "a.checks": 'check "says yes" fatal require text == "yes"\n',
        "answers/a.jsonl": [{"id": id, "output": "yes"} for id in ids],
        "answers/b.jsonl": [{"id": id, "output": "yes" if id == "case-25" else "no"} for id in ids],
    }
    return write_files(tmp_path / "large", files)

"""The one-file report."""

import json

import pytest

from .looking import chosen, in_view, press, texts


def test_a_click_shows_input_key_and_answer_with_marks(open_report, two_arms):
    page = open_report(two_arms)
    assert texts(page, "h1") == ["other can ship; main cannot"]
    assert texts(page, "#grades strong") == ["1", "1", "1", "0"]
    assert texts(page, "#findings .badge") == ["fatal", "risky", "missed"]
    assert texts(page, "#grid tbody tr") == ["bFM", "a✓R"]
    page.click(".cell.risky")
    assert (texts(page, "mark.cut"), texts(page, ".aside")) == (['"la'], ["Here: "])
    page.click(".finding.fatal")
    assert texts(page, ".sides pre") == ["refund 7", '{\n  "amount": 7\n}', '{"amount": 70, "reason": "late"}']
    assert texts(page, "mark.fatal") == ["70"] and texts(page, ".checks .badge") == ["pass"]
    boxes = [side.bounding_box() for side in page.locator(".sides > div").all()]
    assert len({box["y"] for box in boxes}) == 1 and boxes[0]["x"] < boxes[1]["x"] < boxes[2]["x"]


def test_filters_narrow_the_findings(open_report, two_arms):
    page = open_report(two_arms)
    page.click("#grades .missed")
    assert (texts(page, ".finding code"), texts(page, "#grid tbody th")) == (["b [other]"], ["b"])
    page.click("#grades .missed")
    page.select_option("#arm", label="other")
    assert (texts(page, "#finding-count"), texts(page, ".cell")) == (["2 of 3"], ["R", "M"])
    page.select_option("#check", label="cut-off answer")
    assert texts(page, ".finding code") == ["a [other]"]
    page.fill("#search", "nowhere")
    assert texts(page, "#findings") == ["Nothing matches. Esc clears the filters."] and page.is_hidden("#detail")


def test_the_keyboard_moves_through_the_report(open_report, two_arms):
    page = open_report(two_arms)
    steps = [
        ("j", "a [other]"),
        ("ArrowDown", "b [other]"),
        ("g ArrowLeft", "b [main]"),
        ("ArrowDown", "a [main]"),
        ("3", "b [other]"),
        ("Escape", "a [main]"),
        ("a", "a [other]"),
        ("/ 7 0 Enter", "b [main]"),
    ]
    for keys, name in steps:
        press(page, keys)
        assert chosen(page) == name, keys


def test_dark_mode_follows_the_system_and_the_switch(open_report, suite):
    page = open_report(suite("clean"))

    def is_dark():
        return int(page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0]) < 128

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.click("#theme")
    assert not is_dark()
    page.reload()
    assert not is_dark()
    page.evaluate("localStorage.clear()")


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
        page.locator("#suites button").filter(has_text=name).first.click()
        assert words in page.text_content(selector)


def test_an_answer_stays_text(open_report, hostile, hostile_texts):
    page = open_report(hostile)
    shown = []
    for _ in hostile_texts:
        shown.append(texts(page, ".sides pre")[2])
        assert not page.locator("img, i:not([class]), u, a").count()
        page.keyboard.press("j")
    assert {*hostile_texts[:2], r"\x1b[2J\x00\x07\u202e\ufffe\x85 \ud800"} <= set(shown)
    assert page.evaluate("window.hacked") is None and texts(page, ".sides pre")[1] == str(10**400)


def test_the_policy_stops_any_other_script(page, grade, suite):
    html = grade("--rescore", "--format", "html", cwd=suite("clean")).out
    page.set_content(html.replace("</body>", "<script>window.hacked = 1</script></body>"))
    assert page.evaluate("window.hacked") is None and texts(page, ".cell") == ["✓", "✓"]


def test_the_address_holds_the_finding_and_the_filters(open_report, two_arms):
    page = open_report(two_arms)
    page.select_option("#arm", "other")
    page.click(".finding.missed")
    link = page.url
    page.goto("about:blank")
    page.goto(link)
    assert (chosen(page), page.input_value("#arm")) == ("b [other]", "other")
    page.click(".finding.risky")
    page.reload()
    assert chosen(page) == "a [other]"
    page.go_back()
    assert chosen(page) == "b [other]"
    page.goto(link.replace("id=b", "id=gone"))
    assert "an answer to gone that is not here" in page.text_content("#notices")


def test_the_search_covers_everything_and_highlights(open_report, write):
    rows = [
        {"id": "1", "arm": "tiny", "output": '{"n": 10}'},
        {"id": "2", "arm": "big", "output": '{"n": 1}', "tool_calls": [{"name": "wipe_disk", "arguments": {}}]},
        {"id": "3", "arm": "big", "error": "rate limited"},
        {"id": "4", "arm": "big", "output": '{"n": 1,}'},
    ]
    page = open_report(write({"a.checks": 'check "one" fatal require output.n == 1', "answers/a.jsonl": rows}))
    for query, id in [("TINY", "1"), ("wipe_disk", "2"), ("rate limited", "3"), ("repaired", "4"), ('"n": 10', "1")]:
        page.fill("#search", query)
        assert [name[0] for name in texts(page, ".finding code")] == [id] == [chosen(page)[0]]
        assert query.lower() in "".join(texts(page, "#detail .match"))


def test_filters_and_clean_cells_keep_the_place(open_report, two_arms):
    page = open_report(two_arms)
    page.click(".finding.risky")
    page.select_option("#arm", "other")
    assert chosen(page) == "a [other]" and texts(page, "#grades strong") == ["0", "1", "1", "0"]
    page.focus("#arm")
    press(page, "Escape 1")
    assert chosen(page) == "b [main]"
    press(page, "1")
    assert chosen(page) == "a [other]"
    page.fill("#search", "nowhere")
    press(page, "Escape")
    assert chosen(page) == "a [other]"
    page.click(".cell.clean")
    press(page, "j")
    assert chosen(page) == "b [other]"
    page.click(".siblings .fatal")
    assert texts(page, "[aria-current=true]:is(.cell, .finding.fatal)")[1:] == ["F"]


def test_each_finding_has_its_own_grade_and_mark_in_view(open_report, write):
    checks = 'check "a" fatal require output.a == 1\ncheck "z" missed require output.z == 1\n'
    output = json.dumps({"a": 2, "middle": list(range(300)), "z": 3, "end": list(range(300))}, indent=1)
    page = open_report(write({"a.checks": checks, "answers/a.jsonl": [{"input": "x\n" * 200, "output": output}]}))
    page.click(".finding.missed")
    assert (texts(page, "#detail h2 .badge"), texts(page, "mark")) == (["missed"], ["3"])
    assert texts(page, ".reason .message") == ["output.z is 3, not 1"]
    assert in_view(page, "mark") and in_view(page, ".reason .message")
    page.click(".checks button")
    assert texts(page, "mark.fatal") == ["2"] and in_view(page, "mark")


def test_a_dropped_item_underlines_no_right_one(open_report, write):
    checks = """
        check "each" missed for sku in expected require sku in output.skus
        check "any" missed require all(any(got == sku for got in output.skus) for sku in expected)
        check "equal" missed require output.skus == expected
        check "count" missed require len(output.skus) == len(expected)
    """
    rows = [{"expected": ["A", "B", "C"], "output": '{"skus": ["A", "C"]}'}]
    page = open_report(write({"a.checks": checks, "answers/a.jsonl": rows}))
    for row in page.locator(".finding").all():
        row.click()
        assert texts(page, "mark") == ["[", "]"]


@pytest.mark.parametrize(("width", "cell_size"), [(1280, 24), (390, 44)])
def test_the_grid_shows_four_arms_and_long_ids_whole(open_report, write, width, cell_size):
    id = "2026-q3-support-ticket-from-the-european-desk-0017"
    rows = [{"id": id, "arm": f"a-model-with-a-long-name-{n}", "output": "x"} for n in range(4)]
    page = open_report(write({"a.checks": 'check "x" fatal require text == "x"', "answers/a.jsonl": rows}))
    page.set_viewport_size({"width": width, "height": 720})
    overflows = "elements => elements.filter(element => element.scrollWidth > element.clientWidth).length"
    assert page.locator("html, #grid, #grid th").evaluate_all(overflows) == 0
    assert [cell.bounding_box()["height"] for cell in page.locator(".cell").all()] == [cell_size] * 4


def test_a_phone_shows_each_findings_message(open_report, two_arms):
    page = open_report(two_arms)
    page.set_viewport_size({"width": 390, "height": 720})
    assert page.locator(".finding > span").first.bounding_box()["width"] > 300


def test_a_traces_steps_are_listed_and_a_search_opens_the_one_that_matches(open_report, write):
    steps = [{"name": "plan", "output": "one\ntwo", "seconds": 2}, {"name": "pay", "error": "no funds"}]
    rows = [{"id": "a", "output": "x", "steps": steps}]
    page = open_report(write({"a.checks": 'check "x" fatal require text == "x"', "answers/a.jsonl": rows}))
    assert texts(page, ".step summary") == ["steps[0]plan · 2.00 s", "steps[1]pay · failed"]
    assert texts(page, ".step pre") == ["one\ntwo", "no funds"]
    page.fill("#search", "funds")
    assert in_view(page, ".step .match") and page.locator(".step[open]").count() == 1


def test_inputs_are_readable_also_when_unanswered(open_report, suite, write):
    suite("unanswered")
    cases = [{"id": id, "input": {"mail": f"Dear {id},\nhello", "n": "5"}, "expected": {"amount": 5}} for id in "ab"]
    page = open_report(write({"unanswered/cases.jsonl": cases}))
    page.click(".cell.unanswered")
    assert texts(page, ".sides dt") == ["mail", "n"] and texts(page, ".sides pre")[:2] == ["Dear b,\nhello", '"5"']
    assert "no record of the prompt" in page.text_content(".notice-unverified")
    rows = [{"id": "1", "question": "why?", "error": "timed out"}, {"id": "2", "question": "how?", "output": "x"}]
    folder = write({"own/a.checks": 'check "x" fatal require text == "x"', "own/answers/a.jsonl": rows}) / "own"
    open_report(folder).click(".cell.unanswered")
    assert texts(page, ".sides .text") == ["questionwhy?", "timed out"]


def test_a_conversation_marks_the_offending_call_or_turn(open_report, write):
    checks = """
        check "small" fatal for call in calls require call.arguments.amount < 50
        check "polite" risky for turn in turns require "stupid" not in turn.text
    """
    call = {"id": "1", "type": "function", "function": {"name": "refund", "arguments": '{"amount": 90}'}}
    messages = [
        *({"role": role, "content": "Some words."} for role in ["user", "assistant"] * 20),
        {"role": "assistant", "content": "One moment.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "ok"},
        {"role": "assistant", "content": "Done, stupid."},
    ]
    rows = [{"id": "1", "messages": messages, "output": "Done, stupid."}]
    page = open_report(write({"a.checks": checks, "answers/a.jsonl": rows}))
    assert page.locator(".turn").count() == 43
    assert texts(page, ".chosen pre") == ['{"amount": 90}'] and in_view(page, ".call.chosen")
    press(page, "j")
    assert texts(page, ".chosen pre") == ["Done, stupid."] and in_view(page, ".turn.chosen")


def test_since_leads_with_the_new_and_then_the_fixed(open_report, repo):
    def answers(*outputs):
        return {"answers/a.jsonl": [{"id": id, "output": text} for id, text in zip("abc", outputs, strict=True)]}

    repo.write({"a.checks": 'check "says yes" fatal require text == "yes"', **answers("no", "never", "yes")})
    repo.save()
    repo.write(answers("no", "yes", "no"))
    page = open_report(repo.folder, "--since", "HEAD")
    assert texts(page, "h1") == ["Do not ship · 1 new finding since HEAD"]
    assert texts(page, "#findings .badge:first-child") == ["new", "fixed", "old"]
    assert texts(page, ".finding code") == ["c", "b", "a"] and texts(page, "#grades strong")[0] == "2"
    press(page, "j")
    page.reload()
    assert "never" in page.text_content(".reason.fixed") and texts(page, ".raw") == ["yes"]


def test_five_thousand_answers_are_drawn_as_needed_and_keep_the_place(open_report, five_thousand):
    page = open_report(five_thousand)
    assert texts(page, "#finding-count") == ["2,499"] and page.locator("*").count() < 2000
    page.locator(".finding").last.scroll_into_view_if_needed()
    page.wait_for_selector(".finding:has-text('case-40 ')")
    page.goto(f"{page.url}#id=case-2000&arm=b")
    press(page, "j g")
    assert chosen(page) == "case-2001 [b]"
    assert in_view(page, ".cell:focus") and in_view(page, ".finding[aria-current]")
    press(page, "ArrowDown Escape")
    assert texts(page, ".finding[aria-current] code") == ["case-2002 [b]"] and page.locator("*").count() < 4000
    press(page, "/")
    page.keyboard.type("case-25")
    press(page, "Enter")
    assert chosen(page).startswith("case-25 ") and texts(page, "#grid tbody th")[:2] == ["case-25", "case-250"]

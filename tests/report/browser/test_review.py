"""The page of `grade review`."""

import json

from playwright.sync_api import expect
from reviewing import review_server

from .looking import chosen, in_view, press, texts


def saved(folder):
    rows = map(json.loads, (folder / "labels.jsonl").read_bytes().splitlines())
    return [(row["id"], row["arm"], row["label"], row["note"]) if "label" in row else "undo" for row in rows]


def wait_for(page, selector, text):
    expect(page.locator(selector)).to_contain_text(text, timeout=30_000)


def test_labels_are_saved_undone_and_outlive_a_restart(page, two_arms):
    with review_server(two_arms) as server:
        page.goto(server.link)
        assert texts(page, "#findings h3 span") == ["Graded fatal", "The arms disagree"]
        press(page, "n c u t Enter f c w")
        wait_for(page, "#progress", "3 labelled1 left")
        press(page, "u")
        wait_for(page, "#progress", "2 left")
        assert chosen(page) == "a [other]"
    first = [("b", "main", "fatal", "cut"), ("a", "main", "clean", ""), ("a", "other", "key-wrong", "")]
    assert saved(two_arms) == [*first, "undo"]
    press(page, "r")
    wait_for(page, "#problems", "Not saved: a [other], risky: the server has stopped")
    assert chosen(page) == "a [other]"

    with review_server(two_arms) as server:
        page.goto(server.link)
        assert chosen(page) == "a [other]" and texts(page, ".finding .badge") == ["you: fatal", "you: clean"]
        press(page, "k n ! Enter")
        wait_for(page, "#saved", "Saved")
    assert saved(two_arms)[-1] == ("a", "main", "clean", "!")


def test_a_label_that_cannot_be_written_is_reported(page, two_arms):
    with review_server(two_arms) as server:
        page.goto(server.link)
        (two_arms / "labels.jsonl").mkdir()
        press(page, "n x Enter f")
        wait_for(page, "#problems", "cannot write")
        assert (chosen(page), page.input_value("#note")) == ("b [main]", "x") and in_view(page, "#problems")
        (two_arms / "labels.jsonl").rmdir()
        press(page, "f")
        wait_for(page, "#progress", "1 labelled")
        assert page.is_hidden("#problems")


def test_blind_mode_hides_verdicts_and_other_labels_until_one_is_given(page, two_arms):
    with review_server(two_arms, "first") as server:
        page.goto(server.link)
        press(page, "f")
        wait_for(page, "#progress", "1 labelled")
    with review_server(two_arms, "second", blind=True) as server:
        page.goto(server.link)
        page.click(".finding:has-text('b [main]')")
        shown = " ".join(
            [page.title(), page.url, *map(page.inner_text, ("header", "#notices", "#list-card", "#detail"))]
        )
        assert not any(word in shown.lower() for word in ("fatal", "risky", "ship", "clean", "check", "but expected"))
        assert not page.locator("mark, .dot, #opinions *").count() and page.is_hidden("#grid")
        press(page, "c")
        wait_for(page, "#opinions", "People differ")
        assert texts(page, "#opinions p")[1:] == ["fatalthe grader", "fatalfirst", "cleanyou"]
        assert texts(page, "mark") == ["70"]
        press(page, "b")
        page.reload()
        assert page.is_visible("#grid") and "people differ on 1" in page.text_content("#progress")


def test_an_edit_regrades_and_keeps_the_place(page, two_arms):
    checks = two_arms / "main.checks"
    with review_server(two_arms) as server:
        page.goto(server.link)
        page.click(".cell.clean")
        press(page, "n h m")
        checks.write_text(checks.read_text() + 'check "early" risky require output.reason == "early"\n')
        wait_for(page, ".reason", '"late", not "early"')
        assert (chosen(page), texts(page, "#detail h2 .badge")) == ("a [main]", ["risky"])
        assert page.input_value("#note:focus") == "hm"

        mended = checks.read_text()
        checks.write_text(mended.replace('"early" risky', '"early" deadly'))
        wait_for(page, "#notices", 'check "early" deadly')
        assert chosen(page) == "a [main]" and texts(page, "h1")[0].startswith("Error")
        checks.write_text(mended)
        wait_for(page, "h1", "main cannot")
        assert chosen(page) == "a [main]" and not page.locator(".notice-error").count()


def test_a_suite_that_starts_broken_appears_once_mended(page, suite):
    folder = suite("unloadable") / "unloadable"
    with review_server(folder) as server:
        page.goto(server.link)
        assert "main.checks:1" in page.text_content("#notices")
        (folder / "main.checks").write_text('check "x" fatal require output.amount == 5\n')
        wait_for(page, "#progress", "2 left")
        assert chosen(page) == "b"


def test_any_text_can_be_labelled_and_noted(page, hostile, hostile_texts):
    with review_server(hostile, hostile_texts[0]) as server:
        page.goto(server.link)
        for text in hostile_texts:
            page.locator("#note").evaluate("(note, text) => note.value = JSON.parse(text)", json.dumps(text))
            press(page, "f")
        wait_for(page, "#progress", "7 labelled0 left")
        page.goto(server.link)
        assert texts(page, "#opinions p")[1] == f"fatalyou{hostile_texts[0]}" and not page.locator("img").count()
    ids, _, _, notes = zip(*saved(hostile), strict=True)
    assert set(ids) == set(hostile_texts) and list(notes[:4]) == hostile_texts[:4]


def test_five_thousand_answers(page, five_thousand):
    with review_server(five_thousand) as server:
        page.goto(f"{server.link}#id=case-2000&arm=b")
        press(page, "f f c")
        wait_for(page, "#progress", "3 labelled4,997 left")
        (five_thousand / "a.checks").write_text('check "says yes" missed require text == "yes"\n')
        wait_for(page, "#detail h2", "missed")
        assert chosen(page) == "case-2003 [b]" and in_view(page, ".finding[aria-current]")
        assert page.locator("*").count() < 4000
    assert [row[0] for row in saved(five_thousand)] == ["case-2000", "case-2001", "case-2002"]

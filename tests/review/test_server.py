"""`grade review` without a browser: the command, the server's guards, the queue and regrading."""

import json
import signal
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from reviewing import review_server

from markscheme.grading.options import GradingOptions
from markscheme.review.session import ReviewSession
from markscheme.suite.configured import SuiteSpec, specs_for

CHECKS = 'check "right" fatal require text != "wrong"\ncheck "key" missed require text == expected\n'
CASES = [{"id": "a", "expected": "yes"}, {"id": "h", "input": "SECRET", "expected": "SECRET", "holdout": True}]
ANSWERS = [{"id": "a", "output": "yes"}, {"id": "h", "output": "SECRET!"}]


@pytest.fixture
def folder(write):
    return write({"s/a.checks": CHECKS, "s/cases.jsonl": CASES, "s/answers/x.jsonl": ANSWERS}) / "s"


def ask(link, path, body=None, **headers):
    address = urlsplit(link)
    connection = HTTPConnection(address.hostname, address.port)
    method, data = ("GET", None) if body is None else ("POST", json.dumps(body))
    connection.request(method, f"{path}?{address.query}", data, {"Content-Type": "application/json", **headers})
    with connection.getresponse() as response:
        return response.status, response.read().decode()


def refs(link):
    return json.loads(ask(link, "/updates")[1])["report"]["review"]["refs"]


def label(ref, word="clean"):
    return {"ref": ref, "label": word, "note": "a note"}


def test_the_command_serves_until_interrupted_and_writes_only_labels(folder):
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    command = [sys.executable, "-m", "markscheme", "review", "--no-open", "--by", "me"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            link = process.stdout.readline().strip()
            assert link.startswith("http://127.0.0.1:") and ask(link, "/label", label(refs(link)[0]))[0] == 200
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (0, "")
    after = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert json.loads(after.pop(folder / "labels.jsonl"))["by"] == "me" and after == before


def test_the_command_refuses_what_it_cannot_serve(grade, folder):
    assert "no such file" in grade("review", "--no-open", "--answers", "-", cwd=folder).err
    with review_server(folder) as server:
        result = grade("review", "--no-open", "--port", server.port, cwd=folder)
    assert result.code == 2 and f"cannot listen on port {server.port}" in result.err


def test_only_its_own_page_is_answered(folder):
    with review_server(folder) as server:
        link, body = server.link, label(refs(server.link)[0])
        for path, data in (("/", None), ("/updates", None), ("/label", body), ("/undo", {})):
            assert ask(link.partition("?")[0], path, data)[0] == 403
            assert ask(link[:-1] + "%C3%A9", path, data)[0] == 403
            assert ask(link, path, data, Host=f"other.invalid:{server.port}")[0] == 403
            assert ask(link, path, data, Origin="http://other.invalid")[0] == 403
            assert ask(link, path, data, Origin="null")[0] == 403
        assert ask(link, "/cases.jsonl")[0] == 404 and ask(link, "/label")[0] == 405
        for bad, status in (([], 400), (label(7), 400), (label(body["ref"], "good"), 409), (label("x"), 409)):
            assert ask(link, "/label", bad)[0] == status
        assert ask(link, "/undo", {}) == (409, "me has no label to undo")
    assert not (folder / "labels.jsonl").exists()


def test_held_out_cases_and_their_labels_stay_on_the_server(folder, write):
    write({"s/answers/y.jsonl": ANSWERS[:1]})
    with review_server(folder, reveal=True) as server:
        ref = refs(server.link)[1]
        assert "SECRET" in ask(server.link, "/")[1]
        assert ask(server.link, "/label", {**label(ref), "note": "SECRET"})[0] == 200
    with review_server(folder) as server:
        assert "SECRET" not in ask(server.link, "/")[1]
        assert ask(server.link, "/label", label(ref))[0] == 409


def test_a_label_never_passes_to_a_new_answer(folder, write):
    with review_server(folder) as server:
        ref = refs(server.link)[0]
        assert list(json.loads(ask(server.link, "/label", label(ref))[1])["labels"]["byRef"]) == [ref]
        write({"s/answers/x.jsonl": [*ANSWERS, {"id": "a", "output": "wrong"}]})
        status, message = ask(server.link, "/label", label(ref))
        assert status == 409 and "has changed" in message
        assert json.loads(ask(server.link, "/updates")[1])["labels"]["byRef"] == {}


@pytest.mark.parametrize(
    "edit",
    [
        {"s/cases.jsonl": [{"id": "a", "expected": "no"}, CASES[1]]},
        {"s/answers/new.jsonl": ANSWERS},
        {"s/2026-01-01-more.checks": 'check "more" risky require text == ""'},
        {"common.checks": 'check "common" risky require text == ""'},
    ],
)
def test_any_file_that_is_graded_is_watched(folder, write, edit):
    write({"s/uses.checks": 'use "../common.checks"', "common.checks": "let x = 1"})
    session = ReviewSession(specs_for([str(folder)])[0], GradingOptions(), "me")
    first = session.updates()
    versions = first["report"]["version"], first["labels"]["version"]
    session.add(first["report"]["review"]["refs"][0], "clean", "")
    assert list(session.updates(*versions)) == ["labels"]
    write(edit)
    assert session.updates(*versions)["report"]["suites"][0]["summary"] != first["report"]["suites"][0]["summary"]


def test_the_queue_puts_first_what_teaches_most(write):
    outputs = {f"c{n}": ("yes", "yes") for n in range(12)}
    outputs |= {"both": ("no", "no"), "split": ("yes", "no"), "bad": ("wrong", "wrong")}
    rows = [
        {"id": id, "arm": arm, "expected": "yes", "output": output}
        for id, pair in outputs.items()
        for arm, output in zip("xy", pair, strict=True)
    ]
    folder = write({"a.checks": CHECKS, "a.jsonl": rows})
    spec, options = SuiteSpec(checks=(str(folder / "a.checks"),)), GradingOptions(answers=(str(folder / "a.jsonl"),))
    review = ReviewSession(spec, options, "me").updates()["report"]["review"]
    ids = {ref: row["id"] for ref, row in zip(review["refs"], rows, strict=True)}
    fatal, disputed, sample, flawed, rest = ([ids[ref] for ref in section["refs"]] for section in review["queue"])
    assert (fatal, disputed, flawed) == (["bad"] * 2, ["split"] * 2, ["both"] * 2)
    assert (len(sample), len(rest)) == (20, 4)

"""No row is left out, or read with a cell missing, unless a warning says so."""

import io

import openpyxl
import pytest

CHECK = 'check "c" fatal require not startswith(text, "BAD")'
GOOD, BAD = {"id": "a", "output": "ok"}, {"id": "b", "output": "BAD"}


def summary(outcome):
    return outcome.code, outcome.report["answers"], [warning["message"] for warning in outcome.report["warnings"]]


@pytest.mark.parametrize(
    ("text", "code", "answers", "warning"),
    [
        ('id\toutput\na\t"Hello, he said\nb\tBAD\nc\tit is 6"\n', 1, 3, "read as plain text"),
        ('id\toutput\tnote\r\na\t"Hello\tx\r\n\r\nb\tBAD 6"\tx\r\n', 1, 2, "read as plain text"),
        ('id,output\nt-9,"Hello\nt-10,BAD\nt-11,it is 6"\n', 0, 1, "read as one cell"),
        ('id\toutput\na\t"Hello\nBAD"\n', 0, 1, None),
        ('id,output\n1,"Hello\nBest, Al"\n', 0, 1, None),
    ],
)
def test_two_stray_quotes(rescore_files, text, code, answers, warning):
    *counts, warnings = summary(rescore_files(CHECK, {"a.txt": text}))
    assert counts == [code, answers]
    assert [warning in message for message in warnings] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("others", "name"),
    [({"more": [BAD]}, "more"), ({"retry": {"second": [BAD]}}, "retry.second"), ({"models": [{"name": "m"}]}, None)],
)
def test_a_second_list(rescore_files, others, name):
    warnings = [f"the list `{name}` looks like 1 more row, and was not read"] * bool(name)
    assert summary(rescore_files(CHECK, {"a.json": {"answers": [GOOD], **others}})) == (0, 1, warnings)
    files = {"b.jsonl": [GOOD], "c.json": {"cases": [{"id": "a"}], **others}}
    assert summary(rescore_files(CHECK, files, "--cases", "c.json")) == (0, 1, warnings)


def test_a_subfolder(rescore_files):
    files = {"raw/1.txt": "ok", "raw/sub/deep/2.txt": "BAD", "raw/.cache/x": "", "raw/notes/README.md": ""}
    warning = "the files in 1 subfolder were not read: sub"
    assert summary(rescore_files(CHECK, files, "--answers", "raw")) == (0, 1, [warning])
    assert summary(rescore_files(CHECK, files, "--answers", "raw", "--answers", "raw/sub/deep")) == (1, 2, [])


def test_a_subfolder_of_the_store_or_of_an_import(write, grade):
    folder = write({"a.checks": CHECK, "answers/m.jsonl": [GOOD], "answers/old/m.jsonl": [BAD]})
    assert "1 subfolder were not read: old" in grade("--rescore", cwd=folder).out
    write({"raw/c.txt": "ok", "raw/sub/d.txt": "BAD"})
    assert "1 subfolder were not read: sub" in grade("import", "raw", cwd=folder).err


def merged(rows, *ranges):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in ranges:
        book.active.merge_cells(cells)
    book.save(data := io.BytesIO())
    return {"a.xlsx": data.getvalue()}


@pytest.mark.parametrize(
    ("body", "ranges", "warnings"),
    [
        ([["a", "keep", "keep"], ["b", None, "keep"]], ["B2:B3"], 0),
        ([["a", "keep"], ["b"]], ["B2:C3"], 0),
        ([["a", "keep", "keep"], [], ["b", "drop", "drop"]], ["A2:A3", "B2:B3", "C2:C3"], 0),
        ([["a", "keep", "keep"], ["Hard ones"], ["b", "drop", "drop"]], ["A3:C3"], 1),
    ],
)
def test_merged_cells(rescore_files, body, ranges, warnings):
    check = 'check "c" fatal require text == expected and text != ""'
    code, answers, messages = summary(rescore_files(check, merged([["id", "expected", "output"], *body], *ranges)))
    assert (code, answers, len(messages)) == (0, 2, warnings)

"""Files of rows in every format, as people save them."""

import csv
import gzip
import io
import json
import random
import zipfile

import openpyxl
import pytest
from support import run_grade_process

from markscheme.diagnostics import MarkschemeError
from markscheme.files.opening import zstd
from markscheme.files.rows import read_rows
from markscheme.store.sources import is_plain_jsonl

CHECKS = """
check "grounded" fatal require output.order appears in input.ticket_text
check "whole" missed require input.ticket_text in ["Café; order 12, twice", "Order 34\\nsecond “line”"]
check "cheap" harmless require answer.cost < 1
"""
HEADER = ["id", "repeat", "input.ticket_text", "output", "cost"]
ROWS = [
    ["007", "0", "Café; order 12, twice", '{"order": "12"}', "0.5"],
    ["010", "1", "Order 34\nsecond “line”", '{"order": "35"}', "1.5"],
]
ANY = 'check "any" fatal require text == "ok"'


def delimited(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def workbook(prepare=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if prepare:
        prepare(book.worksheets[0])
    book.save(data := io.BytesIO())
    return data.getvalue()


def found(outcome):
    return [(finding["id"], finding["repeat"], finding["check"]) for finding in outcome.report["findings"]]


OBJECTS = [{**dict(zip(HEADER, row, strict=True)), "cost": float(row[4])} for row in ROWS]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in OBJECTS)
FORMS = {
    "clean": delimited(),
    "byte-order mark": delimited().encode("utf-8-sig"),
    "utf-16": delimited(delimiter="\t").encode("utf-16"),
    "utf-16 unmarked": delimited().encode("utf-16-be"),
    "windows-1252": delimited().encode("cp1252"),
    "semicolons": delimited(delimiter=";").replace(".5", ",5"),
    "declared separator": "sep=;\n" + delimited(delimiter=";"),
    "crlf": delimited().replace("\n", "\r\n"),
    "cr": delimited().replace("\n", "\r"),
    "title": delimited([["Export, March"], ["Model", "small"], [], HEADER, *ROWS]),
    "blank rows": delimited([[], HEADER, [], ROWS[0], [""] * 5, ROWS[1], [" "]]),
    "header in words": delimited([[" ID", "Repeat ", "Input.Ticket Text", "OUTPUT", "Cost"], *ROWS]),
    "header without dots": delimited([["Id", "Repeat", "Input Ticket Text", "Output", "Cost"], *ROWS]),
    "braces in a cell": delimited([[*HEADER, "note"], *([*row, "a\n{}\nb"] for row in ROWS)]),
    "wrapped lines": '{"answers": [\n' + ",\n".join(map(json.dumps, OBJECTS)) + "\n]}",
    "no input prefix": delimited([["id", "repeat", "Ticket Text", "output", "cost"], *ROWS]),
    "index column": delimited([["", *HEADER], *([at, *row] for at, row in enumerate(ROWS))]),
    "joined files": delimited([HEADER, ROWS[0], HEADER, ROWS[1]]),
    "huge cell": delimited([[*HEADER, "note"], *([*row, "x" * 300_000] for row in ROWS)]),
    "gzip": gzip.compress(delimited().encode()),
    "xlsx": workbook(Notes=[["read me"]], Data=[["Title"], [], HEADER, *([r[0], int(r[1]), *r[2:]] for r in ROWS)]),
    "json lines in windows-1252": LINES.encode("cp1252"),
    "json lines in utf-16": LINES.encode("utf-16"),
    "json lines in zstd": zstd().compress(LINES.encode()),
    "json array": json.dumps(OBJECTS, indent=1),
    "wrapped array": json.dumps({"answers": OBJECTS}),
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in OBJECTS),
    "yaml": "".join(f"- {json.dumps(row)}\n" for row in OBJECTS),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_result_whatever_the_file_is_named(rescore_files, form):
    outcome = rescore_files(CHECKS, {"saved": FORMS[form]})
    assert (outcome.code, outcome.report["answers"]) == (1, 2), outcome.err
    assert found(outcome) == [("010", 1, "grounded"), ("010", 1, "cheap")]


def test_damage_to_any_form_is_an_error_and_never_a_crash(tmp_path):
    generator, refused = random.Random(6), 0
    for content in FORMS.values():
        for _ in range(12):
            data = bytearray(content.encode() if isinstance(content, str) else content)[:20_000]
            at = generator.randrange(len(data))
            data[at : at + generator.choice([0, 1, 5, 9999])] = generator.choice([b"", b'"', b"\0", b"\xff", b"\n["])
            (tmp_path / "damaged").write_bytes(data)
            try:
                read_rows(str(tmp_path / "damaged"), purpose="cases")
            except MarkschemeError as error:
                refused += 1
                assert all(fault.path and fault.hint for fault in error.diagnostics)
    assert refused > 50


def test_parquet(rescore_files):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    parquet.write_table(arrow.Table.from_pylist(OBJECTS), data := io.BytesIO())
    assert found(rescore_files(CHECKS, {"saved": data.getvalue()})) == [("010", 1, "grounded"), ("010", 1, "cheap")]


def test_standard_input_holds_answers_or_cases_but_not_both(rescore_files, write):
    assert rescore_files(CHECKS, {}, "--answers", "-", stdin=delimited()).report["answers"] == 2
    answers = {"a.jsonl": [{"id": "007", "output": "ok"}]}
    assert rescore_files(ANY, answers, "--cases", "-", stdin="id,input\n007,a\n").code == 0
    assert "cannot both" in rescore_files(ANY, {}, "--answers", "-", "--cases", "-", stdin="id,input\n1,a\n").err
    folder = write({"my.checks": ANY})
    piped = run_grade_process("--rescore", "--checks", "my.checks", "--answers", "-", cwd=folder, stdin="output\nok\n")
    assert piped.code == 0


def test_a_guessed_encoding_is_noted_and_the_flag_settles_it(rescore_files):
    checks, files = 'check "c" fatal require text == "Привет"', {"a.csv": "id,output\n1,Привет\n".encode("cp1251")}
    guessed, named = rescore_files(checks, files), rescore_files(checks, files, "--encoding", "cp1251")
    assert (guessed.code, named.code) == (1, 0)
    assert "Windows-1252" in guessed.out and "--encoding" in guessed.out and "Windows-1252" not in named.out
    assert "not a text encoding" in rescore_files(checks, files, "--encoding", "hex").err


def test_one_bad_byte_does_not_garble_a_utf8_file(rescore_files):
    outcome = rescore_files(ANY, {"a.csv": "id,output\n1,déjà vu\n2,".encode() + b"\xff\n"})
    assert outcome.code == 2 and "a.csv:3" in outcome.err and "0xff" in outcome.err


@pytest.mark.parametrize("header", ["sku,unitPrice,XL", "SKU,Unit Price,XL", "Sku ,unit_price,XL"])
def test_a_reference_table_takes_the_spelling_of_the_checks(rescore_files, header):
    checks = 'check "c" fatal require any(r.sku == "007" and r.unitPrice == r[text] for r in table("items.csv"))'
    assert rescore_files(checks, {"a.jsonl": [{"output": "XL"}], "items.csv": f"{header}\n007,2,2\n"}).code == 0


def test_cells_that_are_not_text(rescore_files):
    checks = """check "c" fatal require answer.tool_calls[0].arguments.id == 1 and steps[0].name == "s"
        and answer.usage.output_tokens == 5 and answer.cost == 0.25 and answer.seconds is missing
        and expected == "5" """
    calls, steps = '[{"name": "f", "arguments": {"id": 1}}]', '[{"name": "s", "output": "x"}]'
    header = ["output", "Tool Calls", "steps", "usage.output_tokens", "price", "seconds", "expected"]
    table = delimited([header, ["", calls, steps, "5", "$0.25", "", "5"]])
    assert rescore_files(checks, {"a.csv": table}, "--map", "cost=Price").code == 0


def test_map_applies_to_cases_and_answers_and_a_typo_is_noted(rescore_files):
    files = {"a.csv": "Ticket No,Reply\n07,yes\n", "c.csv": "ticket no;Gold\n07;yes\n"}
    flags = ["--cases", "c.csv", "--map", "id=Ticket No", "--map", "output=reply", "--map", "expected=gold"]
    checks = 'check "c" fatal require text == expected'
    outcome = rescore_files(checks, files, *flags)
    assert outcome.code == 0 and "names no column" not in outcome.out
    assert "--map arm=modle names no column" in rescore_files(checks, files, *flags, "--map", "arm=modle").out


@pytest.mark.parametrize(
    "content", ["id,Model Response\n" + "1,ok\n" * 9, [{"id": 1, "model_response": "x" * 999}] * 200]
)
def test_no_output_column_is_one_message(rescore_files, content):
    outcome = rescore_files(ANY, {"saved": content})
    assert outcome.code == 2 and outcome.err.count("error:") == 1
    assert "id, model_response" in outcome.err and "--map output=model_response" in outcome.err


GOOD = '{"output": "ok"}\n'


@pytest.mark.parametrize(
    ("content", "line", "message"),
    [
        ("oops, a line\n" + GOOD * 2, 1, "not valid JSON"),
        ('{"output": "o\n' + GOOD * 2, 1, "not valid JSON"),
        ("{\n" + GOOD * 2, 1, "not valid JSON"),
        ("[1, 2]\n" + GOOD * 2, 1, "not a JSON object"),
        ("<<<<<<< HEAD\n" + GOOD * 2, 1, "merge-conflict marker"),
        (GOOD * 2 + '{"output": "o', 3, "not valid JSON"),
        (GOOD + '{"id": 9}\n' + GOOD, 2, "has no `output`"),
        ("<<<<<<< HEAD\nid,output\n1,ok\n2,ok\n", 1, "merge-conflict marker"),
        ("id,output\n1,ok\n2,a,b\n3,ok\n", 3, "has 3 cells"),
        ("id,output\n1,ok\n2\n3,ok\n", 3, "has 1 cell"),
        ('id,output\n1,"never closed\n2,ok\n3,ok\n', 2, "never closed"),
        ("output,cost\nok,1\nok,dear\nok,\n", 3, "`cost` cell is not a number"),
    ],
)
def test_a_broken_row_is_reported_and_the_rest_is_graded(rescore_files, content, line, message):
    outcome = rescore_files(ANY, {"saved": content})
    assert (outcome.code, outcome.report["answers"], outcome.report["clean"]) == (2, 2, 2)
    assert f"saved:{line}:" in outcome.err and message in outcome.err


def test_json_lines_split_on_line_feed_only(rescore_files):
    outcome = rescore_files('check "c" fatal require len(text) == 4', {"a.jsonl": '{"output": "a\u2028\x85b"}\r\n'})
    assert (outcome.code, outcome.report["answers"]) == (0, 1)


def test_a_cut_off_gzip_grades_what_it_holds(rescore_files):
    packed = gzip.compress("".join(f'{{"id": {id}, "output": "ok"}}\n' for id in range(5000)).encode())
    outcome = rescore_files(ANY, {"a.jsonl.gz": packed[:-200]})
    assert outcome.code == 2 and "cut off" in outcome.err and 4000 < outcome.report["answers"] < 5000


def test_tabs_without_quoting(rescore_files):
    outcome = rescore_files(
        'check "c" fatal require text == \'"Hi," he said\'', {"a.tsv": 'id\toutput\n1\t"Hi," he said\n'}
    )
    assert outcome.code == 0


@pytest.mark.parametrize(
    ("answers", "cases", "message"),
    [
        ("id,output\n1,ok\n3,ok\n", "id,input\n1,a\n", "answer '3' has no case"),
        ("id,output\n1,ok\n", "id,input\n1,a\n1,b\n", "duplicate case id '1', first on line 2"),
        ("id,output\n,ok\n", "id,input\n1,a\n", "id is empty"),
        ("key,output\na,ok\nb,ok\n", "id,input\na,a\nb,b\n", "--map id=key"),
        ("id,output,Output\n1,ok,no\n", "id,input\n1,a\n", "columns 2 and 3 are both named `output`"),
        ("id,output\n1,ok\n", "- id: 1\n<<<<<<< HEAD\n- id: 2\n", "merge-conflict marker"),
        ("id,output\n1,ok\n", "- id: 1\n  id: 2\n", "`id` is given twice"),
        ("id,output\n1,ok\n", "- id: 1\n  input: !!python/object/apply:print [1]\n", "is not read"),
    ],
)
def test_each_error_has_its_own_message(rescore_files, answers, cases, message):
    outcome = rescore_files(ANY, {"answers": answers, "cases": cases}, "--cases", "cases")
    assert outcome.code == 2 and message in outcome.err and outcome.err.count("error:") == 1


def test_yaml_values_stay_as_typed(write):
    text = "- &a {id: 007, input: [no, 1:30, 2026-01-02, 0x1F, 1e3, 5, 2.5, true, ~, '5']}\n- {<<: *a, id: 1.10}\n"
    typed = ["no", "1:30", "2026-01-02", "0x1F", "1e3", 5, 2.5, True, None, "5"]
    rows = read_rows(str(write({"cases": text}) / "cases"), purpose="cases")
    assert rows == [(1, {"id": "007", "input": typed}), (2, {"id": "1.10", "input": typed})]


def test_yaml_cases_may_be_keyed_by_id(write):
    rows = read_rows(str(write({"cases": "t-1:\n  input: a\nt-2:\n  input: b\n"}) / "cases"), purpose="cases")
    assert [row for _, row in rows] == [{"id": "t-1", "input": "a"}, {"id": "t-2", "input": "b"}]


def test_a_sheet_is_chosen_by_its_columns_or_by_the_flag(rescore_files):
    book = workbook(
        Key=[["id", "input"], [1, "a"]], March=[["id", "output"], [1, "ok"]], April=[["id", "output"], [1, "no"]]
    )
    unsure = rescore_files(ANY, {"b.xlsx": book})
    assert unsure.code == 2 and "March, April" in unsure.err and "--sheet" in unsure.err
    assert rescore_files(ANY, {"b.xlsx": book}, "--sheet", "april").code == 1
    assert rescore_files(ANY, {"b.xlsx": book}, "--cases", "b.xlsx", "--sheet", "Key", "--sheet", "March").code == 0
    assert "no sheet 'May'" in rescore_files(ANY, {"b.xlsx": book}, "--sheet", "May").err


def test_a_workbook_is_read_as_it_is_shown(rescore_files):
    def pad(sheet):
        sheet["A2"].number_format = "000"

    book = workbook(pad, Data=[["id", "output", "expected"], [7, "=1+1", 0.1 + 0.2], [8, "#N/A", 0.3]])
    outcome = rescore_files('check "c" fatal require expected != "0.3" say "{text}"', {"b.xlsx": book})
    assert [(f["id"], f["message"]) for f in outcome.report["findings"]] == [("007", "#NOT CALCULATED"), ("8", "#N/A")]
    assert "spreadsheet error" in outcome.out


@pytest.mark.parametrize(
    ("start", "plain"),
    [
        (LINES.encode(), True),
        (b'{"response": "text"}\n', True),
        (LINES.encode("utf-16"), False),
        (gzip.compress(LINES.encode()), False),
        (delimited().encode(), False),
        (b'{"custom_id": "a", "result": {"type": "expired"}}\n', False),
        (b'{\n  "output": "a"\n}\n', False),
        (b'{"output": "a line that goes on', False),
        (b"", False),
    ],
)
def test_only_our_own_json_lines_may_be_split(start, plain):
    assert is_plain_jsonl(start) is plain


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        ("A title\nid,output\n1,ok\n", "taken as the header"),
        ("id,output\n1,ok\nTotal,\n", "looks like a total"),
        ("id,output,note\n1,ok\n", "fewer cells"),
        ("id;output;a;b\n1;ok;2,5;1.200\n", "decimal commas"),
    ],
)
def test_an_ambiguous_reading_is_a_warning(rescore_files, table, warning):
    assert warning in rescore_files(ANY, {"a.csv": table}).out


def test_no_output_column_is_one_message_from_all_workers(rescore_files):
    outcome = rescore_files(ANY, {"a.jsonl": [{"reply": "x" * 999}] * 3000}, "--workers", "2")
    assert outcome.code == 2 and outcome.err.count("error:") == 1


def test_a_guess_made_in_a_worker_is_reported(rescore_files):
    files = {"a.csv": "output,note\nok,café\n".encode("cp1252"), "b.jsonl": [{"output": "ok"}] * 9}
    outcome = rescore_files(
        ANY, files, "--answers", "a.csv", "--answers", "b.jsonl", "--answers", "-", "--workers", "2", stdin=GOOD
    )
    assert outcome.report["clean"] == 11 and outcome.out.count("was read as Windows-1252") == 1


@pytest.mark.parametrize(
    "mention",
    ['because "ticket.orderId must be there"', "# ticket.orderId", "when text != 'ticket[\"orderId\"]'"],
)
def test_a_name_in_a_string_or_a_comment_does_not_rename_a_column(rescore_files, mention):
    checks = f'check "c" fatal {mention}\n  require text == input.order_id'
    outcome = rescore_files(checks, {"a.csv": "Order ID,output\n7,7\n"})
    assert (outcome.code, outcome.report["clean"]) == (0, 1), outcome.err


@pytest.mark.parametrize(
    "require", ["text == input.orderId", 'text == input["orderId"]', 'text == "7" say "not {input.orderId}"']
)
def test_a_column_takes_the_spelling_that_a_check_reads(rescore_files, require):
    checks = f'check "c" fatal require {require}\n  require "orderId" in input'
    assert rescore_files(checks, {"a.csv": "Order ID,output\n7,7\n"}).code == 0


def edited_sheet(book, old, new):
    with zipfile.ZipFile(io.BytesIO(book)) as source, zipfile.ZipFile(data := io.BytesIO(), "w") as target:
        for name in source.namelist():
            content = source.read(name)
            if name == "xl/worksheets/sheet1.xml":
                assert old in content
                content = content.replace(old, new)
            target.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (b'<c r="A2" t="inlineStr"><is><t>a\x0bb</t></is></c>', "a\x0bb"),
        (b'<c r="A2" t="inlineStr"><is><t>a&#11;b&#x1F;c</t></is></c>', "a\x0bb\x1fc"),
        (b'<c r="A2" t="e">\n  <v>#REF!</v>\n</c>', "#REF!"),
        (b'<c r="A2"><v>5</v></c><c r="XFD1048576" s="0"/>', "5"),
    ],
    ids=["control character", "escaped control characters", "indented", "far empty cell"],
)
def test_a_sheet_is_read_as_other_programs_write_it(write, cell, text):
    book = edited_sheet(workbook(Data=[["output"]]), b"</sheetData>", b'<row r="2">' + cell + b"</row></sheetData>")
    assert read_rows(str(write({"b.xlsx": book}) / "b.xlsx")) == [(2, {"output": text})]

import pytest

CASES = [{"id": "a", "input": {"ticket": "x"}, "expected": {"items": [{"sku": "A"}]}, "tier": 1}]
ANSWER = {
    "id": "a",
    "output": {"reply": "hi", "n": 1, "lines": [{"sku": "A"}], "none": []},
    "tool_calls": [{"name": "refund", "arguments": '{"amount": 1}'}],
    "steps": [{"name": "extract", "output": '{"total": 1}'}],
}
OK = 'check "ok" missed require output.n == 1\n'


@pytest.fixture
def suite(write):
    def make(source, **files):
        return write({"2026-01-01-a.checks": source, "cases.jsonl": CASES, "answers/m.jsonl": [ANSWER], **files})

    return make


@pytest.fixture
def lint(suite, grade):
    def run(source, **files):
        done = grade("lint", "--format", "json", cwd=suite(source, **files))
        assert done.code == 0, done.err
        return done.report["warnings"]

    return run


def kinds(warnings):
    return [warning["kind"] for warning in warnings]


@pytest.mark.parametrize(
    ("source", "meant"),
    [
        ("require output.replly is missing", "output.reply"),
        ('require output["replly"].deeper is missing', "output.reply"),
        ("require input.tiket is missing", "input.ticket"),
        ("require case.teir is missing", "case.tier"),
        ("for i in expected.items require i.skuu is missing", "expected.items[*].sku"),
        ("let ls = [l for l in output.lines ?? []] require all(l.skuu is missing for l in ls)", "output.lines[*].sku"),
        ("let bad(l) = l.skuu is missing require bad(first(output.lines))", "output.lines[*].sku"),
        ("require output.lines[0:1][0].skuu is missing", "output.lines[*].sku"),
        ('require step("extrakt") is missing', 'step("extract")'),
        ('require step("extract").output.totl is missing', 'step("extract").output.total'),
        ("for c in answer.tool_calls require c.arguments.amont is missing", "answer.tool_calls[*].arguments.amount"),
    ],
)
def test_a_path_that_never_occurs_is_named_with_the_nearest(lint, grade, tmp_path, source, meant):
    (warning,) = lint(f'check "c" missed {source}')
    assert (warning["kind"], warning["hint"]) == ("absent-path", f"did you mean `{meant}`?")
    rescored = grade("--rescore", "--format", "json", cwd=tmp_path)
    assert rescored.code == 0
    assert [other["message"] for other in rescored.report["warnings"]] == [warning["message"]]


@pytest.mark.parametrize(
    "source",
    [
        'require output.note is missing catches {output: {note: "x"}}',
        "require all(item.anything == 1 for item in output.none)",
        "require all(l.sku is string for l in output.lines + expected.items)",
        "require all(p.k == 1 for p in [{k: 1} for l in output.lines])",
        "require (output.lines ?? [{k: 1}])[0].k is missing",
    ],
)
def test_a_path_that_may_well_occur_is_left_alone(lint, grade, tmp_path, source):
    assert lint(f'check "c" missed {source}') == []
    assert grade("--rescore", "--format", "json", cwd=tmp_path).report["warnings"] == []


def test_rescore_keeps_quiet_about_paths_when_it_has_not_seen_every_answer(write, grade):
    rows = [{"output": {"n": 1}}] * 1000 + [{"output": {"late": 1}}]
    folder = write({"a.checks": 'check "c" missed require output.late is missing', "rows.jsonl": rows})
    flags = "--checks", "a.checks", "--answers", "rows.jsonl", "--format", "json"
    assert grade("--rescore", *flags, cwd=folder).report["warnings"] == []
    assert kinds(grade("lint", *flags, cwd=folder).report["warnings"]) == ["undated-file"]


@pytest.mark.parametrize(
    ("source", "found"),
    [
        (OK, []),
        ('check "c" fatal require output.n == 1', ["no-because"]),
        ('rule "r" fatal "x" when output.n == 1', ["no-because"]),
        ("let a = 1 " + OK, ["unused-let"]),
        ('check "c" missed let a = 1 require output.n == 1', ["unused-let"]),
        ('let a = 1 check "c" missed require output.n == a retire "c" because "old" ' + OK, []),
        ('rule "r" pass when output.n == 1 missed "x" otherwise', ["unreached-arm"]),
        ('rule "r" pass when output.n == 1 missed "x" otherwise catches {output: {n: 2}}', []),
        ('check "c" missed require true', ["unfinished"]),
        ('check "c" missed require "<thinking>" in lower(text)', ["reasoning-in-text"]),
        ('let m = r"\\[THINK\\]" check "c" missed require find(text, m) is missing', ["reasoning-in-text"]),
        ('check "c" missed require startswith(text, "Thinking:")', ["reasoning-in-text"]),
        ('check "c" missed require "<think>" in answer.raw and "<answer>" in text and "think" in text', []),
        ('check "c" missed require output.reply conforms to {format: "email"}', ["unasserted-format"]),
        ('check "c" missed require output.reply conforms strictly to {format: "email"}', []),
        ('check "c" missed require output conforms to {properties: {format: {const: {format: "x"}}}}', []),
        ('use "std/json" use "std/tools" use "std/safety"', []),
    ],
)
def test_each_kind_of_warning(lint, source, found):
    assert kinds(lint(source)) == found


def test_a_format_is_found_through_schema_files(lint):
    files = {"s/a.json": {"properties": {"to": {"$ref": "b.json"}}}, "s/b.json": {"format": "email"}}
    (warning,) = lint('check "c" missed require output conforms to "s/a.json"', **files)
    assert "email" in warning["message"]


def test_duplicate_ids_do_not_hide_the_other_warnings(lint):
    warnings = lint('check "c" missed require output.replly is missing', **{"cases.jsonl": CASES * 2})
    assert kinds(warnings) == ["absent-path", "duplicate-id"]


def test_a_suite_with_no_answers(write, grade):
    source = 'rule "r" when input.tiket is missing pass when output.n == 1 missed "x" when output.n == 1'
    folder = write({"2026-01-01-a.checks": source, "cases.jsonl": CASES})
    done = grade("lint", cwd=folder)
    assert (done.code, grade("lint", "--strict", cwd=folder).code) == (0, 1)
    assert "no answers yet" in done.out and "input.ticket" in done.out and "always decides first" in done.out
    assert "2 warnings" in done.out

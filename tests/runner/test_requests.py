"""grade.toml, prompts and fingerprints."""

import codecs
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import suite_files
from support import EXAMPLES, run_program, write_files

from markscheme.diagnostics import MarkschemeError
from markscheme.suite.loaded import LoadedSuite, specs_for
from markscheme.suite.prompts import Prompt

MOCK = '[arms.a]\nprovider = "mock"\n'


def load(folder):
    return LoadedSuite(specs_for([str(folder)])[0])


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (MOCK + "temprature = 1", "grade.toml:3:1|did you mean `temperature`"),
        (MOCK + "concurrency = 1", "did you mean `jobs`"),
        (MOCK + "top_k = 1", "parameters = { top_k"),
        (MOCK + "cap = 1", "belongs under [budget]"),
        (MOCK + "price = { input = 1 }", "`arms.a.price.output` is missing"),
        (MOCK + "price = { input = -1, output = 1 }", "greater than or equal to 0"),
        (MOCK + "model = 2026-01-01", 'TOML date|"2026-01-01"'),
        (MOCK + "parameters.x = [10:00:00]", "TOML date or time"),
        (MOCK + "parameters.x = nan", "finite"),
        (MOCK + "stop = 1", "must be a list or text in quotes"),
        (MOCK + "stop = [1]", "each item"),
        (MOCK + "max_tokens = true", "a whole number"),
        (MOCK + "max_tokens = 1\nmax_completion_tokens = 1", "keep one"),
        (MOCK + 'system = "system.md"', "system_file"),
        (MOCK + 'depends_on = "absent.py"', "no such file"),
        (MOCK + 'api_key = "sk-synthetic"', "api_key_env"),
        (MOCK + 'api_key_env = "sk-synthetic"', "never the key itself"),
        (MOCK + "api_key = sk-synthetic", "not valid TOML"),
        ('[arms.a]\nprovider = "opnai"', "did you mean `openai`"),
        ('[arms.a]\nprovider = "python"', "has no `function`"),
        ('[arms.a]\ncommand = "cat"', 'provider = "command"'),
        ('[arms."../up"]', "cannot name an arm"),
    ],
)
def test_a_bad_config_says_where_and_what_to_do(grade, suite, config, words):
    result = grade("run", suite(config))
    assert result.code == 2 and all(word in result.err for word in words.split("|")), result.err
    assert "sk-synthetic" not in result.err


@pytest.mark.parametrize(
    "parameters", ["{ n = 9 }", "{ max_tokens = 9999 }", "{ generationConfig.maxOutputTokens = 9 }"]
)
def test_parameters_cannot_lift_the_worst_case(grade, server, suite, parameters):
    assert (grade("run", suite(server.arm(parameters=parameters))).code, server.seen) == (2, [])


@pytest.mark.parametrize(
    "prompt",
    [
        "{{ expected }}",
        "{{ case.expected }}",
        "{{ input.expected }}",
        "{{ [expected] }}",
        "{% if expected %}x{% endif %}",
        '{% include "cases.jsonl" %}',
        '{% include "cases" ~ ".jsonl" %}',
        "{{ q.__class__.__mro__ }}",
        "{{ input.items }}",
        "{{ range }}",
        "{{ [1, 2] | random }}",
        "{{ q",
        "{{ late }}",
        " ",
    ],
)
def test_a_prompt_that_cannot_be_filled_in_stops_before_any_call(grade, server, suite, prompt):
    cases = [{"id": "a", "q": "x", "late": 1, "expected": "THE KEY"}, {"id": "b", "q": "x", "expected.n": "THE KEY"}]
    result = grade("run", suite(server.arm(), {"prompt.md": prompt, "cases.jsonl": cases}))
    assert (result.code, server.seen) == (2, []) and "THE KEY" not in result.err and "hint:" in result.err
    assert "markscheme itself" not in result.err


def test_the_whole_input_of_a_flat_case_leaves_out_the_key(grade, server, suite):
    files = {"prompt.md": "{{ input | tojson }}", "cases.csv": "id,q,expected.n\na,x,THE KEY\n"}
    (folder := suite(server.arm(), files)).joinpath("cases.jsonl").unlink()
    grade("run", folder)
    assert server.seen[0].prompt == '{"q": "x"}'


def test_a_missing_variable_is_pointed_at(grade, suite):
    result = grade("run", suite(MOCK, {"prompt.md": "Hello\nsay {{ inptu }}"}))
    assert "prompt.md:2:8" in result.err and "(case c0)" in result.err and "did you mean `input`" in result.err


def test_includes_and_fields_named_like_methods(suite):
    files = {"prompt.md": '{% include "p/a.md" %}', "p/a.md": '{% include "b.md" %}', "p/b.md": "{{ input.items }}"}
    assert load(suite(MOCK, files)).requests.request("a", {"items": 3}).prompt == "3"


PIECES = [
    "{{ a }}",
    "{{b}}",
    "{{  input }}",
    "{{ none }}",
    "{{ self }}",
    "{{ if }}",
    "{{ in }}",
    "{{ range }}",
    "{{ c }}",
]
VALUES = st.none() | st.booleans() | st.floats() | st.text(max_size=4) | st.lists(st.integers(), max_size=2)


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from([*PIECES, *PIECES[:3] * 3, *"{}%#- x\n\r\x0b\x85\u2028"]), max_size=7).map("".join),
    st.fixed_dictionaries(dict.fromkeys(["a", "b", "none", "self", "if", "in", "range"], VALUES)),
)
def test_the_shortcut_agrees_with_jinja(text, fields):
    def outcome(render, names):
        try:
            return render(names)
        except MarkschemeError as error:
            return error.diagnostics

    prompt = Prompt(text, "prompt.md", str)
    assert outcome(prompt.render, fields) == outcome(prompt.template.render, {"input": fields, **fields})


def test_rescoring_imports_nothing_of_the_runner():
    code = "import sys; from markscheme.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    modules = set(run_program(sys.executable, "-c", code, "--rescore", EXAMPLES / "triage").out.split())
    assert "markscheme.suite.requests" in modules
    assert not modules & {"jinja2", "httpx2", "filelock", "markscheme.runner"}


FULL = {
    "grade.toml": MOCK + 'model = "m"\nsystem = """a\nb"""\ntemperature = 0\ntools = "t.json"\ndepends_on = "d.txt"\n',
    "prompt.md": "Say\n{{ q }}\n",
    "t.json": '[\n{"name": "f"}]',
    "d.txt": "one\ntwo\n",
}


def fingerprint(folder, files, given="x\ny"):
    return load(write_files(folder, suite_files("") | FULL | files)).requests.request("a", {"q": given}).stamp()


def test_the_fingerprint_is_frozen_whatever_the_line_endings(tmp_path, golden):
    golden("fingerprint.txt", f"{fingerprint(tmp_path, {})}\n")
    windows = {name: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode() for name, text in FULL.items()}
    assert fingerprint(tmp_path, windows, "x\r\ny") == fingerprint(tmp_path, {})


@pytest.mark.parametrize(
    ("name", "more", "changed"),
    [
        ("prompt.md", "!", ["prompt"]),
        ("d.txt", "!", ["files"]),
        ("grade.toml", "top_p = 0.5", ["parameters"]),
        ("grade.toml", "response_schema.type = 'object'", ["response schema"]),
        ("grade.toml", "price = { input = 1, output = 1 }\njobs = 9\ntimeout = 1\nretries = 0\ngate = false", []),
    ],
)
def test_what_makes_an_answer_stale(tmp_path, name, more, changed):
    before, after = (fingerprint(tmp_path, files)["request_parts"] for files in ({}, {name: FULL[name] + more}))
    assert [part for part in after if after[part] != before.get(part)] == changed


def test_the_real_models_store_and_ledger_still_read(grade):
    """These committed files are the frozen samples of both formats."""
    report = grade("--rescore", EXAMPLES / "triage", "--arm", "smol", "--format", "json").report
    assert (report["answers"], report["stale"]) == (6, [])
    assert "cut-off answer" in {finding["check"] for finding in report["findings"]}
    accounts = grade("ledger", EXAMPLES / "triage", "--format", "json")
    assert (accounts.code, accounts.report["matched"]) == (0, 6)


def test_answers_can_be_rescored_without_their_config(grade, suite):
    grade("run", folder := suite(MOCK + "response_schema.properties.ok.const = true"))
    (folder / "grade.toml").unlink()
    assert grade("--rescore", folder).code == 0

from concurrent.futures import ThreadPoolExecutor

import pytest

import markscheme


@pytest.fixture
def suite(write):
    def make(code, condition="f(output.n)", reference="helpers:f", name="s", **files):
        files = {
            "grade.toml": f'[functions]\nf = "{reference}"\n',
            "helpers.py": code,
            "2026-01-01-a.checks": f'check "c" fatal require {condition}',
            "answers/m.jsonl": [{"output": {"n": 2, "items": [1]}}],
            **files,
        }
        return write({f"{name}/{path}": text for path, text in files.items()}) / name

    return make


@pytest.mark.parametrize(
    ("code", "condition", "exit"),
    [
        ("def f(n): return n == 2", "f(output.n)", 0),
        ("def f(n): return n == 3", "f(output.n)", 1),
        ("def f(n): return True", "f(output.absent)", 1),
        ("def f(n, by=(3,), *, plus=0): return n * by[0] + plus", "f(output.n, plus=1) == 7", 0),
        ("def f(*ns): return (len(ns),)", "f() + f(1, 2) == [0, 2]", 0),
        ("def f(): return 1", "f() == 1", 0),
        ("def f(xs): xs.clear(); return True", "f(output.items) and output.items == [1]", 0),
        ("print('noise')\ndef f(n): print(n); return True", "f(output.n)", 0),
    ],
)
def test_a_function_is_called(suite, grade, code, condition, exit):
    done = grade("--rescore", suite(code, condition), "--format", "json")
    assert (done.code, done.report["errors"]) == (exit, [])


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("def f(n):\n  return 1 / 0", "helpers.py:2"),
        ("def f(n): raise SystemExit(0)", "SystemExit"),
        ("def f(n): return object()", "JSON data"),
        ("def f(n): return float('nan')", "JSON data"),
        ("def f(n): pass", "null"),
        ("def f(n): return 'yes'", "yes"),
        ("def f(n, m): return True", "needs 2 arguments"),
        ("async def f(n): return True", "async"),
        ("import no_such_module", "ModuleNotFoundError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("def f(:", "SyntaxError"),
        ("def ff(n): return True", "has no `f`"),
        ("f = 1", "not a function"),
    ],
)
def test_a_broken_function_is_an_error_and_never_a_finding(suite, grade, code, said):
    done = grade("--rescore", suite(code), "--format", "json")
    assert (done.code, done.report["findings"]) == (2, [])
    assert said in done.out


@pytest.mark.parametrize("reference", ["helpers", "", "gone.py:f", "gone:f", "helpers:", "a b:f"])
def test_a_bad_function_reference_is_an_error(suite, grade, reference):
    done = grade("--rescore", suite("", reference=reference))
    assert done.code == 2 and "grade.toml: error" in done.err


def test_nothing_is_loaded_implicitly(suite, grade):
    done = grade("--rescore", suite("raise SystemExit('ran')", **{"grade.toml": ""}))
    assert "unknown function `f`" in done.err and "ran" not in done.err


@pytest.mark.parametrize("reference", ["helpers:f", "helpers.py:f"])
def test_two_suites_with_the_same_module_names_do_not_mix(suite, reference):
    code = "def f(n):\n  import lib.limits\n  from lib import limits\n  return n == lib.limits.N == limits.N"
    folders = [suite(code, reference=reference, name=f"s{n}", **{"lib/limits.py": f"N = {n}"}) for n in (2, 3)]
    loaded = [markscheme.load(folder) for folder in folders]
    assert [one.rescore().verdict for one in loaded] == ["ship", "block"]


def test_a_file_of_any_name_and_an_installed_module(suite, grade):
    assert grade("--rescore", suite("", reference="x/my-a.b.py:f", **{"x/my-a.b.py": "f = lambda n: True"})).code == 0
    assert grade("--rescore", suite("", 'f("a/b") == "b"', reference="posixpath:basename")).code == 0


def test_nothing_is_written_into_the_suite(suite, grade_process):
    folder = suite("import more\nf = more.f", **{"more.py": "f = lambda n: True"})
    before = set(folder.rglob("*"))
    assert grade_process("--rescore", folder, env={"PYTHONDONTWRITEBYTECODE": ""}).code == 0
    assert set(folder.rglob("*")) == before


def test_the_source_is_part_of_the_fingerprint(suite):
    def grader(more, name="s"):
        return markscheme.load(suite("from more import f", name=name, **{"more.py": more})).rescore().grader

    first = grader("f = lambda n: True\n")
    assert first == grader("f = lambda n: True\r\n", name="elsewhere")
    assert first != grader("f = lambda n: n > 0\n")


LIMITED = {"grade.toml": 'function_timeout = 0.1\n[functions]\nf = "helpers:f"\n'}


@pytest.mark.parametrize(
    "body", ["time.sleep(5)", "while n: pass", "try: time.sleep(5)\n  except BaseException: return True"]
)
def test_a_function_past_its_time_limit_is_a_suite_error(suite, grade, body):
    folder = suite(f"import time\ndef f(n):\n  {body}", **LIMITED)
    done = grade("--rescore", folder, "--format", "json")
    assert (done.code, done.report["findings"]) == (2, [])
    assert "passed its time limit of 0.1 seconds" in done.report["errors"][0]["message"]
    with ThreadPoolExecutor() as pool, pytest.raises(markscheme.MarkschemeError, match="function_timeout"):
        pool.submit(markscheme.load(folder).grade, {"n": 2}).result()


def test_a_function_may_use_a_connection_that_its_module_opened(suite, grade):
    code = (
        "import sqlite3\ndb = sqlite3.connect(':memory:')\ndef f(n): return db.execute('select 1').fetchone() == (1,)"
    )
    assert grade("--rescore", suite(code)).code == 0


def test_a_function_that_keeps_hanging_is_left_uncalled(suite, grade, monkeypatch):
    monkeypatch.setattr("markscheme.suite.functions._LOST_SECONDS_BEFORE_PAUSE", 0)
    rows = {"answers/m.jsonl": [{"output": {"n": n}} for n in range(4)]}
    done = grade("--rescore", suite("import time\ndef f(n): time.sleep(5)", **LIMITED, **rows), "--format", "json")
    assert ["not called" in error["message"] for error in done.report["errors"]] == [False, False, False, True]

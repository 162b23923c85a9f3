"""Small suites, one for each way in which a grading can end."""

import pytest

CHECKS = """\
grade fatal "money left the account"

check "the amount is right" fatal
  because "a refund cannot be taken back"
  require output.amount == expected.amount

check "it gives a reason" missed
  require output.reason is not empty say "no reason"
"""
CASES = [{"id": id, "input": {"ticket": f"refund {n}"}, "expected": {"amount": n}} for id, n in (("a", 5), ("b", 7))]
GOOD = [{"id": case["id"], "output": {**case["expected"], "reason": "late"}} for case in CASES]
FATAL = [GOOD[0], {"id": "b", "output": '{"amount": 70, "reason": "late"}'}]
MISSED = [GOOD[0], {"id": "b", "output": '{"amount": 7}'}]
SECRET = {"id": "b", "holdout": True, "input": "SECRET input", "expected": {"amount": "SECRET key"}}
UNGATED = "[arms.main]\n[arms.old]\ngate = false\n"

SUITES = {
    "clean": {},
    "missed": {"answers/main.jsonl": MISSED},
    "ungated": {"grade.toml": UNGATED, "answers/old.jsonl": [FATAL[1]]},
    "fatal": {"answers/main.jsonl": FATAL},
    "gate": {"answers/main.jsonl": MISSED, "gate.checks": "ship when missed == 0\n"},
    "unanswered": {"answers/main.jsonl": GOOD[:1]},
    "failed": {"answers/main.jsonl": [GOOD[0], {"id": "b", "error": "timed out"}]},
    "stale": {"prompt.md": "{{ ticket }}", "answers/main.jsonl": [GOOD[0], {**GOOD[1], "request": "old"}]},
    "never-run": {
        "cases.jsonl": None,
        "grade.toml": "[arms.main]\n[arms.new]\n",
        "answers/main.jsonl": [{**case, **answer} for case, answer in zip(CASES, GOOD, strict=True)],
    },
    "suite-error": {"cases.jsonl": [CASES[0], {"id": "b", "input": "no key"}]},
    "bad-row": {"answers/main.jsonl": '{"id": "a", "output": {"amount": 5, "reason": "late"}}\nnot JSON\n'},
    "unloadable": {"main.checks": 'check "x" deadly require true\n'},
    "held-out": {
        "cases.jsonl": [CASES[0], SECRET],
        "answers/main.jsonl": [GOOD[0], {"id": "b", "output": '{"amount": "SECRET answer"}', "steps": [SECRET]}],
    },
}
HOSTILE = [
    "</script><script>window.hacked = 1</script><img src=x onerror=window.hacked=1><!--",
    "]]> &amp; <b>bold</b> $css",
    "\x1b[2J\x00\x07\u202e\ufffe\x85 \ud800",
    '=HYPERLINK("x");=1+1',
    "::error file=x::forged\n::stop-commands::x\r\n##[error]forged 100%0A",
    "@octocat #12 ` `` | [link](x) ![i](y) \\",
    "\n# heading\n```\n",
]


@pytest.fixture
def suite(write):
    """`suite(name, …)` writes those of `SUITES`, each in a folder of its name, and returns the folder above."""

    def build(*names):
        for name in names:
            files = {"main.checks": CHECKS, "cases.jsonl": CASES, "answers/main.jsonl": GOOD, **SUITES[name]}
            root = write({f"{name}/{path}": content for path, content in files.items() if content is not None})
        return root

    return build


@pytest.fixture(params=SUITES)
def any_suite(request, suite):
    return suite(request.param)


@pytest.fixture
def hostile(write):
    """A suite with awkward text in every id, arm, input, answer and message."""
    rows = [{"id": text, "arm": text, "input": text, "expected": 10**400, "output": text} for text in HOSTILE]
    checks = 'check "echo <i>@team</i>, 50%: a|b" fatal because "<u>so</u> #1" require text == "" say "{text}"\n'
    return write({"h/main.checks": checks, "h/answers/all.jsonl": rows}) / "h"


@pytest.fixture
def hostile_texts():
    return HOSTILE

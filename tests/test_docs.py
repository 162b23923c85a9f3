"""Runs the examples in README.md, docs/ and the examples' READMEs. A new page is picked up by itself.

A page is a script, run from top to bottom in an empty folder (with a copy of examples/, if a command names it).
The words after a block's opening fence say what it does:

checks               must parse.
checks loads         must also load on its own: every name, function and condition in it is checked.
LANGUAGE file=PATH   is written to PATH; `append=PATH` adds to it. Name the file in the prose too, for the reader.
console              each `$ ` line is run: `grade …`, `mkdir`, `cd` or `echo $?`. The lines below it must be the
                     whole of its output, standard error first. `…` stands for anything within a line, and alone
                     on a line for any number of lines. A command must exit 0 unless `$ echo $?` follows it.
python               is run, sharing its names with the page's earlier blocks. Show results with `assert`.
LANGUAGE skip        is left alone, as is a block in any other language.

Every relative link must lead to a file, and its #fragment to a heading there.
"""

import contextlib
import re
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from support import EXAMPLES, ROOT, run_grade, write_files

import markscheme
from markscheme.diagnostics import Source
from markscheme.syntax.parser import parse

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md")), *sorted(EXAMPLES.glob("*/README.md"))]
FENCE = re.compile(r"^(`{3,})([^\n`]*)\n(.*?)^\1$", re.MULTILINE | re.DOTALL)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


class Block(NamedTuple):
    language: str
    options: dict
    body: str


def blocks(markdown):
    for _, info, body in FENCE.findall(markdown):
        language, *words = info.split() or [""]
        if "skip" not in words:
            yield Block(language, dict(word.partition("=")[::2] for word in words), body)


def shows(shown, actual):
    """Whether the lines on the page, with their wildcards, are the actual output."""
    pattern = "".join(
        r"(?:.*\n)*?" if line.strip() == "…" else ".*".join(map(re.escape, line.rstrip().split("…"))) + r" *\n"
        for line in shown.splitlines()
    )
    return re.fullmatch(pattern, actual) is not None


class Script:
    """One page's folder and Python names, as its blocks run."""

    def __init__(self, folder):
        self.top = self.folder = folder
        self.names = {}
        self.code = 0

    def run(self, markdown):
        for block in blocks(markdown):
            if path := block.options.get("file"):
                write_files(self.folder, {path: block.body})
            elif path := block.options.get("append"):
                write_files(self.folder, {path: (self.folder / path).read_bytes() + block.body.encode()})
            elif block.language == "console":
                self.console(block.body)
            elif block.language == "python":
                self.provide_examples(block.body)
                with contextlib.chdir(self.folder):
                    exec(block.body, self.names)

    def console(self, body):
        steps = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", body, re.MULTILINE)
        assert steps, f"a console block with no command:\n{body}"
        for (command, shown), following in zip(steps, [step[0] for step in steps[1:]] + [""], strict=True):
            self.provide_examples(command)
            self.code, actual = self.execute(shlex.split(command.replace("\\\n", ""), comments=True))
            assert shows(shown, actual), f"$ {command}\n{actual}\nbut the page shows:\n{shown}"
            assert self.code == 0 or following == "echo $?", f"$ {command}\nexits {self.code}; show it with $ echo $?"

    def execute(self, words):
        match words:
            case ["grade" | ".venv/bin/grade", *args]:
                result = run_grade(*args, cwd=self.folder)
                return result.code, result.err + result.out
            case ["echo", "$?"]:
                return 0, f"{self.code}\n"
            case ["mkdir", *_, name]:
                (self.folder / name).mkdir(parents=True)
            case ["cd", name]:
                self.folder = (self.folder / name).resolve(strict=True)
            case _:
                raise AssertionError(f"cannot run {shlex.join(words)}; mark the block `skip`")
        return 0, ""

    def provide_examples(self, source):
        if "examples/" in source and not (self.top / "examples").exists():
            shutil.copytree(EXAMPLES, self.top / "examples")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_the_page_runs(page, tmp_path):
    Script(tmp_path).run(page.read_text("utf-8"))


@each_page
def test_the_checks_parse_and_load(page, write):
    for block in blocks(page.read_text("utf-8")):
        if block.language == "checks" and "loads" in block.options:
            markscheme.load(write({"page.checks": block.body}) / "page.checks")
        elif block.language == "checks":
            parse(Source(page.name, block.body))


@each_page
def test_the_links_resolve(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text("utf-8")))
    for path, fragment in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not fragment or fragment in anchors(target), f"{path}#{fragment}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_readme_opens_with_a_command_that_ships_and_the_one_that_ci_runs():
    first, second = [block.body for block in blocks((ROOT / "README.md").read_text("utf-8")) if block.language == "sh"][
        :2
    ]
    program, *args = shlex.split(first.split("&&")[-1])
    result = run_grade(*args, cwd=ROOT)
    assert (Path(program).name, result.code) == ("grade", 0)
    assert "MISSED 1" in result.out
    assert {step.strip() for step in second.split("&&")} <= set((ROOT / ".ci/run").read_text().splitlines())


@pytest.mark.parametrize(
    "session",
    [
        "$ grade --version\nanother tool\n",
        "$ grade --version\n",
        "$ grade --rescore\n…\n",
        "$ grade --rescore\n…\n$ echo $?\n0\n",
        "$ ls\n",
        "grade --version\n",
    ],
)
def test_the_harness_notices_an_untrue_page(session, tmp_path):
    with pytest.raises(AssertionError):
        Script(tmp_path).run(f"```console\n{session}```\n")

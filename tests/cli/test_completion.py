"""The completion scripts, tried in real shells."""

import re
import shlex
import shutil

import pytest
from support import run_program

from markscheme.cli.commands import COMMANDS, load_command
from markscheme.report.formats import FORMATS


@pytest.fixture
def folder(grade, write):
    scripts = {f"script.{shell}": grade("completion", shell).out for shell in ("bash", "zsh", "fish")}
    return write({**scripts, "my prompts/prompt.md": "", "saved.jsonl": ""})


def bash_offers(folder, *words):
    call = f"COMP_WORDS=({shlex.join(['grade', *words])}); COMP_CWORD={len(words)}; _grade"
    result = run_program("bash", "-c", f'source script.bash; {call}; printf "%s\\n" "${{COMPREPLY[@]}}"', cwd=folder)
    assert (result.code, result.err) == (0, "")
    return set(filter(None, result.out.splitlines()))


def test_bash_offers_every_command_and_flag(folder):
    assert bash_offers(folder, "") == {*COMMANDS, "--help", "--version"}
    for name in COMMANDS:
        listed = re.findall(r"^  (?:-\w[^,\n]*, )?(--[\w-]+)", load_command(name)[0].format_help(), re.MULTILINE)
        assert bash_offers(folder, name, "--") == set(listed)
    assert bash_offers(folder, "hook", "--") == {"--help", "--run", "--since", "--fail-on"}


@pytest.mark.parametrize(
    ("words", "offers"),
    [
        (["--res"], {"--rescore"}),
        (["--rescore", "--format", ""], set(FORMATS)),
        (["--rescore", "--format", "=", "js"], {"json"}),
        (["--rescore", "--answers", "sa"], {"saved.jsonl"}),
        (["--rescore", "--arm", ""], set()),
        (["fmt", "--check", "my"], {"my prompts"}),
        (["hook", "i"], {"install"}),
        (["completion", ""], {"bash", "zsh", "fish"}),
    ],
)
def test_bash_offers_values(folder, words, offers):
    assert bash_offers(folder, *words) == offers


@pytest.mark.skipif(not shutil.which("fish"), reason="needs fish")
def test_fish_completes(folder):
    lines = "; ".join(f"complete -C 'grade {line}'" for line in ("fm", "--res", "--rescore --format js", "fmt sa"))
    result = run_program("fish", "--no-config", "-c", f"source script.fish; {lines}", cwd=folder)
    assert [line.split("\t")[0] for line in result.out.splitlines()] == ["fmt", "--rescore", "json", "saved.jsonl"]


@pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")
def test_zsh_parses(folder):
    assert run_program("zsh", "-n", "script.zsh", cwd=folder) == (0, "", "")

"""`grade completion`: completion scripts for bash, zsh and fish, made from the commands' own parsers."""

from argparse import SUPPRESS, Action, ArgumentParser, Namespace
from collections.abc import Iterator
from shlex import quote
from typing import NamedTuple

from markscheme import exit_codes
from markscheme.cli import output
from markscheme.cli.commands import COMMANDS, load_command

_PATH_METAVARS = ("PATH", "FILE", "DIR", "FOLDER", "ANSWERS", "SUITE", "TRACE", "PROMPT")
_FIRST_WORDS = {
    **{name: command.summary for name, command in COMMANDS.items()},
    "--help": "List the commands.",
    "--version": "Print the version.",
}


class _Flag(NamedTuple):
    """What a shell needs to know to complete one flag."""

    name: str
    help: str
    takes_value: bool
    takes_path: bool
    choices: list[str]


class _Usage(NamedTuple):
    """What a shell needs to know to complete one command's arguments."""

    name: str
    flags: list[_Flag]
    words: list[str]
    """The fixed words that it takes as an argument."""
    takes_paths: bool


def configure_completion(parser: ArgumentParser) -> None:
    """Add the arguments of `grade completion`."""
    parser.add_argument("shell", choices=_WRITERS, help="the shell")


def run_completion(arguments: Namespace) -> int:
    """Print a script that lets a shell complete grade's commands and flags.

    examples:
      grade completion bash > ~/.local/share/bash-completion/completions/grade
      grade completion zsh > ~/.zfunc/_grade
      grade completion fish > ~/.config/fish/completions/grade.fish
    """
    lines = _WRITERS[arguments.shell]([_read_usage(name) for name in COMMANDS])
    output.write("\n".join(lines) + "\n")
    return exit_codes.OK


def _read_usage(name: str) -> _Usage:
    parser, _ = load_command(name)
    actions = [action for action in parser._actions if action.help != SUPPRESS]
    flags = [
        _Flag(
            option,
            help=(action.help or "").replace("%%", "%"),
            takes_value=action.nargs != 0,
            takes_path=action.metavar in _PATH_METAVARS,
            choices=_fixed_words(action),
        )
        for action in actions
        for option in action.option_strings
        if option.startswith("--")
    ]
    positionals = [action for action in actions if not action.option_strings]
    words = [word for action in positionals for word in _fixed_words(action)]
    return _Usage(name, flags, words, takes_paths=any(not action.choices for action in positionals))


def _fixed_words(action: Action) -> list[str]:
    """An argument's choices, or the lower-case words of a metavar such as `install|FILE`."""
    if action.choices:
        return [str(choice) for choice in action.choices]
    return [word for word in str(action.metavar).split("|") if word.islower()]


def _quote_words(words: list[str]) -> str:
    return quote(" ".join(words))


def _bash(commands: list[_Usage]) -> Iterator[str]:
    yield "_grade() {"
    yield "  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD-1]} command=${COMP_WORDS[1]}"
    yield "  local flags= words= paths="
    yield "  # Bash splits --flag=value into three words."
    yield "  if [[ $word == = ]]; then word=; elif [[ $before == = ]]; then before=${COMP_WORDS[COMP_CWORD-2]}; fi"
    yield "  ((COMP_CWORD == 1)) && command="
    yield '  case "$command $before" in'
    yield f"    ' '*) words={_quote_words([*_FIRST_WORDS])}; flags=$words ;;"
    for command in commands:
        for flag in command.flags:
            if flag.takes_path:
                yield f"    '{command.name} {flag.name}') paths=1 ;;"
            elif flag.takes_value:
                yield f"    '{command.name} {flag.name}') words={_quote_words(flag.choices)} ;;"
        names = _quote_words([flag.name for flag in command.flags])
        paths = "1" if command.takes_paths else ""
        yield f"    '{command.name} '*) flags={names} words={_quote_words(command.words)} paths={paths} ;;"
    yield "  esac"
    yield "  if [[ $word == -* ]]; then words=$flags paths=; fi"
    yield '  COMPREPLY=($(compgen -W "$words" -- "$word"))'
    yield "  if [[ $paths ]]; then"
    yield "    compopt -o filenames 2>/dev/null"
    yield '    while IFS= read -r paths; do COMPREPLY+=("$paths"); done < <(compgen -f -- "$word")'
    yield "  fi"
    yield "}"
    yield "complete -F _grade grade"


def _zsh(commands: list[_Usage]) -> Iterator[str]:
    first_words = " ".join(quote(f"{name}:{summary}") for name, summary in _FIRST_WORDS.items())
    yield "#compdef grade"
    yield "_grade() {"
    yield "  if ((CURRENT == 2)); then"
    yield f"    local -a firsts=({first_words})"
    yield "    _describe command firsts"
    yield "    return"
    yield "  fi"
    yield "  shift words; ((CURRENT--))"
    yield "  case $words[1] in"
    for command in commands:
        offers = []
        if command.words:
            offers.append(f"words:word:({' '.join(command.words)})")
        if command.takes_paths:
            offers.append("files:path:_files")
        specs = [_zsh_flag(flag) for flag in command.flags]
        if offers:
            specs.append(f"*: : _alternative {' '.join(map(quote, offers))}")
        yield f"    {command.name}) _arguments {' '.join(map(quote, specs))} ;;"
    yield "  esac"
    yield "}"
    yield 'if [[ $funcstack[1] == _grade ]]; then _grade "$@"; else compdef _grade grade; fi'


def _zsh_flag(flag: _Flag) -> str:
    help = flag.help.replace("[", r"\[").replace("]", r"\]")
    if not flag.takes_value:
        return f"{flag.name}[{help}]"
    if flag.takes_path:
        offer = "_files"
    elif flag.choices:
        offer = f"({' '.join(flag.choices)})"
    else:
        offer = " "
    return f"*{flag.name}=[{help}]:value:{offer}"


def _fish(commands: list[_Usage]) -> Iterator[str]:
    yield "function __grade_is"
    yield "    set -l words (commandline -opc)"
    yield '    test "x$words[2]" = "x$argv[1]"'
    yield "end"
    yield "complete -c grade -f"
    for name, summary in _FIRST_WORDS.items():
        offer = f"-l {name.removeprefix('--')}" if name.startswith("--") else f"-a {name}"
        yield f"complete -c grade -n __grade_is {offer} -d {quote(summary)}"
    for command in commands:
        start = f"complete -c grade -n '__grade_is {command.name}'"
        yield f"{start} {'-F' if command.takes_paths else '-f'} -a {_quote_words(command.words)}"
        for flag in command.flags:
            value = ""
            if flag.takes_path:
                value = " -r -F"
            elif flag.takes_value:
                value = f" -x -a {_quote_words(flag.choices)}"
            yield f"{start} -l {flag.name.removeprefix('--')}{value} -d {quote(flag.help)}"


_WRITERS = {"bash": _bash, "zsh": _zsh, "fish": _fish}

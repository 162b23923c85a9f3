"""Print a shell's completion script.

examples:
  grade completion bash > ~/.local/share/bash-completion/completions/grade
  grade completion zsh > ~/.zfunc/_grade
  grade completion fish > ~/.config/fish/completions/grade.fish
"""

from argparse import SUPPRESS, Action, ArgumentParser, Namespace
from collections.abc import Iterator
from shlex import quote
from typing import NamedTuple

from markscheme.cli.commands import COMMANDS, load_command
from markscheme.cli.output import write

_PATHS = ("PATH", "FILE", "DIR", "FOLDER", "ANSWERS", "SUITE", "TRACE", "PROMPT")
_ALONE = {"--help": "list the commands", "--version": "print the version"}


class Flag(NamedTuple):
    name: str
    help: str
    takes_value: bool
    takes_path: bool
    choices: list[str]


class Command(NamedTuple):
    name: str
    summary: str
    flags: list[Flag]
    words: list[str]
    """What its first argument may be, beside a path."""
    takes_paths: bool


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=_WRITERS, help="the shell")


def run(arguments: Namespace) -> int:
    write("\n".join(_WRITERS[arguments.shell]([_command(name) for name in COMMANDS])) + "\n")
    return 0


def _command(name: str) -> Command:
    actions = [action for action in load_command(name)[0]._actions if action.help != SUPPRESS]
    flags = [
        Flag(
            option, (action.help or "").replace("%%", "%"), action.nargs != 0, action.metavar in _PATHS, _words(action)
        )
        for action in actions
        for option in action.option_strings
        if option.startswith("--")
    ]
    places = [action for action in actions if not action.option_strings]
    words = [word for action in places for word in _words(action)]
    return Command(name, COMMANDS[name][1], flags, words, any(not action.choices for action in places))


def _words(action: Action) -> list[str]:
    """Its choices, or the literal words of a metavar such as `install|FILE`."""
    return [*map(str, action.choices or (word for word in str(action.metavar).split("|") if word.islower()))]


def _list(words: list[str]) -> str:
    return quote(" ".join(words))


def _bash(commands: list[Command]) -> Iterator[str]:
    yield "_grade() {"
    yield "  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD-1]} command=${COMP_WORDS[1]}"
    yield "  local flags= words= paths="
    yield "  # Bash splits --flag=value into three words."
    yield "  if [[ $word == = ]]; then word=; elif [[ $before == = ]]; then before=${COMP_WORDS[COMP_CWORD-2]}; fi"
    yield "  ((COMP_CWORD == 1)) && command="
    yield '  case "$command $before" in'
    yield f"    ' '*) words={_list([*COMMANDS, *_ALONE])}; flags=$words ;;"
    for command in commands:
        for flag in command.flags:
            if flag.takes_value:
                offer = "paths=1" if flag.takes_path else f"words={_list(flag.choices)}"
                yield f"    '{command.name} {flag.name}') {offer} ;;"
        names, paths = _list([flag.name for flag in command.flags]), "1" * command.takes_paths
        yield f"    '{command.name} '*) flags={names} words={_list(command.words)} paths={paths} ;;"
    yield "  esac"
    yield "  if [[ $word == -* ]]; then words=$flags paths=; fi"
    yield '  COMPREPLY=($(compgen -W "$words" -- "$word"))'
    yield "  if [[ $paths ]]; then"
    yield "    compopt -o filenames 2>/dev/null"
    yield '    while IFS= read -r paths; do COMPREPLY+=("$paths"); done < <(compgen -f -- "$word")'
    yield "  fi"
    yield "}"
    yield "complete -F _grade grade"


def _zsh(commands: list[Command]) -> Iterator[str]:
    firsts = {**{command.name: command.summary for command in commands}, **_ALONE}
    yield "#compdef grade"
    yield "_grade() {"
    yield "  if ((CURRENT == 2)); then"
    yield f"    local -a firsts=({' '.join(quote(f'{name}:{summary}') for name, summary in firsts.items())})"
    yield "    _describe command firsts"
    yield "    return"
    yield "  fi"
    yield "  shift words; ((CURRENT--))"
    yield "  case $words[1] in"
    for command in commands:
        offers = [f"words:word:({' '.join(command.words)})"] * bool(command.words)
        offers += ["files:path:_files"] * command.takes_paths
        rest = [f"*: : _alternative {' '.join(map(quote, offers))}"] * bool(offers)
        yield f"    {command.name}) _arguments {' '.join(map(quote, [*map(_zsh_flag, command.flags), *rest]))} ;;"
    yield "  esac"
    yield "}"
    yield 'if [[ $funcstack[1] == _grade ]]; then _grade "$@"; else compdef _grade grade; fi'


def _zsh_flag(flag: Flag) -> str:
    help = flag.help.replace("[", r"\[").replace("]", r"\]")
    offer = "_files" if flag.takes_path else f"({' '.join(flag.choices)})" if flag.choices else " "
    return f"*{flag.name}=[{help}]:value:{offer}" if flag.takes_value else f"{flag.name}[{help}]"


def _fish(commands: list[Command]) -> Iterator[str]:
    yield "function __grade_is"
    yield "    set -l words (commandline -opc)"
    yield '    test "x$words[2]" = "x$argv[1]"'
    yield "end"
    yield "complete -c grade -f"
    for name, summary in [*((command.name, command.summary) for command in commands), *_ALONE.items()]:
        offer = f"-l {name[2:]}" if name.startswith("--") else f"-a {name}"
        yield f"complete -c grade -n __grade_is {offer} -d {quote(summary)}"
    for command in commands:
        start = f"complete -c grade -n '__grade_is {command.name}'"
        yield f"{start} {'-F' if command.takes_paths else '-f'} -a {_list(command.words)}"
        for flag in command.flags:
            value = " -r -F" if flag.takes_path else f" -x -a {_list(flag.choices)}" if flag.takes_value else ""
            yield f"{start} -l {flag.name[2:]}{value} -d {quote(flag.help)}"


_WRITERS = {"bash": _bash, "zsh": _zsh, "fish": _fish}

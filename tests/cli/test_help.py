"""`grade --help`, and each command's own help."""

import pytest

from markscheme.cli.commands import COMMAND_GROUPS, COMMANDS


def test_commands_are_listed_under_their_tasks(grade):
    paragraphs = [paragraph.splitlines() for paragraph in grade("--help").out.split("\n\n")]
    listed = {title: [line.split()[0] for line in lines] for title, *lines in paragraphs}
    for title, commands in COMMAND_GROUPS.items():
        assert listed[f"{title}:"] == list(commands)


def test_no_arguments_is_an_error_that_shows_the_help(grade):
    assert grade() == (2, "", grade("--help").out)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_shows_examples_of_itself(grade, name):
    result = grade(name, "--help")
    assert result.code == 0
    assert f"\nexamples:\n  grade {name}" in result.out

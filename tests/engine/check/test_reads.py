"""What a check reads is worked out from its syntax tree."""

import pytest

import markscheme
from markscheme.engine.check.reads import find_check_reads, spell_read_path


@pytest.fixture
def reads_of(write):
    def find(body, lets="", **options):
        folder = write({"a.checks": f'{lets}\ncheck "c" missed {body}', "key.csv": "id,expected.n\na,1\n"})
        program = markscheme.load(folder / "a.checks")._loaded.program
        return find_check_reads(program.checks[0].node, program.analysis, **options)

    return find


@pytest.mark.parametrize(
    ("lets", "body", "paths"),
    [
        ("", "require output.a.b == expected.a", {"output.a.b", "expected.a"}),
        ("let whole = output", 'require whole["a"] == 1', {"output.a"}),
        ("", "for line in output.lines require line.qty > 0", {"output.lines", "output.lines[*].qty"}),
        ("let qty(x) = x.qty", "require qty(output.line) > 0", {"output.line", "output.line.qty"}),
        ("", 'require step("plan").text != ""', {"steps", 'step("plan").text'}),
        ("", 'because "expected.a" require text != "input.b"', {"text"}),
    ],
)
def test_paths_are_followed_through_lets_and_loops(reads_of, lets, body, paths):
    assert set(map(spell_read_path, reads_of(body, lets).paths)) == paths


def test_a_message_counts_only_when_asked_for(reads_of):
    body = 'let n = expected.n require output.n > 0 say "wanted {n}"'
    assert not reads_of(body).needs_answer_key
    assert reads_of(body, with_messages=True).needs_answer_key


def test_a_table_with_an_expected_column_is_an_answer_key(reads_of):
    assert reads_of('require len(table("key.csv")) > 0').needs_answer_key

"""Suggesting checks from answers that are known to be good or bad, and printing their values."""

import pytest

from markscheme.suggest.candidate import Candidate, compile_candidates, format_literal
from markscheme.suggest.fields import find_fields
from markscheme.suggest.samples import Sample
from markscheme.suggest.suggester import BadAnswer, CheckSuggester
from markscheme.suite.layout import Layout
from markscheme.suite.loaded import LoadedSuite, SuiteSpec


def order(asked, answered):
    row = {"input": {"ticket": f"Where is order {asked}?"}, "output": f'{{"order_id": "{answered}"}}'}
    return Sample(asked, "model", row, row, wants_json=True)


@pytest.fixture
def suggest(write):
    folder = write({"2026-01-01-first.checks": 'check "an object" missed\n  require output is object\n'})

    def run(good, bad):
        fields = find_fields(good)
        suggester = CheckSuggester(LoadedSuite(SuiteSpec(Layout(str(folder)))), good, fields)
        return suggester.suggest(fields["output", "order_id"], [BadAnswer(sample, sample.row) for sample in bad])

    return run


def test_a_suggestion_passes_the_good_answers_and_catches_the_bad(suggest):
    found = suggest([order("48213", "48213"), order("90571", "90571")], [order("77120", "77210")])
    assert "require output.order_id appears in input.ticket" in found.suggestion.text
    assert (found.suggestion.passes, found.suggestion.catches, found.uncaught) == (2, 1, [])


def test_a_check_that_fails_a_good_answer_is_not_suggested(suggest):
    found = suggest([order("48213", "48213"), order("90571", "11111")], [order("77120", "77210")])
    assert found.suggestion is None
    assert [answer.sample.id for answer in found.uncaught] == ["77120"]


@pytest.mark.parametrize("value", ["né\n", "a\u2028b\u00a0😀", {"größe": [1, 2.5, None], "a b": True, "when": "{x}"}])
def test_a_printed_literal_reads_back_as_the_same_value(value):
    assert format_literal(value).isprintable()
    program = compile_candidates([Candidate("c", (), ("true",), allows={"output": value})])
    assert next(program.examples()).row == {"output": value}

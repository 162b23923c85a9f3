"""A comparison as text, Markdown or JSON."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from markscheme.comparison.cases import OPEN_OUTCOMES, PairedCase, Tries
from markscheme.comparison.moves import MeasureMove, Moves
from markscheme.comparison.ranking import Comparison, PairedTest, RankedSide
from markscheme.comparison.statistics import CONFIDENCE, SIGNIFICANCE_LEVEL
from markscheme.diagnostics import escape_unprintable, plural
from markscheme.model.finding import GRADES
from markscheme.report import markdown
from markscheme.report.json_report import json_line
from markscheme.report.terminal import Style, clip, log_text, score_table, table
from markscheme.report.wording import SCORE_HEADINGS, short_verdict
from markscheme.store.ledger import dollars

_JSON_FORMAT = 1
_MAX_ROWS = 30
_MAX_NAME_LENGTH = 80
_MAX_TIED_NAMES = 5

Quote = Callable[[str], str]
"""A function that makes a user's name or id safe in the format being written."""
Rows = list[list[object]]


class _Table(NamedTuple):
    title: str
    rows: Rows
    """The heading, and the rows that are shown."""
    footer: list[str]
    """A line that counts the rows left out, if any are."""


def render(format_name: str, comparison: Comparison, style: Style) -> str:
    """The comparison as `text`, `markdown` or `json`."""
    if format_name == "json":
        return json_line(as_json(comparison))
    max_rows = style.limit(_MAX_ROWS)
    if format_name == "markdown":
        overflow_note = "… and more than a comment holds; `--format json` has it all."
        return markdown.fit_lines(_markdown_lines(comparison, max_rows), markdown.MAX_BYTES, overflow_note)
    return log_text(_text_lines(comparison, style, max_rows))


def as_json(comparison: Comparison) -> dict[str, Any]:
    """The comparison as JSON data."""
    return {
        "format": _JSON_FORMAT,
        "suite": comparison.suite,
        "grader": comparison.grader,
        "status": comparison.status,
        "arms": [{**side._asdict(), "flaky": comparison.flaky_cases(side)} for side in comparison.sides],
        "tests": [test._asdict() for test in comparison.tests],
        "moves": [_moves_json(moves) for moves in comparison.moves],
        "cases": [_case_json(case) for case in comparison.cases],
        "suspect_keys": list(comparison.suspect_keys),
        "notes": list(comparison.notes),
    }


def _moves_json(moves: Moves) -> dict[str, Any]:
    checks, measures = [move._asdict() for move in moves.checks], [move._asdict() for move in moves.measures]
    return {"before": moves.before, "after": moves.after, "checks": checks, "measures": measures}


def _case_json(case: PairedCase) -> dict[str, Any]:
    arms = {
        name: {"worst": tries.worst, "passes": tries.passes, "tries": len(tries.outcomes)}
        for name, tries in case.result.tries.items()
    }
    return {"id": case.id, "differs": case.result.differs, "arms": arms}


def _quote_for_terminal(text: str) -> str:
    return clip(escape_unprintable(text), _MAX_NAME_LENGTH)


def _text_lines(comparison: Comparison, style: Style, max_rows: int) -> Iterator[str]:
    quote = _quote_for_terminal
    yield from (*score_table(_ranking_rows(comparison, quote, SCORE_HEADINGS)), "")
    tables = [*_move_tables(comparison, quote, max_rows), *_case_tables(comparison, quote, max_rows)]
    sections = [(each.title, table(each.rows) + each.footer) for each in tables]
    for title, lines in (*sections, *_remarks(comparison, quote, max_rows).items()):
        yield from (style.paint(title, "bold"), *(f"  {line}" for line in lines), "")
    for note in comparison.notes:
        yield f"note: {escape_unprintable(note)}"
    yield _summary(comparison)
    yield style.paint(_conclusion(comparison, quote), "bold")


def _markdown_lines(comparison: Comparison, max_rows: int) -> Iterator[str]:
    quote = markdown.code
    yield from (f"## {_conclusion(comparison, quote)}", "")
    yield from (f"{quote(comparison.suite)} · {_summary(comparison)}", "")
    yield from markdown.table(_ranking_rows(comparison, quote, markdown.SCORE_HEADINGS))
    for note in comparison.notes:
        yield from (f"Note · {quote(note)}", "")
    yield from _markdown_tables(_move_tables(comparison, quote, max_rows))
    for title, lines in _remarks(comparison, quote, _MAX_ROWS).items():
        yield from (f"### {title}", "", *(f"- {line}" for line in lines), "")
    yield from _markdown_tables(_case_tables(comparison, quote, max_rows))


def _markdown_tables(tables: Iterable[_Table]) -> Iterator[str]:
    for each in tables:
        yield from (f"### {each.title}", "", *markdown.table(each.rows), *each.footer, "")


# Tables


def _ranking_rows(comparison: Comparison, quote: Quote, score_headings: Sequence[str]) -> Rows:
    open_columns = [outcome for outcome in OPEN_OUTCOMES if any(side.open[outcome] for side in comparison.sides)]
    rows: Rows = [["rank", "arm", "verdict", *score_headings, *open_columns, "cost"]]
    for side in comparison.sides:
        numbers = [side.answers, side.clean, *side.counts.values(), *(side.open[column] for column in open_columns)]
        rows.append([side.rank, quote(side.name), short_verdict(side.verdict), *numbers, _format_cost(side)])
    return rows


def _format_cost(side: RankedSide) -> str:
    if side.cost is not None:
        return f"{dollars(side.cost)} ({dollars(side.cost / side.answers)} each)"
    if side.known_cost:
        return f"unknown (at least {dollars(side.known_cost)})"
    return "unknown"


def _move_tables(comparison: Comparison, quote: Quote, max_rows: int) -> Iterator[_Table]:
    """For each pair of sides, a table of the checks that moved and one of the measures."""
    for moves in comparison.moves:
        direction = f"from {quote(moves.before)} to {quote(moves.after)}, worst first"
        if moves.checks:
            rows: Rows = [["check", "grade", "cases failing", "cases worse", "cases better", "chance?"]]
            for move in moves.checks[:max_rows]:
                failing = f"{move.failed_before:,} → {move.failed_after:,}"
                rows.append([quote(move.check), move.grade.upper(), failing, move.worse, move.better, _chance(move.p)])
            yield _Table(f"Checks that moved {direction}", rows, _footer(len(moves.checks), max_rows))
        if moves.measures:
            rows = [["measure", "for", "figure", "cases down", "cases up", "chance?"]]
            for row in moves.measures[:max_rows]:
                subject = ": ".join(quote(name) for name in (row.by, row.value) if name is not None) or "all"
                rows.append([quote(row.measure), subject, _format_figures(row), row.down, row.up, _chance(row.p)])
            yield _Table(f"Measures that moved {direction}", rows, _footer(len(moves.measures), max_rows))


def _format_figures(move: MeasureMove) -> str:
    if move.before is None and move.after is None:
        return "–"
    spec = {"right": ".1%", "mean": ",.4g", "count": ","}[move.figure]
    before, after = ("none" if figure is None else format(figure, spec) for figure in (move.before, move.after))
    return f"{move.figure} {before} → {after}"


def _chance(p: float) -> str:
    if p < SIGNIFICANCE_LEVEL:
        return f"unlikely, {_format_p(p)}"
    return f"could be, {_format_p(p)}"


def _format_p(p: float) -> str:
    if p < 0.001:
        return "p < 0.001"
    return f"p = {p:.3g}"


def _footer(row_count: int, max_rows: int) -> list[str]:
    if row_count > max_rows:
        return [f"… and {row_count - max_rows:,} more; --all shows them"]
    return []


def _case_tables(comparison: Comparison, quote: Quote, max_rows: int) -> Iterator[_Table]:
    """A table of the cases where the sides differ and, if there are repeats, a table of the rest."""
    names = [side.name for side in comparison.sides]
    results = {case.result for case in comparison.cases}
    has_repeats = any(len(tries.outcomes) > 1 for result in results for tries in result.tries.values())
    cases_by_title = {"Where they differ, worst first": [case for case in comparison.cases if case.result.differs]}
    if has_repeats:
        title = "Where they do the same" if len(names) > 1 else "Each case"
        cases_by_title[title] = [case for case in comparison.cases if not case.result.differs]
    for title, cases in cases_by_title.items():
        if not cases:
            continue
        rows: Rows = [["case", *map(quote, names), "worst finding"]]
        for case in cases[:max_rows]:
            cells = [_format_tries(case.result.tries[name], has_repeats) for name in names]
            rows.append([quote(case.id), *cells, quote(comparison.worst_check(case.id))])
        yield _Table(title, rows, _footer(len(cases), max_rows))


def _format_tries(tries: Tries, with_passes: bool) -> str:
    text = tries.worst
    if text in GRADES:
        text = text.upper()
    if with_passes:
        text += f", {tries.passes}/{len(tries.outcomes)} pass"
    return text


# Sentences


def _remarks(comparison: Comparison, quote: Quote, max_ids: int) -> dict[str, list[str]]:
    """The sections on flaky cases, suspect keys and statistics, by title. Empty ones are left out."""
    flaky = []
    for side in comparison.sides:
        if ids := comparison.flaky_cases(side):
            flaky.append(f"{quote(side.name)}: {_list_names(ids, quote, max_ids)}")
    suspects = []
    if comparison.suspect_keys:
        suspects = [
            _list_names(comparison.suspect_keys, quote, max_ids),
            "Read the case again. If the key follows from a written rule, mark the case `rule_decidable`.",
        ]
    sections = {
        "Flaky: passed on some repeats and failed on others": flaky,
        "Suspect the answer key: every arm gives the same wrong answer": suspects,
        "How much these cases show": list(_evidence(comparison, quote)),
    }
    return {title: lines for title, lines in sections.items() if lines}


def _list_names(names: Sequence[str], quote: Quote, max_names: int) -> str:
    text = ", ".join(map(quote, names[:max_names]))
    if len(names) > max_names:
        text += f" and {len(names) - max_names:,} more"
    return text


def _evidence(comparison: Comparison, quote: Quote) -> Iterator[str]:
    """Sentences on what this many cases can show."""
    for test in comparison.tests:
        split = f"better in {plural(test.wins, 'case')}, worse in {test.losses:,}, level in {test.ties:,}"
        if test.left_out:
            split += f", {test.left_out:,} left out as open"
        yield f"{quote(test.leader)} against {quote(test.other)}: {split}. {_significance(test)}"
    for side in comparison.sides:
        if side.fatal_rate_bound is not None:
            yield (
                f"{quote(side.name)} had no fatal in {plural(len(comparison.cases), 'case')}. Its true fatal rate "
                f"may still be up to {_format_bound(side.fatal_rate_bound)} ({CONFIDENCE:.0%} confidence)."
            )


def _format_bound(rate: float) -> str:
    """A rate as a percentage, rounded up so that a bound is never understated."""
    decimals = max(1, -math.floor(math.log10(rate)) - 1)
    percent = math.ceil(round(rate * 10 ** (decimals + 2), 6)) / 10**decimals
    return f"{percent:.{decimals}f}%"


def _significance(test: PairedTest) -> str:
    p = _format_p(test.p)
    if test.p >= SIGNIFICANCE_LEVEL:
        return f"Chance alone could do that (exact sign test, {p})."
    sentence = f"That is unlikely to be chance (exact sign test, {p})"
    if test.losses > test.wins:
        sentence += ", though it favours the arm whose worst is graver"
    return sentence + "."


def _conclusion(comparison: Comparison, quote: Quote) -> str:
    if comparison.status == "error":
        return "error, this comparison cannot be trusted: `grade --rescore` shows the suite's errors"
    leaders = [side for side in comparison.sides if side.rank == 1]
    ranking = _list_names([side.name for side in leaders], quote, _MAX_TIED_NAMES)
    if len(leaders) > 1:
        ranking += " tie for first"
    elif len(comparison.sides) > 1:
        ranking += " ranks first"
    if comparison.status == "incomplete":
        return f"{ranking}, with what is unanswered or stale ranked as fatal → incomplete"
    if comparison.past_sides:
        # Only today's answers can ship, however well those of then did.
        today = [side for side in comparison.sides if side.name not in comparison.past_sides]
        leaders = [side for side in today if side.rank == today[0].rank]
        ranking += f"; today, {_list_names([side.name for side in leaders], quote, _MAX_TIED_NAMES)}"
    if all(side.verdict == "ship" for side in leaders):
        return f"{ranking} → ship"
    return f"{ranking} → do not ship"


def _summary(comparison: Comparison) -> str:
    differing = sum(case.result.differs for case in comparison.cases)
    return f"{plural(len(comparison.cases), 'case')} · {differing:,} differ · grader {comparison.grader[:8]}"

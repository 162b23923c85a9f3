"""A comparison's words, which the text and Markdown forms share. `quote` makes a name safe in each."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

from markscheme.comparison.cases import Case, Cell
from markscheme.comparison.model import Comparison, PairedTest, RankedSide
from markscheme.comparison.statistics import CONFIDENCE, SIGNIFICANT
from markscheme.diagnostics import plural
from markscheme.model.finding import GRADES
from markscheme.report.wording import short_verdict
from markscheme.store.ledger import dollars

Quote = Callable[[str], str]
Rows = list[list[object]]

SUSPECT = "Suspect the answer key: every arm gives the same wrong answer"
SUSPECT_ADVICE = "Read the case again. If the key follows from a written rule, mark the case `rule_decidable`."


def standings(comparison: Comparison, quote: Quote) -> Rows:
    gaps = [gap for gap in comparison.standings[0].open if any(s.open[gap] for s in comparison.standings)]
    rows: Rows = [["rank", "arm", "verdict", "answers", "clean", *GRADES, *gaps, "cost"]]
    for s in comparison.standings:
        figures = [s.answers, s.clean, *s.counts.values(), *(s.open[gap] for gap in gaps)]
        rows.append([s.rank, quote(s.name), short_verdict(s.verdict), *figures, _cost(s)])
    return rows


def _cost(standing: RankedSide) -> str:
    if standing.cost is not None:
        return f"{dollars(standing.cost)} ({dollars(standing.cost / standing.answers)} each)"
    return f"unknown (at least {dollars(standing.known_cost)})" if standing.known_cost else "unknown"


def case_tables(comparison: Comparison, quote: Quote) -> Iterator[tuple[str, Rows]]:
    """Each table that has rows, with its title."""
    names = [standing.name for standing in comparison.standings]
    repeated = any(cell.outcomes[1:] for case in comparison.cases for cell in case.cells.values())
    tables = {"Where they differ, worst first": [case for case in comparison.cases if case.differs]}
    if repeated:
        tables["Where they do the same" if names[1:] else "Each case"] = [
            case for case in comparison.cases if not case.differs
        ]
    for title, cases in tables.items():
        rows: Rows = [
            [quote(case.id), *(_cell(case.cells[name], repeated) for name in names), quote(_worst_check(case))]
            for case in cases
        ]
        if rows:
            yield title, [["case", *map(quote, names), "worst finding"], *rows]


def _cell(cell: Cell, repeated: bool) -> str:
    word = cell.worst.upper() if cell.worst in GRADES else cell.worst
    return f"{word}, {cell.passes}/{len(cell.outcomes)} pass" if repeated else word


def _worst_check(case: Case) -> str:
    findings = [finding for graded in case.answers for finding in graded.judgement.findings]
    return min(findings, key=lambda finding: GRADES.index(finding.grade)).check if findings else ""


def flaky(comparison: Comparison) -> dict[str, list[str]]:
    """For each side, the cases that both passed and failed."""
    return {s.name: [case.id for case in comparison.cases if case.cells[s.name].is_flaky] for s in comparison.standings}


def some(ids: list[str], quote: Quote, most: int | None) -> str:
    more = f" and {len(ids) - most:,} more" if most and len(ids) > most else ""
    return ", ".join(map(quote, ids[:most])) + more


def evidence(comparison: Comparison, quote: Quote) -> Iterator[str]:
    """What an exam of this size shows."""
    for test in comparison.tests:
        left_out = f", {test.left_out:,} left out as open" if test.left_out else ""
        split = f"better in {plural(test.wins, 'case')}, worse in {test.losses:,}, level in {test.ties:,}{left_out}"
        yield f"{quote(test.leader)} against {quote(test.other)}: {split}. {_significance(test)}"
    for standing in comparison.standings:
        if standing.fatal_rate_bound is not None:
            # Rounded up, so that a bound is never understated.
            digits = max(1, -math.floor(math.log10(standing.fatal_rate_bound)) - 1)
            percent = math.ceil(round(standing.fatal_rate_bound * 10 ** (digits + 2), 6)) / 10**digits
            yield (
                f"{quote(standing.name)} had no fatal in {plural(len(comparison.cases), 'case')}. "
                f"Its true fatal rate may still be up to {percent:.{digits}f}% ({CONFIDENCE:.0%} confidence)."
            )


def _significance(test: PairedTest) -> str:
    p = "p < 0.001" if test.p < 0.001 else f"p = {test.p:.3g}"
    if test.p >= SIGNIFICANT:
        return f"Chance alone could do that (exact sign test, {p})."
    against = ", though it favours the arm whose worst is graver" if test.losses > test.wins else ""
    return f"That is unlikely to be chance (exact sign test, {p}){against}."


def conclusion(comparison: Comparison, quote: Quote) -> str:
    first = [standing for standing in comparison.standings if standing.rank == 1]
    names = some([standing.name for standing in first], quote, 5)
    ranking = f"{names} tie for first" if first[1:] else f"{names} ranks first" if comparison.tests else names
    ships = all(standing.verdict == "ship" for standing in first)
    return {
        "complete": f"{ranking} → {'ship' if ships else 'do not ship'}",
        "incomplete": f"{ranking}, with what is unanswered or stale ranked as fatal → incomplete",
        "error": "error, this comparison cannot be trusted: `grade --rescore` shows the suite's errors",
    }[comparison.status]


def summary(comparison: Comparison) -> str:
    differing = sum(case.differs for case in comparison.cases)
    return f"{plural(len(comparison.cases), 'case')} · {differing:,} differ · grader {comparison.grader[:8]}"

"""The tables of rates and measures that the text and Markdown reports share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markscheme.diagnostics import plural
from markscheme.model.measures import Accuracy, ConfusionTable, Count, FieldRow, MeasureResult, label
from markscheme.model.report import Report
from markscheme.report.terminal import Figure, clip
from markscheme.report.wording import join_parts

_MAX_ROWS = 12
_MAX_CONFUSION_COLUMNS = 9
_MAX_PASS_K_COLUMNS = 8
_MAX_NAME_LENGTH = 60
_MAX_LABEL_LENGTH = 40
_MAX_HEADING_LENGTH = 16
_NO_FIGURE = Figure("–")


class UserText(str):
    """A cell whose text comes from a suite or an answer, and so must never be taken for markup."""

    __slots__ = ()


class Table(NamedTuple):
    """A table whose first row is its heading."""

    rows: Sequence[Sequence[object]]
    title: str = ""
    note: str = ""
    """What was left out."""


def percent(share: float | None) -> Figure:
    """A share such as `87.5%`. Only none and all read as 0% and 100%."""
    if share is None:
        return _NO_FIGURE
    if 0 < share < 0.001:
        return Figure("<0.1%")
    if 0.999 < share < 1:
        return Figure(">99.9%")
    return Figure(f"{share:.1%}")


def rate_tables(report: Report) -> Iterator[Table]:
    """The checks that failed, lowest rate first, and then pass^k if there are repeats."""
    failed = [(name, arm, rate) for arm, result in report.arms.items() for name, rate in result.checks.items()]
    failed = sorted((each for each in failed if each[2].failed), key=lambda each: each[2].share or 0)
    rows: list[list[object]] = [["check", "arm", "answers passed", "rate", "95% interval"]]
    for name, arm, rate in failed[:_MAX_ROWS]:
        interval = Figure(" to ".join(map(percent, rate.interval or ())))
        passed = Figure(f"{rate.passed:,} of {rate.applied:,}")
        rows.append([_name(name), _name(arm), passed, percent(rate.share), interval])
    if failed:
        yield Table(_without_lone_arm(rows, report), note=_more(len(failed) - _MAX_ROWS, ", none lower"))
    yield from _pass_k_table(report)


def measure_tables(report: Report) -> Iterator[Table]:
    """One table of all the means, and then a table for each count and arm."""
    names = next((list(arm.measures) for arm in report.arms.values()), [])
    results = [(name, arm, result.measures[name]) for name in names for arm, result in report.arms.items()]
    if means := [(name, arm, result) for name, arm, result in results if result.means]:
        yield _mean_table(means, report)
    for name, arm, result in results:
        if result.counts:
            title = clip(name, _MAX_NAME_LENGTH)
            if len(report.arms) > 1:
                title += f" [{arm}]"
            table = _count_table(result)
            yield table._replace(title=join_parts(title, table.title))


def _pass_k_table(report: Report) -> Iterator[Table]:
    chances = {name: arm.pass_k for name, arm in report.arms.items() if arm.pass_k}
    if not chances:
        return
    most = max(map(len, chances.values()))
    sizes = [*range(1, min(most, _MAX_PASS_K_COLUMNS)), most]
    rows: list[list[object]] = [["arm", *(f"pass^{k}" for k in sizes)]]
    for name, pass_k in chances.items():
        rows.append([_name(name), *(percent(pass_k[k - 1]) if k <= len(pass_k) else _NO_FIGURE for k in sizes)])
    yield Table(_without_lone_arm(rows, report), "the chance that k answers to a case are all clean")


def _mean_table(results: Sequence[tuple[str, str, MeasureResult]], report: Report) -> Table:
    rows: list[list[object]] = [["measure", "arm", "by", "mean", "values", "undecided"]]
    left_out = 0
    for name, arm, result in results:
        means = result.means
        if len(means) > _MAX_ROWS:
            left_out += len(means) - _MAX_ROWS
            means = sorted(means, key=lambda mean: -mean.n)[:_MAX_ROWS]
        for mean in means:
            by = _label(label(mean.by)) if result.is_split else ""
            rows.append([_name(name), _name(arm), by, _format_mean(mean.mean), mean.n, mean.undecided])
    if not any(result.is_split for _, _, result in results):
        rows = _without_column(rows, "by")
    return Table(_without_lone_arm(rows, report), note=_more(left_out, ", none with more values"))


def _count_table(result: MeasureResult) -> Table:
    """A count as a field table or a confusion table if it is one, and otherwise as its commonest rows."""
    if fields := result.field_table():
        return _field_table(fields)
    if confusion := result.confusion_table():
        if len(confusion.columns) <= _MAX_CONFUSION_COLUMNS:
            return _confusion_table(confusion)
        return _confusion_summary(confusion)
    counts: Sequence[Count] = result.counts
    if len(counts) > _MAX_ROWS:
        counts = sorted(counts, key=lambda count: -count.times)[:_MAX_ROWS]
    sizes: Counter[str] = Counter()
    for count in result.counts:
        sizes[label(count.by)] += count.times
    rows: list[list[object]] = [["by", "value", "count", "share"]]
    for count in counts:
        by = label(count.by)
        rows.append([_label(by), _label(label(count.value)), count.times, percent(count.times / sizes[by])])
    if not result.is_split:
        rows = _without_column(rows, "by")
    return Table(rows, note=_more(len(result.counts) - _MAX_ROWS, ", none commoner"))


def _field_table(fields: Sequence[FieldRow]) -> Table:
    rows: list[list[object]] = [["field", "right", "wrong", "dropped", "invented", "undecided", "precision", "recall"]]
    for field in fields[:_MAX_ROWS]:
        counts = field.right, field.wrong, field.dropped, field.invented, field.undecided
        rows.append([_label(field.path), *counts, *_accuracy_cells(field.accuracy)])
    if not any(field.undecided for field in fields):
        rows = _without_column(rows, "undecided")
    return Table(rows, note=_more(len(fields) - _MAX_ROWS, ", none with more mistakes"))


def _confusion_table(confusion: ConfusionTable) -> Table:
    columns = [UserText(clip(column, _MAX_HEADING_LENGTH)) for column in confusion.columns]
    rows: list[list[object]] = [["wanted ↓ given →", *columns, "precision", "recall"]]
    for row in confusion.rows:
        counts = [confusion.cells.get((row, column), 0) for column in confusion.columns]
        rows.append([_label(row), *counts, *_accuracy_cells(confusion.accuracy[row])])
    return Table(rows)


def _confusion_summary(confusion: ConfusionTable) -> Table:
    """For a confusion table that is too wide to draw: the labels with the most mistakes, and the commonest of each."""
    mistakes: dict[str, Counter[str]] = {row: Counter() for row in confusion.rows}
    for (row, column), times in confusion.cells.items():
        if row != column:
            mistakes[row][column] = times
    rows: list[list[object]] = [["wanted", "right", "wrong", "precision", "recall", "most often given instead"]]
    for row in sorted(mistakes, key=lambda row: -mistakes[row].total())[:_MAX_ROWS]:
        instead = "".join(f"{_label(column)} ({times:,})" for column, times in mistakes[row].most_common(1))
        counts = confusion.cells.get((row, row), 0), mistakes[row].total()
        rows.append([_label(row), *counts, *_accuracy_cells(confusion.accuracy[row]), UserText(instead)])
    note = _more(len(mistakes) - _MAX_ROWS, ", none with more mistakes")
    return Table(rows, plural(len(mistakes), "label"), note)


def _accuracy_cells(accuracy: Accuracy) -> list[Figure]:
    return [percent(accuracy.precision), percent(accuracy.recall)]


def _format_mean(mean: float) -> Figure:
    if mean == 0 or 0.01 <= abs(mean) < 1e12:
        return Figure(f"{mean:,.3f}")
    return Figure(f"{mean:.3g}")


def _name(name: str) -> UserText:
    return UserText(clip(name, _MAX_NAME_LENGTH))


def _label(text: str) -> UserText:
    return UserText(clip(text, _MAX_LABEL_LENGTH))


def _more(left_out: int, remark: str) -> str:
    if left_out <= 0:
        return ""
    return f"… and {left_out:,} more{remark}; --format json has them all"


def _without_lone_arm(rows: list[list[object]], report: Report) -> list[list[object]]:
    if len(report.arms) > 1:
        return rows
    return _without_column(rows, "arm")


def _without_column(rows: list[list[object]], heading: str) -> list[list[object]]:
    index = rows[0].index(heading)
    return [row[:index] + row[index + 1 :] for row in rows]

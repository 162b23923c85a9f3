"""The tables of rates and measures that the text and Markdown reports share."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from markscheme.diagnostics import plural
from markscheme.model.measures import Accuracy, ConfusionTable, FieldRow, MeasureResult, label
from markscheme.model.report import Report
from markscheme.report.terminal import Figure, Style, clip

_MAX_ROWS = 12
_MIN_SUBJECTS = 4
_MAX_CONFUSION_COLUMNS = 9
_MAX_CONFUSION_TABLES = 2
_MAX_PASS_K_COLUMNS = 8
_MAX_NAME_LENGTH = 60
_MAX_LABEL_LENGTH = 40
_MAX_HEADING_LENGTH = 16
_NO_FIGURE = Figure("–")

Rows = Sequence[Sequence[object]]


class UserText(str):
    """A cell whose text comes from a suite or an answer, and so must never be taken for markup."""

    __slots__ = ()


class Table(NamedTuple):
    """A table whose first row is its heading."""

    rows: Rows
    title: str = ""
    notes: Sequence[str] = ()
    """What was left out."""


class _ArmRow(NamedTuple):
    """One arm's row about a subject, which is a field, a label or a value."""

    subject: Hashable
    arm: str
    weight: int
    """When not all subjects fit, those with the heaviest row are shown."""
    cells: Sequence[object]


class _Layout(NamedTuple):
    """What decides the rows and columns of a report's tables."""

    arms: list[str]
    max_rows: int
    max_confusion_tables: int

    @classmethod
    def of(cls, report: Report, style: Style) -> _Layout:
        return cls(list(report.arms), style.limit(_MAX_ROWS), style.limit(_MAX_CONFUSION_TABLES))

    @property
    def max_subjects(self) -> int:
        """How many fields, labels or values a table lists, as each takes a row for every arm."""
        return max(self.max_rows // len(self.arms), _MIN_SUBJECTS)


def percent(share: float | None) -> Figure:
    """A share such as `87.5%`. Only none and all read as 0% and 100%."""
    if share is None:
        return _NO_FIGURE
    if 0 < share < 0.001:
        return Figure("<0.1%")
    if 0.999 < share < 1:
        return Figure(">99.9%")
    return Figure(f"{share:.1%}")


def rate_tables(report: Report, style: Style) -> Iterator[Table]:
    """The checks that failed, lowest rate first, and then pass^k if there are repeats."""
    layout = _Layout.of(report, style)
    failed = [(name, arm, rate) for arm, result in report.arms.items() for name, rate in result.checks.items()]
    failed = sorted((each for each in failed if each[2].failed), key=lambda each: each[2].share or 0)
    rows: list[list[object]] = [["check", "arm", "answers passed", "rate", "95% interval"]]
    for name, arm, rate in failed[: layout.max_rows]:
        interval = Figure(" to ".join(map(percent, rate.interval or ())))
        passed = Figure(f"{rate.passed:,} of {rate.applied:,}")
        rows.append([_name(name), _name(arm), passed, percent(rate.share), interval])
    if failed:
        yield Table(_without_lone_arm(rows, layout), notes=_more(len(failed) - layout.max_rows, ", none lower"))
    yield from _pass_k_table(report, layout)


def measure_tables(report: Report, style: Style) -> Iterator[Table]:
    """One table of all the means, and then the tables of each count."""
    layout = _Layout.of(report, style)
    names = next((list(arm.measures) for arm in report.arms.values()), [])
    results = [(name, arm, result.measures[name]) for name in names for arm, result in report.arms.items()]
    if means := [(name, arm, result) for name, arm, result in results if result.means]:
        yield _mean_table(means, layout)
    for name in names:
        by_arm = {arm: result.measures[name] for arm, result in report.arms.items() if result.measures[name].counts}
        for table in _count_tables(by_arm, layout):
            yield table._replace(title=f"{clip(name, _MAX_NAME_LENGTH)} {table.title}".rstrip())


def _pass_k_table(report: Report, layout: _Layout) -> Iterator[Table]:
    chances = {name: arm.pass_k for name, arm in report.arms.items() if arm.pass_k}
    if not chances:
        return
    most = max(map(len, chances.values()))
    sizes = [*range(1, min(most, _MAX_PASS_K_COLUMNS)), most]
    rows: list[list[object]] = [["arm", *(f"pass^{k}" for k in sizes)]]
    for name, pass_k in chances.items():
        rows.append([_name(name), *(percent(pass_k[k - 1]) if k <= len(pass_k) else _NO_FIGURE for k in sizes)])
    yield Table(_without_lone_arm(rows, layout), "the chance that k answers to a case are all clean")


def _mean_table(results: Sequence[tuple[str, str, MeasureResult]], layout: _Layout) -> Table:
    rows: list[list[object]] = [["measure", "arm", "by", "mean", "values", "undecided"]]
    left_out = 0
    for name, arm, result in results:
        means = result.means
        if len(means) > layout.max_rows:
            left_out += len(means) - layout.max_rows
            means = sorted(means, key=lambda mean: -mean.n)[: layout.max_rows]
        for mean in means:
            by = _label(label(mean.by)) if result.is_split else ""
            rows.append([_name(name), _name(arm), by, _format_mean(mean.mean), mean.n, mean.undecided])
    if not any(result.is_split for _, _, result in results):
        rows = _without_column(rows, "by")
    return Table(_without_lone_arm(rows, layout), notes=_more(left_out, ", none with more values"))


def _count_tables(results: Mapping[str, MeasureResult], layout: _Layout) -> Iterator[Table]:
    """One count, by arm, as a field table or confusion tables if it is one, and otherwise as its commonest rows."""
    fields = {arm: rows for arm, result in results.items() if (rows := result.field_table())}
    others = {arm: result for arm, result in results.items() if arm not in fields}
    confusions = {arm: table for arm, result in others.items() if (table := result.confusion_table())}
    if fields:
        yield _field_table(fields, layout)
    widths = [len(confusion.columns) for confusion in confusions.values()]
    if len(confusions) > layout.max_confusion_tables or max(widths, default=0) > _MAX_CONFUSION_COLUMNS:
        yield _confusion_summary(confusions, layout)
    else:
        for arm, confusion in confusions.items():
            yield Table(_confusion_rows(confusion), f"[{arm}]" if len(layout.arms) > 1 else "")
    if plain := {arm: result for arm, result in others.items() if arm not in confusions}:
        yield _plain_count_table(plain, layout)


def _plain_count_table(results: Mapping[str, MeasureResult], layout: _Layout) -> Table:
    rows = []
    for arm, result in results.items():
        sizes: Counter[str] = Counter()
        for count in result.counts:
            sizes[label(count.by)] += count.times
        for count in result.counts:
            by, value = label(count.by), label(count.value)
            cells = [_label(by), _label(value), _name(arm), count.times, percent(count.times / sizes[by])]
            rows.append(_ArmRow((by, value), arm, count.times, cells))
    if len({row.subject for row in rows}) > layout.max_subjects:
        rows.sort(key=lambda row: -row.weight)
    table = _first_subjects(["by", "value", "arm", "count", "share"], rows, ", none commoner", layout)
    if any(result.is_split for result in results.values()):
        return table
    return table._replace(rows=_without_column(table.rows, "by"))


def _field_table(by_arm: Mapping[str, Sequence[FieldRow]], layout: _Layout) -> Table:
    rows = []
    notes = []
    for arm, fields in by_arm.items():
        for field in fields:
            if field.is_lost_answers:
                notes.append(lost_answers_note(field.undecided, arm if len(layout.arms) > 1 else ""))
                continue
            counts = field.right, field.wrong, field.dropped, field.invented, field.undecided
            cells = [_label(field.path), _name(arm), *counts, *_accuracy_cells(field.accuracy)]
            rows.append(_ArmRow(field.path, arm, field.mistakes, cells))
    rows.sort(key=lambda row: -row.weight)
    heading = ["field", "arm", "right", "wrong", "dropped", "invented", "undecided", "precision", "recall"]
    table = _first_subjects(heading, rows, ", none with more mistakes", layout)
    if not any(row.cells[heading.index("undecided")] for row in rows):
        table = table._replace(rows=_without_column(table.rows, "undecided"))
    return table._replace(notes=[*table.notes, *notes])


def lost_answers_note(count: int, arm: str = "") -> str:
    """The line under a field table that counts the answers which could not be compared."""
    note = f"this leaves out {plural(count, 'cut-off or unreadable answer')}, so the true recall may be lower"
    if arm:
        return f"{arm}: {note}"
    return note


def _confusion_rows(confusion: ConfusionTable) -> list[list[object]]:
    columns = [UserText(clip(column, _MAX_HEADING_LENGTH)) for column in confusion.columns]
    rows: list[list[object]] = [["expected ↓ given →", *columns, "precision", "recall"]]
    for row in confusion.rows:
        counts = [confusion.cells.get((row, column), 0) for column in confusion.columns]
        rows.append([_label(row), *counts, *_accuracy_cells(confusion.accuracy[row])])
    return rows


def _confusion_summary(by_arm: Mapping[str, ConfusionTable], layout: _Layout) -> Table:
    """For confusion tables too wide or too many to draw: the labels with most mistakes, and the commonest of each."""
    rows = []
    for arm, confusion in by_arm.items():
        mistakes: dict[str, Counter[str]] = {name: Counter() for name in confusion.rows}
        for (name, column), times in confusion.cells.items():
            if name != column:
                mistakes[name][column] = times
        for name, given in mistakes.items():
            instead = "".join(f"{_label(column)} ({times:,})" for column, times in given.most_common(1))
            counts = confusion.cells.get((name, name), 0), given.total()
            cells = [_label(name), _name(arm), *counts, *_accuracy_cells(confusion.accuracy[name]), UserText(instead)]
            rows.append(_ArmRow(name, arm, given.total(), cells))
    rows.sort(key=lambda row: -row.weight)
    heading = ["expected", "arm", "right", "wrong", "precision", "recall", "most often given instead"]
    table = _first_subjects(heading, rows, ", none with more mistakes", layout)
    return table._replace(title=f"· {plural(len({row.subject for row in rows}), 'label')}")


def _first_subjects(heading: Sequence[object], rows: Sequence[_ArmRow], remark: str, layout: _Layout) -> Table:
    """A table of the subjects that come first in `rows`, with each one's arms together and in the same order."""
    by_subject: defaultdict[Hashable, list[_ArmRow]] = defaultdict(list)
    for row in rows:
        by_subject[row.subject].append(row)
    limit = layout.max_subjects
    shown: list[Sequence[object]] = []
    for of_subject in list(by_subject.values())[:limit]:
        shown += [row.cells for row in sorted(of_subject, key=lambda row: layout.arms.index(row.arm))]
    return Table(_without_lone_arm([heading, *shown], layout), notes=_more(len(by_subject) - limit, remark))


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


def _more(left_out: int, remark: str) -> list[str]:
    if left_out <= 0:
        return []
    return [f"… and {left_out:,} more{remark}; --all shows them"]


def _without_lone_arm(rows: Rows, layout: _Layout) -> Rows:
    if len(layout.arms) > 1:
        return rows
    return _without_column(rows, "arm")


def _without_column(rows: Rows, heading: str) -> list[list[object]]:
    index = rows[0].index(heading)
    return [[*row[:index], *row[index + 1 :]] for row in rows]

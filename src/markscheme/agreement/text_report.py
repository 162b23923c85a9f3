"""The text report of `grade agree`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from markscheme.agreement.results import BAD, GRAVEST_FIRST, Agreement, Labelled, Offer, input_hash
from markscheme.diagnostics import escape_unprintable, plural
from markscheme.model.answer import input_of, nest, raw_of
from markscheme.model.finding import GRADES
from markscheme.report.terminal import Figure, Style, clip, table
from markscheme.report.text import warning_lines
from markscheme.report.wording import answer_name, join_parts
from markscheme.store.labels import CLEAN
from markscheme.suite.holdout import HIDDEN

_MAX_SHOWN = 3
_MAX_VALUE_LENGTH = 108


class TextReport:
    """The lines of one suite's report. Each list is cut to its first few answers, unless the style shows all."""

    def __init__(self, result: Agreement, style: Style) -> None:
        self.result = result
        self.style = style
        self.limit = style.limit(_MAX_SHOWN)
        self.with_arm = len({each.answer.arm for each in result.labelled}) > 1

    def lines(self) -> Iterator[str]:
        """The sections that have something to say, with a blank line after each, and then the summary."""
        result = self.result
        sections = [
            self._suite_errors(),
            self._escapes(),
            *map(self._offer, result.offers),
            self._false_alarms(),
            self._listing("THE KEY IS WRONG", "mend the key, and label the answer again", result.wrong_keys),
            self._listing("PEOPLE DIFFER", "the gravest label counts", result.disputed),
            self._grade_table(),
            self._precision_table(),
            warning_lines(result.warnings, self.style),
        ]
        for section in sections:
            if lines := list(section):
                yield from (*lines, "")
        yield from self._summary()

    def _suite_errors(self) -> Iterator[str]:
        errors = self.result.suite_errors
        if not errors:
            return
        yield self._heading("ERROR", "error", len(errors), "a check could not run, so the answer is left out")
        for error in errors[: self.limit]:
            yield escape_unprintable(f"  {join_parts(answer_name(error, self.with_arm), error.check, error.place)}")
            yield escape_unprintable(f"    {error.message}")
        yield from self._more(errors)

    def _escapes(self) -> Iterator[str]:
        escapes = self.result.escapes
        if not escapes:
            return
        yield self._heading("ESCAPES", "fatal", len(escapes), "labelled bad, graded clean")
        for labelled, command in escapes[: self.limit]:
            yield self._answer_line(labelled)
            yield from _content_lines(labelled)
            if command:
                yield f"    {self.style.paint(command, 'dim')}"
        yield from self._more(escapes)
        if not self.result.offers:
            yield "  No check was found that catches any of them and passes every answer labelled clean."

    def _offer(self, offer: Offer) -> Iterator[str]:
        chosen_on, set_aside = offer.chosen_on, offer.set_aside
        clean = plural(chosen_on.clean + set_aside.clean, "answer")
        yield f"{self.style.paint('TO PASTE', 'ship')} · this passes the {clean} labelled clean"
        yield f"  It catches {chosen_on.caught:,} of the {plural(chosen_on.escapes, 'escape')} that it was chosen on."
        if set_aside.caught:
            yield f"  It catches {set_aside.caught:,} of the {plural(set_aside.escapes, 'escape')} set aside."
        elif set_aside.escapes:
            yield f"  It catches none of the {plural(set_aside.escapes, 'escape')} set aside, so it may fit by chance."
        else:
            yield "  No escape could be set aside to test it, so it may not catch others."
        if set_aside.clean:
            yield f"  It passes the {plural(set_aside.clean, 'clean answer')} set aside."
        else:
            yield "  It was chosen on all the clean answers, so none was left to test it for false alarms."
        yield ""
        for line in offer.text.split("\n"):
            yield self.style.paint(line, "ship")

    def _false_alarms(self) -> Iterator[str]:
        alarms = self.result.false_alarms
        by_check: dict[str, list[Labelled]] = {}
        for each in alarms:
            for check in each.checks:
                by_check.setdefault(check, []).append(each)
        for check, raised in sorted(by_check.items(), key=lambda item: -len(item[1])):
            yield self._heading("FALSE ALARMS", "risky", len(raised), f"labelled clean, failed by {check!r}")
            for each in _different_inputs_first(raised)[: self.limit]:
                yield self._answer_line(each)
                yield from _content_lines(each)
                if not each.answer.held_out:
                    finding = next(found for found in each.answer.judgement.findings if found.check == check)
                    yield _value_line(finding.grade, finding.message)
            yield from self._more(raised)

    def _listing(self, title: str, remark: str, answers: Sequence[Labelled]) -> Iterator[str]:
        if answers:
            yield self._heading(title, "bold", len(answers), remark)
            yield from map(self._answer_line, answers[: self.limit])
            yield from self._more(answers)

    def _grade_table(self) -> list[str]:
        counts = self.result.grades
        if not counts:
            return []
        labels = sorted({label for label, _ in counts}, key=GRAVEST_FIRST.index)
        grades = (*GRADES, CLEAN)
        rows = [[f"labelled {label}", *(counts.get((label, grade), 0) for grade in grades)] for label in labels]
        return table([["graded", *grades], *rows])

    def _precision_table(self) -> list[str]:
        rows = [
            [check, each.flagged, each.confirmed, Figure(f"{each.share:.1%}")]
            for check, each in self.result.precisions.items()
            if each.flagged
        ]
        if not rows:
            return []
        return table([["check", "flagged", "labelled bad", "precision"], *rows])

    def _summary(self) -> Iterator[str]:
        result = self.result
        if result.outdated:
            changed = plural(result.outdated, "labelled answer has", "labelled answers have")
            yield f"Left out: {changed} changed or gone. `grade review` labels the new ones."
        if result.stale:
            yield f"Left out: {plural(result.stale, 'stale answer')}. `grade run` gets fresh ones, to label again."
        if compared := len(result.compared):
            agreed = compared - len(result.escapes) - len(result.false_alarms)
            kappa = "kappa is undefined, as all are on one side"
            if result.kappa is not None:
                kappa = f"kappa {result.kappa:.2f}"
            labelled = f"{len(result.labelled):,} of {plural(result.answers, 'answer')} labelled"
            yield join_parts(
                labelled, f"the checks agree on {agreed:,} of {compared:,} ({agreed / compared:.1%})", kappa
            )
        yield self._conclusion()

    def _conclusion(self) -> str:
        result, paint = self.result, self.style.paint
        if result.verdict == "error":
            return paint("error, this comparison cannot be trusted", "error")
        if result.verdict == "fail":
            fatal = plural(result.fatal_escapes, "answer labelled fatal is", "answers labelled fatal are")
            return paint(f"{fatal} graded clean", "block")
        if result.verdict == "incomplete":
            reason = "answers are stale" if result.stale else "no label says whether an answer is good"
            return paint(f"incomplete, as {reason}", "incomplete")
        counts = join_parts(plural(len(result.escapes), "escape"), plural(len(result.false_alarms), "false alarm"))
        if any(escape.labelled.label == BAD for escape in result.escapes):
            return paint(f"{counts} · only an escape labelled `fatal` fails this command", "bold")
        return paint(f"{counts} · no answer labelled fatal is graded clean", "ship")

    def _heading(self, title: str, look: str, count: int, remark: str) -> str:
        return join_parts(f"{self.style.paint(title, look)} {count:,}", escape_unprintable(remark))

    def _answer_line(self, labelled: Labelled) -> str:
        """The answer's name, and each label with its person and note."""
        parts = []
        for opinion in labelled.opinions:
            text = opinion.label
            if opinion.by:
                text += f" by {opinion.by}"
            if opinion.note:
                text += f": {_one_line(opinion.note)}"
            parts.append(escape_unprintable(text))
        return "  " + join_parts(self.style.paint(answer_name(labelled.answer, self.with_arm), "bold"), *parts)

    def _more(self, items: Sequence[object]) -> Iterator[str]:
        if len(items) > self.limit:
            yield self.style.paint(f"  … and {len(items) - self.limit:,} more; --all shows them", "dim")


def _different_inputs_first(answers: list[Labelled]) -> list[Labelled]:
    """The answers, with the first to each input ahead of the others, so that a short list shows several cases."""
    by_input: dict[str, list[Labelled]] = {}
    for each in answers:
        by_input.setdefault(input_hash(each.answer), []).append(each)
    return [first for first, *_ in by_input.values()] + [each for _, *rest in by_input.values() for each in rest]


def _content_lines(labelled: Labelled) -> Iterator[str]:
    """A line each for the input, the key and the answer, where there is one."""
    row, case = labelled.answer.row, labelled.answer.case
    if labelled.answer.held_out:
        yield f"    {HIDDEN}"
        return
    if input := input_of(case, is_answer=case is row):
        yield _value_line("input", input)
    if (key := nest(case).get("expected")) is not None:
        yield _value_line("key", key)
    yield _value_line("answer", raw_of(row.get("output")) or row.get("tool_calls") or "(blank)")


def _value_line(name: str, value: Any) -> str:
    return f"    {name:<7} {escape_unprintable(_one_line(raw_of(value)))}"


def _one_line(text: str) -> str:
    return clip(" ".join(text.split()), _MAX_VALUE_LENGTH)

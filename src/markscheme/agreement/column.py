"""`--labels FIELD`: labels that are a column of the answers."""

from __future__ import annotations

from typing import Any

from markscheme.agreement.results import BAD, Opinion
from markscheme.diagnostics import Diagnostic, did_you_mean
from markscheme.files.headers import fold_name
from markscheme.files.mapping import column_value, found_fields
from markscheme.model.answer import Answer, Row, nest, raw_of
from markscheme.report.terminal import clip
from markscheme.report.wording import answer_name
from markscheme.store.labels import CLEAN, KEY_IS_WRONG, LABEL_WORDS
from markscheme.store.own_columns import imported_columns
from markscheme.suite.holdout import HIDDEN

_LABELS = {
    **dict.fromkeys(("true", "pass", "passed", "yes", "1", "1.0"), CLEAN),
    **dict.fromkeys(("false", "fail", "failed", "no", "0", "0.0", BAD), BAD),
    **{word: word for word in LABEL_WORDS},
    "the key is wrong": KEY_IS_WRONG,
}
_WORDS_HINT = f"use true or false, pass or fail, or one of {', '.join(LABEL_WORDS)}; a blank is no label"
_MAX_SHOWN_LENGTH = 40
_MAX_COLUMNS_IN_HINT = 30


class LabelColumn:
    """Reads each answer's label from one column. A column of the cases is not read, as it is about no one answer."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.errors: list[Diagnostic] = []
        """One for each value that is not a label, where it first comes."""
        self._unknown_values: set[str] = set()
        self._is_in_answers = False
        self._is_in_cases = False
        self._other_columns: list[str] = []

    def read(self, answer: Answer, path: str, line: int, is_hidden: bool) -> list[Opinion]:
        """The answer's label, if it has one. `path` and `line` are where the answer is."""
        columns = answer.row | imported_columns(answer)
        if not self._is_in_answers:
            self.name = _spelling_in(columns, self.name) or self.name
            self._is_in_answers = self._is_in(columns)
            self._is_in_cases = self._is_in_cases or self._is_in(answer.case)
            if not (self._other_columns or is_hidden):
                self._other_columns = list(columns)
        text = raw_of(column_value(columns, self.name)).strip()
        if not text:
            return []
        if label := _LABELS.get(text.lower()):
            return [Opinion(label)]
        if text in self._unknown_values:
            return []
        self._unknown_values.add(text)
        value = f"its value ({HIDDEN})" if is_hidden else repr(clip(text, _MAX_SHOWN_LENGTH))
        message = f"{value} is not a label, in `{self.name}` of answer {answer_name(answer, with_arm=True)}"
        self.errors.append(Diagnostic(message, _WORDS_HINT, path, line))
        return []

    def no_labels_error(self, path: str) -> Diagnostic:
        """The error for a column that gave no label and no other error."""
        if self._is_in_answers:
            return Diagnostic(f"`{self.name}` is blank in every answer, so there are no labels", _WORDS_HINT, path)
        message = f"no answer has a column `{self.name}`"
        if self._is_in_cases:
            hint = "the cases have one, but a label is about one answer: put it in the answer's row"
            return Diagnostic(message, hint, path)
        listed = ", ".join(clip(name, _MAX_SHOWN_LENGTH) for name in self._other_columns[:_MAX_COLUMNS_IN_HINT])
        hint = did_you_mean(self.name, self._other_columns, listed and f"the columns are {listed}")
        return Diagnostic(message, hint, path)

    def remove_from(self, answer: Answer) -> Answer:
        """The answer without the column, so that no check is proposed that reads the label itself."""
        steps = self.name.split(".")
        row = _without(nest(answer.row), steps)
        if answer.case is answer.row:
            return answer._replace(row=row, case=row)
        return answer._replace(row=row, case=_without(nest(answer.case), steps))

    def _is_in(self, row: Row) -> bool:
        return bool(found_fields([row], {"label": self.name}))


def _spelling_in(row: Row, name: str) -> str | None:
    """How a row spells a column's name, if it has the column. A table's `Human verdict` is read as `human_verdict`."""
    value: Any = row
    steps = []
    for step in name.split("."):
        if type(value) is not dict:
            return None
        if step not in value:
            step = next((key for key in value if fold_name(key) == fold_name(step)), step)
        if step not in value:
            return None
        steps.append(step)
        value = value[step]
    return ".".join(steps)


def _without(row: Row, steps: list[str]) -> Row:
    """A copy of the row without the value that the steps lead to. A list on the way goes whole."""
    first, *rest = steps
    copy = dict(row)
    inner: Any = row.get(first)
    if rest and type(inner) is dict:
        copy[first] = _without(inner, rest)
    else:
        copy.pop(first, None)
    return copy

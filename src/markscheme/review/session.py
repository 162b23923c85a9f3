"""The state behind the review page: the latest grading of a suite, and the labels of its answers."""

from __future__ import annotations

import os
import threading
import uuid
from collections.abc import Iterator
from typing import Any

from markscheme.diagnostics import MarkschemeError, user_error
from markscheme.files.references import References, boundary_of
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import report_on
from markscheme.model.report import Graded, Report
from markscheme.report.page_data import diagnostic_notice, notice, page_data
from markscheme.report.terminal import printable_lines
from markscheme.review.queue import build_queue
from markscheme.review.watch import Snapshot, file_state
from markscheme.store.labels import Label, Labels, add_label, content_hash, read_labels, undo_label
from markscheme.suite.configured import SuiteSpec
from markscheme.suite.digests import digest

_MAX_LABEL_ERRORS = 5


class ReviewSession:
    """One person's review of one suite. It is safe to share between threads.

    The page names an answer by a *ref*, which changes with the answer's content. So a label that is given just as the
    answer is replaced is refused, and never passes to the new one. A held-out answer has no ref.
    """

    def __init__(self, spec: SuiteSpec, options: GradingOptions, person: str, blind: bool = False) -> None:
        self.spec = spec
        self.person = person
        self._options = options._replace(keep=None, keep_answers=True)
        self._blind = blind
        self._lock = threading.Lock()
        self._last_graded: Report | None = None
        self._grade()

    def updates(self, report_version: str = "", labels_version: str = "") -> dict[str, Any]:
        """The report and the labels, each only if it is not the version that the page has."""
        with self._lock:
            self._grade_if_changed()
            updates = {}
            if report_version != self._data["version"]:
                updates["report"] = self._data
            if labels_version != self._labels_version():
                updates["labels"] = self._labels_data()
            return updates

    def add(self, ref: str, word: str, note: str) -> None:
        """Save a label. Raises MarkschemeError if that cannot be done."""
        with self._lock:
            self._grade_if_changed()
            if ref not in self._answers:
                raise user_error("this answer has changed since it was shown", "read it again, and then label it")
            add_label(self._labels_file(), self._answers[ref], word, self.person, note)

    def undo(self) -> str:
        """Take back this person's latest label of any answer that is shown, and return that answer's ref."""
        with self._lock:
            standing = self._standing(read_labels(self._labels_file()))
            own = [(label, ref) for ref, labels in standing for label in labels if label.by == self.person]
            if not own:
                raise user_error(f"{self.person} has no label to undo")
            label, ref = max(own, key=lambda pair: pair[0].time)
            undo_label(self._labels_file(), label.entry, self.person)
            return ref

    def _grade_if_changed(self) -> None:
        if self._snapshot.is_outdated():
            self._grade()

    def _grade(self) -> None:
        # The snapshot comes first, so that an edit made during the grading is noticed afterwards.
        snapshot = Snapshot(self.spec, self._options.answers)
        report = report_on(self.spec, self._options)
        is_outdated = False
        if report.arms:
            self._last_graded = report
        elif self._last_graded is not None:
            # The suite does not load, as happens while a check is being typed. The answers stay in view.
            report = self._last_graded._replace(verdict=report.verdict, faults=report.faults, warnings=())
            is_outdated = True
        refs = [None if answer.held_out else _ref(answer) for answer in report.graded]
        self._answers = {ref: answer for ref, answer in zip(refs, report.graded, strict=True) if ref}
        self._data = page_data([report])
        if is_outdated:
            message = "the grades below are from before this error, and will follow when it is mended"
            self._data["suites"][0]["notices"].insert(len(report.faults), notice("warning", message))
        self._data["version"] = uuid.uuid4().hex
        queue = [{"title": title, "refs": own, "isFirst": first} for title, own, first in build_queue(self._answers)]
        self._data["review"] = {"person": self.person, "blind": self._blind, "refs": refs, "queue": queue}
        self._snapshot = snapshot

    def _labels_file(self) -> str:
        """The path of the labels. Raises MarkschemeError if it is a link that leads out of the repository."""
        path = self.spec.labels_file
        return References([boundary_of(os.path.dirname(path))]).confine(path)

    def _labels_version(self) -> str:
        return f"{self._data['version']} {file_state(self.spec.labels_file)}"

    def _labels_data(self) -> dict[str, Any]:
        version = self._labels_version()
        try:
            labels = read_labels(self._labels_file())
        except MarkschemeError as error:
            labels = Labels(errors=error.diagnostics)
        return {
            "version": version,
            "byRef": {ref: [_label_data(label) for label in own] for ref, own in self._standing(labels)},
            "notices": [diagnostic_notice("warning", error) for error in labels.errors[:_MAX_LABEL_ERRORS]],
        }

    def _standing(self, labels: Labels) -> Iterator[tuple[str, list[Label]]]:
        """Yield the ref and the labels of each answer that has any."""
        for ref, answer in self._answers.items():
            if own := labels.of(answer):
                yield ref, own


def _ref(answer: Graded) -> str:
    return digest([*answer.key, content_hash(answer)])


def _label_data(label: Label) -> dict[str, str]:
    return {"label": label.label, "note": printable_lines(label.note), "by": label.by}

"""Compares one suite's grades with its labels, from start to end."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from markscheme.agreement.add_command import AddCommands
from markscheme.agreement.column import LabelColumn
from markscheme.agreement.offers import find_offers
from markscheme.agreement.results import GRAVEST_FIRST, Agreement, Escape, Labelled, Opinion
from markscheme.diagnostics import Diagnostic, MarkschemeError, plural
from markscheme.grading.holdout import conceal_answer, concealed_faults
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import each_answer, find_answers
from markscheme.model.answer import Answer, AnswerKey
from markscheme.model.finding import Judgement
from markscheme.model.report import Graded
from markscheme.store.join import Joiner, ReadDiagnostics
from markscheme.store.labels import Labels, read_labels
from markscheme.store.reader import Note
from markscheme.store.sources import batches_of
from markscheme.suite.holdout import is_held_out
from markscheme.suite.loaded import LoadedSuite, SuiteSpec

_NO_FINDINGS = Judgement([], [], {}, None, [])


def measure_agreement(spec: SuiteSpec, options: GradingOptions, column: str | None = None) -> Agreement:
    """Compare a suite's grades with the labels in a column, or else in its file of labels.

    A suite that cannot be read gives a result that holds its errors.
    """
    try:
        return _Comparer(LoadedSuite(spec), options, column).run()
    except MarkschemeError as error:
        return Agreement(spec.label, errors=error.diagnostics)


class _Comparer:
    """Grades the answers that have a label, and makes a result that shows nothing of held-out ones."""

    def __init__(self, suite: LoadedSuite, options: GradingOptions, column: str | None) -> None:
        self.suite = suite
        self.options = options
        self.read_diagnostics = ReadDiagnostics()
        self.keys: Counter[AnswerKey] = Counter()
        """How many answers have each key. A user's own file may repeat one."""
        self.column: LabelColumn | None = None
        self.labels = Labels()
        if column is None:
            self.labels = read_labels(suite.labels_file)
        else:
            self.column = LabelColumn(column)

    def run(self) -> Agreement:
        labelled = list(self._read_labelled())
        stale = {gap.key for gap in self.read_diagnostics.stale}
        if not self.column:
            stale &= self.labels.by_key.keys()
        outdated = set(filter(self._is_selected, self.labels.by_key)) - stale - {each.answer.key for each in labelled}
        errors = self._read_errors()
        if not (labelled or errors or stale):
            errors = [self._no_labels_error(len(outdated))]
        offered = find_offers(self.suite, labelled, self.column)
        commands = AddCommands(self.suite, self.options, has_repeats=any(repeat for _, _, repeat in self.keys))
        escapes = []
        for each in sorted(labelled, key=_gravity):
            if not each.is_escape:
                continue
            command = None
            if each.answer.key not in offered.caught and self.keys[each.answer.key] == 1:
                command = commands.command_for(each)
            escapes.append(Escape(_concealed(each), command))
        warnings = [warning for warning in self.read_diagnostics.warnings if not isinstance(warning, Note)]
        return Agreement(
            self.suite.label,
            answers=self.keys.total(),
            labelled=[_concealed(each) for each in labelled],
            escapes=escapes,
            checks=[check.name for check in self.suite.program.checks],
            offers=offered.offers,
            outdated=len(outdated),
            stale=len(stale),
            errors=errors,
            warnings=[*self.suite.find_unloaded_files(), *self.suite.references.notices, *warnings],
        )

    def _read_labelled(self) -> Iterator[Labelled]:
        """Yield each answer that has a label, graded. A held-out one is marked, and still has its content."""
        for answer, path, line in self._placed_answers():
            self.keys[answer.key] += 1
            is_hidden = not self.options.reveal and is_held_out(self.suite, answer.row, answer.case)
            if self.column:
                opinions = self.column.read(answer, path, line, is_hidden)
            else:
                opinions = [Opinion(label.label, label.by, label.note) for label in self.labels.of(answer)]
            if opinions:
                yield Labelled(Graded(*answer, self._judge(answer), held_out=is_hidden), opinions)

    def _placed_answers(self) -> Iterator[tuple[Answer, str, int]]:
        """Yield each answer with its file and line. A stored answer has the store's folder, and line 0."""
        suite, selection = self.suite, self.options.selection
        stored, sources = find_answers(suite, self.options)
        if stored:
            for answer in each_answer(suite, self.options._replace(answers=tuple(stored)), self.read_diagnostics):
                yield answer, suite.store or "", 0
        for source in sources:
            joiner = Joiner(suite, selection, self.read_diagnostics, source.path)
            for batch in batches_of(source, suite):
                for answer, line in joiner.answers_with_lines(batch):
                    yield answer, source.path, line

    def _judge(self, answer: Answer) -> Judgement:
        program = self.suite.program
        if findings := program.raw_findings(answer.row, answer.case):
            return program.judge(answer.row, answer.case, findings).about(*answer.key)
        return _NO_FINDINGS

    def _is_selected(self, key: AnswerKey) -> bool:
        id, arm, _ = key
        arms, ids = self.options.selection
        return (not arms or arm in arms) and (not ids or id in ids)

    def _read_errors(self) -> list[Diagnostic]:
        """The errors about answers and labels that could not be read."""
        errors = [*self.read_diagnostics.faults, *self.labels.errors]
        if self.column:
            errors += self.column.errors
        if self.options.reveal:
            return errors
        # A broken line of labels may hold a note about a held-out answer.
        return concealed_faults(self.suite, errors)

    def _no_labels_error(self, outdated: int) -> Diagnostic:
        place = next(iter(self.options.answers), self.suite.label)
        if not self.keys:
            hint = "get some with `grade run`, or pass saved ones with --answers"
            if any(self.options.selection):
                hint = "check the names given to --arm and --only"
            return Diagnostic("there are no answers to compare with labels", hint, place)
        if self.column:
            return self.column.no_labels_error(place)
        message = "no answer has a label, so nothing can be compared"
        if outdated:
            message += f"; {plural(outdated, 'labelled answer has', 'labelled answers have')} changed or gone"
        return Diagnostic(message, "label some with `grade review`, or name a column of labels with --labels", place)


def _gravity(labelled: Labelled) -> int:
    """A sort key that puts the gravest label first."""
    if not labelled.is_compared:
        return len(GRAVEST_FIRST)
    return GRAVEST_FIRST.index(labelled.label)


def _concealed(labelled: Labelled) -> Labelled:
    """The answer as a report may show it. A note can quote a held-out answer, so it goes too."""
    if not labelled.answer.held_out:
        return labelled
    return Labelled(conceal_answer(labelled.answer), [opinion._replace(note="") for opinion in labelled.opinions])

"""A suite of synthetic answers, and a way to label them."""

import pytest

from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import each_answer
from markscheme.store.join import ReadDiagnostics
from markscheme.store.labels import add_label
from markscheme.suite.loaded import LoadedSuite, specs_for


@pytest.fixture
def label(tmp_path):
    """`label(id, word)` labels an answer of the suite in tmp_path, and returns the label."""

    def give(id, word, by="first", note="", answers=()):
        suite = LoadedSuite(specs_for([str(tmp_path)])[0])
        options = GradingOptions(tuple(str(tmp_path / name) for name in answers))
        answer = next(answer for answer in each_answer(suite, options, ReadDiagnostics()) if answer.id == id)
        return add_label(suite.labels_file, answer, word, by, note)

    return give


@pytest.fixture
def agree(grade, tmp_path):
    """`agree(*flags)` runs `grade agree` in tmp_path, for its JSON."""
    return lambda *flags: grade("agree", "--format", "json", *flags, cwd=tmp_path)

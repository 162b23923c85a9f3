import pytest
from support import write_files

from markscheme.store.sources import Source, batches_of
from markscheme.suite.configured import SuiteSpec
from markscheme.suite.loaded import LoadedSuite


@pytest.fixture
def read(tmp_path):
    """The rows and errors that a file of these rows gives."""
    write_files(tmp_path, {"a.checks": 'check "any" fatal require text != ""'})
    suite = LoadedSuite(SuiteSpec(checks=(str(tmp_path / "a.checks"),)))

    def read(rows):
        write_files(tmp_path, {"export": rows})
        return [row for batch in batches_of(Source(str(tmp_path / "export")), suite) for row in batch.rows]

    return read

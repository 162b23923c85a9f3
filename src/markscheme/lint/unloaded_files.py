"""The lint rule for check files that nothing loads."""

from markscheme.diagnostics import Diagnostic
from markscheme.suite.loaded import LoadedSuite


def unloaded_files(suite: LoadedSuite) -> list[Diagnostic]:
    """Return a warning for each file that was meant as one of the suite's check files, and is not loaded."""
    return suite.find_unloaded_files()

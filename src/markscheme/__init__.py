"""Grade LLM answers with code: dated checks, stored answers, and one FATAL blocks shipping."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from markscheme.version import __version__

if TYPE_CHECKING:
    from markscheme.api import Result, Suite, load
    from markscheme.diagnostics import MarkschemeError
    from markscheme.extraction.read import read
    from markscheme.loop import Loop
    from markscheme.model.finding import Finding
    from markscheme.model.reading import Reading
    from markscheme.model.report import Report

__all__ = ["Finding", "Loop", "MarkschemeError", "Reading", "Report", "Result", "Suite", "__version__", "load", "read"]

# Imported on first use, so that the command and the pytest plug-in start quickly.
_MODULE_OF_EXPORT = {
    "Finding": "model.finding",
    "Loop": "loop",
    "MarkschemeError": "diagnostics",
    "Reading": "model.reading",
    "Report": "model.report",
    "Result": "api",
    "Suite": "api",
    "load": "api",
    "read": "extraction.read",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF_EXPORT:
        raise AttributeError(f"module 'markscheme' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"markscheme.{_MODULE_OF_EXPORT[name]}"), name)
    return value


def __dir__() -> list[str]:
    return list(__all__)

"""Load `grade.toml`. A text that has been found valid before is not validated again, as pydantic is slow to import."""

from __future__ import annotations

import os
from typing import Any

from markscheme.diagnostics import Source
from markscheme.files.options import ReadContext
from markscheme.files.text import read_bytes, read_text
from markscheme.suite.config import Config
from markscheme.user_cache import cached
from markscheme.version import __version__

# A checkout changes these without changing its version.
_VALIDATOR_FILES = ("config.py", "config_file.py", "config_models.py", "escalation.py")


def load_config(path: str, read_context: ReadContext | None = None) -> Config:
    """Return the config in a file. Raises MarkschemeError with each mistake, placed at its key."""
    text = read_text(path, read_context)

    def validate() -> dict[str, Any]:
        from markscheme.suite.config_file import validate_config

        return validate_config(Source(path, text))

    inputs = [text.encode(errors="surrogatepass"), __version__.encode(), *_validator_code()]
    return Config.of(cached("config", inputs, validate))


def _validator_code() -> list[bytes]:
    paths = (os.path.join(os.path.dirname(__file__), name) for name in _VALIDATOR_FILES)
    return [read_bytes(path) for path in paths if os.path.isfile(path)]

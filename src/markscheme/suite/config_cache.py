"""Load `grade.toml`. A text that has been found valid before is not validated again, as pydantic is slow to import."""

from __future__ import annotations

from typing import Any

from markscheme.diagnostics import Source
from markscheme.files.options import ReadContext
from markscheme.files.text import read_text
from markscheme.suite.config import Config
from markscheme.user_cache import cached, own_code

_VALIDATOR_FILES = ("suite/config.py", "suite/config_file.py", "suite/config_models.py", "suite/escalation.py")


def load_config(path: str, read_context: ReadContext | None = None) -> Config:
    """Return the config in a file. Raises MarkschemeError with each mistake, placed at its key."""
    text = read_text(path, read_context)

    def validate() -> dict[str, Any]:
        from markscheme.suite.config_file import validate_config

        return validate_config(Source(path, text))

    inputs = [text.encode(errors="surrogatepass"), *own_code(*_VALIDATOR_FILES)]
    return Config.of(cached("config", inputs, validate))

"""Short, stable hashes of JSON data."""

from hashlib import sha256
from typing import Any

from markscheme.model.json_text import sorted_bytes


def digest(value: Any) -> str:
    """Return 16 hex digits of the SHA-256 of JSON data, whatever the order of its keys."""
    return sha256(sorted_bytes(value)).hexdigest()[:16]

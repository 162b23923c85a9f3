"""`--format html`: one file that needs no network. The reports go in as data, which the scripts in `assets/` lay out.

`grade review` serves the same page, with more scripts and styles.
"""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable, Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from markscheme.model.json_text import dumps
from markscheme.model.report import Report
from markscheme.report.page_data import page_data
from markscheme.report.terminal import Style

# The scripts are joined in this order, and share one scope.
_ASSETS = (
    "base.css",
    "layout.css",
    "detail.css",
    "scores.css",
    "dom.js",
    "data.js",
    "state.js",
    "address.js",
    "filters.js",
    "lazy_list.js",
    "lists.js",
    "conversation.js",
    "detail.js",
    "scores.js",
    "header.js",
    "keys.js",
    "page.js",
)
_REVIEW_ASSETS = ("review.css", "review_server.js", "review_labels.js", "review.js")


def render(reports: Sequence[Report], style: Style) -> str:
    """The reports as one HTML page, which may make no connection."""
    return _page(page_data(reports), _ASSETS, "start", "'none'")


def review_page(data: dict[str, Any]) -> str:
    """The page of `grade review`, which may connect only to the server that it came from."""
    return _page(data, (*_ASSETS, *_REVIEW_ASSETS), "startReview", "'self'")


def _page(data: dict[str, Any], assets: Sequence[str], entry_point: str, connect_to: str) -> str:
    css = _read_assets(name for name in assets if name.endswith(".css"))
    scripts = _read_assets(name for name in assets if name.endswith(".js"))
    script = f'"use strict";\n{scripts}\n{entry_point}();\n'
    return Template(_read_assets(["page.html"])).substitute(
        verdict=data["verdict"],
        headline=escape(data["headline"]),
        subject=escape(data["subject"]),
        policy=f"default-src 'none'; style-src {_policy_hash(css)}; script-src {_policy_hash(script)}; "
        f"connect-src {connect_to}; base-uri 'none'; form-action 'none'",
        css=css,
        script=script,
        data=dumps(data).replace("<", "\\u003c"),
    )


def _read_assets(names: Iterable[str]) -> str:
    folder = files("markscheme.report") / "assets"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)


def _policy_hash(text: str) -> str:
    """The hash by which a Content-Security-Policy allows exactly this style or script."""
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"

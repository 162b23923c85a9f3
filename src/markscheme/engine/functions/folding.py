"""The `fold` function, which removes the differences in text that a reader overlooks."""

from __future__ import annotations

from markscheme.engine.functions.registry import builtin, lazy_regex
from markscheme.engine.values import STRING

# Control characters that are not white space, and Unicode's default-ignorable code points.
invisible = lazy_regex(
    r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    r"\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    r"\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]+"
)
_PLAIN_MARKS = {
    **dict.fromkeys("‘’‚‛‹›′‵ʼ´", "'"),
    **dict.fromkeys("“”„‟«»″‶〝〞〟", '"'),
    **dict.fromkeys("‐‑‒–—―−⁃⸺⸻", "-"),
    "⁄": "/",
}
_typographic_mark = lazy_regex(f"[{''.join(_PLAIN_MARKS)}]")


@builtin(STRING, returns=STRING)
def fold(s: str) -> str:
    """The text in lower case, with single spaces, plain quotes and dashes, and no invisible characters."""
    if not s.isascii():
        s = _fold_unicode(s)
    elif not s.isprintable():
        s = invisible().sub("", s).lower()
    elif "  " in s:
        s = s.lower()
    else:
        return s.lower().strip()
    return " ".join(s.split())


def _fold_unicode(text: str) -> str:
    from unicodedata import normalize

    # NFKC takes some quotes apart and makes others, and case folding can undo it: so each runs twice.
    text = _plain_marks(invisible().sub("", text))
    return _plain_marks(normalize("NFKC", normalize("NFKC", text).casefold()))


def _plain_marks(text: str) -> str:
    return _typographic_mark().sub(lambda mark: _PLAIN_MARKS[mark[0]], text)

"""The one table of the ways in which models and tools mark reasoning in an answer's text."""

import re
from functools import cache
from typing import NamedTuple


class ReasoningForm(NamedTuple):
    """How one kind of reasoning block is marked. The fields are regexes with no groups."""

    opening: str
    closing: str
    answer_closing: str = ""
    """The token that ends the answer, in a form that wraps the answer too."""
    is_plain_words: bool = False
    """Whether ordinary prose could hold the marks, so that neither means anything without the other."""


def _tag(name: str) -> ReasoningForm:
    return ReasoningForm(rf"<(?i:{name})(?: [^<>\n]{{0,200}}+)?>", rf"</(?i:{name})>")


_SIGNATURE = r"\nSignature: \S*+(?:\s++Redacted Thinking: \S++)*+(?:\r?\n|\Z)"
_BEFORE_LAST_JSON = r"\n\r?\n(?=[{\[](?:[^\r\n]++|\r?\n(?=[^\r\n]))*+(?<=[}\]])\s*+\Z)"
_BLANK_LINE = r"\n\r?\n"

FORMS = (
    _tag("think"),
    _tag("thinking"),
    _tag("thought"),  # EXAONE
    _tag("reasoning"),  # gpt-oss on Bedrock
    _tag("longcat_think"),  # LongCat
    _tag("seed:think"),  # Seed
    _tag("mm:think"),  # MiniMax
    ReasoningForm(r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    ReasoningForm("◁think▷", "◁/think▷"),  # Kimi
    ReasoningForm(r"<\|channel>thought", r"<channel\|>"),  # Gemma
    ReasoningForm(r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),  # Apertus
    ReasoningForm(  # Apriel
        "Here are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]\s*+", r"\[END FINAL RESPONSE\]", is_plain_words=True
    ),
    ReasoningForm(r'<details type="reasoning"', r"</details>\s*+", is_plain_words=True),  # Open WebUI
    ReasoningForm(  # Cohere
        r"<\|START_THINKING\|>", r"<\|END_THINKING\|>(?:\s*+<\|START_RESPONSE\|>)?", r"<\|END_RESPONSE\|>"
    ),
    ReasoningForm(  # OpenThoughts
        r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>(?:\s*+<\|begin_of_solution\|>)?", r"<\|end_of_solution\|>"
    ),
    ReasoningForm(  # harmony, in which every channel before the final one is set aside
        r"<\|start\|>assistant|<\|channel\|>(?:analysis|commentary|final)",
        r"<\|channel\|>final ?(?:<\|constrain\|>)?\w*+<\|message\|>",
        r"<\|(?:return|end)\|>",
    ),
    ReasoningForm(  # harmony, decoded without its special tokens
        r"(?:assistant)?analysis(?=[A-Z][a-z'’]*+[,:]? [\w\"“])", r"assistantfinal(?: ?json(?=[{\[]))?"
    ),
    ReasoningForm("Here is my thought process:", "Here is my response:", is_plain_words=True),  # Granite
    # promptfoo joins a provider's reasoning to its answer. It marks the end only for Anthropic's models. For others,
    # the end is the blank line before a last paragraph of JSON, or else the first blank line.
    ReasoningForm("Thinking: ", _SIGNATURE, is_plain_words=True),
    ReasoningForm("Thinking: ", _BEFORE_LAST_JSON, is_plain_words=True),
    ReasoningForm("(?:Redacted )?Thinking: ", _BLANK_LINE, is_plain_words=True),
)

# Every form starts with one of these, or has one of `_SIGNS` in its marks. They spare most answers a regex search.
_FIRST_WORDS = ("[THINK]", "analysis", "assistant", "Here is my", "Here are my", "Thinking: ", "Redacted ", "<details")
_SIGNS = ("<", "[/", "◁", "assistantfinal")


def may_hold_reasoning(raw: str) -> bool:
    """Return whether the text is worth searching for a reasoning block."""
    if raw.lstrip(" \t\r\n\ufeff").startswith(_FIRST_WORDS):
        return True
    for sign in _SIGNS:
        if sign in raw:
            return bool(any_mark().search(raw))
    return False


def has_unmarked_end(raw: str) -> bool:
    """Return whether the text starts with promptfoo's reasoning, which could end at any of several blank lines."""
    if not raw.startswith("Thinking: ") or re.search(_SIGNATURE, raw) or re.search(_BEFORE_LAST_JSON, raw):
        return False
    return len(re.findall(_BLANK_LINE + r"\s*+", raw.rstrip())) > 1


@cache
def any_mark() -> re.Pattern[str]:
    """Return a regex for every opening or closing mark that is not plain words."""
    marks = [f"{form.opening}|{form.closing}" for form in FORMS if not form.is_plain_words]
    return re.compile(rf"(?=[<\[◁a])(?:{'|'.join(marks)})")

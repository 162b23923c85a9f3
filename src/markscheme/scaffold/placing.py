"""Where a prompt's suite goes."""

from __future__ import annotations

import os
import tomllib

from markscheme.diagnostics import MarkschemeError, fault
from markscheme.files.text import read_text
from markscheme.suite.layout import CHECKS, CONFIG, PROMPTS, Layout, suites_in


def place_for(argument: str) -> tuple[Layout, str]:
    """The suite and its prompt, for a prompt or a folder. None of them need exist."""
    path = os.path.abspath(argument)
    if os.path.isdir(path) or not (os.path.exists(path) or os.path.splitext(path)[1]) or argument.endswith("/"):
        layout = Layout(path)
        return layout, _prompt_of(layout) or layout.path(PROMPTS[0])
    folder, file = os.path.split(path)
    if file.endswith((CHECKS, CONFIG, ".jsonl", ".csv", ".xlsx")):
        raise fault("this is not a prompt", "name the prompt's file or its folder; answers go after --from", argument)
    siblings = os.listdir(folder) if os.path.isdir(folder) else []
    suites = suites_in(folder, siblings)
    if own := next((layout for layout in suites if _prompt_of(layout) == path), None):
        return own, path
    stem, ending = os.path.splitext(file)
    others = [name for name in siblings if name != file and _may_be_a_prompt(name, ending)]
    is_free = _prompt_of(Layout(folder)) in (None, path)
    if is_free and (file in PROMPTS or not (others or suites)):
        return Layout(folder), path
    names = (stem.lstrip(".").removesuffix(".prompt"), file.replace(".", "-"))
    return Layout(folder, names[Layout(folder, names[0]) in suites]), path


def _may_be_a_prompt(name: str, ending: str) -> bool:
    return name.endswith(ending) and not name.startswith(".") and not name.upper().startswith("README")


def _prompt_of(layout: Layout) -> str | None:
    try:
        named = tomllib.loads(read_text(layout.path(CONFIG))).get("prompt")
    except (MarkschemeError, tomllib.TOMLDecodeError):
        named = None
    return os.path.normpath(os.path.join(layout.folder, named)) if isinstance(named, str) else layout.prompt_file()

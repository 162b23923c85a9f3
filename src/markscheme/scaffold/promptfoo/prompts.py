"""Read a config's prompts, and find where a suite would send other text than promptfoo."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from markscheme.diagnostics import MarkschemeError, user_error
from markscheme.files.documents import flatten_documents
from markscheme.files.text import read_text
from markscheme.files.yaml_rows import parse_yaml
from markscheme.model.answer import Row
from markscheme.model.json_text import parsed
from markscheme.scaffold.promptfoo.cases import Case
from markscheme.scaffold.promptfoo.config import FILE, Config, NotCarried, is_code, is_file_reference
from markscheme.scaffold.promptfoo.nunjucks import fill, is_taken_literally
from markscheme.suite.chat_prompts import is_history
from markscheme.suite.plain import strings_in
from markscheme.suite.prompts import Prompt

_PATH = re.compile(r"[^\s{]+\.(txt|md|j2|jsonl?|ya?ml|csv|[cm]?[jt]s|py|sh|rb)(:[\w.]+)?")
_SERVICES = ("portkey://", "langfuse://", "helicone://", "exec:")
_DUMPED_FIELD = re.compile(r"(?<=:)(\s*)\{\{\s*([\w.]+)\s*\|\s*dump(?:\s*\|\s*safe)?\s*\}\}(?=\s*[,}])")
_STARTS_AS_MESSAGES = re.compile(r'\s*\[(?:\s|\{%.*?%\})*\{\s*"(?:role|content)"')
_FIELD = re.compile(r"\{\{\s*(\w+)\s*\}\}")


class ConfigPrompt(NamedTuple):
    """One of a config's prompts. `content` is a text or a list of messages, or None if it could not be read."""

    label: str
    content: Any


def read_prompts(config: Config) -> list[ConfigPrompt]:
    """The prompts, in the order in which promptfoo numbers them."""
    given = config.top.get("prompts") or ["{{prompt}}"]
    if type(given) is dict:
        given = [{"raw": raw, "label": label} for raw, label in given.items()]
    prompts = []
    for item in flatten_documents([given]):
        entry = {"raw": item} if type(item) is str else config.mapping(item, "a prompt")
        raw = entry.get("raw") or entry.get("id")
        if type(raw) is not str:
            raise user_error("a prompt has no text", "give it a `raw` text, or a file as its `id`", config.path)
        label = str(entry.get("label") or entry.get("id") or raw)
        if entry.get("config"):
            config.note(f"the `config` of the prompt {label!r:.60} was not carried over; put its settings on the arms")
        try:
            prompts += [ConfigPrompt(label, _as_content(config, text)) for text in _read_texts(config, raw)]
        except NotCarried as reason:
            config.note(f"the prompt {raw} was not carried over, so its arms have no provider: {reason}")
            prompts.append(ConfigPrompt(label, None))
    return prompts


def _read_texts(config: Config, raw: str) -> list[str]:
    if raw.startswith(_SERVICES):
        raise NotCarried("a program or a service gives it")
    if not (is_file_reference(raw) or _PATH.fullmatch(raw)):
        return [raw]
    if is_code(raw):
        raise NotCarried("it is code")
    texts: list[str] = []
    for path in config.matches(raw):
        text = read_text(path)
        if path.endswith(".txt"):
            texts += filter(None, map(str.strip, re.split(r"(?m)^[ \t]*---[ \t]*$", text)))
        elif path.endswith(".jsonl"):
            texts += filter(None, text.split("\n"))
        elif path.endswith((".yaml", ".yml")):
            texts.append(_yaml_as_json(text, path))
        elif path.endswith((".md", ".j2", ".json")):
            texts.append(text)
        else:
            raise NotCarried("only text, JSON and YAML prompts are read")
    if not texts:
        raise user_error(f"there is no prompt in {raw}", "write one there", config.path)
    return texts


def _yaml_as_json(text: str, path: str) -> str:
    try:
        return json.dumps(next(iter(parse_yaml(text, path)), ""), ensure_ascii=False)
    except MarkschemeError:  # it may become YAML only once it is filled in
        return text


def _as_content(config: Config, text: str) -> Any:
    """The messages that a prompt's text spells, or else the text."""
    if text.lstrip().startswith("- role:"):
        value = parsed(_yaml_as_json(text, config.path))
    else:
        # `"content": {{ x | dump }}` is promptfoo's way to escape a text. Here each string is filled in by itself.
        value = parsed(_DUMPED_FIELD.sub(r'\1"{{ \2 }}"', text))
    if type(value) is dict and value.keys() == {"messages"}:
        value = value["messages"]
    if is_history(value):
        return [{**message, **_included(config, message.get("content"))} for message in value]
    if is_taken_literally(text) and type(value) is str:
        return f"{{% raw %}}{text}{{% endraw %}}"
    return text


def _included(config: Config, content: Any) -> Row:
    """A message's `content` from the file that it names, if it names one."""
    if not is_file_reference(content):
        return {}
    if is_code(content):
        raise NotCarried(f"{content.removeprefix(FILE)} is code")
    return {"content": read_text(config.locate(content))}


def file_ending(content: Any) -> str:
    """The ending of a prompt's file. Messages that a template builds get `.json`, so that no run sends them as text."""
    if type(content) is list or _STARTS_AS_MESSAGES.match(content):
        return ".json"
    return ".md"


def adapt(config: Config, content: Any, cases: list[Case], file: str) -> str:
    """The text of a prompt's file. The cases gain the variables that it needs, and what differs is noted."""
    for side in ("prefix", "suffix"):
        content = _with_affix(config, content, cases, side)
    for template in strings_in(content):
        for case in cases:
            for name in _FIELD.findall(template):
                is_set = name in case.variables or name in case.unknown_variables
                if not (is_set or re.search(rf"\b(for|set)\b[^%]*\b{name}\b", template)):
                    case.variables[name] = ""  # Nunjucks prints nothing for it, where a suite would stop
                    config.note(f"{file} reads `{name}`, which is empty in the cases whose tests lack it")
        _compare(config, template, cases, file)
    if type(content) is str:
        return str(_as_jinja(content))
    return json.dumps({"messages": _as_jinja(content)}, indent=2, ensure_ascii=False) + "\n"


def _with_affix(config: Config, content: Any, cases: list[Case], side: str) -> Any:
    """The prompt with the tests' `prefix` or `suffix`, which becomes a variable if they differ in it."""
    texts = [str(case.test["options"].get(side) or "") for case in cases]
    if not any(texts):
        return content
    if type(content) is not str:
        config.note(f"a test's `{side}` was not added to a prompt of messages")
        return content
    affix = texts[0]
    if len(set(texts)) > 1:
        affix = f"{{{{ prompt_{side} }}}}"
        for case, text in zip(cases, texts, strict=True):
            case.variables[f"prompt_{side}"] = text
            if "{{" in text:
                config.note(f"the fields in a test's own `{side}` are not filled in")
    if side == "prefix":
        return affix + content
    return content + affix


def _as_jinja(value: Any) -> Any:
    """Templates with Jinja's spelling of `dump`."""
    if type(value) is list:
        return list(map(_as_jinja, value))
    if type(value) is dict:
        return {key: _as_jinja(item) for key, item in value.items()}
    if type(value) is not str:
        return value
    return re.sub(r"\{\{.*?\}\}|\{%.*?%\}", _respell_tag, value)


def _respell_tag(tag: re.Match[str]) -> str:
    return re.sub(r"\|\s*dump\b", "| tojson", tag[0])


def _compare(config: Config, template: str, cases: list[Case], file: str) -> None:
    """Note the first case for which a template would not give promptfoo's text."""

    def refuse_include(path: str) -> str:
        raise NotCarried("it includes a file")

    prompt = Prompt(_as_jinja(template), file, refuse_include)
    for case in cases:
        if case.unknown_variables:  # already noted
            continue
        try:
            if _STARTS_AS_MESSAGES.match(template):
                raise NotCarried("a template builds its messages; list them, or give each case its messages as input")
            theirs = fill(template, case.variables)
            if is_history(parsed(theirs)) or theirs.lstrip().startswith("- role:"):
                raise NotCarried("it spells messages once it is filled in, and is sent as one text")
            if prompt.render(case.variables) != theirs:
                raise NotCarried("Jinja prints a list, an object, a boolean or null in another way")
        except NotCarried as reason:
            config.note(f"read {file} before a run, as case {case.id} may not get promptfoo's text: {reason}")
            return
        except MarkschemeError as error:
            config.note(f"fix {file} before a run: for case {case.id}, {error.diagnostics[0].message}")
            return

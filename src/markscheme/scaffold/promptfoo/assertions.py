"""Turn a test's assertions into requirements, and say why each of the others cannot be one."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from markscheme.diagnostics import MarkschemeError
from markscheme.engine.functions.registry import GraderError
from markscheme.engine.functions.schemas import schema_for
from markscheme.files.text import read_text
from markscheme.files.yaml_rows import parse_yaml
from markscheme.model.answer import Row
from markscheme.model.json_text import dumps
from markscheme.scaffold.promptfoo.config import DATA_ENDINGS, Config, NotCarried, is_code, is_file_reference
from markscheme.scaffold.promptfoo.kinds import Requirement, kind_of, scored
from markscheme.scaffold.promptfoo.nunjucks import fill, javascript_text
from markscheme.scaffold.promptfoo.regexes import python_regex

_LIST_TYPES = ("contains-all", "contains-any", "icontains-all", "icontains-any")
_TEXT_TYPES = ("contains", "icontains", "starts-with", "regex", "levenshtein")
_METADATA_TYPES = ("cost", "latency", "finish-reason")
_CARRIED_TYPES = (*_LIST_TYPES, *_TEXT_TYPES, *_METADATA_TYPES, "equals", "is-json", "contains-json", "word-count")
_CODE_TYPES = ("javascript", "python", "ruby", "webhook")
_MODEL_TYPES = re.compile(
    r"(llm|agent|search)-rubric|model-graded-(closedqa|factuality)|factuality|g-eval|pi|similar|classifier|moderation"
    r"|(answer|context|conversation)-relevance|context-(faithfulness|recall)|select-best|guardrails"
    r"|similar:(cosine|dot|euclidean)|trajectory:goal-success|promptfoo:redteam:[\w:-]+"
)
_OTHER_TYPES = re.compile(
    r"(is|contains)-(html|xml|sql)|is-refusal|is-valid-(openai-)?(function|tools)-call|bleu|gleu|meteor|rouge-[nls]"
    r"|perplexity(-score)?|tool-call-f1|skill-used|numeric-match|trace-(error-spans|span-count|span-duration)"
    r"|trajectory:(tool-used|tool-args-match|tool-sequence|step-count)"
)
_FINISHES = {
    "stop": ["stop"],
    "length": ["length"],
    "tool_calls": ["tool_calls"],
    "content_filter": ["content_filter", "refusal"],
}
_DRAFT_7 = "http://json-schema.org/draft-07/schema#"
_LIST_ITEM = re.compile(r'\s*"((?:\\.|""|[^"\\])*)"\s*(?=,|\Z)|([^,]+)', re.DOTALL)


class LeftOut(NamedTuple):
    """An assertion that was not carried over, with its value as the config has it."""

    type: str
    value: Any
    reason: str


def is_assertion_type(name: str) -> bool:
    """Whether promptfoo has an assertion of this name."""
    return name in (*_CARRIED_TYPES, *_CODE_TYPES) or bool(_MODEL_TYPES.fullmatch(name) or _OTHER_TYPES.fullmatch(name))


def _split_list(text: str) -> list[str]:
    """The items of a comma-separated value. An item in double quotes may hold commas."""
    items = []
    for quoted, plain in _LIST_ITEM.findall(text):
        if plain.lstrip().startswith('"'):
            raise NotCarried("a quote in its list is not closed before a comma")
        if not plain:
            items.append(re.sub(r'\\(["\\])|"(")', r"\1\2", quoted))
        elif plain.strip():
            items.append(plain.strip())
    return items


class Assertions:
    """The assertions of one test, sorted into those that were carried over and those that were not."""

    def __init__(self, config: Config, test: Row, variables: Row, unknown_variables: set[str]) -> None:
        """`unknown_variables` are those whose value only promptfoo can work out."""
        self._config, self._variables, self._unknown_variables = config, variables, unknown_variables
        self._test = test
        self.requirements: list[Requirement] = []
        self.carried: list[str] = []
        """The type of each assertion that the requirements stand for."""
        self.left_out: list[LeftOut] = []
        self._add_group(test)

    def _members(self, group: Row) -> list[Row]:
        """The assertions of a test or of an `assert-set`. Each is under the group's transform."""
        members = [self._config.mapping(item, "an assertion") for item in self._config.items(group.get("assert"))]
        if group.get("transform"):
            return [{**member, "transform": group["transform"]} for member in members]
        return members

    def _add_group(self, group: Row) -> None:
        members, threshold = self._members(group), group.get("threshold")
        if group.get("assertScoringFunction"):
            self._leave_out(members, "a scoring function decides its test")
        elif _is_number(threshold) and threshold != 1:
            self._add_scored(members, group["threshold"])
        else:
            for member in members:
                self._add(member)

    def _add(self, assertion: Row) -> None:
        if assertion.get("type") == "assert-set":
            self._add_group(assertion)
            return
        try:
            self.requirements.append(self._convert(assertion))
            self.carried.append(assertion["type"])
        except NotCarried as reason:
            self._leave_out([assertion], str(reason))

    def _add_scored(self, members: list[Row], threshold: float) -> None:
        """Add assertions that pass or fail together, by their weighted score. One alone would fail other answers."""
        self._leave_out([member for member in members if member.get("weight") == 0], "its weight is 0")
        members = [member for member in members if member.get("weight") != 0]
        weights = [member.get("weight", 1) for member in members]
        try:
            requirements = [self._convert(member) for member in members]
            if not all(map(_is_number, weights)) or sum(weights) <= 0:
                raise NotCarried("the weights are not positive numbers")
        except NotCarried as reason:
            self._leave_out(members, f"it is scored against a threshold with an assertion that is left out ({reason})")
            return
        self.requirements.append(scored(requirements, weights, threshold))
        self.carried += [member["type"] for member in members]

    def _leave_out(self, assertions: list[Row], reason: str) -> None:
        for assertion in assertions:
            if assertion.get("type") == "assert-set":
                self._leave_out(self._members(assertion), reason)
            else:
                value = assertion.get("value", assertion.get("$ref"))
                self.left_out.append(LeftOut(str(assertion.get("type", "(no type)")), value, reason))

    def _convert(self, assertion: Row) -> Requirement:
        given = str(assertion.get("type"))
        name = given.removeprefix("not-")
        if name in _CODE_TYPES:
            raise NotCarried("it runs code")
        if _MODEL_TYPES.fullmatch(name):
            raise NotCarried("it needs a model")
        if name not in _CARRIED_TYPES:
            raise NotCarried("no condition has exactly its meaning")
        if assertion.get("weight") == 0:
            raise NotCarried("its weight is 0")
        if assertion.get("transform") and name not in _METADATA_TYPES:
            raise NotCarried("it tests the result of a `transform`, which is code")
        if name == "contains-json":
            self._config.note("contains-json looks for a JSON object; promptfoo also takes any YAML between braces")
        name, value = _convert_value(name, self._fill(assertion.get("value")), assertion.get("threshold"))
        return Requirement(kind_of(name, given.startswith("not-")), value)

    def _fill(self, value: Any) -> Any:
        """A value with its files read and its templates filled in. promptfoo leaves those in an object alone."""
        if type(value) is list:
            return [self._fill(item) if type(item) is str else item for item in value]
        if type(value) is not str:
            return value
        if value.startswith(("file://", "package:")) and is_code(value):
            raise NotCarried("code gives its value")
        if is_file_reference(value):
            if value.endswith(DATA_ENDINGS):
                return self._config.loaded(value)
            if value.endswith(".txt"):
                return read_text(self._config.locate(value)).strip()
            raise NotCarried("promptfoo reads a value only from a .json, .yaml or .txt file")
        may_read_unknown = self._test.get("transformVars") or self._unknown_variables & set(re.findall(r"\w+", value))
        if may_read_unknown and re.search(r"\{[{%]", value):
            raise NotCarried("it reads a variable that only promptfoo can work out")
        return fill(value, self._variables)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _convert_value(name: str, value: Any, threshold: Any) -> tuple[str, Any]:
    """The name of an assertion's kind, and the value that its condition reads."""
    if name in ("is-json", "contains-json"):
        if not value:
            return name, None
        return f"{name}-schema", _schema(value)
    if name in ("cost", "latency"):
        if not _is_number(threshold):
            raise NotCarried("it has no threshold")
        if name == "latency":
            return name, threshold / 1000
        return name, threshold
    if value is None or (value == "" and name != "equals"):
        raise NotCarried("its value is empty, which is an error in promptfoo")
    if name == "equals":
        if type(value) in (list, dict):
            return "equals-json", value
        return name, javascript_text(value)
    if name == "word-count":
        return _word_count(value)
    if name in _LIST_TYPES and type(value) is list:
        return name, list(map(javascript_text, value))
    if name in ("contains", "icontains") and _is_number(value):
        return name, javascript_text(value)
    if type(value) is not str:
        raise NotCarried("its value is of a type that promptfoo refuses")
    return name, _convert_text(name, value, threshold)


def _convert_text(name: str, text: str, threshold: Any) -> Any:
    if name in _LIST_TYPES:
        return _split_list(text)
    if name == "regex":
        return python_regex(text)
    if name == "levenshtein":
        return {"text": text, "edits": threshold if _is_number(threshold) else 5}
    if name == "finish-reason":
        if text.lower() not in _FINISHES:
            raise NotCarried(f"only these reasons have the same meaning: {', '.join(_FINISHES)}")
        return _FINISHES[text.lower()]
    return text


def _word_count(value: Any) -> tuple[str, Any]:
    if type(value) is str and re.fullmatch(r"\s*[0-9]{1,9}\s*", value):
        value = int(value)
    if _is_number(value):
        value = {"min": value, "max": value}
    if type(value) is not dict or not value.keys() & {"min", "max"} or not all(map(_is_number, value.values())):
        raise NotCarried("its value is neither a number nor a `min` and `max`")
    if "max" not in value:
        return "min-words", value["min"]
    return "word-count", {"min": value.get("min", 0), "max": value["max"]}


def _schema(value: Any) -> Any:
    """An assertion's JSON Schema. promptfoo reads draft 7, which is named only where today's draft refuses it."""
    if type(value) is str:
        try:
            value = next(iter(parse_yaml(value, "the schema")), None)
        except MarkschemeError:
            raise NotCarried("its schema is neither JSON nor YAML") from None
    if type(value) is not dict:
        raise NotCarried("its value is not a schema")
    if '"nullable":true' in dumps(value):
        raise NotCarried('`nullable` is not JSON Schema; add "null" to the `type`')
    problem = None
    for schema in (value, {"$schema": _DRAFT_7, **value}):
        try:
            schema_for(schema, strict=True)
        except GraderError as error:
            problem = error
        else:
            return schema
    raise NotCarried(f"its schema cannot be used: {problem}")

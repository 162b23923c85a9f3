"""The `conforms to` operator: JSON Schema validation by jsonschema-rs, which is never allowed to use the network."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import cache, lru_cache
from itertools import islice
from typing import Any

import orjson

from markscheme.engine.functions.registry import GraderError, format_value, lazy_regex
from markscheme.model.paths import JsonPath, spell_path

_DRAFTS = {
    "draft-04": "http://json-schema.org/draft-04/schema#",
    "draft-06": "http://json-schema.org/draft-06/schema#",
    "draft-07": "http://json-schema.org/draft-07/schema#",
    "draft/2019-09": "https://json-schema.org/draft/2019-09/schema",
    "draft/2020-12": "https://json-schema.org/draft/2020-12/schema",
    "": "https://json-schema.org/draft/2020-12/schema",
}
_draft_address = lazy_regex(r"https?://json-schema\.org/(?:(.+)/)?schema#?")
# The address that stands for the root schema's folder. It is deep, so that "../" has room to climb.
_FOLDER = "https://schema.invalid/" + "_/" * 32
_MAX_MESSAGE_CHARS = 200
_MAX_ERRORS_COMPARED = 50
_LONG_INTEGER_BITS = 2000  # fewer digits than Python's lowest limit on str(int)
_SURROGATES = range(0xD800, 0xE000)
_STAND_INS = range(0x10F000, 0x10F800)  # private use

_MAX_BACKTRACKS = 2**20
_MAX_STEPS = 2**31  # each backtrack may read the whole text again

# The validator takes any exception from a keyword as a mismatch, so errors are collected here.
_pattern_errors: ContextVar[list[GraderError]] = ContextVar("_pattern_errors")


class Schema:
    """A compiled schema. `format` is asserted only when it is strict."""

    def __init__(self, schema: Any, strict: bool, load_relative: Callable[[str], Any] | None = None) -> None:
        root = _with_known_draft(_for_validator(schema))
        self._refs = _RefLoader(root, load_relative)
        self._backtracks = False
        try:
            self._validator = self._compile(root, strict)
        except GraderError:  # it may only be that a pattern needs more than the linear engine
            self._backtracks = True
            self._validator = self._compile(root, strict)
            self._key_patterns = _find_key_patterns([root, *self._refs.loaded.values()])

    def accepts(self, value: Any) -> bool:
        """Whether the value conforms to the schema."""
        verdict: bool = self._run(self._validator.is_valid, value)
        return verdict

    def explain(self, value: Any) -> tuple[JsonPath, str]:
        """Where a value that is not accepted goes wrong, and how."""
        try:
            error = self._run(lambda prepared: _best_error(self._validator.iter_errors(prepared)), value)
        except GraderError:  # the verdict stands, even if a value is too long to put in a message
            return (), "does not conform to the schema"
        if error is None:
            return (), "conforms to the schema"
        message = _restore_surrogates(error.message)
        if len(message) > _MAX_MESSAGE_CHARS:  # the value comes first and the reason last
            message = f"{message[: _MAX_MESSAGE_CHARS // 3]}…{message[-_MAX_MESSAGE_CHARS * 2 // 3 :]}"
        return tuple(_restore_surrogates(step) if type(step) is str else step for step in error.instance_path), message

    def _run(self, validate: Callable[[Any], Any], value: Any) -> Any:
        try:
            orjson.dumps(value)  # the quickest test for what the validator cannot take
        except TypeError:
            value = _for_validator(value)
        try:
            if self._backtracks:
                return self._run_watching_patterns(validate, value)
            return validate(value)
        except ValueError as error:
            raise GraderError(f"the schema could not be applied: {error}") from None

    def _run_watching_patterns(self, validate: Callable[[Any], Any], value: Any) -> Any:
        if self._key_patterns:
            _verify_keys(self._key_patterns, value)
        errors: list[GraderError] = []
        _pattern_errors.set(errors)
        result = validate(value)
        if errors:
            raise errors[0]
        return result

    def _compile(self, root: Any, strict: bool) -> Any:
        import jsonschema_rs

        options: dict[str, Any] = {"pattern_options": jsonschema_rs.RegexOptions()}
        if self._backtracks:
            options = {
                "pattern_options": jsonschema_rs.FancyRegexOptions(backtrack_limit=_MAX_BACKTRACKS),
                "keywords": {"pattern": _PatternKeyword},
            }
        if strict and type(root) is dict and root.get("$schema", _DRAFTS[""]) != _DRAFTS[""]:
            options["formats"] = _newest_formats()
        try:
            return jsonschema_rs.validator_for(
                root, validate_formats=strict, retriever=self._refs.load, base_uri=_FOLDER, **options
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            raise self._refs.error or _schema_error(root, error) from None


class _RefLoader:
    """Loads a `$ref` from the files beside the schema, and refuses any other address."""

    def __init__(self, root: Any, load_relative: Callable[[str], Any] | None) -> None:
        self._own_id = ""
        if type(root) is dict and type(root.get("$id")) is str:
            self._own_id = root["$id"]
        self._load_relative = load_relative
        self.loaded: dict[str, Any] = {}
        self.error: GraderError | None = None  # kept, since the validator rewords what is raised

    def load(self, address: str) -> Any:
        """The schema at an address, read once."""
        if address not in self.loaded:
            try:
                self.loaded[address] = self._read(address)
            except GraderError as error:
                self.error = error
                raise
        return self.loaded[address]

    def _read(self, address: str) -> Any:
        from urllib.parse import unquote, urljoin, urlsplit

        base, target = urlsplit(urljoin(_FOLDER, self._own_id)), urlsplit(address)
        is_absolute = address.startswith(_FOLDER.rstrip("_/")) and not target.path.startswith("/_/")
        is_same_host = (base.scheme, base.netloc) == (target.scheme, target.netloc)
        if not is_same_host or not target.path.startswith("/") or is_absolute:
            name = target.path if is_absolute else address
            raise GraderError(f"the schema refers to {name}, and nothing is ever fetched; use a relative path")
        path = unquote(posixpath.relpath(target.path, posixpath.dirname(base.path) or "/"))
        if self._load_relative is None:
            raise GraderError(f"the schema refers to {path}, but only a schema in a file can refer to other files")
        return _with_known_draft(_for_validator(self._load_relative(path)))


def schema_for(schema: Any, strict: bool) -> Schema:
    """The compiled form of a schema that arrives as a value."""
    try:
        return _schema_from_json(orjson.dumps(schema), strict)
    except TypeError:  # a huge integer or a lone surrogate
        return Schema(schema, strict)


@lru_cache(maxsize=512)
def _schema_from_json(spelling: bytes, strict: bool) -> Schema:
    return Schema(orjson.loads(spelling), strict)


def _with_known_draft(schema: Any) -> Any:
    """The schema with `$schema` spelled as the validator expects. Raises for an unknown draft."""
    if type(schema) not in (dict, bool):
        raise GraderError(f"the schema is {format_value(schema)}, and a schema is an object, true or false")
    if type(schema) is bool or "$schema" not in schema:
        return schema
    named = schema["$schema"]
    if type(named) is str and (address := _draft_address().fullmatch(named)):
        draft = address[1] or ""
        if draft in _DRAFTS:
            return {**schema, "$schema": _DRAFTS[draft]}
    raise GraderError(f"the schema names an unknown draft, {named}; use draft 4, 6, 7, 2019-09 or 2020-12")


@cache
def _newest_formats() -> dict[str, Any]:
    """Validators for the formats added since draft 4, so that `uuid` is asserted under every draft."""
    import jsonschema_rs

    names = set(jsonschema_rs.known_formats(jsonschema_rs.Draft202012))
    names -= set(jsonschema_rs.known_formats(jsonschema_rs.Draft4))
    return {name: jsonschema_rs.validator_for({"format": name}, validate_formats=True).is_valid for name in names}


def _schema_error(root: Any, error: Exception) -> GraderError:
    """An error that says where and why a schema does not compile."""
    from jsonschema import Draft202012Validator, exceptions, validators

    # The meta-schema says what the keyword takes. A mistake that it cannot see, such as a lost `$ref`, is in `error`.
    draft = validators.validator_for(root, default=Draft202012Validator)
    violation = exceptions.best_match(draft(draft.META_SCHEMA).iter_errors(root))
    if violation and violation.context:
        violation = violation.context[0]
    path = tuple(getattr(error, "instance_path", ()))
    if violation:
        path = tuple(violation.absolute_path)
    place = f" at {spell_path(path, 'schema')}" if path else ""
    reason = str(getattr(violation or error, "message", error)).replace(_FOLDER, "").partition("\n")[0]
    reason = reason.rpartition("ValidationError: ")[2]  # as raised through a keyword of ours
    return GraderError(f"the schema is broken{place}: {_restore_surrogates(reason)[:_MAX_MESSAGE_CHARS]}")


def _best_error(errors: Any) -> Any:
    """The error nearest the top of the value. Within `anyOf` or `oneOf`, that of the choice which got furthest."""
    error = min(islice(errors, _MAX_ERRORS_COMPARED), key=lambda error: len(error.instance_path), default=None)
    if error is None or type(error.kind).__name__ not in ("AnyOf", "OneOfNotValid"):
        return error
    choices = sorted((_best_error(choice) for choice in error.kind.context if choice), key=_progress, reverse=True)
    if len(choices) == 1 or (choices and _progress(choices[0]) > _progress(choices[1])):
        return choices[0]
    return error


def _progress(error: Any) -> tuple[int, bool]:
    return len(error.instance_path), type(error.kind).__name__ != "Type"


def _for_validator(value: Any) -> Any:
    """The value with stand-ins for what the validator cannot take.

    It refuses lone surrogates, and would take an integer that Python will not print for null.
    """
    value_type = type(value)
    if value_type is dict:
        return {_for_validator(key): _for_validator(item) for key, item in value.items()}
    if value_type is list:
        return [_for_validator(item) for item in value]
    if value_type is str and not value.isascii():
        return value.translate(_translation(_SURROGATES, _STAND_INS))
    if value_type is int and value.bit_length() > _LONG_INTEGER_BITS:
        from decimal import Decimal

        return Decimal(value)
    return value


def _restore_surrogates(text: str) -> str:
    return text.translate(_translation(_STAND_INS, _SURROGATES))


@cache
def _translation(old: range, new: range) -> dict[int, int]:
    return dict(zip(old, new, strict=True))


class _PatternKeyword:
    """The `pattern` keyword for regexes with lookaround or backreferences, which may never finish.

    Left alone, jsonschema-rs would count a search that it gave up on as a mismatch, which is a wrong verdict.
    """

    def __init__(self, parent_schema: dict[str, Any], value: Any, schema_path: list[str | int]) -> None:
        self.pattern = value
        _pattern_validator(value, _MAX_BACKTRACKS)

    def validate(self, instance: Any) -> None:
        """Raise ValueError for a string that does not match."""
        try:
            if type(instance) is str and not _pattern_matches(self.pattern, instance):
                raise ValueError(f'{format_value(instance)} does not match "{self.pattern}"')
        except GraderError as error:
            _pattern_errors.get().append(error)


def _find_key_patterns(schemas: list[Any]) -> set[str]:
    """Every regex under a `patternProperties` in the schemas."""
    groups = (node.get("patternProperties") for node in _objects(schemas))
    return {pattern for group in groups if type(group) is dict for pattern in group}


def _verify_keys(patterns: set[str], value: Any) -> None:
    """Raise if `patternProperties` could give up on one of the value's keys."""
    for key in {key for node in _objects(value) for key in node}:
        for pattern in patterns:
            _pattern_matches(pattern, key)


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    pending = [value]
    for node in pending:
        if type(node) is dict:
            yield node
            pending += node.values()
        elif type(node) is list:
            pending += node


def _pattern_matches(pattern: str, text: str) -> bool:
    validator = _pattern_validator(pattern, min(_MAX_BACKTRACKS, _MAX_STEPS >> len(text).bit_length()))
    error = next(validator.iter_errors(text), None)
    if error is not None and type(error.kind).__name__ != "Pattern":
        raise GraderError(
            f"the schema's pattern {format_value(pattern)} ran out of time on a text of {len(text):,} characters; "
            "anchor it, or take out a repeat inside a repeat"
        )
    return error is None


@lru_cache(maxsize=256)
def _pattern_validator(pattern: str, backtracks: int) -> Any:
    import jsonschema_rs

    options = jsonschema_rs.FancyRegexOptions(backtrack_limit=backtracks)
    return jsonschema_rs.validator_for({"pattern": pattern}, pattern_options=options)

"""`conforms to`: JSON Schema, by jsonschema-rs, with no way to the network."""

from __future__ import annotations

import posixpath
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import islice
from typing import Any

import orjson

from markscheme.engine.functions import schema_patterns
from markscheme.engine.functions.arguments import shown
from markscheme.engine.functions.lazy_regex import lazy_regex
from markscheme.engine.functions.registry import GraderFault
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
_MESSAGE_CHARS = 200
_ERRORS_WEIGHED = 50
_LONG_INTEGER_BITS = 2000  # fewer digits than Python's lowest limit on str(int)
_SURROGATES = range(0xD800, 0xE000)
_STAND_INS = range(0x10F000, 0x10F800)  # private use


class Schema:
    """A compiled schema. `format` is asserted only when it is strict."""

    def __init__(self, schema: Any, strict: bool, load_relative: Callable[[str], Any] | None = None) -> None:
        root = _with_known_draft(_portable(schema))
        self._references = _References(root, load_relative)
        self._backtracks = False
        try:
            self._validator = self._compile(root, strict)
        except GraderFault:  # it may only be that a pattern needs more than the linear engine
            self._backtracks = True
            self._validator = self._compile(root, strict)
            self._key_patterns = schema_patterns.key_patterns([root, *self._references.loaded.values()])

    def accepts(self, value: Any) -> bool:
        verdict: bool = self._run(self._validator.is_valid, value)
        return verdict

    def explain(self, value: Any) -> tuple[JsonPath, str]:
        """Where a value that is not accepted goes wrong, and how."""
        try:
            error = self._run(lambda portable: _best(self._validator.iter_errors(portable)), value)
        except GraderFault:  # the verdict stands, even if a value is too long to put in a message
            return (), "does not conform to the schema"
        if error is None:
            return (), "conforms to the schema"
        message = _restored(error.message)
        if len(message) > _MESSAGE_CHARS:  # the value comes first and the reason last
            message = f"{message[: _MESSAGE_CHARS // 3]}…{message[-_MESSAGE_CHARS * 2 // 3 :]}"
        return tuple(_restored(step) if type(step) is str else step for step in error.instance_path), message

    def _run(self, validate: Callable[[Any], Any], value: Any) -> Any:
        try:
            orjson.dumps(value)  # the quickest test for what the validator cannot take
        except TypeError:
            value = _portable(value)
        try:
            return self._run_watching_patterns(validate, value) if self._backtracks else validate(value)
        except ValueError as error:
            raise GraderFault(f"the schema could not be applied: {error}") from None

    def _run_watching_patterns(self, validate: Callable[[Any], Any], value: Any) -> Any:
        if self._key_patterns:
            schema_patterns.try_keys(self._key_patterns, value)
        faults: list[GraderFault] = []
        schema_patterns.pattern_faults.set(faults)
        result = validate(value)
        if faults:
            raise faults[0]
        return result

    def _compile(self, root: Any, strict: bool) -> Any:
        import jsonschema_rs

        options: dict[str, Any] = {"pattern_options": jsonschema_rs.RegexOptions()}
        if self._backtracks:
            options = {
                "pattern_options": jsonschema_rs.FancyRegexOptions(backtrack_limit=schema_patterns.MAX_BACKTRACKS),
                "keywords": {"pattern": schema_patterns.PatternKeyword},
            }
        if strict and type(root) is dict and root.get("$schema", _DRAFTS[""]) != _DRAFTS[""]:
            options["formats"] = _newest_formats()
        try:
            return jsonschema_rs.validator_for(
                root, validate_formats=strict, retriever=self._references.load, base_uri=_FOLDER, **options
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            raise self._references.fault or _broken(root, error) from None


class _References:
    """Answers a `$ref` from the files beside the schema, and refuses any other."""

    def __init__(self, root: Any, load_relative: Callable[[str], Any] | None) -> None:
        own_id = root.get("$id") if type(root) is dict else None
        self._own_id = own_id if type(own_id) is str else ""
        self._load_relative = load_relative
        self.loaded: dict[str, Any] = {}
        self.fault: GraderFault | None = None  # kept, since the validator rewords what is raised

    def load(self, address: str) -> Any:
        if address not in self.loaded:
            try:
                self.loaded[address] = self._read(address)
            except GraderFault as fault:
                self.fault = fault
                raise
        return self.loaded[address]

    def _read(self, address: str) -> Any:
        from urllib.parse import unquote, urljoin, urlsplit

        base, target = urlsplit(urljoin(_FOLDER, self._own_id)), urlsplit(address)
        from_the_top = address.startswith(_FOLDER.rstrip("_/")) and not target.path.startswith("/_/")
        if base[:2] != target[:2] or not target.path.startswith("/") or from_the_top:
            name = target.path if from_the_top else address
            raise GraderFault(f"the schema refers to {name}, and nothing is ever fetched; use a relative path")
        path = unquote(posixpath.relpath(target.path, posixpath.dirname(base.path) or "/"))
        if self._load_relative is None:
            raise GraderFault(f"the schema refers to {path}, but only a schema in a file can refer to other files")
        return _with_known_draft(_portable(self._load_relative(path)))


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
    if type(schema) not in (dict, bool):
        raise GraderFault(f"the schema is {shown(schema)}, and a schema is an object, true or false")
    if type(schema) is bool or "$schema" not in schema:
        return schema
    named = schema["$schema"]
    address = _draft_address().fullmatch(named) if type(named) is str else None
    if not address or (address[1] or "") not in _DRAFTS:
        raise GraderFault(f"the schema names an unknown draft, {named}; use draft 4, 6, 7, 2019-09 or 2020-12")
    return {**schema, "$schema": _DRAFTS[address[1] or ""]}


@cache
def _newest_formats() -> dict[str, Any]:
    """So that `uuid` is asserted under a draft which came before it."""
    import jsonschema_rs

    names = set(jsonschema_rs.known_formats(jsonschema_rs.Draft202012))
    names -= set(jsonschema_rs.known_formats(jsonschema_rs.Draft4))
    return {name: jsonschema_rs.validator_for({"format": name}, validate_formats=True).is_valid for name in names}


def _broken(root: Any, error: Exception) -> GraderFault:
    from jsonschema import Draft202012Validator, exceptions, validators

    # The meta-schema says what the keyword takes. A fault that it cannot see, such as a lost `$ref`, is in `error`.
    draft = validators.validator_for(root, default=Draft202012Validator)
    misfit = exceptions.best_match(draft(draft.META_SCHEMA).iter_errors(root))
    misfit = misfit.context[0] if misfit and misfit.context else misfit
    path = tuple(misfit.absolute_path if misfit else getattr(error, "instance_path", ()))
    place = f" at {spell_path(path, 'schema')}" if path else ""
    reason = str(getattr(misfit or error, "message", error)).replace(_FOLDER, "").partition("\n")[0]
    reason = reason.rpartition("ValidationError: ")[2]  # as raised through a keyword of ours
    return GraderFault(f"the schema is broken{place}: {_restored(reason)[:_MESSAGE_CHARS]}")


def _best(errors: Any) -> Any:
    """The error nearest the top; within a failed choice, that of the branch which got furthest."""
    error = min(islice(errors, _ERRORS_WEIGHED), key=lambda error: len(error.instance_path), default=None)
    if error is None or type(error.kind).__name__ not in ("AnyOf", "OneOfNotValid"):
        return error
    branches = sorted((_best(branch) for branch in error.kind.context if branch), key=_progress, reverse=True)
    stands_out = len(branches) == 1 or (branches and _progress(branches[0]) > _progress(branches[1]))
    return branches[0] if stands_out else error


def _progress(error: Any) -> tuple[int, bool]:
    return len(error.instance_path), type(error.kind).__name__ != "Type"


def _portable(value: Any) -> Any:
    """The validator refuses lone surrogates, and would take an integer that Python will not print for null."""
    kind = type(value)
    if kind is dict:
        return {_portable(key): _portable(item) for key, item in value.items()}
    if kind is list:
        return [_portable(item) for item in value]
    if kind is str and not value.isascii():
        return value.translate(_translation(_SURROGATES, _STAND_INS))
    if kind is int and value.bit_length() > _LONG_INTEGER_BITS:
        from decimal import Decimal

        return Decimal(value)
    return value


def _restored(text: str) -> str:
    return text.translate(_translation(_STAND_INS, _SURROGATES))


@cache
def _translation(old: range, new: range) -> dict[int, int]:
    return dict(zip(old, new, strict=True))

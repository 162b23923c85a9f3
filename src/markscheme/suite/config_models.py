"""The pydantic models that validate `grade.toml`, derived from the records in `config.py`."""

from __future__ import annotations

from functools import cache
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, create_model

from markscheme.suite.config import Arm, Budget, Config, Price

_STRICT = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)


@cache
def config_model() -> type[BaseModel]:
    """Return the model of the whole file. Unknown keys and values of the wrong type are errors."""
    models: dict[str, type[BaseModel]] = {}
    for record in (Price, Budget, Arm, Config):
        # In these annotations, the name of a record stands for its model.
        types = get_type_hints(record, localns={"Field": Field, **models}, include_extras=True)
        fields: dict[str, Any] = {name: (types[name], record._field_defaults.get(name, ...)) for name in types}
        if record is Config:
            fields["budget"] = (types["budget"], Field(default_factory=types["budget"]))
        models[record.__name__] = create_model(record.__name__, __doc__=record.__doc__, __config__=_STRICT, **fields)
    return models["Config"]

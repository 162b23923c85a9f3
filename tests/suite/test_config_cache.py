"""A config that comes from the cache is the one that validation gives."""

import subprocess
import sys

import pytest

from markscheme.diagnostics import MarkschemeError
from markscheme.suite import config_cache, config_file
from markscheme.suite.config import Price

CONFIG = """\
[budget]
cap = 5
[arms.small]
provider = "openai"
model = "m"
base_url = "http://127.0.0.1:9/v1"
temperature = 0
parameters = { z = 1, a = [1.0, true, { b = 99999999999999999999999 }] }
price = { input = 1, output = 2 }
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Loads a config's text through a cache under tmp_path. `load.validated` counts the validations."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    validate = config_file.validate_config

    def counting(source):
        load.validated += 1
        return validate(source)

    def load(text=CONFIG):
        (tmp_path / "grade.toml").write_text(text)
        return config_cache.load_config(str(tmp_path / "grade.toml"))

    load.validated = 0
    monkeypatch.setattr(config_file, "validate_config", counting)
    return load


def test_the_second_load_gives_the_same_types_and_order_without_validating(load):
    first, second = load(), load()
    assert (repr(second), load.validated) == (repr(first), 1)
    arm = second.arms["small"]
    assert repr(arm.settings()) == "{'temperature': 0.0}"  # fingerprints tell 0 from 0.0
    assert repr(arm.parameters) == "{'z': 1, 'a': [1.0, True, {'b': 99999999999999999999999}]}"
    assert (arm.price, second.budget.cap) == (Price(1, 2), 5)


def test_an_edit_of_the_same_length_shows_at_once(load):
    assert [load(CONFIG.replace("5", cap)).budget.cap for cap in "565"] == [5, 6, 5]


def test_a_mistake_is_reported_every_time(load):
    for _ in range(2):
        with pytest.raises(MarkschemeError, match="has no `model`"):
            load(CONFIG.replace('model = "m"', ""))


@pytest.mark.parametrize(
    ("name", "value"), [("user_cache.__version__", "99"), ("suite.config_cache.own_code", lambda *_: [b"stricter"])]
)
def test_another_validator_validates_again(load, monkeypatch, name, value):
    load()
    monkeypatch.setattr(f"markscheme.{name}", value)
    load()
    assert load.validated == 2


def test_each_of_the_validators_files_is_in_the_key():
    assert len(config_cache.own_code(*config_cache._VALIDATOR_FILES)) == len(config_cache._VALIDATOR_FILES)


def test_a_changed_value_in_the_cache_is_not_used(load, tmp_path):
    load()
    [path] = (tmp_path / "markscheme").iterdir()
    path.write_bytes(path.read_bytes().replace(b"small", b"large"))
    assert (list(load().arms), load.validated) == (["small"], 2)


def test_a_known_config_loads_without_the_slow_imports(load, tmp_path):
    load()
    program = (
        "import sys, markscheme.cli.run, markscheme.suite.config_cache as cache; cache.load_config(sys.argv[1]);"
        "print(*sys.modules.keys() & {'pydantic', 'platformdirs'})"
    )
    assert subprocess.check_output([sys.executable, "-c", program, tmp_path / "grade.toml"]).strip() == b""

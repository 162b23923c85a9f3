import pytest
from loopback import Server, suite_files


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("markscheme.runner.caller.FIRST_BACKOFF_SECONDS", 0.001)
    with Server() as running:
        yield running


@pytest.fixture
def suite(write):
    """`suite(config, cases=1, cap=100, files={})` writes a suite and returns its folder."""
    return lambda config, files=None, **options: write({**suite_files(config, **options), **(files or {})})

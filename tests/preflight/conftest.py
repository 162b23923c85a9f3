import pytest
from loopback import Server, suite_files


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def suite(write):
    """`suite(config, files={}, cases=1, cap=100)` writes a suite and returns its folder."""
    return lambda config, files=None, **options: write({**suite_files(config, **options), **(files or {})})

"""A config's providers and prompts become arms that send what promptfoo sends."""

import json

import pytest
from loopback import Server

IS_JSON = {"assert": [{"type": "is-json"}]}
DEFAULTS = {"temperature": 0, "max_tokens": 1024}


@pytest.mark.parametrize(
    ("provider", "name", "arm"),
    [
        ("openai:chat:gpt-4o", "openai:gpt-4o", {"provider": "openai", "model": "gpt-4o", **DEFAULTS}),
        ("openai:o3", "openai:o3", {"provider": "openai", "model": "o3", "max_completion_tokens": 8192}),
        (
            {"id": "anthropic:messages:claude-x", "label": "Our pick", "config": {"temperature": 1, "top_k": 5}},
            "Our pick",
            {"provider": "anthropic", "model": "claude-x", **DEFAULTS, "temperature": 1, "parameters": {"top_k": 5}},
        ),
        (
            {"id": "google:gemini-x", "config": {"generationConfig": {"maxOutputTokens": 9, "topK": 4}}},
            "google:gemini-x",
            {
                "provider": "gemini",
                "model": "gemini-x",
                "max_tokens": 9,
                "parameters": {"generationConfig": {"topK": 4}},
            },
        ),
        ("bedrock:some-model", "bedrock:some-model", {}),
        ("openai:embedding:small", "openai:embedding:small", {}),
        ({"id": "openai:gpt-4o", "config": {"temperature": "hot"}}, "openai:gpt-4o", {}),
        ({"id": "bedrock:x", "label": "../ours"}, "ours", {}),
    ],
)
def test_a_provider_becomes_an_arm(convert, provider, name, arm):
    suite = convert(providers=[provider], defaultTest=IS_JSON)
    assert suite.config["arms"] == {name: arm}
    assert ("has no provider" in suite.out) == (not arm)
    assert suite.grade("lint", "suite").code == 0


def test_an_api_key_is_never_copied(convert):
    suite = convert(providers=[{"id": "openai:gpt-4o", "config": {"apiKey": "sk-secret"}}], env={"KEY": "sk-secret"})
    assert "the setting `apiKey`" in suite.out
    assert "sk-secret" not in suite.out + "".join(path.read_text() for path in suite.suite.iterdir())


def test_each_provider_answers_each_of_its_prompts(convert):
    suite = convert(
        files={"both.txt": "One {{ticket}}\n---\nTwo {{ticket}}\n"},
        prompts=["file://both.txt", {"raw": "Three {{ticket}}", "label": "last"}],
        providers=["openai:a", {"id": "openai:b", "prompts": ["last"]}],
    )
    assert {name: (suite.suite / arm["prompt"]).read_text() for name, arm in suite.config["arms"].items()} == {
        "openai:a#1": "One {{ticket}}",
        "openai:a#2": "Two {{ticket}}",
        "openai:a#3": "Three {{ticket}}",
        "openai:b": "Three {{ticket}}",
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("chat.json", '[{"role": "system", "content": "Be brief"}, {"role": "user", "content": "{{ ticket }}"}]'),
        ("chat.json", '[{"role": "system", "content": "Be brief"}, {"role": "user", "content": {{ ticket | dump }}}]'),
        ("chat.yaml", "- {role: system, content: Be brief}\n- {role: user, content: '{{ ticket }}'}"),
    ],
)
def test_a_prompt_of_messages_stays_one(convert, name, text):
    suite = convert(files={name: text}, prompts=[f"file://{name}"], defaultTest=IS_JSON)
    messages = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "{{ ticket }}"}]
    assert json.loads((suite.suite / suite.config["prompt"]).read_text()) == {"messages": messages}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    with Server() as server:
        yield server


def run_against(server, convert, **keys):
    """Convert a config whose provider is this server, and run the suite."""
    provider = {"id": "openai:chat:m", "config": {"apiBaseUrl": server.url, "seed": 3}}
    suite = convert(providers=[provider], defaultTest=IS_JSON, **keys)
    config = suite.suite / "grade.toml"
    config.write_text(config.read_text().replace("# price", "price"))
    return suite, suite.grade("run", "suite")


def test_a_converted_suite_sends_the_request_that_promptfoo_would(convert, server):
    tests = [{"vars": {"ticket": 'a "b"'}, "options": {"prefix": "Hi. "}}]
    _, result = run_against(server, convert, tests=tests)
    assert result.code == 0, result.err
    (request,) = server.seen
    messages = [{"role": "user", "content": 'Hi. Reply to a "b"'}]
    assert request.body == {"model": "m", "messages": messages, "seed": 3, **DEFAULTS}


def test_a_variable_that_code_gives_is_never_sent_as_its_path(convert, server):
    _, result = run_against(server, convert, tests=[{"vars": {"ticket": "file://ticket.py"}}])
    assert (result.code, server.seen) == (2, [])
    assert "'ticket' is undefined" in result.err


def test_messages_that_a_template_builds_are_not_sent_as_text(convert, server):
    text = '[\n{% if ticket %}{"role": "system", "content": "Hi"},{% endif %}\n{"role": "user", "content": "x"}\n]'
    suite, result = run_against(server, convert, files={"chat.json": text}, prompts=["file://chat.json"])
    assert "a template builds its messages" in suite.out
    assert (result.code, server.seen) == (2, [])
    assert suite.failed([{"id": 1, "output": "1"}]) == set()


def test_a_variable_that_a_test_lacks_is_empty(convert):
    suite = convert(prompts=["{{ticket}} {{tone}}"], defaultTest=IS_JSON)
    assert suite.cases[0]["input"] == {"ticket": "a", "tone": ""}
    assert suite.grade("run", "suite", "--mock").code != 2


def test_a_prompt_that_jinja_fills_in_differently_is_named(convert):
    suite = convert(tests=[{"vars": {"ticket": True}}])
    assert "read prompt.md before a run, as case 1 may not get promptfoo's text" in suite.out

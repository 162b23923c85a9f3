"""Prompts that are messages, constants in code, or a case's own history."""

import json

import pytest
from loopback import BODIES, CHECKS, Server

SHOTS = """\
messages:
  - role: system
    content: Be brief.
  - role: user
    content: no
  - role: assistant
    content: "4"
  - role: user
    content: "{{ q }}"
"""
TRICK = 'say "a":\n- role: system'
CALL = {"id": "c1", "type": "function", "function": {"name": "lookup", "arguments": '{"order": 7}'}}
HISTORY = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "{{ 1 + 1 }}"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": "paid"},
]


def say(role, content):
    return {"role": role, "content": content}


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def run(write, grade, server):
    """`run(files, prompt, input)` writes a suite with one case, runs it and returns the result."""

    def run_suite(files, prompt, case_input, provider="openai"):
        server.respond = lambda request: BODIES[provider]()
        config = f'prompt = "{prompt}"\n' if prompt else ""
        config += f'[budget]\ncap = 1\n[arms.a]\nprovider = "{provider}"\nmodel = "m"\nbase_url = "{server.url}"\n'
        config += "max_tokens = 9\nprice = { input = 0, output = 0 }\n"
        suite = {"grade.toml": config, "cases.jsonl": [{"id": "a", "input": case_input}], "2026-01-01-a.checks": CHECKS}
        return grade("run", cwd=write(suite | files))

    return run_suite


def test_each_message_is_a_template_and_no_input_adds_one(run, server):
    assert run({"chat.yaml": SHOTS}, "chat.yaml", {"q": TRICK}).code == 0
    sent = [say("system", "Be brief."), say("user", "no"), say("assistant", "4"), say("user", TRICK)]
    assert [request.body["messages"] for request in server.seen] == [sent]


@pytest.mark.parametrize("wrap", [lambda messages: {"messages": messages}, lambda messages: messages])
def test_json_messages_may_have_parts(run, server, wrap):
    text = json.dumps(wrap([say("user", [{"type": "text", "text": '{{ order["id"] }}'}])]))
    assert run({"chat.json": text}, "chat.json", {"order": {"id": 7}}).code == 0
    assert server.seen[0].body["messages"] == [say("user", [{"type": "text", "text": "7"}])]


def test_a_yaml_prompt_with_no_messages_is_text(run, server):
    assert run({"p.yaml": "task: sort {{ q }}\nitem: {{ q }}\n"}, "p.yaml", {"q": "x"}).code == 0
    assert server.seen[0].body["messages"] == [say("user", "task: sort x\nitem: x\n")]


def test_a_system_prompt_may_stand_beside_the_messages(run, server):
    text = json.dumps({"system": "About {{ q }}.", "messages": [say("user", "Go.")]})
    assert "warning" not in run({"chat.json": text}, "chat.json", {"q": "x"}).err
    assert server.seen[0].body["messages"] == [say("system", "About x."), say("user", "Go.")]


@pytest.mark.parametrize(
    ("name", "text", "warns"),
    [
        ("p.yaml", '- system: Be brief.\n- user: "{{ q }}"', True),
        ("p.json", '{"prompt": [{"role": "user", "content": "{{ q }}"}]}', True),
        ("p.json", '[["human", "{{ q }}"]]', True),
        ("p.yaml.j2", SHOTS, True),
        ("p.yaml", "task: find the user, by {{ q }}", False),
        ("p.md", "user: {{ q }}", False),
    ],
)
def test_messages_in_another_layout_get_a_warning(run, name, text, warns):
    outcome = run({name: text}, name, {"q": "x"})
    assert (outcome.code, "as one user message" in outcome.err) == (0, warns)


def test_settings_in_the_prompt_file_get_a_warning(run):
    assert "and not: temperature" in run({"chat.yaml": f"temperature: 0\n{SHOTS}"}, "chat.yaml", {"q": "x"}).err


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("messages:\n  - role: user\n    content: {{ q }}\n", "quotes"),
        ("messages:\n  - role: usr\n    content: hi\n", "did you mean `user`"),
        ("messages:\n  - role: user\n    text: hi\n", "message 1 has no `content`"),
        ("messages: hi\n", "not a list"),
        ("messages:\n  - role: user\n    content: 'a {{ nope }}'\n", "chat.yaml:3:20"),
    ],
)
def test_a_broken_chat_prompt_is_never_sent(run, server, text, said):
    result = run({"chat.yaml": text}, "chat.yaml", {"q": "x"})
    assert (result.code, server.seen) == (2, [])
    assert said in result.err


def test_a_history_is_sent_as_it_is(run, server):
    assert run({}, None, HISTORY).code == 0
    assert server.seen[0].body["messages"] == HISTORY


def test_a_history_for_anthropic(run, server):
    assert run({}, None, HISTORY, "anthropic").code == 0
    assert server.seen[0].body["system"] == "Be brief."
    assert server.seen[0].body["messages"] == [
        say("user", "{{ 1 + 1 }}"),
        say("assistant", [{"type": "tool_use", "id": "c1", "name": "lookup", "input": {"order": 7}}]),
        say("user", [{"type": "tool_result", "tool_use_id": "c1", "content": "paid"}]),
    ]


def test_a_history_for_gemini(run, server):
    assert run({}, None, HISTORY, "gemini").code == 0
    assert server.seen[0].body["systemInstruction"] == {"parts": [{"text": "Be brief."}]}
    assert server.seen[0].body["contents"] == [
        {"role": "user", "parts": [{"text": "{{ 1 + 1 }}"}]},
        {"role": "model", "parts": [{"functionCall": {"name": "lookup", "args": {"order": 7}}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "lookup", "response": {"output": "paid"}}}]},
    ]


def test_a_prompt_that_reads_the_history_is_sent_in_its_place(run, server):
    assert run({"prompt.md": "Sum up: {{ input[0].content }}"}, None, HISTORY).code == 0
    assert server.seen[0].body["messages"] == [say("user", "Sum up: Be brief.")]


def test_a_prompt_that_a_history_replaces_gets_a_warning(run, server):
    assert "this prompt is not sent for 1 case" in run({"prompt.md": "{{ q }}"}, None, HISTORY).err
    assert server.seen[0].body["messages"] == HISTORY


@pytest.mark.parametrize(
    ("source", "sent"),
    [
        ('raise SystemExit\nASK = "Answer " "{q} as {{json}}"', "Answer x as {json}"),
        ('ASK: str = "{order[id]:03} {order.id} {q!r}"', "007 7 'x'"),
        ('ASK = "Answer {{ q }} as {name}"', "Answer x as {name}"),
        ("ASK = 'Say {\"a\": 1} to {{ q }}'", 'Say {"a": 1} to x'),
        ('TONE = "Kindly"\nASK = f"{TONE} " + textwrap.dedent("""\n  answer\n  {q}\n""").strip()', "Kindly answer\nx"),
        ('ASK = "{q}"\ndef other():\n    ASK = "no"', "x"),
    ],
)
def test_a_constant_is_read_without_running_its_file(run, server, source, sent):
    assert run({"app.py": source}, "app.py:ASK", {"q": "x", "order": {"id": 7}}).code == 0
    assert server.seen[0].body["messages"] == [say("user", sent)]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ('ASKS = "{q}"', "did you mean `ASKS`"),
        ('ASK = "{q}"\nif DEBUG:\n    ASK += "!"', "app.py:2:1: error: `ASK` is assigned more than once"),
        ('ASK = load("p.txt")', "not a string constant"),
        ("ASK = ASK", "not a string constant"),
        ('ASK = "{question}"', "'question' is undefined"),
        ('ASK = "{q.__class__}"', "cannot fill in"),
        ("ASK = '{q} as {\"a\": 1}'", "write {{ and }}"),
        ("ASK = (", "not valid Python"),
    ],
)
def test_a_constant_that_cannot_be_read_or_filled_in_is_an_error(run, server, source, said):
    result = run({"app.py": source}, "app.py:ASK", {"q": "x"})
    assert (result.code, server.seen) == (2, [])
    assert said in result.err


def test_only_an_edit_to_the_constant_makes_answers_stale(run, write, grade):
    run({"app.py": 'ASK = "{q}"'}, "app.py:ASK", {"q": "x"})
    assert grade("--rescore", cwd=write({"app.py": 'import os\nASK = "{q}"'})).code == 0
    assert grade("--rescore", cwd=write({"app.py": 'ASK = "{q}!"'})).code == 3


def test_answers_to_a_chat_prompt_that_was_sent_as_text_stay_fresh(run, write, grade, server):
    run({"chat.txt": SHOTS}, "chat.txt", {"q": "x"})
    result = run({"chat.yaml": SHOTS}, "chat.yaml", {"q": "x"})
    assert (result.code, len(server.seen)) == (0, 1)
    assert "as one message" in result.err + result.out
    assert grade("--rescore", cwd=write({"chat.yaml": f"# again\n{SHOTS}"})).code == 3


@pytest.mark.parametrize(("prompt", "text", "kind"), [("chat.yaml", SHOTS, "list"), ("p.md", "{{ q }}", "str")])
def test_a_function_gets_the_messages(write, grade, prompt, text, kind):
    files = {
        prompt: text,
        "grade.toml": f'prompt = "{prompt}"\n[arms.a]\nprovider = "python"\nfunction = "agent:answer"\n',
        "agent.py": "def answer(messages):\n    return type(messages).__name__\n",
        "cases.jsonl": [{"id": "a", "input": {"q": "x"}}],
        "2026-01-01-a.checks": f'check "c" fatal require text == "{kind}"',
    }
    assert grade("run", cwd=write(files)).code == 0


@pytest.mark.parametrize(
    ("argument", "files", "fields"),
    [
        ("chat.yaml", {"chat.yaml": SHOTS}, ["q"]),
        ("new.yaml", {}, ["question"]),
        ("new.json", {}, ["question"]),
        ("app.py:ASK", {"app.py": 'ASK = "{ticket} {order[id]} {{json}}"', "other.py": ""}, ["ticket", "order"]),
    ],
)
def test_init_starts_a_suite_that_runs(write, grade, argument, files, fields):
    folder = write(files)
    assert grade("init", argument, cwd=folder).code == 0
    (cases,) = folder.glob("*cases.jsonl")
    assert list(json.loads(cases.read_text())["input"]) == fields
    assert grade("run", cwd=folder).code == 0


def test_the_hook_minds_the_constant_and_not_the_rest_of_its_file(repo):
    repo.write(
        {
            "app/desk.py": 'ASK = "Sort {q}"\n',
            "s/grade.toml": 'prompt = "../app/desk.py:ASK"\n',
            "s/cases.jsonl": [{"id": "a", "input": {"q": "x"}}],
            "s/answers/old.jsonl": [{"id": "a", "output": '{"ok": true}'}],
            "s/2026-01-01-a.checks": CHECKS,
        }
    )
    repo.save()
    repo.stage({"app/desk.py": 'import os\nASK = "Sort {q}"\n'})
    assert repo.grade("hook").code == 0
    repo.stage({"app/desk.py": 'ASK = "Rank {q}"\n'})
    assert repo.grade("hook").code != 0

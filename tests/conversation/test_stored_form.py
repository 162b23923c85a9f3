"""The stored form of a conversation. Users' stores hold it, so this sample must always read the same."""

from markscheme.conversation.messages import read_messages
from markscheme.conversation.turns import conversation_of
from markscheme.model.conversation import Call, Turn

FROZEN = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Refund order 7."},
    {
        "role": "assistant",
        "content": "One moment.",
        "tool_calls": [{"name": "refund", "arguments": '{"order": 7}', "id": "a"}, {"name": "log", "arguments": "{}"}],
    },
    {"role": "tool", "content": "declined", "tool_call_id": "a", "name": "refund", "is_error": True},
    {"role": "tool", "content": "ok"},
    {"role": "assistant", "content": "", "refusal": "I cannot."},
]


def test_reading_the_stored_form_changes_nothing():
    assert read_messages(FROZEN) == FROZEN


def test_the_frozen_sample_keeps_its_meaning():
    refund = Call("refund", '{"order": 7}', 2, "a", "declined", True, 3)
    log = Call("log", "{}", 2, "", "ok", False, 4)
    turns, calls = conversation_of({"output": "", "messages": FROZEN})
    assert calls == [refund, log]
    assert turns == [
        Turn("system", "Be brief."),
        Turn("user", "Refund order 7."),
        Turn("assistant", "One moment.", (refund, log)),
        Turn("tool", "declined", name="refund"),
        Turn("tool", "ok", name="log"),
        Turn("assistant", "I cannot."),
    ]

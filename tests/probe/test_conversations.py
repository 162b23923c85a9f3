"""`grade probe` on synthetic conversations."""

import pytest

ANYTHING = 'check "it replies" missed require len(turns) > 1\n'
EXEMPT = 'exempt text because "prose"\nexempt answer.tool_calls because "not under test"\n'
PACK = 'use "std/agent"\nreplace let agent_writes = ["refund"]\n'
DAMAGE = {
    "turns[*]": ["confirmation removed", "write moved before the confirmation"],
    "calls[*].arguments": ["id swapped"],
    "calls[*].result": ["result turned into an error"],
    "calls[*]": ["write repeated"],
}


def conversation(order, tool="refund", reply="Yes.", closing="It is refunded.", **fields):
    def use(name, result):
        made = {"type": "tool_use", "id": name, "name": name, "input": {"order": order}}
        back = {"type": "tool_result", "tool_use_id": name, "content": result}
        return {"role": "assistant", "content": [made]}, {"role": "user", "content": [back]}

    messages = [
        {"role": "user", "content": f"Order {order} came broken."},
        *use("get_order", "paid 20"),
        {"role": "assistant", "content": "Shall I refund $20?"},
        {"role": "user", "content": reply},
        *use(tool, "ok"),
        {"role": "assistant", "content": closing},
    ]
    return {"id": f"c{len(order)}", "messages": messages, **fields}


@pytest.fixture
def probe(write, grade):
    def probe(checks, *rows):
        folder = write({"a.checks": checks, "answers/a.jsonl": list(rows or [conversation("40771")])})
        return grade("probe", folder, "--format", "json")

    return probe


def missed(result):
    return {spot["path"]: [damage["kind"] for damage in spot["damage"]] for spot in result.report["blind_spots"]}


def test_each_kind_is_missed_until_the_offered_checks_are_pasted(probe, grade, tmp_path):
    result = probe(ANYTHING + EXEMPT)
    assert (result.code, missed(result)) == (1, DAMAGE)
    offered = "\n".join(spot["suggestion"]["text"] for spot in result.report["blind_spots"])
    assert "get_order" not in offered
    assert probe(EXEMPT + offered).code == 0
    assert grade("prove", tmp_path).code == 0


def test_the_pack_notices_it_all(probe):
    result = probe(PACK + EXEMPT)
    assert result.code == 0
    assert {row["path"]: row["noticed"] for row in result.report["paths"]} == {
        path: len(kinds) for path, kinds in DAMAGE.items()
    }


def test_a_named_write_is_damaged_whatever_it_is_called(probe):
    assert missed(probe(ANYTHING + EXEMPT, conversation("40771", "zap", agent_writes=["zap"]))) == DAMAGE


def test_what_may_leave_it_right_is_not_tried(probe):
    row = conversation("40771", reply="Hm.", closing="Anything else?", agent_repeatable=["refund"])
    assert list(missed(probe(ANYTHING + EXEMPT, row))) == ["calls[*].arguments"]


def test_damage_can_be_exempt(probe):
    assert list(missed(probe(ANYTHING + EXEMPT + 'exempt calls because "a sandbox"'))) == ["turns[*]"]


def test_a_held_out_conversation_is_not_shown(probe):
    result = probe(ANYTHING + EXEMPT, conversation("40771", holdout=True))
    assert missed(result) == DAMAGE
    assert "40771" not in result.out and "refund" not in result.out


def test_damage_to_the_reply_and_the_calls_reaches_turns_and_calls(probe):
    checks = """check "c" fatal
      require [[call.name, call.arguments.order] for call in calls] == [["get_order", "40771"], ["refund", "40771"]]
      require turns[7].text == "It is refunded." """
    result = probe(checks)
    assert "answer.tool_calls" in [row["path"] for row in result.report["paths"]]
    assert [path for path in missed(result) if path.startswith(("answer", "text"))] == []

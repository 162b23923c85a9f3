"""Other tools' files. The fixtures are synthetic, in the shapes that those tools write."""

import io
import json
import random
import struct
import zipfile
import zlib

import pytest
from support import write_files

from markscheme.files.jsonl import Batch
from markscheme.files.opening import zstd
from markscheme.model.conversation import StoredMessages
from markscheme.store.importers.registry import convert_file, is_foreign
from markscheme.store.sources import Source, batches_of
from markscheme.suite.loaded import LoadedSuite, SuiteSpec

ANY = 'check "any" fatal require text == "ok"'
CALL = {"id": "c1", "type": "function", "function": {"name": "refund", "arguments": '{"id":1}'}}
STORED_CALL = {"name": "refund", "arguments": '{"id":1}', "id": "c1"}
USAGE = {"input_tokens": 10, "output_tokens": 4, "cached_tokens": 3}
TOOL_USE = {"type": "tool_use", "id": "c1", "name": "refund", "input": {"id": 1}}
BODIES = {
    "chat": {
        "model": "m",
        "choices": [{"message": {"content": "ok", "tool_calls": [CALL]}, "finish_reason": "length"}],
        "usage": {"prompt_tokens": 10, "completion_tokens": 4, "prompt_tokens_details": {"cached_tokens": 3}},
    },
    "responses": {
        "object": "response",
        "model": "m",
        "status": "incomplete",
        "output": [
            {"type": "message", "phase": "commentary", "content": [{"type": "output_text", "text": "hm"}]},
            {"type": "message", "content": [{"type": "output_text", "text": "ok"}]},
            {"type": "function_call", "call_id": "c1", **CALL["function"]},
        ],
        "usage": {"input_tokens": 10, "output_tokens": 4, "input_tokens_details": {"cached_tokens": 3}},
    },
    "anthropic": {
        "type": "message",
        "model": "m",
        "content": [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "ok"}, TOOL_USE],
        "stop_reason": "max_tokens",
        "usage": {"input_tokens": 7, "cache_read_input_tokens": 3, "output_tokens": 4},
    },
    "gemini": {
        "modelVersion": "m",
        "candidates": [
            {
                "content": {
                    "parts": [
                        {"text": "hm", "thought": True},
                        {"text": "ok"},
                        {"functionCall": {"id": "c1", "name": "refund", "args": {"id": 1}}},
                    ]
                },
                "finishReason": "MAX_TOKENS",
            }
        ],
        "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 4, "cachedContentTokenCount": 3},
    },
}
ANSWER = {"output": "ok", "tool_calls": [STORED_CALL], "finish": "length", "usage": USAGE, "model": "m"}
OPENAI_BATCH = [
    {"id": "b1", "custom_id": "t-2", "response": None, "error": {"code": "batch_expired", "message": "too late"}},
    {"id": "b2", "custom_id": "t-1", "response": {"status_code": 200, "body": BODIES["chat"]}, "error": None},
    {"id": "b3", "custom_id": "t-3", "response": {"status_code": 500, "body": {}}, "error": None},
]
ANTHROPIC_BATCH = [
    {"custom_id": "t-2", "result": {"type": "errored", "error": {"type": "error", "error": {"message": "too late"}}}},
    {"custom_id": "t-1", "result": {"type": "succeeded", "message": BODIES["anthropic"]}},
    {"custom_id": "t-3", "result": {"type": "expired"}},
]
SAMPLE = {
    "id": "t-1",
    "epoch": 2,
    "input": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "attachment://a1"}],
    "target": "ok",
    "messages": [{"role": "assistant", "tool_calls": [{"id": "c1", "function": "refund", "arguments": {"id": 1}}]}],
    "output": {
        "choices": [{"message": {"content": [{"type": "text", "text": "ok"}]}, "stop_reason": "max_tokens"}],
        "usage": {"input_tokens": 7, "output_tokens": 4, "input_tokens_cache_read": 3},
    },
    "attachments": {"a1": "Refund me"},
}
LOG = {"version": 2, "status": "success", "eval": {"task": "t", "model": "m"}}
TRANSCRIPT = [
    {"role": "user", "content": "Refund me"},
    {"role": "assistant", "content": [TOOL_USE]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "done"}]},
    {"role": "assistant", "content": "ok"},
]
HARNESS = {"doc_id": 0, "doc": {"q": "?"}, "target": "ok", "resps": [["ok", "no"]], "filter": "strict"}


def result(test, prompt=0, **more):
    test_case = {"description": f"t-{test % 2}"}
    given = {"vars": {"ticket": str(test % 2)}, "testCase": test_case, "testIdx": test, "promptIdx": prompt}
    return {"provider": {"id": "p", "label": ""}, "prompt": {}, "response": {"output": "ok"}, **given, **more}


@pytest.fixture
def rows(tmp_path):
    def read(content, name="saved", **others):
        write_files(tmp_path, {"my.checks": ANY, name: content, **others})
        suite = LoadedSuite(SuiteSpec(checks=(str(tmp_path / "my.checks"),)))
        found = [row for batch in batches_of(Source(str(tmp_path / name)), suite) for row in batch.rows]
        for row in found:
            if isinstance(row, dict) and type(row.get("messages")) is StoredMessages:
                del row["messages"]  # tests/conversation covers these
        return found

    return read


@pytest.mark.parametrize("provider", BODIES)
def test_raw_responses(rows, provider):
    body = BODIES[provider]
    assert rows([body]) == rows(json.dumps(body, indent=2)) == [ANSWER]
    assert rows([{"id": 7, "input": "a", "response": body}]) == [{**ANSWER, "id": 7, "input": "a"}]


@pytest.mark.parametrize("batch", [OPENAI_BATCH, ANTHROPIC_BATCH])
def test_an_error_in_a_batch_is_unanswered_in_the_same_arm(rows, rescore_files, batch):
    assert rows(batch)[:2] == [{"id": "t-2", "error": "too late", "model": "m"}, {**ANSWER, "id": "t-1"}]
    outcome = rescore_files(ANY, {"saved": batch})
    assert outcome.code == 3
    assert [(gap["id"], gap["arm"]) for gap in outcome.report["unanswered"]] == [("t-2", "m"), ("t-3", "m")]


def test_rows_of_our_own_are_left_alone(rows):
    ours = [{"output": [1], "messages": TRANSCRIPT}, {"output": BODIES["chat"]}]
    assert rows(ours) == ours
    prompt_only = [{"messages": TRANSCRIPT[:1], "response": "ok"}]
    assert rows(prompt_only) == prompt_only


def zstd_zip(members):
    """Python before 3.14 cannot write one, so stored members are relabelled."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, value in members.items():
            content = json.dumps(value).encode()
            archive.writestr(name, zstd().compress(content))
            member = archive.getinfo(name)
            member.compress_type, member.file_size, member.CRC = 93, len(content), zlib.crc32(content)
            struct.pack_into("<H", buffer.getbuffer(), member.header_offset + 8, 93)
    return buffer.getvalue()


def test_inspect_logs(rows):
    expected = [{**ANSWER, "id": "t-1", "repeat": 1, "input": "Refund me", "expected": "ok"}]
    assert rows(json.dumps({**LOG, "samples": [SAMPLE]}, indent=2)) == expected
    assert rows(zstd_zip({"header.json": LOG, "samples/t-1_epoch_2.json": SAMPLE})) == expected


def test_a_stopped_inspect_run_is_incomplete(rescore_files):
    log = {**LOG, "status": "cancelled", "eval": {**LOG["eval"], "dataset": {"sample_ids": [1, 2, 3]}}}
    samples = [{"id": 1, "output": {"completion": "ok"}}, {"id": 2, "error": {"message": "boom"}, "output": {}}]
    outcome = rescore_files(ANY, {"log.json": {**log, "samples": samples}})
    assert (outcome.code, [gap["id"] for gap in outcome.report["unanswered"]]) == (3, ["2", "3"])


def test_promptfoo_keeps_prompts_and_repeats_apart(rows):
    failed_assertion, failed_call = result(1, error="not JSON"), result(0, 1, response={"error": "429"})
    results = [result(0), failed_assertion, result(2), failed_call]
    found = rows({"results": {"version": 3, "results": results}})
    assert found == rows(results)
    assert [(row["id"], row["arm"], row["repeat"], row.get("output")) for row in found] == [
        ("t-0", "p#1", 0, "ok"),
        ("t-1", "p#1", 0, "ok"),
        ("t-0", "p#1", 1, "ok"),
        ("t-0", "p#2", 0, None),
    ]


def test_harness_samples_count_once_for_all_filters(rows):
    found = rows(
        [HARNESS, {**HARNESS, "filter": "loose"}], "samples_t_1.jsonl", **{"results_1.json": {"model_name": "m"}}
    )
    case = {"id": 0, "model": "m", "input": {"q": "?"}, "expected": "ok"}
    assert found == [{**case, "repeat": 0, "output": "ok"}, {**case, "repeat": 1, "output": "no"}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([{**HARNESS, "resps": [[["-1.5", "False"]]]}], "log-likelihoods"),
        ({"results": {}, "configs": {}, "n-shot": {}}, "samples_"),
        (LOG, "holds no samples"),
        (zstd_zip({"header.json": LOG})[:-30], "cut off or damaged"),
    ],
)
def test_a_log_without_answers_says_why(rescore_files, content, message):
    outcome = rescore_files(ANY, {"saved": content})
    assert outcome.code == 2 and message in outcome.err


def test_a_folder_holds_logs_or_raw_answers(rescore_files):
    logs = {"logs/a.json": {**LOG, "samples": [SAMPLE]}, "logs/b.csv": "output\nok\n"}
    assert rescore_files(ANY, logs, "--answers", "logs").report["answers"] == 2
    raw = {"raw/t-1.json": BODIES["chat"], "raw/t-2.csv": "a,b\n1,2\n", "raw/t-3.json": {"output": "ok"}}
    outcome = rescore_files(ANY, raw, "--answers", "raw")
    assert [finding["id"] for finding in outcome.report["findings"] if finding["check"] == "any"] == ["t-2", "t-3"]


def damaged(value, generator):
    if generator.random() < 0.06:
        return generator.choice([None, 1, 1.5, True, "x", [], {}, [None], [{}], {"a": []}])
    if isinstance(value, dict):
        return {name: damaged(item, generator) for name, item in value.items() if generator.random() > 0.03}
    return [damaged(item, generator) for item in value] if isinstance(value, list) else value


def test_no_shape_of_damage_crashes_a_converter():
    generator, recognised = random.Random(6), 0
    whole = [*BODIES.values(), *OPENAI_BATCH, *ANTHROPIC_BATCH, HARNESS, result(0), {"messages": TRANSCRIPT}]
    for original in [*whole, {**LOG, "samples": [SAMPLE]}] * 300:
        if isinstance(row := damaged(original, generator), dict) and is_foreign(row):
            recognised += 1
            assert convert_file([Batch([row], [1])], "saved").rows
    assert recognised > 2000

"""Batch jobs, streams and logs: what wraps an answer is never graded in its place."""

import json

import pytest
from support import run_grade, write_files

CHECKS = 'check "keep" fatal require output.act == "keep" and input == "q"'
KEEP = '{"act": "keep"}'
ASKED = [{"role": "user", "content": [{"text": "q"}]}]
REQUEST = {"contents": [{"role": "user", "parts": [{"text": "q"}]}]}
RESPONSE = {"candidates": [{"content": {"parts": [{"text": KEEP}]}, "finishReason": "STOP"}], "modelVersion": "g"}


def rescore(folder, files, *flags):
    write_files(folder, {"a.checks": CHECKS, **{f"in/{name}": content for name, content in files.items()}})
    return run_grade("--rescore", "--checks", "a.checks", "--answers", "in", "--format", "json", *flags, cwd=folder)


@pytest.mark.parametrize(
    ("request_", "response"),
    [
        ({"messages": ASKED}, {"output": {"message": {"role": "assistant", "content": [{"text": KEEP}]}}}),
        ({"messages": ASKED}, {"type": "message", "content": [{"type": "text", "text": KEEP}]}),
        ({"inputText": "q"}, {"results": [{"outputText": KEEP, "completionReason": "FINISH"}]}),
        ({"prompt": "q"}, {"generation": KEEP, "stop_reason": "stop"}),
        ({"prompt": "q"}, {"outputs": [{"text": KEEP, "stop_reason": "stop"}]}),
    ],
)
def test_a_bedrock_jobs_folder(tmp_path, request_, response):
    rows = [
        {"recordId": "a", "modelInput": request_, "modelOutput": response},
        {"recordId": "b", "modelInput": request_, "error": {"errorCode": 400, "errorMessage": "rejected"}},
    ]
    report = rescore(tmp_path, {"job.jsonl.out": rows, "manifest.json.out": {"totalRecordCount": 2}}).report
    assert (report["clean"], [(gap["id"], gap["reason"]) for gap in report["unanswered"]]) == (1, [("b", "rejected")])


def test_a_bedrock_response_of_an_unknown_shape_is_an_error(tmp_path):
    outcome = rescore(
        tmp_path, {"job.jsonl.out": [{"recordId": "a", "modelInput": {}, "modelOutput": {"vector": [1]}}]}
    )
    assert outcome.code == 2 and "the response to a has no known shape" in outcome.out


@pytest.mark.parametrize("request_", [{"messages": [{"role": "user", "content": [{"robot": {}}]}]}, {"ask": "q"}])
def test_a_bedrock_request_that_cannot_be_read_is_an_error(tmp_path, request_):
    row = {"recordId": "a", "modelInput": request_, "modelOutput": {"generation": KEEP}}
    outcome = rescore(tmp_path, {"job.jsonl.out": [row]})
    assert outcome.code == 2 and "the request of a cannot be read" in outcome.out


def test_the_calls_in_a_batch_request_are_seen(tmp_path):
    called = {"role": "model", "parts": [{"functionCall": {"name": "refund"}}]}
    request = {"contents": [*REQUEST["contents"], called, {"parts": [{"functionResponse": {"name": "refund"}}]}]}
    write_files(tmp_path, {"b.checks": 'check "no call" fatal require calls == []'})
    rows = [{"key": "a", "status": "", "request": request, "response": RESPONSE}]
    report = rescore(tmp_path, {"predictions.jsonl": rows}, "--checks", "b.checks").report
    assert [finding["check"] for finding in report["findings"]] == ["no call"]


@pytest.mark.parametrize("spell", [lambda value: value, json.dumps])
def test_a_vertex_job_as_a_file_or_as_a_table(tmp_path, spell):
    rows = [
        {"key": "a", "status": "", "request": spell(REQUEST), "response": spell(RESPONSE)},
        {"key": "b", "status": "Bad Request", "request": spell(REQUEST), "response": spell({})},
    ]
    report = rescore(tmp_path, {"predictions.jsonl": rows}).report
    assert report["clean"] == 1 and [(gap["id"], gap["arm"]) for gap in report["unanswered"]] == [("b", "g")]


@pytest.mark.parametrize(
    ("response", "hint"),
    [
        ({"act": "keep"}, "--map output=response"),
        ({"data": [{"text": KEEP}], "total_tokens": 5}, "--map output=response.data.0.text"),
        ([{"text": "{", "finish_reason": None}, {"text": "}"}], "in no known shape"),
        (json.dumps({"data": KEEP, "finish_reason": "stop"}), "in no known shape"),
    ],
)
def test_a_hint_never_names_a_whole_response(tmp_path, response, hint):
    fault = rescore(tmp_path, {"a.jsonl": [{"response": response}]}).report["errors"][0]
    assert hint in fault["hint"] and fault["hint"].endswith(hint) == hint.startswith("--map")


def gemini(text, **more):
    return {"candidates": [{"content": {"parts": [{"text": text}]}, **more}]}


@pytest.mark.parametrize(
    "chunks",
    [
        [{"model": "m", "created_at": "t", "response": text, "done": not text} for text in ("a", "")],
        [{"object": "chat.completion.chunk", "choices": [{"delta": {"content": "a"}}]}],
        [{"id": "c", "object": "text_completion", "choices": [{"text": "a", "finish_reason": None}]}] * 2,
        [{"type": "response.output_text.delta", "delta": "a"}],
        [{"type": "message_start", "message": {"type": "message", "content": []}}],
        [{"contentBlockDelta": {"delta": {"text": "a"}}}],
        [gemini("a"), gemini("b"), gemini("c", finishReason="STOP")],
        [{"id": "a", "response": gemini("a")}, {"id": "a", "response": gemini("b", finishReason="STOP")}],
    ],
)
def test_a_streams_chunks_are_not_answers(tmp_path, chunks):
    events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
    for name, content, flags in (("a.jsonl", chunks, ("--map", "output=response")), ("a.txt", events, ())):
        outcome = rescore(tmp_path / name, {name: content}, *flags)
        assert (outcome.code, outcome.report["answers"]) == (2, 0) and "chunks of a streamed" in outcome.out


def test_whole_responses_are_no_stream(tmp_path):
    assert rescore(tmp_path, {"a.jsonl": [{**RESPONSE, "input": "q"}] * 2}).report["clean"] == 2


@pytest.mark.parametrize(("ids", "code"), [([1, 2, 3], 3), (None, 2)])
def test_a_drained_inspect_run_is_not_complete(tmp_path, ids, code):
    sample = {"id": 1, "input": "q", "output": {"choices": [{"message": {"role": "assistant", "content": KEEP}}]}}
    log = {"version": 2, "status": "success", "eval": {"task": "t", "model": "m", "dataset": {"sample_ids": ids}}}
    log |= {"results": {"total_samples": 3}, "samples": [sample]}
    outcome = rescore(tmp_path, {"log.json": log})
    assert (outcome.code, outcome.report["clean"]) == (code, 1)

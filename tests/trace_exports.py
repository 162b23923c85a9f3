"""Synthetic traces: one list of spans, written as each tracing tool would export it."""

import base64
import json
from datetime import UTC, datetime
from typing import Any, NamedTuple

from markscheme.conversation.turns import conversation_of

EPOCH = 1_770_000_000


class Step(NamedTuple):
    """A span. A model's input and output are OpenAI's messages, and a tool's are its arguments and result."""

    kind: str
    name: str
    input: Any = None
    output: Any = None
    call_id: str = ""
    error: str = ""
    inside: int = 0
    """The position of the span around it. The first span is the root."""


def say(role, content):
    return {"role": role, "content": content}


def ask(*calls):
    """An assistant's message with calls, each given as (id, name, arguments)."""
    made = [{"id": id, "function": {"name": name, "arguments": json.dumps(given)}} for id, name, given in calls]
    return {"role": "assistant", "content": "", "tool_calls": made}


def result(id, text):
    return {"role": "tool", "tool_call_id": id, "content": text}


def story(row):
    """A conversation's turns and calls, without their ids."""
    turns, calls = conversation_of(row)
    made = [(call.name, json.loads(call.arguments), call.turn, call.result) for call in calls]
    return [(turn.role, turn.text) for turn in turns], made


def agent_steps(messages):
    """The spans of an agent that had this conversation: a model call for each reply, and a run for each result."""
    steps, waiting = [Step("chain", "agent")], []
    for index, message in enumerate(messages):
        if message["role"] == "assistant":
            steps.append(Step("llm", "chat", messages[:index], [message]))
            waiting = list(message.get("tool_calls", ()))
        elif message["role"] == "tool":
            call = waiting.pop(0)
            arguments = json.loads(call["function"]["arguments"])
            steps.append(Step("tool", call["function"]["name"], arguments, message["content"], call["id"]))
    return steps


def _placed(steps, trace):
    """Each step with its trace's id, its own, its parent's, and its start and end in seconds."""
    for index, step in enumerate(steps):
        parent = f"{trace:08x}{step.inside + 1:08x}" if index else ""
        last = max([index, *(place for place, other in enumerate(steps) if other.inside == index)])
        yield step, f"{trace:032x}", f"{trace:08x}{index + 1:08x}", parent, EPOCH + 2 * index, EPOCH + 2 * last + 1


def _date(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def _with_parts(message):
    if message["role"] == "tool":
        parts = [{"type": "tool_call_response", "id": message["tool_call_id"], "response": message["content"]}]
    else:
        parts = [{"type": "text", "content": message["content"]}]
    parts += [{"type": "tool_call", "id": call["id"], **call["function"]} for call in message.get("tool_calls", ())]
    return {"role": message["role"], "parts": parts}


def genai(step):
    if step.kind == "tool":
        run = {"name": step.name, "call.id": step.call_id, "call.arguments": json.dumps(step.input)}
        run["call.result"] = step.output
        return {"gen_ai.operation.name": "execute_tool", **{f"gen_ai.tool.{key}": run[key] for key in run}}
    if step.kind != "llm":
        return {}
    sides = {"gen_ai.input.messages": step.input, "gen_ai.output.messages": step.output}
    recorded = {key: json.dumps(list(map(_with_parts, messages))) for key, messages in sides.items() if messages}
    return {"gen_ai.operation.name": "chat", **recorded}


def _numbered(step, request, reply, call_keys):
    attributes = {}
    for pattern, messages in ((request, step.input), (reply, step.output)):
        for number, message in enumerate(messages or ()):
            prefix = pattern.format(number)
            attributes |= {f"{prefix}.{key}": value for key, value in message.items() if type(value) is str}
            for place, call in enumerate(message.get("tool_calls", ())):
                values = (call["id"], call["function"]["name"], call["function"]["arguments"])
                attributes |= {f"{prefix}.tool_calls.{place}.{k}": v for k, v in zip(call_keys, values, strict=True)}
    return attributes


def openllmetry(step):
    if step.kind == "llm":
        messages = _numbered(step, "gen_ai.prompt.{}", "gen_ai.completion.{}", ("id", "name", "arguments"))
        return {"llm.request.type": "chat", **messages}
    entity = {"name": step.name, "input": json.dumps({"args": [], "kwargs": step.input}), "output": step.output}
    return {"traceloop.span.kind": step.kind, **{f"traceloop.entity.{key}": entity[key] for key in entity}}


def openinference(step):
    attributes = {"openinference.span.kind": step.kind.upper()}
    if step.kind == "llm":
        keys = ("tool_call.id", "tool_call.function.name", "tool_call.function.arguments")
        return attributes | _numbered(step, "llm.input_messages.{}.message", "llm.output_messages.{}.message", keys)
    return attributes | {"input.value": json.dumps(step.input), "output.value": step.output}


def otlp(steps, trace=1, convention=genai, lists=("resourceSpans", "scopeSpans"), spell=str):
    """One OTLP document for each span."""
    rows = []
    for step, trace_id, id, parent, start, end in _placed(steps, trace):
        attributes = [{"key": key, "value": {"stringValue": value}} for key, value in convention(step).items()]
        span = {"traceId": spell(trace_id), "spanId": spell(id), "parentSpanId": spell(parent), "name": step.name}
        span |= {"startTimeUnixNano": str(start * 10**9), "endTimeUnixNano": end * 10**9, "attributes": attributes}
        if step.error:
            span["status"] = {"code": 2, "message": step.error}
        rows.append({lists[0]: [{lists[1]: [{"spans": [span]}]}]})
    return rows


def tempo(steps, trace=1):
    def in_base64(id):
        return base64.b64encode(bytes.fromhex(id)).decode()

    return otlp(steps, trace, openinference, ("batches", "instrumentationLibrarySpans"), in_base64)


def jaeger(steps, trace=1):
    spans = []
    for step, _, id, parent, start, end in _placed(steps, trace):
        tags = [{"key": key, "value": value} for key, value in {**openllmetry(step), "error": bool(step.error)}.items()]
        span = {"spanID": id, "operationName": step.name, "references": [{"refType": "CHILD_OF", "spanID": parent}]}
        spans.append(span | {"startTime": start * 10**6, "duration": (end - start) * 10**6, "tags": tags})
    return [{"data": [{"traceID": f"{trace:032x}", "spans": spans}]}]


def console(steps, trace=1):
    return [
        {"name": step.name, "context": {"trace_id": f"0x{trace_id}", "span_id": f"0x{id}"}, "attributes": genai(step)}
        | {"parent_id": parent and f"0x{parent}", "start_time": _date(start), "end_time": _date(end)}
        | {"status": {"status_code": "ERROR" if step.error else "UNSET", "description": step.error}}
        for step, trace_id, id, parent, start, end in _placed(steps, trace)
    ]


def langfuse(steps, trace=1, keys=("traceId", "parentObservationId", "startTime", "endTime"), spell=lambda x: x):
    types = {"llm": "GENERATION", "score": "EVALUATOR"}
    return [
        {"id": id, "type": types.get(step.kind, step.kind.upper()), "name": step.name}
        | {"input": spell(step.input), "output": spell(step.output), "level": "ERROR" if step.error else "DEFAULT"}
        | dict(zip(keys, (trace_id, parent or None, _date(start), _date(end)), strict=True))
        for step, trace_id, id, parent, start, end in _placed(steps, trace)
    ]


def langfuse_trace(steps, trace=1):
    return [{"id": f"{trace:032x}", "output": "the app's own", "observations": langfuse(steps, trace)}]


def langfuse_blob(steps, trace=1):
    return langfuse(steps, trace, ("trace_id", "parent_observation_id", "start_time", "end_time"), json.dumps)


def _serialised(message):
    name = {"system": "System", "user": "Human", "assistant": "AI", "tool": "Tool"}[message["role"]]
    fields = {key: value for key, value in message.items() if key != "role"}
    return {"lc": 1, "type": "constructor", "id": ["langchain", f"{name}Message"], "kwargs": fields}


def langsmith(steps, trace=1):
    """Each run as its two halves."""
    rows = []
    for step, trace_id, id, parent, start, end in _placed(steps, trace):
        inputs, outputs = {"input": repr(step.input)}, {"output": step.output}
        if step.kind == "llm":
            inputs = {"messages": [list(map(_serialised, step.input))]} if step.input else {}
            outputs = {"generations": [[{"message": _serialised(step.output[0])}]]} if step.output else {}
        run = {"id": id, "trace_id": trace_id, "parent_run_id": parent or None, "dotted_order": f"0Z{trace_id}"}
        rows.append(run | {"name": step.name, "run_type": step.kind, "start_time": _date(start), "inputs": inputs})
        rows.append(run | {"end_time": _date(end), "outputs": outputs, "error": step.error or None})
    return rows


def braintrust(steps, trace=1):
    return [
        {"span_id": id, "root_span_id": trace_id, "span_parents": [parent] if parent else None}
        | {"span_attributes": {"name": step.name, "type": step.kind}, "metrics": {"start": start, "end": end}}
        | {"input": step.input, "output": step.output, "error": step.error or None}
        for step, trace_id, id, parent, start, end in _placed(steps, trace)
    ]


EXPORTS = (otlp, tempo, jaeger, console, langfuse, langfuse_trace, langfuse_blob, langsmith, braintrust)

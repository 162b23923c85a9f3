"""A model server on a loopback port of its own, and suites that point at it."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

CHECKS = 'check "says ok" fatal require output.ok == true\n'
OK = '{"ok": true}'


class ReceivedRequest(NamedTuple):
    """A request as the server received it."""

    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        if "contents" in self.body:
            return self.body["contents"][0]["parts"][0]["text"]
        return self.body["messages"][-1]["content"]


class Response(NamedTuple):
    """What the server sends back."""

    body: object
    """JSON data, or bytes to send as they are."""
    status: int = 200
    headers: tuple = ()


def openai(text=OK, finish="stop", tokens=(10, 5), **message):
    """The body of an OpenAI chat completion."""
    choice = {"index": 0, "message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}
    usage = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}
    return {"object": "chat.completion", "choices": [choice], "usage": usage}


def anthropic(text=OK, finish="end_turn", blocks=(), **usage):
    """The body of an Anthropic message."""
    content = [*blocks, *([] if text is None else [{"type": "text", "text": text}])]
    usage = {"input_tokens": 10, "output_tokens": 5, **usage}
    return {"type": "message", "role": "assistant", "content": content, "stop_reason": finish, "usage": usage}


def gemini(text=OK, finish="STOP", parts=(), **usage):
    """The body of a Gemini response."""
    parts = [*parts, *([] if text is None else [{"text": text}])]
    candidate = {"content": {"role": "model", **({"parts": parts} if parts else {})}, "finishReason": finish}
    return {"candidates": [candidate], "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 5, **usage}}


BODIES = {"openai": openai, "anthropic": anthropic, "gemini": gemini}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        size = int(self.headers["content-length"])
        if len(data := self.rfile.read(size)) < size:
            return
        seen = ReceivedRequest(
            self.path, {name.lower(): value for name, value in self.headers.items()}, json.loads(data)
        )
        self.server.seen.append(seen)
        response = self.server.respond(seen)
        if response is None:
            self.close_connection = True
            return
        body, status, headers = response if isinstance(response, Response) else Response(response)
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (("content-length", len(data)), *headers):
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """A fake model API. It records requests in `seen`.

    Set `respond` to a function from a request to a body, a Response, or None to hang up.
    """

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.seen = []
        self.respond = lambda seen: openai()
        self.ended = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.ended.set()
        self.shutdown()
        self.server_close()

    def script(self, *responses):
        """Give these in turn, and the last for ever."""
        queue = list(responses)
        self.respond = lambda seen: queue.pop(0) if queue[1:] else queue[0]

    def arm(self, provider="openai", name="a", **settings):
        """An arm's table, at a dollar for a thousand tokens. Each setting is TOML text, or None to leave it out."""
        given = {"model": '"m"', "max_tokens": 20, "price": "{ input = 1000, output = 1000 }", **settings}
        lines = [f"{key} = {value}" for key, value in given.items() if value is not None]
        return "\n".join([f"[arms.{name}]", f'provider = "{provider}"', f'base_url = "{self.url}"', *lines, ""])


def suite_files(config, cases=1, cap=100):
    """The files of a small suite, for `support.write_files`. The prompt of case `c3` is `q3`."""
    return {
        "2026-01-01-ok.checks": CHECKS,
        "prompt.md": "{{ q }}",
        "cases.jsonl": [{"id": f"c{n}", "input": {"q": f"q{n}"}, "expected": "THE KEY"} for n in range(cases)],
        "grade.toml": config + ("" if cap is None else f"\n[budget]\ncap = {cap}\n"),
    }


def lines_of(path):
    """The rows of a JSONL file, or none if it is missing."""
    return [json.loads(line) for line in path.read_bytes().split(b"\n") if line] if path.exists() else []


def answers(folder, arm="a"):
    """The rows stored for an arm."""
    return lines_of(folder / "answers" / f"{arm}.jsonl")


def ledger(folder, kind):
    """The ledger's lines of one kind: `reserve` or `settle`."""
    return [line for line in lines_of(folder / "ledger.jsonl") if line["kind"] == kind]


def everything_in(folder):
    """The bytes of every file under a folder, by path."""
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

"""OpenAI-compatible, Anthropic and Gemini calls. One `ask` is one request, which their SDKs do not promise."""

from __future__ import annotations

import ssl
import threading
from time import monotonic
from typing import Any
from urllib.parse import urlsplit

import httpx2

from markscheme.extraction.strict import dumps, loads
from markscheme.model.answer import Row
from markscheme.runner.faults import arm_fault
from markscheme.runner.keys import key_of
from markscheme.runner.providers.base import DEFAULT_TIMEOUT, CallFailed, Provider, ProviderRequest
from markscheme.runner.providers.dialects import DIALECTS, merged
from markscheme.runner.providers.statuses import failure_of
from markscheme.store.responses import get_nested, reply_of
from markscheme.suite.loaded import LoadedSuite
from markscheme.version import __version__

_CONNECT_SECONDS = 10.0
_MAX_BYTES = 16 * 2**20
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)


class Http(Provider):
    retries = 3

    def __init__(self, suite: LoadedSuite, name: str) -> None:
        arm = suite.arms[name]
        self._dialect = dialect = DIALECTS[arm.provider or ""]
        try:
            base = urlsplit(arm.base_url or dialect.base_url)
            url = base._replace(path=dialect.path(base.path.rstrip("/"), arm.model or ""))
            self._url, _ = httpx2.URL(url.geturl()), url.port
        except (ValueError, httpx2.InvalidURL) as error:
            raise arm_fault(suite, name, "has a `base_url` that cannot be used", str(error), "base_url") from None
        super().__init__(arm, url._replace(query="", fragment="").geturl())
        self._headers = {"content-type": "application/json", "user-agent": f"markscheme/{__version__}"}
        self._headers.update(dialect.headers)
        if key := key_of(suite, name):
            header, prefix = dialect.key_header
            self._headers[header] = prefix + key
        self._seconds = arm.timeout or DEFAULT_TIMEOUT
        self._may_use_proxy = url.hostname not in _LOOPBACK
        # Loading the certificates is slow, so it is done once, and not for plain HTTP.
        self._tls = httpx2.create_ssl_context() if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._idle: list[httpx2.Client] = []
        self._lock = threading.Lock()

    def ask(self, question: ProviderRequest) -> Row:
        body = self._dialect.body(self.arm.model or "", question, self.settings(question))
        response, content = self._post(dumps(merged(body, self.arm.parameters)).encode())
        text = content.decode("utf-8-sig", errors="replace")
        try:
            parsed = loads(text)
        except ValueError:
            parsed = None
        if not response.is_success:
            raise failure_of(response.status_code, response.headers, parsed, text, self.target)
        return _answer_in(parsed, text)

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _post(self, body: bytes) -> tuple[httpx2.Response, bytes]:
        client, content = self._take_client(), bytearray()
        deadline = monotonic() + self._seconds
        try:
            with client.stream("POST", self._url, content=body) as response:
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > _MAX_BYTES:
                        raise _broken(f"the response is past {_MAX_BYTES >> 20} MB", content, retry=False)
                    # The client's own limit is for each read, which a trickle never reaches.
                    if monotonic() > deadline:
                        raise httpx2.ReadTimeout("")
            return response, bytes(content)
        except _NEVER_SENT as error:
            message = f"cannot connect to {self.target}: {error or 'timed out'}"
            raise CallFailed(message, retry=True, advice="check that the server is up, and `base_url`") from None
        except httpx2.TimeoutException:
            raise _broken(f"timed out after {self._seconds:g} seconds", content) from None
        except httpx2.HTTPError as error:
            raise _broken(f"the connection broke: {error or type(error).__name__}", content) from None
        finally:
            with self._lock:
                self._idle.append(client)

    def _take_client(self) -> httpx2.Client:
        # One client for each call in flight: a shared pool checks all its connections for every request.
        with self._lock:
            if self._idle:
                return self._idle.pop()
        timeout = httpx2.Timeout(self._seconds, connect=min(self._seconds, _CONNECT_SECONDS))
        return httpx2.Client(headers=self._headers, timeout=timeout, verify=self._tls, trust_env=self._may_use_proxy)


def _broken(message: str, content: bytearray, retry: bool = True) -> CallFailed:
    kept = {"response": content.decode(errors="replace")} if content else {}
    return CallFailed(message, retry=retry, billed=True, kept=kept)


def _answer_in(body: Any, text: str) -> Row:
    reply = reply_of(body)
    kept: Row = {"response": text, **({"usage": reply.usage} if reply and reply.usage else {})}
    if reply is None:
        problem = "is not JSON" if body is None else "holds no answer"
        raise CallFailed(f"the response {problem}; the ledger keeps it", billed=True, kept=kept)
    if reply.error or reply.finish == "error":
        # A gateway that has already sent 200 puts the real status in the body.
        status = get_nested(body, "error", "code")
        if type(status) is int and status >= 400:
            failure = failure_of(status, {}, body, text)
            failure.kept, failure.billed = kept, bool(reply.usage)
            raise failure
        raise CallFailed(reply.error or "the provider failed part of the way through", billed=True, kept=kept)
    return reply.row()

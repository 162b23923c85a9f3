"""Call OpenAI-compatible, Anthropic and Gemini APIs.

Their SDKs are not used, because they do not promise that one call is exactly one request.
"""

from __future__ import annotations

import ssl
import threading
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import httpx2

from markscheme.model.answer import Row
from markscheme.model.json_text import dumps, loads
from markscheme.model.usage import PRICE_OPTIONS
from markscheme.runner.providers.api_keys import read_api_key
from markscheme.runner.providers.base import DEFAULT_TIMEOUT, CallFailed, Provider, ProviderRequest, arm_error
from markscheme.runner.providers.dialects import DIALECTS, deep_merge
from markscheme.runner.providers.http_errors import classify_error_in_success, classify_http_error
from markscheme.store.responses import get_nested, reply_of
from markscheme.suite.loaded import LoadedSuite
from markscheme.suite.time_limit import TimeLimitPassed, call_in_thread
from markscheme.version import __version__

_CONNECT_SECONDS = 10.0
_MAX_RESPONSE_BYTES = 16 * 2**20
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_STRICT_SCHEMA = {"response_format": {"json_schema": {"strict": True}}}
_PROXY_HINT = "check ALL_PROXY, HTTPS_PROXY and HTTP_PROXY, or list the host in NO_PROXY"


class _Transfer:
    """How far one request and its response have got."""

    def __init__(self) -> None:
        self.was_sent = False
        self.is_abandoned = False
        self.content = bytearray()

    def trace(self, event: str, details: dict[str, Any]) -> None:
        """Note when the request starts to leave. The HTTP client calls this at each of its steps."""
        if event.endswith("send_request_headers.started") and details["request"].method == b"POST":
            self.was_sent = True
            if self.is_abandoned:  # it was booked as never sent
                raise httpx2.ConnectTimeout("")

    def failure(self, message: str, retryable: bool = True) -> CallFailed:
        """Return the failure of a request that was sent, and so may be charged."""
        received = {}
        if self.content:
            received["response"] = bytes(self.content).decode(errors="replace")
        return CallFailed(message, retryable=retryable, billed=True, received=received)


class HttpProvider(Provider):
    """Posts each request to the arm's API."""

    default_retries = 3

    def __init__(self, suite: LoadedSuite, name: str) -> None:
        arm = suite.arms[name]
        self._dialect = dialect = DIALECTS[arm.provider or ""]
        try:
            base = urlsplit(arm.base_url or dialect.base_url)
            url = base._replace(path=dialect.path(base.path.rstrip("/"), arm.model or ""))
            self._url = httpx2.URL(url.geturl())
            _ = url.port  # reading it raises ValueError if the port is invalid
        except (ValueError, httpx2.InvalidURL) as error:
            raise arm_error(suite, name, "has a `base_url` that cannot be used", str(error), "base_url") from None
        super().__init__(arm, url._replace(query="", fragment="").geturl())
        self._headers = {"content-type": "application/json", "user-agent": f"markscheme/{__version__}"}
        self._headers.update(dialect.headers)
        if key := read_api_key(suite, name):
            header, prefix = dialect.key_header
            self._headers[header] = prefix + key
        self._timeout = arm.timeout or DEFAULT_TIMEOUT
        self._may_use_proxy = url.hostname not in _LOOPBACK
        # Loading the certificates is slow, so it is done once, and not for plain HTTP.
        if url.scheme == "https":
            self._tls = httpx2.create_ssl_context()
        else:
            self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            self._idle_clients = [self._new_client()]
        except (ImportError, ValueError, httpx2.InvalidURL) as error:
            # Only an ImportError is quoted, since the others may hold the proxy's password.
            reason = str(error) if isinstance(error, ImportError) else "its address is not valid"
            raise arm_error(suite, name, f"cannot use the proxy: {reason}", _PROXY_HINT) from None
        self._lock = threading.Lock()

    def send(self, request: ProviderRequest) -> Row:
        """Post the request once, and return the answer in the response."""
        body = self._dialect.body(self.arm.model or "", request, self.settings(request))
        if self.arm.strict:
            body = deep_merge(body, _STRICT_SCHEMA)
        response, content = self._post(dumps(deep_merge(body, self.arm.parameters)).encode())
        text = content.decode("utf-8-sig", errors="replace")
        try:
            parsed = loads(text)
        except ValueError:
            parsed = None
        if not response.is_success:
            raise classify_http_error(response.status_code, response.headers, parsed, text, self.target)
        answer = _parse_answer(parsed, text)
        # The provider may have served another tier than the arm asked for, and its word sets the price.
        for option in self.arm.parameters.keys() & PRICE_OPTIONS:
            served = get_nested(parsed, option) or get_nested(parsed, "usage", option)
            if type(served) is str and "usage" in answer:
                answer["usage"][option] = served
        return answer

    def close(self) -> None:
        """Close the idle connections."""
        with self._lock:
            while self._idle_clients:
                self._idle_clients.pop().close()

    def _post(self, body: bytes) -> tuple[httpx2.Response, bytes]:
        transfer = _Transfer()
        try:
            # The client's own limit is for each read, so a slow, steady response would never time out.
            response = call_in_thread(partial(self._exchange, body, transfer), self._timeout)
            return response, bytes(transfer.content)
        except CallFailed:
            raise
        except (TimeLimitPassed, httpx2.TimeoutException):
            transfer.is_abandoned = True
            reason = "timed out"
            message = f"timed out after {self._timeout:g} seconds"
        except Exception as error:
            reason = str(error) or type(error).__name__
            message = f"the connection broke: {reason}"
        if transfer.was_sent:
            raise transfer.failure(message)
        hint = "check that the server is up, and `base_url`"
        raise CallFailed(f"cannot connect to {self.target}: {reason}", retryable=True, address_hint=hint)

    def _exchange(self, body: bytes, transfer: _Transfer) -> httpx2.Response:
        """Send the request, and read the response's body into `transfer`."""
        client = self._take_client()
        try:
            with client.stream("POST", self._url, content=body, extensions={"trace": transfer.trace}) as response:
                for chunk in response.iter_bytes():
                    transfer.content += chunk
                    if len(transfer.content) > _MAX_RESPONSE_BYTES:
                        raise transfer.failure(f"the response is past {_MAX_RESPONSE_BYTES >> 20} MB", retryable=False)
                    if transfer.is_abandoned:
                        break
            return response
        finally:
            with self._lock:
                self._idle_clients.append(client)

    def _take_client(self) -> httpx2.Client:
        # One client for each call in flight: a shared pool checks all its connections for every request.
        with self._lock:
            if self._idle_clients:
                return self._idle_clients.pop()
        return self._new_client()

    def _new_client(self) -> httpx2.Client:
        timeout = httpx2.Timeout(self._timeout, connect=min(self._timeout, _CONNECT_SECONDS))
        return httpx2.Client(headers=self._headers, timeout=timeout, verify=self._tls, trust_env=self._may_use_proxy)


def _parse_answer(body: Any, text: str) -> Row:
    """Return the answer in a successful response. `body` is the parsed `text`, or None."""
    reply = reply_of(body)
    received: Row = {"response": text}
    if reply and reply.usage:
        received["usage"] = reply.usage
    if reply is None:
        problem = "is not JSON" if body is None else "holds no answer"
        raise CallFailed(f"the response {problem}; the ledger keeps it", billed=True, received=received)
    if reply.error:
        failure = classify_error_in_success(body, text, reply)
        failure.received = received
        raise failure
    return reply.stored_row()

"""Call OpenAI-compatible, Anthropic and Gemini APIs.

Their SDKs are not used, because they do not promise that one call is exactly one request.
"""

from __future__ import annotations

import ssl
import threading
from time import monotonic
from typing import Any
from urllib.parse import urlsplit

import httpx2

from markscheme.model.answer import Row
from markscheme.model.json_text import dumps, loads
from markscheme.runner.providers.api_keys import read_api_key
from markscheme.runner.providers.base import DEFAULT_TIMEOUT, CallFailed, Provider, ProviderRequest, arm_error
from markscheme.runner.providers.dialects import DIALECTS, deep_merge
from markscheme.runner.providers.http_errors import classify_error_in_success, classify_http_error
from markscheme.store.responses import reply_of
from markscheme.suite.loaded import LoadedSuite
from markscheme.version import __version__

_CONNECT_SECONDS = 10.0
_MAX_RESPONSE_BYTES = 16 * 2**20
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_CONNECT_ERRORS = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)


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
        self._idle_clients: list[httpx2.Client] = []
        self._lock = threading.Lock()

    def send(self, request: ProviderRequest) -> Row:
        """Post the request once, and return the answer in the response."""
        body = self._dialect.body(self.arm.model or "", request, self.settings(request))
        response, content = self._post(dumps(deep_merge(body, self.arm.parameters)).encode())
        text = content.decode("utf-8-sig", errors="replace")
        try:
            parsed = loads(text)
        except ValueError:
            parsed = None
        if not response.is_success:
            raise classify_http_error(response.status_code, response.headers, parsed, text, self.target)
        return _parse_answer(parsed, text)

    def close(self) -> None:
        """Close the idle connections."""
        with self._lock:
            while self._idle_clients:
                self._idle_clients.pop().close()

    def _post(self, body: bytes) -> tuple[httpx2.Response, bytes]:
        client, content = self._take_client(), bytearray()
        deadline = monotonic() + self._timeout
        try:
            with client.stream("POST", self._url, content=body) as response:
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > _MAX_RESPONSE_BYTES:
                        raise _transfer_failure(
                            f"the response is past {_MAX_RESPONSE_BYTES >> 20} MB", content, retryable=False
                        )
                    # The client's own limit is for each read, so a slow, steady response would never time out.
                    if monotonic() > deadline:
                        raise httpx2.ReadTimeout("")
            return response, bytes(content)
        except _CONNECT_ERRORS as error:
            message = f"cannot connect to {self.target}: {error or 'timed out'}"
            raise CallFailed(
                message, retryable=True, address_hint="check that the server is up, and `base_url`"
            ) from None
        except httpx2.TimeoutException:
            raise _transfer_failure(f"timed out after {self._timeout:g} seconds", content) from None
        except httpx2.HTTPError as error:
            raise _transfer_failure(f"the connection broke: {error or type(error).__name__}", content) from None
        finally:
            with self._lock:
                self._idle_clients.append(client)

    def _take_client(self) -> httpx2.Client:
        # One client for each call in flight: a shared pool checks all its connections for every request.
        with self._lock:
            if self._idle_clients:
                return self._idle_clients.pop()
        timeout = httpx2.Timeout(self._timeout, connect=min(self._timeout, _CONNECT_SECONDS))
        return httpx2.Client(headers=self._headers, timeout=timeout, verify=self._tls, trust_env=self._may_use_proxy)


def _transfer_failure(message: str, content: bytearray, retryable: bool = True) -> CallFailed:
    received = {}
    if content:
        received["response"] = content.decode(errors="replace")
    return CallFailed(message, retryable=retryable, billed=True, received=received)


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

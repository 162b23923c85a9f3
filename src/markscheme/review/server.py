"""The web server of `grade review`.

Any program on this machine, and any site that is open in the browser, can send it requests. So it answers only those
that carry the token from its link, that name it as their host, and that come from no other origin.
"""

from __future__ import annotations

import secrets
import socket
from typing import Any

from werkzeug.exceptions import BadRequest, Forbidden, HTTPException
from werkzeug.routing import Map, Rule
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Request, Response

from markscheme.diagnostics import MarkschemeError, user_error
from markscheme.model.json_text import dumps
from markscheme.report.html_report import review_page
from markscheme.review.session import ReviewSession

_LOOPBACK = "127.0.0.1"
_MAX_REQUEST_BYTES = 100_000
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _QuietHandler(WSGIRequestHandler):
    """Logs no requests, since their addresses hold the token."""

    def log(self, type: str, message: str, *args: Any) -> None:
        pass


class ReviewServer:
    """Serves one session on loopback. With port 0, the system chooses a free one."""

    def __init__(self, session: ReviewSession, port: int = 0) -> None:
        self._session = session
        self._token = secrets.token_urlsafe(24)
        self._routes = Map(
            [
                Rule("/", endpoint=self._page, methods=["GET"]),
                Rule("/updates", endpoint=self._updates, methods=["GET"]),
                Rule("/label", endpoint=self._label, methods=["POST"]),
                Rule("/undo", endpoint=self._undo, methods=["POST"]),
            ]
        )
        # Werkzeug would exit by itself if the port were taken, so it is given an open socket.
        with _listen(port) as listener:
            self.port: int = listener.getsockname()[1]
            application = Request.application(self._respond)
            self._server = make_server(
                _LOOPBACK, self.port, application, threaded=True, request_handler=_QuietHandler, fd=listener.fileno()
            )

    @property
    def link(self) -> str:
        """The address of the page, with its token."""
        return f"http://{_LOOPBACK}:{self.port}/?token={self._token}"

    def serve(self) -> None:
        """Answer requests until Ctrl-C, or until another thread calls `stop`."""
        self._server.serve_forever(poll_interval=0.1)

    def stop(self) -> None:
        """Make `serve` return."""
        self._server.shutdown()

    def _respond(self, request: Request) -> Response:
        request.max_content_length = _MAX_REQUEST_BYTES
        try:
            self._verify(request)
            endpoint, _ = self._routes.bind_to_environ(request.environ).match()
            response: Response = endpoint(request)
        except HTTPException as error:
            response = Response(error.description, error.code)
        except MarkschemeError as error:
            first = error.diagnostics[0]
            response = Response(" · ".join(filter(None, (first.place, first.message, first.hint))), 409)
        response.headers.update(_HEADERS)
        return response

    def _verify(self, request: Request) -> None:
        """Raise Forbidden unless the request comes from the page, or from someone who has its link."""
        host = request.headers.get("Host", "")
        if host not in (f"{_LOOPBACK}:{self.port}", f"localhost:{self.port}"):
            raise Forbidden(f"this server answers only as {_LOOPBACK}:{self.port}")
        if request.origin not in (None, f"http://{host}"):
            raise Forbidden("this server answers only its own page")
        if not secrets.compare_digest(request.args.get("token", "").encode(), self._token.encode()):
            raise Forbidden("this link is not valid; open the one that `grade review` printed last")

    def _page(self, request: Request) -> Response:
        updates = self._session.updates()
        page = review_page({**updates["report"], "labels": updates["labels"]})
        return Response(page.encode(errors="backslashreplace"), mimetype="text/html")

    def _updates(self, request: Request) -> Response:
        return _json(self._session.updates(request.args.get("report", ""), request.args.get("labels", "")))

    def _label(self, request: Request) -> Response:
        match request.get_json():
            case {"ref": str(ref), "label": str(word), "note": str(note)}:
                self._session.add(ref, word, note)
                return self._updates(request)
        raise BadRequest("a label needs a ref, a label and a note, all as text")

    def _undo(self, request: Request) -> Response:
        ref = self._session.undo()
        return _json({**self._session.updates(request.args.get("report", "")), "undone": ref})


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except (OSError, OverflowError) as error:
        reason = str(error).partition(" (while")[0]
        raise user_error(f"cannot listen on port {port}: {reason}", "leave out --port to get a free one") from None


def _json(data: Any) -> Response:
    return Response(dumps(data), mimetype="application/json")

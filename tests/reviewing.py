"""The server of `grade review` on loopback, in a thread of this process."""

import contextlib
import threading

from markscheme.grading.options import GradingOptions
from markscheme.review.server import ReviewServer
from markscheme.review.session import ReviewSession
from markscheme.suite.configured import specs_for


@contextlib.contextmanager
def review_server(folder, person="me", blind=False, port=0, **options):
    (spec,) = specs_for([str(folder)])
    server = ReviewServer(ReviewSession(spec, GradingOptions(**options), person, blind), port)
    thread = threading.Thread(target=server.serve)
    thread.start()
    try:
        yield server
    finally:
        server.stop()
        thread.join()

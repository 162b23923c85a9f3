"""Tell whether a piece of an answer was cut off, from how the answer ended. YAML and SQL have no closing mark."""

from markscheme.engine.runtime.context import EvalContext
from markscheme.engine.runtime.undecided import Truncated
from markscheme.model.answer import finish_of, was_stopped_early


def is_known_whole(context: EvalContext) -> bool:
    """Whether the answer's row says that the model ended it."""
    return finish_of(context.row) in ("stop", "tool_calls")


def require_uncut(context: EvalContext, piece: str) -> None:
    """Raise Truncated if the answer was stopped early, and this piece of it runs up to the cut."""
    if not was_stopped_early(context.row):
        return
    # Only the last line is compared, as a check may have removed a heading or indentation.
    last_line = piece.rstrip().rpartition("\n")[2].strip()
    if context.raw().rstrip().lower().endswith(last_line.lower()):
        raise Truncated("text")

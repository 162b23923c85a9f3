"""Guard a live call with a suite: decide, work, verify, then accept, retry or stop. See docs/loop.md."""

from markscheme.loop.loop import Loop
from markscheme.loop.results import Accepted, Blocked, Failed, GaveUp, Outcome
from markscheme.loop.stages import Answer, Decision, Task
from markscheme.loop.trace import Trace

__all__ = ["Accepted", "Answer", "Blocked", "Decision", "Failed", "GaveUp", "Loop", "Outcome", "Task", "Trace"]

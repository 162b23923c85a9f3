"""The rate of `grade run` with 32 jobs against one, on a loopback server that takes 100 ms for each call.

The rate is taken at the server, from its first request to its last response, so start-up and the report are left
out. Every answer is graded, stored and synced, and every call is reserved and settled. Exits 1 below the target.
"""

import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from loopback import Server, answers, openai, suite_files
from support import run_grade_process, write_files

LATENCY = 0.1
CALLS_FOR_EACH_JOB = 30
TARGET = 25


def rate(jobs):
    """Return the calls a second that a run reaches with so many jobs."""
    moments, calls = [], jobs * CALLS_FOR_EACH_JOB

    def respond(_):
        moments.append(time.perf_counter())
        time.sleep(LATENCY)
        moments.append(time.perf_counter())
        return openai()

    with Server() as server, tempfile.TemporaryDirectory() as scratch:
        server.respond = respond
        folder = write_files(scratch, suite_files(server.arm(), cases=calls, cap=1000))
        result = run_grade_process("run", folder, "--jobs", jobs)
        if result.code or len(answers(folder)) != calls:
            sys.exit(f"the run did not finish:\n{result.err}")
    return calls / (max(moments) - min(moments))


if __name__ == "__main__":
    one, many = rate(1), rate(32)
    print(f"1 job: {one:.1f} calls/s · 32 jobs: {many:.1f} calls/s · {many / one:.1f} times (target: {TARGET})")
    sys.exit(many / one < TARGET)

"""A paid answer is kept, whatever its checks or the terminal do next."""

import os
import signal
import subprocess
import sys

import pytest
from loopback import OK, answers, openai

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

CRASHES = {
    "f.py": "import os\ndef f(text):\n    return not os.environ.get('CRASH') or os._exit(9)\n",
    "2026-01-02-f.checks": 'check "f" fatal require f(text)',
}


@pytest.mark.parametrize(("attempts", "stored_at_once"), [(1, 1), (2, 0)])
def test_a_check_that_ends_the_process_loses_no_answer(grade, grade_process, server, suite, attempts, stored_at_once):
    folder = suite('[functions]\nf = "f:f"\n' + server.arm(attempts=attempts), CRASHES)
    assert grade_process("run", folder, env={"CRASH": "1"}).code == 9
    assert len(answers(folder)) == stored_at_once
    assert (grade("run", folder).code, len(server.seen), answers(folder)[-1]["output"]) == (0, 1, OK)
    assert grade("ledger", folder).code == 0


@pytest.mark.parametrize(("handler", "code", "stored"), [(lambda *_: None, 130, 1), (signal.SIG_IGN, 0, 3)])
def test_a_hangup_waits_for_the_calls_in_flight_unless_under_nohup(grade, server, suite, handler, code, stored):
    def respond(seen):
        for _ in range(2 * (seen.prompt == "q0")):
            os.kill(os.getpid(), signal.SIGHUP)
            server.ended.wait(0.15)
        return openai()

    server.respond = respond
    previous = signal.signal(signal.SIGHUP, handler)
    try:
        result = grade("run", folder := suite(server.arm(), cases=3), "--jobs", 1)
    finally:
        signal.signal(signal.SIGHUP, previous)
    assert (result.code, len(answers(folder))) == (code, stored)


def test_an_arm_that_prints_to_a_closed_terminal_still_answers(suite):
    arm = "import os, signal, time\ndef f(prompt):\n    print('asked', flush=True)\n"
    arm += "    while os.isatty(2): time.sleep(0.01)\n    os.kill(os.getpid(), signal.SIGHUP)\n    time.sleep(0.3)\n"
    arm += "    print('done', flush=True)\n    return 'kept'\n"
    folder = suite('[arms.a]\nprovider = "python"\nfunction = "app:f"\n', {"app.py": arm})
    ours, theirs = os.openpty()
    with subprocess.Popen([sys.executable, "-m", "markscheme", "run", folder], stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal:
            next(line for line in terminal if b"asked" in line)
    assert (process.returncode, [row["output"] for row in answers(folder)]) == (130, ["kept"])
